package shell

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/gospark/gospark/interp/render"
)

const (
	// flushDelay is how long output for a file or a pipe may wait for more.
	flushDelay = 50 * time.Millisecond
	// captureLimit bounds what is kept of one entry's output for :record.
	captureLimit = 1 << 20
)

// console orders what results, the user's code, messages and the progress bar
// write to the two streams. Its methods may be called from any goroutine.
type console struct {
	out, err stream
	dumb     bool // the terminal knows no escape sequences
	noColor  bool
	cores    int
	onBroken func(error) // hears of the first failure to write standard output

	mu       sync.Mutex
	buffered *bufio.Writer
	flusher  *time.Timer
	midLine  bool // the terminal's cursor is after some of the user's text
	progress bool // the cursor's row holds the progress bar
	muted    bool
	captured *outputCopy
}

type stream struct {
	io.Writer
	terminal *os.File // nil unless it is one
}

func terminalOf(stream any) *os.File {
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

func newConsole(p Process, cores int, onBroken func(error)) *console {
	return &console{
		out:      stream{p.Stdout, terminalOf(p.Stdout)},
		err:      stream{p.Stderr, terminalOf(p.Stderr)},
		dumb:     p.Getenv("TERM") == "dumb",
		noColor:  p.Getenv("NO_COLOR") != "",
		cores:    cores,
		onBroken: onBroken,
		buffered: bufio.NewWriterSize(p.Stdout, 32<<10),
	}
}

// screen describes a stream as it is now.
func (c *console) screen(s stream) render.Screen {
	if s.terminal == nil {
		return render.Screen{}
	}
	width, height, _ := term.GetSize(int(s.terminal.Fd())) // a terminal may not know its size
	return render.Screen{Width: max(cmp.Or(width, 80), 10), Height: cmp.Or(height, 24), Color: !c.dumb && !c.noColor}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// stdout returns standard output. What goes to it is captured too, if captured is true.
func (c *console) stdout(captured bool) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if captured && c.captured != nil {
			_, _ = c.captured.Write(p) // it remembers an overflow
		}
		if c.muted || len(p) == 0 {
			return len(p), nil
		}
		if c.out.terminal != nil {
			c.eraseProgress()
			c.midLine = p[len(p)-1] != '\n'
			n, err := c.out.Write(p)
			return n, c.noting(err)
		}
		if c.flusher == nil {
			c.flusher = time.AfterFunc(flushDelay, c.flush)
		}
		n, err := c.buffered.Write(p)
		return n, c.noting(err)
	})
}

// stderr returns standard error, for the user's code.
func (c *console) stderr() io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.muted || len(p) == 0 {
			return len(p), nil
		}
		c.flushLocked()
		c.eraseProgress()
		c.midLine = c.err.terminal != nil && p[len(p)-1] != '\n'
		return c.err.Write(p)
	})
}

// say writes whole lines, which are already escaped, to standard error.
func (c *console) say(lines string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flushLocked()
	c.eraseProgress()
	if c.midLine && c.err.terminal != nil {
		lines, c.midLine = "\n"+lines, false
	}
	_, _ = io.WriteString(c.err, lines) // there is nowhere to report a failure
}

// print has draw write a result: for the screen, and again uncut for the capture if that differs.
func (c *console) print(format render.Format, draw func(render.Output) error) error {
	screen := c.screen(c.out)
	c.mu.Lock()
	captured, muted := c.captured, c.muted
	c.mu.Unlock()
	if screen == (render.Screen{}) && !muted {
		return draw(render.Output{Writer: c.stdout(true), Format: format, Cores: c.cores})
	}
	if !muted {
		if err := draw(render.Output{Writer: c.stdout(false), Screen: screen, Format: format}); err != nil {
			return err
		}
	}
	if captured != nil {
		err := draw(render.Output{Format: format, MaxRows: captureLimit / 32, Writer: writerFunc(func(p []byte) (int, error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			return captured.Write(p)
		})})
		c.mu.Lock()
		defer c.mu.Unlock()
		captured.overflowed = captured.overflowed || err != nil
	}
	return nil
}

func (c *console) flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flushLocked()
}

func (c *console) flushLocked() {
	if c.flusher != nil {
		c.flusher.Stop()
		c.flusher = nil
		_ = c.noting(c.buffered.Flush())
	}
}

func (c *console) noting(err error) error {
	if err != nil {
		c.onBroken(err)
	}
	return err
}

// startLine notes that something else has put the cursor at the start of a line.
func (c *console) startLine() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.midLine = false
}

// showProgress replaces the progress bar; an empty line removes it.
func (c *console) showProgress(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if line == "" {
		c.eraseProgress()
	} else if !c.midLine {
		_, _ = io.WriteString(c.err, "\r"+line+"\x1b[K")
		c.progress = true
	}
}

func (c *console) eraseProgress() {
	if c.progress {
		_, _ = io.WriteString(c.err, "\r\x1b[K")
		c.progress = false
	}
}

// mute drops, or stops dropping, results and what the user's code prints.
func (c *console) mute(muted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.muted = muted
}

// outputCopy is what an entry has printed as a file would get it.
type outputCopy struct {
	text       []byte
	overflowed bool
}

func (c *outputCopy) Write(p []byte) (int, error) {
	if c.overflowed = c.overflowed || len(c.text)+len(p) > captureLimit; c.overflowed {
		c.text = nil
		return 0, io.ErrShortWrite
	}
	c.text = append(c.text, p...)
	return len(p), nil
}

// captureInto directs the copy of standard output, and returns where it went before.
func (c *console) captureInto(next *outputCopy) (previous *outputCopy) {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous, c.captured = c.captured, next
	return previous
}

func (c *outputCopy) String() string {
	if c.overflowed {
		return tooLong
	}
	return string(c.text)
}
