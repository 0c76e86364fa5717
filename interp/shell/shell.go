package shell

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gospark/gospark/interp"
	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/report"
	"github.com/gospark/gospark/interp/shell/state"
	"github.com/gospark/gospark/rdd/engine"
	rddsource "github.com/gospark/gospark/rdd/source"
)

// shell is a session with its streams and its records.
type shell struct {
	process  Process
	settings *settings
	console  *console
	session  *interp.Session
	format   render.Format
	sayError func(lines string)
	// describesValues is false in scripts: their messages may be logged, and their values secret.
	describesValues bool

	entries   []check.Source // every Go entry, by its number less one
	steps     []step         // what :save and :record write
	loading   []string       // the scripts being run, outermost first
	written   []fs.FileInfo  // by :save and :record
	noted     []string       // the notes of the last entry that ran a job
	failed    bool           // some failure has been reported
	metFile   bool           // a save has been refused because its path exists
	restoring bool           // entries are being replayed by --resume, in silence
	followed  bool           // more of a script comes after the entry in hand
	aside     bool           // Show prints to standard error
	saidLazy  bool           // the user has been told how to see a dataset's records

	prompter prompter // nil unless the session is interactive
	terminal *os.File // that it reads
	stateDir state.Dir
	journal  *state.Journal

	// trapping installs the signal handler while the session starts, since each takes a while.
	trapping sync.WaitGroup
	// The signal handler reads these.
	interactive atomic.Bool
	interrupt   atomic.Pointer[context.CancelCauseFunc]

	// The user's code may show values and run jobs from goroutines of its own.
	mu      sync.Mutex
	running context.Context // of the entry in hand, for the callbacks
	status  report.Status
}

func newShell(p Process, s *settings, onBroken func(error)) *shell {
	sh := &shell{process: p, settings: s, console: newConsole(p, s.memory.Cores, onBroken), running: context.Background()}
	sh.sayError = sh.console.say
	return sh
}

// restart replaces the session, if there is one, with a new one.
func (sh *shell) restart() error {
	s := sh.settings
	if sh.session != nil && slices.Contains(s.files, "-") {
		return errors.New("the session cannot start again: its data came from a pipe, which can be read only once")
	}
	options := interp.Options{
		Memory: s.memory, Cluster: s.cluster, SplitSize: s.splitSize, Zone: s.zone,
		Strict: s.strict, Overwrite: s.overwrite, Interpret: s.interpret,
		Files: s.files, Vars: s.vars,
		Stdout: sh.console.stdout(true), Stderr: sh.console.stderr(),
		Show: sh.show, Print: sh.stream, Plot: sh.plot,
		Finished: func(job *engine.Report) {
			sh.mu.Lock()
			defer sh.mu.Unlock()
			sh.status.Add(job)
		},
	}
	// What an earlier session read from a pipe is gone, and the rest alone would give wrong answers.
	if sh.session == nil && sh.hasPipedData() {
		options.Data = sh.process.Stdin
	}
	fresh, err := interp.New(options)
	if err != nil {
		return err
	}
	if sh.session != nil {
		sh.closeSession()
		if sh.journal != nil {
			sh.noteStateFailure(sh.journal.Clear())
		}
	}
	sh.session, sh.format, sh.entries, sh.steps, sh.noted = fresh, s.format, nil, nil, nil
	return nil
}

func (sh *shell) hasPipedData() bool {
	return sh.settings.takesData() && terminalOf(sh.process.Stdin) == nil
}

func (sh *shell) closeSession() {
	if err := sh.session.Close(); err != nil {
		sh.warn(err.Error())
	}
}

func (sh *shell) close() {
	if sh.prompter != nil {
		_ = sh.prompter.Close() // the terminal was restored after the last entry
	}
	sh.closeJournal()
	if sh.session != nil {
		sh.closeSession()
	}
	sh.console.flush()
}

// run carries out one entry or command.
func (sh *shell) run(ctx context.Context, source check.Source) (err error) {
	printed := &outputCopy{}
	defer sh.console.captureInto(sh.console.captureInto(printed))
	defer sh.watchProgress()()
	sh.mu.Lock()
	sh.running = ctx
	sh.mu.Unlock()
	defer func() {
		if r := recover(); r != nil { // a fault of ours must not cost the session
			err = fmt.Errorf("internal error: %v", r)
		}
		if err != nil && !errors.Is(err, errReported) && !endsShell(err) && ctx.Err() == nil {
			err = sh.report(locate(err, source))
		}
		sh.sayStatus(err == nil)
	}()
	if isCommand(source.Text) {
		return sh.runCommand(ctx, source.Text, printed)
	}
	return sh.evaluate(ctx, source, printed)
}

func (sh *shell) runCommand(ctx context.Context, text string, printed *outputCopy) error {
	name, argument := splitCommand(text)
	c, err := sh.findCommand(name)
	if err == nil {
		err = c.accepts(argument)
	}
	if err == nil {
		err = c.run(ctx, argument)
	}
	if err == nil && c.changes {
		text = strings.TrimSpace(":" + c.name + " " + argument)
		sh.steps = append(sh.steps, step{text, printed})
		if c.name == "format" {
			sh.noteInJournal(state.Record{Source: text, Changes: true})
		}
	}
	return err
}

func (sh *shell) evaluate(ctx context.Context, source check.Source, printed *outputCopy) error {
	source.Entry = len(sh.entries) + 1
	sh.entries = append(sh.entries, source)
	record := state.Record{Source: source.Text, Entry: source.Entry, Result: sh.session.Checker().NextResult}
	started := time.Now()
	result, err := sh.session.Run(ctx, source)
	record.Took = time.Since(started)
	if err != nil {
		sh.journalFailure(record, err)
		return sh.explainFailure(err, source)
	}
	sh.steps = append(sh.steps, step{source.Text, printed})
	sh.journalSuccess(record, result)
	if len(result.Values) == 1 {
		result.Values[0].Value = sh.session.WithUnits(source.Text, result.Values[0].Value)
	}
	return sh.printResult(ctx, result)
}

// explainFailure turns an entry's error into what the user is told, or into the end of the shell.
func (sh *shell) explainFailure(err error, source check.Source) error {
	exit, exits := errors.AsType[*eval.ExitError](err)
	switch {
	case errors.Is(err, rddsource.ErrExists):
		return sh.withOverwriteAdvice(err)
	case !exits:
		return sh.atFailedStep(withAdvice(sh.withSuggestion(err, source), source))
	case exit.Fatal && sh.prompter != nil:
		return errReported
	}
	return exitError(exit.Code)
}
