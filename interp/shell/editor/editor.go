// Package editor reads entries at a terminal, with multi-line editing, syntax
// colour, completion, history and bracketed paste.
//
// chzyer/readline does the editing: the text, Emacs keys, kill and yank, the
// history and its incremental search. This package stands on both sides of it.
// It decodes the keyboard first, since readline drops paste markers and takes
// Delete and Ctrl-Space for the end of input. And it draws the result, since
// readline's own drawing knows neither newlines nor wide characters.
package editor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/chzyer/readline"
	"golang.org/x/term"

	"github.com/gospark/gospark/interp/complete"
	"github.com/gospark/gospark/interp/render"
)

// ErrInterrupt is Read's answer to Ctrl-C.
var ErrInterrupt = errors.New("interrupted")

// Config is what an Editor needs to know of its terminal and its language.
type Config struct {
	In                   *os.File
	Out                  io.Writer
	Screen               func() render.Screen // asked before each drawing; the width is positive
	Prompt, Continuation string
	History              []string // oldest first

	// Finished reports whether Enter should run the entry rather than add a line to it.
	Finished func(entry string) bool
	// Complete answers Tab. The cursor is a byte offset.
	Complete func(entry string, cursor int) complete.Completion
}

// Editor owns the terminal only during Read.
type Editor struct {
	config   Config
	keyboard keyboard
	buffer   *buffer
	display  display
	cooked   *term.State

	menu   *menu
	hint   string
	search *search
}

// search mirrors readline's incremental search, which keeps its query to itself.
type search struct {
	query  []rune
	before text
}

// New returns an editor, which the caller must close.
func New(config Config) (*Editor, error) {
	b, err := newBuffer(config.History)
	if err != nil {
		return nil, err
	}
	e := &Editor{
		config:   config,
		keyboard: keyboard{terminal: config.In, fd: int(config.In.Fd()), resized: make(chan os.Signal, 1)},
		buffer:   b,
		display:  display{out: config.Out},
	}
	signal.Notify(e.keyboard.resized, syscall.SIGWINCH)
	return e, nil
}

// Close releases the editor. It must not be called during Read.
func (e *Editor) Close() error {
	signal.Stop(e.keyboard.resized)
	return e.buffer.close()
}

// Remember adds an entry to the history that Up and Ctrl-R go through.
func (e *Editor) Remember(entry string) { e.buffer.remember(entry) }

// Ask reads the answer to a question, which is shown in place of the prompt.
func (e *Editor) Ask(ctx context.Context, question string) (string, error) {
	defer func(config Config) { e.config = config }(e.config)
	e.config.Prompt, e.config.Finished = question, func(string) bool { return true }
	return e.Read(ctx)
}

// Read lets the user edit an entry. It returns ErrInterrupt for Ctrl-C, and
// io.EOF for Ctrl-D on an empty entry, a lost terminal or the end of ctx.
func (e *Editor) Read(ctx context.Context) (string, error) {
	if err := e.takeTerminal(); err != nil {
		return "", err
	}
	defer e.releaseTerminal()
	e.buffer.begin()
	defer e.buffer.finish()
	e.menu, e.hint, e.search = nil, "", nil
	e.draw()

	for {
		k, pasted, err := e.keyboard.next(ctx)
		switch {
		case err != nil, k == ctrl&'D' && len(e.buffer.runes) == 0:
			e.leave("")
			return "", io.EOF
		case k == keyResize:
			e.display.reflow(e.config.Screen())
		case e.search != nil && e.searchKey(k), e.menu != nil && e.menuKey(k):
		case k == ctrl&'C':
			e.leave("^C")
			return "", ErrInterrupt
		case k == keyEnter && e.shouldRun():
			entry := []rune(strings.TrimRight(e.buffer.String(), " \t\n"))
			e.buffer.set(text{entry, len(entry)})
			e.leave("")
			return e.buffer.String(), nil
		case k == ctrl&'Z':
			if err := e.suspend(); err != nil {
				return "", err
			}
		default:
			e.hint = ""
			e.edit(k, pasted)
		}
		if !e.inBurst() {
			e.draw()
		}
	}
}

