package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/gospark/gospark/interp/check"
)

// runScripts runs what -e, -f and -i gave, in order.
func (sh *shell) runScripts(ctx context.Context) (failure error) {
	keepGoing := sh.settings.keepGoing
	defer func() { sh.followed = false }()
	for i, s := range sh.settings.scripts {
		sh.followed = i < len(sh.settings.scripts)-1
		var err error
		switch s.path {
		case "":
			err = sh.runAll(ctx, check.Split("-e", s.code), keepGoing)
		case "-":
			err = sh.runStream(ctx, sh.process.Stdin)
		default:
			if err = sh.runFile(ctx, s.path, keepGoing); ctx.Err() == nil {
				err = sh.report(err)
			}
		}
		if failure = cmp.Or(err, failure); stops(err, keepGoing) {
			break
		}
	}
	return failure
}

// stops reports whether an entry's outcome ends the script that it is in.
func stops(err error, keepGoing bool) bool {
	return err != nil && (!keepGoing || !errors.Is(err, errReported))
}

// runAll runs entries and commands, and reports their failures.
func (sh *shell) runAll(ctx context.Context, entries []check.Source, keepGoing bool) (failure error) {
	followed := sh.followed
	defer func() { sh.followed = followed }()
	for i, entry := range entries {
		sh.followed = followed || i < len(entries)-1
		err := sh.run(ctx, entry)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if failure = cmp.Or(err, failure); stops(err, keepGoing) {
			break
		}
	}
	return failure
}

// pause is the silence after which a piped script is run as far as it has come.
const pause = 20 * time.Millisecond

// runStream runs a script from a pipe. It does not wait for the end, so that another program can converse with the shell.
func (sh *shell) runStream(ctx context.Context, r io.Reader) (failure error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	chunks := make(chan []byte)
	var readErr error
	go func() {
		defer close(chunks)
		_, readErr = io.Copy(writerFunc(func(p []byte) (int, error) {
			select {
			case chunks <- append([]byte(nil), p...):
				return len(p), nil
			case <-ctx.Done():
				return 0, ctx.Err()
			}
		}), decoded(r))
	}()

	var pending []byte
	var silence <-chan time.Time
	for linesRun, open := 0, true; open; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case chunk, more := <-chunks:
			if pending, open = append(pending, chunk...), more; len(pending) > maxScript {
				return errors.New("standard input is too large for a script; to read it as data, give the code with -e or -f")
			} else if open {
				silence = time.After(pause)
				continue
			} else if readErr != nil {
				return fmt.Errorf("reading the script: %w", readErr)
			}
		case <-silence:
		}
		text := withLineFeeds(string(pending))
		if open && (!strings.HasSuffix(text, "\n") || !isFinished(text)) {
			continue
		}
		entries := check.Split("stdin", text)
		for i := range entries {
			entries[i].Line += linesRun
		}
		pending, linesRun = pending[:0], linesRun+strings.Count(text, "\n")
		err := sh.runAll(ctx, entries, sh.settings.keepGoing)
		if errors.Is(err, errReported) && len(sh.entries) == 1 && len(sh.steps) == 0 && len(entries) > 1 {
			sh.sayLabelled("note: ", `piped input is the script; if it is data, give the code with -e or -f, or "-" as the FILE`)
		}
		if failure = cmp.Or(err, failure); stops(err, sh.settings.keepGoing) {
			break
		}
	}
	return failure
}

func (sh *shell) runFile(ctx context.Context, path string, keepGoing bool) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	if slices.Contains(sh.loading, path) {
		return fmt.Errorf("%s loads itself", path)
	}
	sh.loading = append(sh.loading, path)
	defer func() { sh.loading = sh.loading[:len(sh.loading)-1] }()
	return sh.runAll(ctx, check.Split(path, text), keepGoing)
}

func (sh *shell) load(ctx context.Context, argument string) error {
	return sh.runFile(ctx, pathArgument(argument), false)
}
