// Package race asks gospark-shell and its peers the same questions, checks that they agree, and times them.
package race

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gospark/gospark/cmd/gospark-bench/logs"
)

// Config says who races, on what.
type Config struct {
	Shell    string   // the gospark-shell binary: a path, or a name on PATH
	Peers    []string // some of Peers()
	Data     logs.Set // inputs that its folder lacks are generated
	Runs     int
	Progress io.Writer
}

// result is how one tool did on one question.
type result struct {
	median time.Duration
	answer answer
	err    error
}

// Run races the questions and writes a Markdown report. It fails, after the report,
// if a program failed or an answer differed.
func Run(ctx context.Context, config Config, questions []Question, out io.Writer) (err error) {
	if config.Runs < 1 {
		return errors.New("a race needs at least one run")
	}
	scratch, err := os.MkdirTemp("", "gospark-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	t := track{ctx: ctx, data: config.Data.Dir, scratch: scratch, runs: config.Runs}
	tools, notes, err := findTools(t, config)
	if err != nil {
		return err
	}
	defer func() {
		for _, tool := range tools {
			tool.stop()
		}
	}()
	r := report{tools: tools, notes: notes, config: config}
	for _, q := range questions {
		if err := provideInputs(t, config, q); err != nil {
			r.notes = append(r.notes, fmt.Sprintf("%s is skipped: %v.", q.Name, err))
			continue
		}
		results := map[string]result{}
		for _, tool := range tools {
			if len(q.programs[tool.name]) == 0 {
				continue
			}
			res := best(t, tool, q)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			results[tool.name] = res
			if res.err != nil {
				fmt.Fprintf(config.Progress, "%-18s %-8s failed: %v\n", q.Name, tool.name, res.err)
			} else {
				fmt.Fprintf(config.Progress, "%-18s %-8s %s s\n", q.Name, tool.name, seconds(res.median))
			}
		}
		r.add(q, results)
	}
	r.write(out)
	if r.faults > 0 {
		return fmt.Errorf("%d programs failed or gave another answer", r.faults)
	}
	return nil
}

func provideInputs(t track, config Config, q Question) error {
	for _, name := range q.inputs {
		if _, err := os.Stat(config.Data.Path(name)); err == nil {
			continue
		}
		fmt.Fprintln(config.Progress, "writing", config.Data.Path(name))
		var err error
		if recipe, ok := q.recipes[name]; ok {
			if _, err = t.output("sh", "-c", recipe); err != nil {
				_ = os.Remove(config.Data.Path(name)) // or the next race would take what it left for whole
			}
		} else {
			err = config.Data.Write(name)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", name, err)
		}
		syscall.Sync() // or the tool that runs first would share its cores with the writing back
	}
	return nil
}

// best tries each of a tool's spellings and modes, which must agree, and returns the fastest.
func best(t track, tool tool, q Question) result {
	var tried []result
	for _, program := range q.programs[tool.name] {
		for _, measure := range tool.modes {
			res := attempt(t, measure, q, q.setups[tool.name], program)
			if res.err != nil {
				return res
			}
			if len(tried) > 0 {
				if err := tried[0].answer.compare(res.answer); err != nil {
					return result{err: fmt.Errorf("its spellings disagree: %w", err)}
				}
			}
			tried = append(tried, res)
		}
	}
	return slices.MinFunc(tried, func(a, b result) int { return int(a.median - b.median) })
}

func attempt(t track, measure mode, q Question, setup, program string) result {
	j := job{setup: setup, program: strings.ReplaceAll(program, outputMark, t.savePath()), followUp: q.followUp}
	printed, times, err := measure(j)
	if err != nil {
		return result{err: err}
	}
	if len(times) != t.runs+1 {
		return result{err: fmt.Errorf("%d of %d runs finished", len(times), t.runs+1)}
	}
	res := result{median: median(times[1:]), answer: printed}
	if q.saves {
		saved, err := filepath.Glob(t.savePath() + "*")
		if err != nil || len(saved) != 1 {
			return result{err: errors.New("it saved no output")}
		}
		res.answer, res.err = digest(saved[0])
	}
	return res
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