// inBurst reports whether more keys came with this one, as in a paste that the terminal did not bracket.
func (e *Editor) inBurst() bool { return len(e.keyboard.pending) > 0 }

func (e *Editor) takeTerminal() (err error) {
	if e.cooked, err = term.MakeRaw(e.keyboard.fd); err != nil {
		return fmt.Errorf("setting up the terminal: %w", err)
	}
	e.keyboard.takeTypeahead()
	// Drawing clears the cursor's row. A row of spaces wraps only if output was left on it, which so survives.
	fmt.Fprint(e.config.Out, strings.Repeat(" ", e.config.Screen().Width), "\r\x1b[K", bracketPastes)
	return nil
}

const (
	bracketPastes   = "\x1b[?2004h"
	unbracketPastes = "\x1b[?2004l"
)

func (e *Editor) releaseTerminal() {
	fmt.Fprint(e.config.Out, unbracketPastes)
	if e.cooked != nil {
		_ = term.Restore(e.keyboard.fd, e.cooked) // fails only if the terminal is gone
	}
}

// suspend stops the process group, as the terminal would. Without job control nothing stops, hence the timeout.
func (e *Editor) suspend() error {
	e.leave("^Z")
	e.releaseTerminal()
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	defer signal.Stop(resumed)
	if err := syscall.Kill(0, syscall.SIGTSTP); err == nil {
		select {
		case <-resumed:
		case <-time.After(100 * time.Millisecond):
		}
	}
	return e.takeTerminal()
}

func (e *Editor) frame(screen render.Screen) frame {
	f := frame{prompt: e.config.Prompt, continuation: e.config.Continuation, text: e.buffer.text}
	if screen.Color {
		f.spans = render.Highlight(e.buffer.String())
	}
	switch {
	case e.search != nil:
		query, label := string(e.search.query), "search: "
		if !strings.Contains(strings.ToLower(e.buffer.String()), strings.ToLower(query)) {
			label = "no match: "
		}
		f.below = []string{hint(screen, label+query)}
	case e.menu != nil:
		f.below = e.menu.rows(screen)
	case e.hint != "":
		f.below = []string{hint(screen, e.hint)}
	}
	return f
}

func (e *Editor) draw() {
	screen := e.config.Screen()
	e.display.draw(e.frame(screen), screen)
}

func (e *Editor) leave(mark string) {
	screen := e.config.Screen()
	e.display.leave(e.frame(screen), screen, mark)
}

// shouldRun also gives a way out of an entry that will never be finished: Enter on a second blank line.
func (e *Editor) shouldRun() bool {
	entry := e.buffer.String()
	blank := entry[len(strings.TrimRight(entry, " \t\n")):]
	givenUp := strings.Count(blank, "\n") >= 2 && e.buffer.cursor == len(e.buffer.runes) && !e.inBurst()
	return givenUp || e.config.Finished(entry)
}

// searchKey reports whether the search used the key. Any other key ends it, and then has its usual effect.
func (e *Editor) searchKey(k key) bool {
	s := e.search
	switch {
	case k == ctrl&'R', k == ctrl&'S':
		e.buffer.press(string(rune(k)))
	case k == keyBackspace:
		s.query = s.query[:max(len(s.query)-1, 0)]
		e.buffer.press(string(rune(k)))
	case k >= ' ':
		s.query = append(s.query, rune(k))
		e.buffer.press(string(rune(k)))
	case k == ctrl&'C', k == ctrl&'G':
		e.buffer.press(string(rune(readline.CharBell)))
		e.buffer.set(s.before)
		e.search = nil
	default:
		e.buffer.set(e.buffer.text)
		e.search = nil
		return k == keyTab
	}
	return true
}

// menuKey reports whether the menu used the key. Any other key closes it, keeping the selection.
func (e *Editor) menuKey(k key) bool {
	m := e.menu
	chosen := m.selected >= 0
	switch {
	case k == keyTab, k == keyDown:
		e.buffer.set(m.step(1))
	case k == keyBackTab, k == keyUp && chosen:
		e.buffer.set(m.step(-1))
	case k == keyEscape, k == ctrl&'G':
		e.buffer.set(m.typed)
		e.menu = nil
	default:
		e.menu = nil
		return k == keyEnter && chosen
	}
	return true
}

