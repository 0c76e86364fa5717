// Package budget runs jobs that are far larger than gospark-shell's memory budget, and compares
// each with the same job under ample memory: its answer, its time and its peak resident size.
package budget

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/gospark/gospark/cmd/gospark-bench/logs"
	"github.com/gospark/gospark/memory"
)

// Config says what to run, on what.
type Config struct {
	Shell        string   // the gospark-shell binary: a path, or a name on PATH
	Data         logs.Set // its access log is generated if it is missing
	Tight, Ample int64    // budgets
}

// preamble lets each job print a digest that depends on every record.
const preamble = `
func digest(s string) int { return int(crc32.ChecksumIEEE([]byte(s))) }
func visit(line string) string { return line[:strings.IndexByte(line, ']')] } // client and second: mostly unique
`

type job struct{ name, code string }

func jobs() []job {
	return []job{
		{"sort", `lines.SortBy(func(l string) string { return l }).Map(digest).Reduce(func(a, b int) int { return a*31 + b })`},
		{"distinct", `lines.Distinct().Map(digest).Sum()`},
		{"group-by", `lines.GroupBy(visit).Map(func(k string, ls []string) int { return digest(k)*len(ls) + digest(ls[len(ls)-1]) }).Sum()`},
		{"self-join", `keyed := lines.KeyBy(visit)
			keyed.Join(keyed).Map(func(k string, j Joined[string, string]) int { return digest(j.Left) + len(j.Right) }).Sum()`},
		{"cache", `hits := lines.ParseAccess().Persist(MemoryAndDisk)
			hits.Map(func(a Access) int { return a.Bytes }).Sum()
			hits.Map(func(a Access) int { return digest(a.Path) + a.Status }).Sum()
			hits.CountBy(func(a Access) string { return a.UserAgent }).TopByValue(3)`},
	}
}

// outcome is one run of one job.
type outcome struct {
	answer       string
	elapsed, cpu time.Duration
	peak         int64
}

// Run writes a Markdown table of the named jobs, or of all. It fails, after the table,
// if an answer differed or a run broke its budget.
func Run(ctx context.Context, config Config, names []string, out io.Writer) error {
	chosen := slices.DeleteFunc(jobs(), func(j job) bool { return len(names) > 0 && !slices.Contains(names, j.name) })
	if len(chosen) < len(names) {
		return errors.New("the jobs are sort, distinct, group-by, self-join and cache")
	}
	const input = "access.log"
	path := config.Data.Path(input)
	if _, err := os.Stat(path); err != nil {
		if err := config.Data.Write(input); err != nil {
			return err
		}
	}
	size, err := warm(path)
	if err != nil {
		return err
	}
	tightName, ampleName := memory.FormatSize(config.Tight), memory.FormatSize(config.Ample)
	fmt.Fprintf(out, "%s of access log on %d cores. Times are elapsed (CPU).\n\n", memory.FormatSize(size), runtime.NumCPU())
	fmt.Fprintf(out, "| Job | With %[1]s | With %[2]s | Ratio | Peak with %[1]s | Peak with %[2]s | Answers |\n|---|--:|--:|--:|--:|--:|---|\n", tightName, ampleName)
	var faults []error
	for _, j := range chosen {
		tight, err := j.run(ctx, config.Shell, path, config.Tight)
		if err != nil {
			return err
		}
		ample, err := j.run(ctx, config.Shell, path, config.Ample)
		if err != nil {
			return err
		}
		verdict := "equal"
		if tight.answer != ample.answer {
			verdict = "differ"
			faults = append(faults, fmt.Errorf("%s gave %q with %s, and %q with %s", j.name, tight.answer, tightName, ample.answer, ampleName))
		}
		if tight.peak > config.Tight || ample.peak > config.Ample {
			faults = append(faults, fmt.Errorf("%s broke its budget", j.name))
		}
		fmt.Fprintf(out, "| %s | %s | %s | %.2f | %s | %s | %s |\n", j.name, tight.times(), ample.times(),
			tight.elapsed.Seconds()/ample.elapsed.Seconds(), memory.FormatSize(tight.peak), memory.FormatSize(ample.peak), verdict)
	}
	return errors.Join(faults...)
}

// warm reads the file, so that the first job does not pay alone for the disk.
func warm(path string) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(io.Discard, file)
	return size, errors.Join(err, file.Close())
}

func (o outcome) times() string {
	return fmt.Sprintf("%.1f s (%.1f)", o.elapsed.Seconds(), o.cpu.Seconds())
}

func (j job) run(ctx context.Context, shell, path string, budget int64) (outcome, error) {
	cmd := exec.CommandContext(ctx, shell, "--quiet", "--format", "json", "--memory", fmt.Sprint(budget), "-e", preamble+j.code, path)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it removes its scratch files
	started := time.Now()
	if err := cmd.Run(); err != nil {
		return outcome{}, fmt.Errorf("%s with %s: %w\n%s", j.name, memory.FormatSize(budget), err, stderr.Bytes())
	}
	state := cmd.ProcessState
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak *= memory.KiB
	}
	return outcome{stdout.String(), time.Since(started), state.UserTime() + state.SystemTime(), peak}, nil
}
