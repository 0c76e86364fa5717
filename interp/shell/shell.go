package shell

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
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
		Show: sh.show, Plot: sh.plot,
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
	printed := &capture{}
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

func (sh *shell) runCommand(ctx context.Context, text string, printed *capture) error {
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

func (sh *shell) evaluate(ctx context.Context, source check.Source, printed *capture) error {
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
	return sh.printResult(ctx, result)
}

// explainFailure turns an entry's error into what the user is told, or into the end of the shell.
func (sh *shell) explainFailure(err error, source check.Source) error {
	exit, exits := errors.AsType[*eval.ExitError](err)
	switch {
	case !exits:
		return sh.atFailedStep(withAdvice(sh.withSuggestion(err, source), source))
	case exit.Fatal && sh.prompter != nil:
		return errReported
	}
	return exitError(exit.Code)
}

// printResult describes an entry's new variables, and prints its values.
func (sh *shell) printResult(ctx context.Context, result interp.Result) error {
	for _, v := range result.Defined {
		sh.describe(ctx, v)
	}
	for _, v := range result.Values {
		if err := sh.guarded(ctx, func() error { return sh.printVariable(ctx, v) }); err != nil {
			return err
		}
		if isDataset := strings.HasPrefix(strings.TrimPrefix(v.TypeName, "Pair"), "RDD["); isDataset && !sh.saidLazy {
			sh.saidLazy = !sh.restoring
			sh.remark("  note: an action gives its records, as in " + v.Name + ".Show() or .Collect()")
		}
	}
	return nil
}

// guarded calls what may reach the user's String methods, which can panic or never end.
func (sh *shell) guarded(ctx context.Context, f func() error) error {
	var failure error
	if err := sh.session.Guard(ctx, func() { failure = f() }); err != nil {
		return err
	}
	return failure
}

// describe says what a new variable holds.
func (sh *shell) describe(ctx context.Context, v interp.Variable) {
	if v.Description != "" {
		sh.remark(v.Name + ": " + v.Description)
	} else if v.Kind == "var" && sh.describesValues {
		head := v.Name + ": " + v.TypeName
		if summary := sh.summarize(ctx, v, max(sh.messageScreen().Width, 80)-render.Width(head)-4); summary != "" {
			head += " = " + summary
		}
		sh.remark(head)
	}
}

// summarize gives a variable's value in a line, or nothing if it has none to show.
func (sh *shell) summarize(ctx context.Context, v interp.Variable, width int) string {
	if v.Value.Type == nil || strings.HasPrefix(v.TypeName, "func(") {
		return ""
	}
	var summary string
	if sh.session.Guard(ctx, func() { summary = render.Summary(v.Value.Type, v.Value.Value, max(width, 10)) }) != nil {
		return ""
	}
	return summary
}

func (sh *shell) printVariable(ctx context.Context, v interp.Variable) error {
	return sh.console.print(sh.format, func(o render.Output) error {
		if v.Value.Type == nil {
			return render.Print(ctx, o, v.Name+": "+v.Description)
		}
		return o.Print(ctx, v.Value.Type, v.Value.Value)
	})
}

// printText writes a command's output that is the same in every format.
func (sh *shell) printText(text func(render.Screen) string) error {
	return sh.console.print(sh.format, func(o render.Output) error { return o.Write(text(o.Screen)) })
}

func (sh *shell) runningContext() context.Context {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	return sh.running
}

// show prints for Show. A dataset's Show has been given its number of rows, so the screen's height does not cut them.
func (sh *shell) show(v interp.Value, more bool) error {
	if sh.aside {
		var rows strings.Builder
		err := render.Output{Writer: &rows, Screen: sh.messageScreen(), Format: render.Table}.Print(sh.runningContext(), v.Type, v.Value)
		if !sh.settings.quiet {
			sh.console.say(rows.String())
		}
		return err
	}
	err := sh.console.print(sh.format, func(o render.Output) error {
		o.AllRows = more || v.Value.Kind() == reflect.Slice && v.Value.Len() <= shownInFull
		return o.Print(sh.runningContext(), v.Type, v.Value)
	})
	if more && err == nil {
		sh.remark(fmt.Sprintf("  note: the first %s; there are more", render.Count(v.Value.Len(), "row")))
	}
	return err
}

// shownInFull is how many rows Show prints whatever the screen's height.
const shownInFull = 1000

func (sh *shell) plot(pairs interp.Value, rows int) error {
	return sh.console.print(sh.format, func(o render.Output) error {
		return o.Plot(sh.runningContext(), pairs.Type, pairs.Value, rows)
	})
}

const (
	progressDelay    = 300 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// watchProgress keeps a progress bar on the terminal while jobs run, until stop is called.
func (sh *shell) watchProgress() (stop func()) {
	c, session := sh.console, sh.session
	if c.err.terminal == nil || c.dumb || sh.settings.quiet {
		return func() {}
	}
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		defer c.showProgress("")
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-done:
				return
			case <-time.After(wait):
			}
			line := ""
			if p, running := session.Progress(); running {
				line = c.screen(c.err).ProgressLine(render.Progress{
					Stage: p.Stage, Stages: p.Stages, Tasks: p.Tasks, TasksDone: p.Done, Bytes: p.Bytes, BytesDone: p.BytesRead, Elapsed: p.Elapsed,
				})
			}
			c.showProgress(line)
		}
	})
	return func() {
		close(done)
		watcher.Wait()
	}
}