func (e *Editor) edit(k key, pasted string) {
	b := e.buffer
	start, end := b.lineAt(b.cursor)
	switch k {
	case keyPaste:
		b.insert(pasted)
	case keyEnter, keyNewline:
		e.newline()
	case keyTab:
		if indenting := strings.TrimSpace(string(b.runes[start:b.cursor])) == ""; indenting && (len(b.runes) > 0 || e.inBurst()) {
			b.insert("\t")
		} else {
			e.complete()
		}
	case keyUp:
		if start > 0 {
			above, _ := b.lineAt(start - 1)
			b.moveTo(min(above+b.cursor-start, start-1))
		} else {
			b.press(string(rune(readline.CharPrev)))
		}
	case keyDown:
		if end < len(b.runes) {
			_, belowEnd := b.lineAt(end + 1)
			b.moveTo(min(end+1+b.cursor-start, belowEnd))
		} else {
			b.press(string(rune(readline.CharNext)))
		}
	case keyHome:
		b.moveTo(start)
	case keyEnd:
		b.moveTo(end)
	case keyLeft:
		b.press(string(rune(readline.CharBackward)))
	case keyRight:
		b.press(string(rune(readline.CharForward)))
	case keyWordLeft:
		b.press("\x1bb")
	case keyWordRight:
		b.press("\x1bf")
	case keyKillWord:
		b.pressWithin(start, end, "\x1bd")
	case keyKillWordBack:
		// On the first word readline would erase what follows the cursor too.
		b.pressWithin(start, b.cursor, string(rune(readline.CharCtrlW)))
	case keyDelete, ctrl & 'D':
		if b.cursor < len(b.runes) {
			b.set(b.splice(b.cursor, b.cursor+1, nil))
		}
	case ctrl & 'K', ctrl & 'U', ctrl & 'T':
		b.pressWithin(start, end, string(rune(k)))
	case keyBackspace, ctrl & 'Y':
		b.press(string(rune(k)))
	case ctrl & 'R':
		e.search = &search{before: b.text}
		b.press(string(rune(k)))
	case ctrl & 'L':
		fmt.Fprint(e.config.Out, "\x1b[H\x1b[2J")
		e.display.forget()
	default:
		if k < ' ' {
			return
		}
		if (k == '}' || k == ')') && b.cursor > start && strings.Trim(string(b.runes[start:b.cursor]), "\t") == "" && !e.inBurst() {
			b.press(string(rune(keyBackspace)))
		}
		b.press(string(rune(k)))
	}
}

// newline breaks the line and indents the next, except in pasted text and raw strings, which bring their own.
func (e *Editor) newline() {
	b := e.buffer
	start, _ := b.lineAt(b.cursor)
	line := string(b.runes[start:b.cursor])
	if e.inBurst() || endsInRawString(string(b.runes[:b.cursor])) {
		b.insert("\n")
		return
	}
	code := strings.TrimSpace(line)
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	if code == "" {
		e.hint = "The entry is unfinished. Enter again gives up on it; Ctrl-C discards it."
	} else if last := code[len(code)-1]; last == '{' || last == '(' || last == '.' && indent == "" {
		indent += "\t"
	}
	b.insert("\n" + indent)
}

func endsInRawString(source string) bool {
	spans := render.Highlight(source)
	if len(spans) == 0 {
		return false
	}
	last := source[spans[len(spans)-1].Start:]
	return last[0] == '`' && strings.Count(last, "`") == 1
}

func (e *Editor) complete() {
	b := e.buffer
	before := string(b.runes[:b.cursor])
	completion := e.config.Complete(b.String(), len(before))
	if len(completion.Candidates) == 0 {
		return
	}
	m := &menu{typed: b.text, start: utf8.RuneCountInString(before[:completion.Start]), candidates: completion.Candidates, selected: -1}
	if len(m.candidates) == 1 {
		b.set(m.with(m.candidates[0]))
		e.hint = m.candidates[0].Detail
		return
	}
	if common := m.commonPrefix(); len(common) >= len(before)-completion.Start {
		m.typed = m.with(complete.Candidate{Text: common})
		b.set(m.typed)
	}
	e.menu = m
}
