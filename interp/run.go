package interp

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/rdd/format/infer"
)

// Run checks an entry and, if all of it is right, runs it. An entry that fails defines nothing.
// The error is a *check.Error, which may wrap an *rdd.StepError; an *eval.ExitError; or eval.ErrInterrupted.
func (s *Session) Run(ctx context.Context, entry check.Source) (Result, error) {
	ctx, stopWatching := s.watchHeap(ctx)
	defer stopWatching()
	outcome, err := s.machine.Run(ctx, entry)
	if overrun, ok := errors.AsType[*overrunError](context.Cause(ctx)); ok && err != nil {
		debug.FreeOSMemory()
		err = &check.Error{Message: overrun.Error(), Cause: err}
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

// Open returns the entries that read the files at paths into a variable of the given name. An empty format means to recognise it.
func (s *Session) Open(ctx context.Context, name, format string, paths []string) ([]string, error) {
	return infer.Open(ctx, s.opener, infer.Request{Name: name, Paths: paths, Format: format, Zone: s.context.Zone})
}
