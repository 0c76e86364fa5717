package interp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/types"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/kernel"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/engine"
	"github.com/gospark/gospark/rdd/format/infer"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/source"
)

// New starts a session. It reads no file. Close must follow.
func New(options Options) (*Session, error) {
	s, err := newSession(options)
	if err != nil {
		return nil, err
	}
	if options.Cluster != nil {
		err = s.connect(options.Cluster)
	}
	if err == nil {
		err = s.defineNames()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// newSession returns a session on the embedded engine that has defined no name.
func newSession(options Options) (_ *Session, err error) {
	s := &Session{options: options}
	if s.engine, err = engine.New(options.Memory); err != nil {
		return nil, err
	}
	s.engine.Finished = s.finished
	scratch := s.engine.Store().Scratch().Dir
	s.opener = source.NewOpener(source.Config{SplitSize: options.SplitSize, Stdin: options.Data, ScratchDir: scratch})
	s.context = &rdd.Context{Backend: s.engine, Options: rdd.Options{
		Zone: cmp.Or(options.Zone, time.Local), Now: time.Now(), Strict: options.Strict, Overwrite: options.Overwrite, ScratchDir: scratch,
		Remote: options.Cluster != nil,
	}}
	if s.machine, err = eval.New(eval.Options{Stdout: options.Stdout, Stderr: options.Stderr, Bind: s.bind}); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.compiler = kernel.NewCompiler(s.machine, options.Interpret)
	return s, nil
}

// defineNames binds sc, args, lines and the user's variables.
func (s *Session) defineNames() error {
	files := s.options.Files
	err := errors.Join(s.machine.Define("sc", "Context", value.Handle{Ref: &handle{}}), s.machine.Define("args", "[]string", append([]string{}, files...)))
	if len(files) == 0 && s.options.Data != nil {
		files = []string{"-"}
	}
	if err == nil && len(files) > 0 {
		text, err := s.textFile(context.Background(), files)
		if err != nil {
			return err
		}
		s.newest = s.context.FromSource(text)
		s.newest.Label("TextFile", rdd.Site{Text: describeTextFile(files)})
		s.watch(s.newest)
		if s.cluster != nil {
			s.cluster.shipper.DefinedLines(s.newest)
		}
		if err := s.machine.Define("lines", "RDD[string]", value.Handle{Ref: &handle{s.newest}}); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.options.Vars)) {
		err = errors.Join(err, s.machine.Define(name, "string", s.options.Vars[name]))
	}
	s.noteHolders(s.machine.Variables())
	return err
}

func describeTextFile(files []string) string {
	if len(files) == 1 {
		return fmt.Sprintf("TextFile(%q)", files[0])
	}
	return "TextFile(args...)"
}

// Run checks an entry and, if all of it is right, runs it. An entry that fails defines nothing.
// The error is a *check.Error, which may wrap an *rdd.StepError; an *eval.ExitError; or eval.ErrInterrupted.
func (s *Session) Run(ctx context.Context, entry check.Source) (Result, error) {
	ctx, stopWatching := s.watchHeap(ctx)
	defer stopWatching()
	outcome, err := s.machine.Run(ctx, entry)
	if overrun, ok := errors.AsType[*overrunError](context.Cause(ctx)); ok && err != nil {
		debug.FreeOSMemory()
		err = &check.Error{Message: overrun.Error()}
	}
	if err != nil {
		s.noteHolders(nil)
		return Result{}, err
	}
	for _, object := range outcome.Entry.Defined {
		s.dropHolder(object.Name())
	}
	s.noteHolders(slices.Concat(outcome.Values, outcome.Defined))
	return Result{Entry: outcome.Entry.Entry, Values: s.describeAll(outcome.Values), Defined: s.describeAll(outcome.Defined), Effects: outcome.Effects}, nil
}

// Guard calls f, which may reach the user's methods, as if it were an entry: it can be interrupted, and its panic is an error.
func (s *Session) Guard(ctx context.Context, f func()) error { return s.machine.Do(ctx, f) }

// noteHolders takes note of new variables, and works out afresh which of them names each dataset.
func (s *Session) noteHolders(defined []eval.Variable) {
	for _, v := range defined {
		if isDataset(v.Type) {
			s.holders = append(s.holders, v)
		}
	}
	names := map[int]string{}
	for _, holder := range s.holders {
		// The newest name wins, but res1, res2... never hide one that the user chose.
		automatic := strings.TrimRight(holder.Name, "0123456789") == "res"
		if h, ok := refOf(holder.Value).(*handle); ok && (!automatic || names[h.dataset.ID] == "") {
			names[h.dataset.ID] = holder.Name
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names = names
}

func (s *Session) dropHolder(name string) {
	s.holders = slices.DeleteFunc(s.holders, func(holder eval.Variable) bool { return holder.Name == name })
}

func isDataset(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && check.IsHandle(named) && strings.HasSuffix(named.Obj().Name(), "RDD")
}

// Vars lists the names that the session has defined, oldest first.
func (s *Session) Vars() (all []Variable) {
	variables := map[string]eval.Variable{}
	for _, v := range s.machine.Variables() {
		variables[v.Name] = v
	}
	for _, object := range s.Checker().Defined() {
		described := Variable{Name: object.Name(), TypeName: check.TypeString(object.Type())}
		switch object := object.(type) {
		case *types.Var:
			described = s.describe(variables[object.Name()])
		case *types.Const:
			described.Kind, described.Description = "const", object.Val().String()
		case *types.Func:
			described.Kind = "func"
		case *types.TypeName:
			described.Kind, described.TypeName = "type", check.TypeString(object.Type().Underlying())
		default:
			continue
		}
		all = append(all, described)
	}
	return all
}

func (s *Session) describeAll(variables []eval.Variable) (described []Variable) {
	for _, v := range variables {
		described = append(described, s.describe(v))
	}
	return described
}

func (s *Session) describe(v eval.Variable) Variable {
	described := Variable{Name: v.Name, Kind: "var", TypeName: check.TypeString(v.Type)}
	if !check.IsHandle(v.Type) {
		described.Value = Value{s.machine.Universe.Describe(v.Type), v.Value}
		return described
	}
	described.Description = described.TypeName
	switch ref := refOf(v.Value).(type) {
	case *handle:
		if ref.dataset != nil {
			described.Description = s.describeDataset(described.TypeName, ref.dataset)
		}
	case *function.Accumulator:
		if n, x := ref.Value(); n != 0 || x == 0 {
			described.Description += fmt.Sprint(", value ", n)
		} else {
			described.Description += fmt.Sprint(", value ", x)
		}
	}
	return described
}

// dataset returns the dataset that expr gives, or the newest if it is empty.
func (s *Session) dataset(ctx context.Context, expr string) (*rdd.Dataset, error) {
	for _, holder := range s.holders {
		if h, ok := refOf(holder.Value).(*handle); ok && holder.Name == expr {
			return h.dataset, nil
		}
	}
	if expr != "" {
		t, err := s.Checker().TypeOf(expr)
		if err != nil {
			return nil, err
		}
		if !t.IsValue() || !isDataset(t.Type) {
			return nil, fmt.Errorf("%s is no dataset: its type is %s", expr, check.TypeString(t.Type))
		}
		// Any call that returns a dataset makes it the newest, and a Union of one is that dataset itself.
		if _, err := s.machine.Run(ctx, check.Source{Text: "_ = (" + expr + ").Union()", Entry: s.Checker().LastEntry()}); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.newest == nil {
		return nil, errors.New(`there is no dataset yet: make one, as with sc.TextFile("app.log")`)
	}
	return s.newest, nil
}

// Open returns the entries that read the files at paths into a variable of the given name. An empty format means to recognise it.
func (s *Session) Open(ctx context.Context, name, format string, paths []string) ([]string, error) {
	return infer.Open(ctx, s.opener, infer.Request{Name: name, Paths: paths, Format: format})
}

// Undefine forgets names, whichever entries defined them.
func (s *Session) Undefine(names ...string) {
	for _, name := range names {
		s.Checker().Undefine(name)
		if s.cluster != nil {
			s.cluster.shipper.Undefined(name)
		}
		s.dropHolder(name)
	}
	s.noteHolders(nil)
}
