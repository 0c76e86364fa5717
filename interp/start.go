package interp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/kernel"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/engine"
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
