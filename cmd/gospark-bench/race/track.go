package race

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// timeMark begins the line on which a tool that times itself reports a run's seconds, after that run's rows.
const timeMark = "@seconds"

// track is what all tools run on. They inherit the same cores.
type track struct {
	ctx     context.Context
	data    string // the working folder of every program
	scratch string
	runs    int
}

// job is one spelling of one question.
type job struct {
	setup, program string
	followUp       bool
}

// mode runs a job once to warm up and then track.runs times, and returns its answer and every run's time.
type mode func(job) (answer, []time.Duration, error)

func (t track) saveFolder() string { return filepath.Join(t.scratch, "saved") }

func (t track) savePath() string { return filepath.Join(t.saveFolder(), "out") }

func (t track) clearSaves() error {
	if err := os.RemoveAll(t.saveFolder()); err != nil {
		return err
	}
	return os.Mkdir(t.saveFolder(), 0o700)
}

func (t track) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.ctx, name, args...)
	cmd.Dir = t.data
	// The C locale is the fastest for sort, and Spark must listen on no outside address.
	cmd.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=C", "SPARK_LOCAL_IP=127.0.0.1")
	return cmd
}

func (t track) output(name string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := t.command(name, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%w: %s", err, excerpt(stderr.String()))
	}
	return stdout.String(), nil
}

// timeProcess times a command from start to exit, and returns what it printed.
func (t track) timeProcess(name string, args ...string) (printed string, times []time.Duration, err error) {
	for range t.runs + 1 {
		if err := t.clearSaves(); err != nil {
			return "", nil, err
		}
		began := time.Now()
		if printed, err = t.output(name, args...); err != nil {
			return "", nil, err
		}
		times = append(times, time.Since(began))
	}
	return printed, times, nil
}

// timeInside runs a command that repeats a question and times itself, and returns the last run's rows.
func (t track) timeInside(name string, args ...string) (string, []time.Duration, error) {
	if err := t.clearSaves(); err != nil {
		return "", nil, err
	}
	printed, err := t.output(name, args...)
	if err != nil {
		return "", nil, err
	}
	return splitRuns(printed)
}

func splitRuns(printed string) (last string, times []time.Duration, err error) {
	var rows strings.Builder
	for line := range strings.Lines(printed) {
		figure, ok := strings.CutPrefix(line, timeMark)
		if !ok {
			rows.WriteString(line)
			continue
		}
		s, err := strconv.ParseFloat(strings.TrimSpace(figure), 64)
		if err != nil {
			return "", nil, err
		}
		times = append(times, time.Duration(s*float64(time.Second)))
		last = rows.String()
		rows.Reset()
	}
	return last, times, nil
}

// excerpt fits a tool's complaint on one line.
func excerpt(text string) string {
	const limit = 600
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit/2]+" ... "+text[len(text)-limit/2:], "")
	}
	return text
}
