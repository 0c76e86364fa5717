// Package shell is gospark-shell as its users meet it: the command line, the
// prompt, scripts, colon commands, transcripts and resuming.
//
// An entry starts at [shell.run], whether it comes from the prompt (prompt.go), a script (script.go),
// a transcript (check.go) or a journal (resume.go). commands.go lists the commands.
//
// Standard output carries results and what the user's code prints. Everything
// that the shell says for itself goes to standard error.
package shell

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/state"
	"github.com/gospark/gospark/memory"
)

// Process is what the shell has of the world. A stream that is an *os.File may be a terminal.
type Process struct {
	Arguments []string            // without the program's name
	Getenv    func(string) string // nil finds nothing
	Stdin     io.Reader           // nil is empty

	Stdout, Stderr io.Writer
	// Exclusive lets the shell act for the whole process: handle signals,
	// hold Go's heap to the budget, and change directory when it resumes.
	Exclusive bool
}

// Exit statuses.
const (
	statusFailed      = 1
	statusUsage       = 2
	statusSignalBase  = 128
	statusInterrupted = statusSignalBase + int(syscall.SIGINT)
)

// exitError ends the shell with a status, and needs no message.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func endsShell(err error) bool { return errors.As(err, new(exitError)) || errors.Is(err, errQuit) }

var (
	errQuit        = errors.New("quit")
	errInterrupted = errors.New("interrupted")
	// errReported stands for a failure that the user has been told of.
	errReported = errors.New("an entry failed")
)

//go:embed usage.txt
var usage string

// Main runs the shell to its end, and returns its exit status.
func Main(p Process) int {
	if p.Stdin == nil {
		p.Stdin = strings.NewReader("")
	}
	if p.Getenv == nil {
		p.Getenv = func(string) string { return "" }
	}
	settings, err := parseArguments(p.Arguments)
	switch {
	case err != nil:
		fmt.Fprintf(p.Stderr, "gospark-shell: %s\nTry gospark-shell --help.\n", render.Escape(err.Error()))
		return statusUsage
	case settings.help:
		fmt.Fprint(p.Stdout, usage)
		return 0
	case settings.version:
		fmt.Fprintln(p.Stdout, "gospark-shell", version(), build())
		return 0
	}

	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	sh := newShell(p, settings, func(err error) {
		if errors.Is(err, syscall.EPIPE) {
			stop(exitError(0)) // the reader has what it wanted, as after "| head"
		}
		stop(fmt.Errorf("cannot write the output: %w", err))
	})
	if p.Exclusive {
		sh.trapping.Go(func() { sh.handleSignals(stop) })
	}
	defer sh.close()
	err = sh.start(ctx)
	sh.console.flush()
	err = cmp.Or(context.Cause(ctx), err)
	_ = sh.report(err)

	var exit exitError
	switch {
	case err == nil, errors.Is(err, errQuit) && (sh.prompter != nil || !sh.failed):
		return 0
	case errors.As(err, &exit):
		return int(exit)
	case errors.Is(err, errInterrupted):
		return statusInterrupted
	}
	return statusFailed
}

// start does what the command line asks.
func (sh *shell) start(ctx context.Context) error {
	var journal []state.Record
	if sh.settings.resume {
		var err error
		if journal, err = sh.findLastSession(); err != nil {
			return err
		}
	}
	if sh.process.Exclusive {
		memory.LimitProcess(sh.settings.memory.Budget)
	}
	if len(sh.settings.check) > 0 {
		return sh.interruptibly(ctx, sh.checkAll)
	}

	terminal, err := sh.findTerminal()
	if err != nil {
		return err
	}
	if terminal != nil {
		if terminal != sh.process.Stdin {
			defer func() { _ = terminal.Close() }()
		}
		sh.openState()
		if err := sh.openPrompt(terminal); err != nil {
			return err
		}
	}
	if err := sh.restart(); err != nil {
		if files := sh.settings.files; len(sh.settings.scripts) == 0 && len(files) > 0 && strings.HasSuffix(files[0], ")") {
			return fmt.Errorf("%w; code goes after -e", err)
		}
		return err
	}
	if sh.prompter != nil {
		sh.greet()
	}
	err = sh.interruptibly(ctx, func(ctx context.Context) error { return sh.runUnprompted(ctx, journal) })
	if sh.prompter == nil || endsShell(err) {
		return err
	}
	_ = sh.report(err) // the prompt opens regardless
	return sh.interact(ctx)
}

// findTerminal returns the terminal for the prompt, or nil if there is to be no prompt.
func (sh *shell) findTerminal() (*os.File, error) {
	if !sh.settings.readsEntries() {
		return nil, nil
	}
	if !sh.hasPipedData() {
		return terminalOf(sh.process.Stdin), nil
	}
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil, errors.New("standard input is the data, and there is no terminal for the prompt; give the code with -e or -f")
	}
	return terminal, nil
}

// runUnprompted runs all that is not typed at the prompt: the journal, the scripts, and a script from standard input.
func (sh *shell) runUnprompted(ctx context.Context, journal []state.Record) error {
	if sh.settings.resume {
		if err := sh.resume(ctx, journal); err != nil {
			return err
		}
	}
	err := sh.runScripts(ctx)
	if sh.settings.readsEntries() && sh.prompter == nil && !stops(err, sh.settings.keepGoing) {
		return cmp.Or(sh.runStream(ctx, sh.process.Stdin), err)
	}
	return err
}
