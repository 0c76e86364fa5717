package shell

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/gospark/gospark/interp/shell/editor"
	"github.com/gospark/gospark/interp/shell/transcript"
)

// plainPrompter leaves editing to the terminal's own line discipline, for terminals that cannot move the cursor.
type plainPrompter struct {
	in      *bufio.Reader
	out     io.Writer
	reading chan string // the read in flight; it delivers "" at the end of input
}

func (p *plainPrompter) Read(ctx context.Context) (string, error) {
	entry, err := p.Ask(ctx, transcript.Prompt)
	for err == nil && !isFinished(entry) && !strings.HasSuffix(entry, "\n\n") {
		var line string
		line, err = p.Ask(ctx, transcript.Continuation)
		entry += "\n" + line
	}
	return entry, err
}

func (p *plainPrompter) Ask(ctx context.Context, question string) (string, error) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	fmt.Fprint(p.out, question)
	if p.reading == nil {
		p.reading = make(chan string, 1)
		go func(done chan<- string) {
			line, _ := p.in.ReadString('\n') // any failure is the end of input
			done <- line
		}(p.reading)
	}
	select {
	case <-ctx.Done():
	case <-interrupts:
		fmt.Fprintln(p.out)
		return "", editor.ErrInterrupt
	case line := <-p.reading:
		if p.reading = nil; line != "" {
			return strings.TrimRight(line, "\r\n"), nil
		}
	}
	fmt.Fprintln(p.out)
	return "", io.EOF
}

func (*plainPrompter) Remember(string) {}

func (*plainPrompter) Close() error { return nil }
