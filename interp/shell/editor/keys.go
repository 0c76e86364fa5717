package editor

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// A key is a character, a control character, or one of the names below.
type key rune

const (
	keyNone key = -iota - 1
	keyUp
	keyDown
	keyLeft
	keyRight
	keyHome
	keyEnd
	keyDelete
	keyWordLeft
	keyWordRight
	keyKillWord
	keyKillWordBack
	keyBackTab
	keyNewline // Alt-Enter
	keyEscape
	keyPaste
	keyResize
)

const (
	keyTab       key = '\t'
	keyEnter     key = '\r'
	keyBackspace key = 0x7f
	ctrl         key = 0x1f // ctrl&'C' is Ctrl-C
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"

	// escapeDelay tells the Escape key from the start of a sequence.
	escapeDelay = 50 * time.Millisecond
)

// namedKey recognises what follows ESC in the sequences of xterm, rxvt, tmux and the Linux console.
func namedKey(sequence string) key {
	switch sequence {
	case "[A", "OA":
		return keyUp
	case "[B", "OB":
		return keyDown
	case "[C", "OC":
		return keyRight
	case "[D", "OD":
		return keyLeft
	case "[H", "OH", "[1~", "[7~":
		return keyHome
	case "[F", "OF", "[4~", "[8~":
		return keyEnd
	case "[3~":
		return keyDelete
	case "b", "[1;5D", "[1;3D", "Od":
		return keyWordLeft
	case "f", "[1;5C", "[1;3C", "Oc":
		return keyWordRight
	case "d", "[3;5~":
		return keyKillWord
	case "\x7f", "\b":
		return keyKillWordBack
	case "[Z":
		return keyBackTab
	case "\r", "\n":
		return keyNewline
	}
	return keyNone
}

// decode takes one key from the front of input. A size of 0 asks for more bytes.
func decode(input []byte) (k key, pasted string, size int) {
	switch {
	case !utf8.FullRune(input):
		return keyNone, "", 0
	case bytes.HasPrefix(input, []byte("\r\n")):
		return keyEnter, "", 2
	case input[0] != '\x1b':
		r, size := utf8.DecodeRune(input)
		return synonym(key(r)), "", size
	case bytes.HasPrefix(input, []byte(pasteStart)):
		text, _, closed := bytes.Cut(input[len(pasteStart):], []byte(pasteEnd))
		if !closed {
			return keyPaste, "", 0
		}
		pasted = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
		return keyPaste, pasted, len(pasteStart) + len(text) + len(pasteEnd)
	case len(input) == 1:
		return keyEscape, "", 0
	case input[1] == '\x1b':
		return keyEscape, "", 1
	case input[1] != '[' && input[1] != 'O':
		_, size := utf8.DecodeRune(input[1:])
		return namedKey(string(input[1 : 1+size])), "", 1 + size
	}
	for i := 2; i < len(input); i++ {
		if input[i] >= '@' {
			return namedKey(string(input[1 : i+1])), "", i + 1
		}
	}
	return keyEscape, "", 0
}

// synonym folds the control keys that mean the same as a named key.
func synonym(k key) key {
	switch k {
	case '\n':
		return keyEnter
	case ctrl & 'H':
		return keyBackspace
	case ctrl & 'A':
		return keyHome
	case ctrl & 'E':
		return keyEnd
	case ctrl & 'B':
		return keyLeft
	case ctrl & 'F':
		return keyRight
	case ctrl & 'P':
		return keyUp
	case ctrl & 'N':
		return keyDown
	case ctrl & 'W':
		return keyKillWordBack
	case ctrl & 'O':
		return keyNewline
	}
	return k
}

// keyboard reads the terminal only while a key is wanted, so that it never
// competes with an entry or a child process for input.
type keyboard struct {
	terminal *os.File
	fd       int
	resized  chan os.Signal
	pending  []byte
	reading  chan []byte // the read in flight, if any; it delivers nil at the end of input
}

func (kb *keyboard) next(ctx context.Context) (k key, pasted string, err error) {
	for {
		k, pasted, size := decode(kb.pending)
		if size > 0 {
			kb.pending = kb.pending[size:]
			return k, pasted, nil
		}
		if k == keyEscape && kb.reading == nil && !kb.ready(escapeDelay) {
			kb.pending = nil
			return keyEscape, "", nil
		}
		if kb.reading == nil {
			kb.reading = make(chan []byte, 1)
			go func(done chan<- []byte) { done <- kb.read() }(kb.reading)
		}
		select {
		case <-ctx.Done():
			return keyNone, "", io.EOF
		case <-kb.resized:
			return keyResize, "", nil
		case input := <-kb.reading:
			kb.reading = nil
			if input == nil {
				return keyNone, "", io.EOF
			}
			kb.pending = append(kb.pending, input...)
		}
	}
}

func (kb *keyboard) read() []byte {
	input := make([]byte, 4096)
	n, _ := kb.terminal.Read(input) // any failure means that the terminal is gone
	if n == 0 {
		return nil
	}
	return input[:n]
}

// ready reports whether a read would return within the given time.
func (kb *keyboard) ready(within time.Duration) bool {
	for {
		var set unix.FdSet
		set.Set(kb.fd)
		timeout := unix.NsecToTimeval(within.Nanoseconds())
		if n, err := unix.Select(kb.fd+1, &set, nil, nil, &timeout); !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

// takeTypeahead collects what was typed before the terminal entered raw mode.
// Linux hands over a Ctrl-D from that time as NUL.
func (kb *keyboard) takeTypeahead() {
	if kb.reading == nil && kb.ready(0) {
		kb.pending = append(kb.pending, bytes.ReplaceAll(kb.read(), []byte{0}, []byte{byte(ctrl & 'D')})...)
	}
}
