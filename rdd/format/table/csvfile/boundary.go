package csvfile

import (
	"io"
	"strings"
	"sync"
	"unsafe"
)

// A partition that starts in the middle of a file must know whether it starts within quotes.
// It runs the grammar over the bytes before it from every state at once. Nearly any quoted cell
// brings all the states together, which settles it; failing that, it goes back further, at worst
// to the start of the file. What is learnt of each stretch is kept for the other partitions.

// state is where the grammar stands between two bytes.
type state uint8

const (
	atCellStart state = iota
	inPlainCell
	inQuotes
	afterQuote // within quotes, where it either closes them or is the first of two
	states
)

const (
	stretchSize = 128 << 10
	glanceSize  = 4 << 10
)

// advance returns the state after text.
func (s state) advance(text string, separator byte) state {
	for text != "" {
		if s == afterQuote {
			if s = inPlainCell; text[0] == '"' {
				s, text = inQuotes, text[1:]
			}
			continue
		}
		before, after, found := strings.Cut(text, `"`)
		if before = strings.TrimRight(before, padding); s != inQuotes && before != "" {
			if s = inPlainCell; isStop(before[len(before)-1], separator) {
				s = atCellStart
			}
		}
		if found {
			s = [...]state{atCellStart: inQuotes, inPlainCell: inPlainCell, inQuotes: afterQuote}[s]
		}
		text = after
	}
	return s
}

// effect maps the state before some text to the state after it.
type effect [states]state

func effectOf(text string, separator byte) effect {
	if strings.IndexByte(text, '"') < 0 {
		text = text[max(len(strings.TrimRight(text, padding))-1, 0):]
	}
	var e effect
	for s := range states {
		e[s] = s.advance(text, separator)
	}
	return e
}

func settled(s state) effect { return effect{s, s, s, s} }

func (e effect) settled() bool { return e == settled(e[0]) }

// after returns the effect of some earlier text and then e's.
func (e effect) after(earlier effect) effect {
	for s := range earlier {
		earlier[s] = e[earlier[s]]
	}
	return earlier
}

// boundaries finds the state at any offset of one plain file.
type boundaries struct {
	separator byte
	start     int64 // of the text, after any byte-order mark
	stretches []stretch
}

type stretch struct {
	sync.Mutex
	known  bool
	effect effect
}

func newBoundaries(separator byte, start, size int64) *boundaries {
	return &boundaries{separator: separator, start: start, stretches: make([]stretch, size/stretchSize+1)}
}

// at returns the state at an offset after the start of the text, and the byte before it. buffer must hold a stretch.
func (b *boundaries) at(file io.ReaderAt, offset int64, buffer []byte) (s state, previous byte, err error) {
	read := func(from, to int64) (effect, error) {
		text := buffer[:max(to-max(from, b.start), 0)]
		if _, err := file.ReadAt(text, to-int64(len(text))); err != nil {
			return effect{}, err
		}
		if to == offset && len(text) > 0 {
			previous = text[len(text)-1]
		}
		return effectOf(view(text), b.separator), nil
	}
	whole := offset / stretchSize
	e, err := read(offset-glanceSize, offset)
	if err != nil || e.settled() {
		return e[0], previous, err
	}
	last, err := read(whole*stretchSize, offset)
	if err != nil || last.settled() {
		return last[0], previous, err
	}
	e = effect{atCellStart, inPlainCell, inQuotes, afterQuote}
	for i := whole - 1; i >= 0 && !e.settled() && err == nil; i-- {
		part := &b.stretches[i]
		part.Lock()
		if !part.known {
			part.effect, err = read(i*stretchSize, (i+1)*stretchSize)
			part.known = err == nil
		}
		e = e.after(part.effect)
		part.Unlock()
	}
	if whole > 0 && err == nil {
		part := &b.stretches[whole-1]
		part.Lock()
		part.effect = settled(e[atCellStart])
		part.Unlock()
	}
	return last[e[atCellStart]], previous, err
}

// view returns the bytes as a string, which dies when they change.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
