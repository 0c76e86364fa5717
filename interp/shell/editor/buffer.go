package editor

import (
	"fmt"
	"io"
	"slices"

	"github.com/chzyer/readline"
)

// text is an entry being edited, with the cursor's index in it.
type text struct {
	runes  []rune
	cursor int
}

func (t text) String() string { return string(t.runes) }

// lineAt returns the bounds of the line that holds index i, without its newline.
func (t text) lineAt(i int) (start, end int) {
	for start = i; start > 0 && t.runes[start-1] != '\n'; start-- {
	}
	for end = i; end < len(t.runes) && t.runes[end] != '\n'; end++ {
	}
	return start, end
}

// splice replaces [start, end) and leaves the cursor after the new runes.
func (t text) splice(start, end int, with []rune) text {
	return text{slices.Concat(t.runes[:start], with, t.runes[end:]), start + len(with)}
}

// buffer drives readline, which holds the text, the kill buffer, the position
// in the history and the incremental search. Keys go in one at a time, and
// each call returns once readline has acted on its key, so its goroutines are
// idle whenever ours runs.
type buffer struct {
	text
	readline *readline.Instance
	keys     *io.PipeWriter
	override *text // replaces the outcome of the key in flight
	changed  chan text
	finished chan struct{}
}

func newBuffer(history []string) (*buffer, error) {
	input, keys := io.Pipe()
	b := &buffer{keys: keys, changed: make(chan text), finished: make(chan struct{})}
	noTerminal := func() error { return nil }
	var err error
	b.readline, err = readline.NewEx(&readline.Config{
		Stdin:                  input,
		Stdout:                 io.Discard,
		Stderr:                 io.Discard,
		Listener:               b,
		HistoryLimit:           len(history) + 10_000,
		HistorySearchFold:      true,
		DisableAutoSaveHistory: true,
		FuncIsTerminal:         func() bool { return false },
		FuncGetWidth:           func() int { return 80 }, // its search needs some width
		FuncOnWidthChanged:     func(func()) {},
		FuncMakeRaw:            noTerminal,
		FuncExitRaw:            noTerminal,
	})
	if err != nil {
		return nil, fmt.Errorf("starting the line editor: %w", err)
	}
	b.remember("")
	for _, entry := range history {
		b.remember(entry)
	}
	return b, nil
}

// OnChange is called by readline after each key. It always hands back a copy,
// because a search leaves readline editing the history's own slice.
func (b *buffer) OnChange(line []rune, cursor int, key rune) ([]rune, int, bool) {
	if key == 0 {
		return nil, 0, false
	}
	t := text{line, min(cursor, len(line))} // Ctrl-T on one character runs past the end
	if b.override != nil {
		t = *b.override
	}
	copied := slices.Clone(t.runes)
	b.changed <- t
	return copied, t.cursor, true
}

// begin starts an empty entry.
func (b *buffer) begin() {
	b.text = text{}
	go func() {
		_, _ = b.readline.Readline() // the text is already known, key by key
		b.finished <- struct{}{}
	}()
}

// finish ends the entry and returns to the end of the history.
func (b *buffer) finish() {
	b.press("\r")
	<-b.finished
	b.remember("")
}

// remember adds to the history. Without a file, that cannot fail.
func (b *buffer) remember(entry string) { _ = b.readline.SaveHistory(entry) }

// press sends readline the bytes of one key.
func (b *buffer) press(key string) {
	_, _ = io.WriteString(b.keys, key) // the pipe is open until close
	b.text = <-b.changed
}

// pressWithin applies a key to the runes [start, end) alone: readline takes the whole text for one line.
func (b *buffer) pressWithin(start, end int, key string) {
	whole := b.text
	b.set(text{whole.runes[start:end], whole.cursor - start})
	b.press(key)
	edited := whole.splice(start, end, b.runes)
	edited.cursor = start + b.cursor
	b.set(edited)
}

// set replaces the text, and ends a search.
func (b *buffer) set(t text) {
	b.override = &t
	b.press(string(rune(readline.CharLineEnd)))
	b.override = nil
}

func (b *buffer) insert(s string) { b.set(b.splice(b.cursor, b.cursor, []rune(s))) }

func (b *buffer) moveTo(cursor int) { b.set(text{b.runes, cursor}) }

func (b *buffer) close() error {
	_ = b.keys.Close()
	return b.readline.Close()
}
