package rdd

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
	"github.com/gospark/gospark/rdd/source"
)

// pipeGrace is how long a command's own children may keep its standard error open after it has gone.
const pipeGrace = 50 * time.Millisecond

// Pipe runs a command, with no shell, on each partition: the records as lines go in, and its lines come out.
func (d *Dataset) Pipe(command string, args []string) (*Dataset, error) {
	if _, err := exec.LookPath(command); err != nil {
		if strings.ContainsAny(command, " |") {
			return nil, fmt.Errorf(`%w: there is no shell, so give each argument by itself, as in Pipe("grep", "-v", "x")`, err)
		}
		return nil, err
	}
	stringType := column.TypeFor[string]()
	return d.derive("Pipe", stringType, func(t *Task, need column.Mask, emit column.Emit) error {
		// The output waits in a file, since one goroutine both feeds the command and runs the steps after it.
		output, err := t.unnamedFile()
		if err != nil {
			return err
		}
		defer func() { _ = output.Close() }()
		if err := t.feed(exec.CommandContext(t.Context, command, args...), d, output); err != nil {
			return err
		}
		out := newRowWriter[string](stringType, need, emit)
		lines := bufio.NewScanner(io.NewSectionReader(output, 0, 1<<62))
		lines.Buffer(nil, source.MaxRecord)
		for lines.Scan() {
			if err := out.write(out.keep(lines.Text())); err != nil {
				return err
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			return t.fail(fmt.Errorf("%s printed a line longer than the limit of %s", command, memory.FormatSize(source.MaxRecord)))
		} else if err != nil {
			return t.fail(fmt.Errorf("reading the output of %s: %w", command, err))
		}
		return out.flush()
	}), nil
}

func (t *Task) unnamedFile() (*os.File, error) {
	dir, err := t.Scratch.Dir()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "pipe")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// feed runs a command to its end on the task's partition of d.
func (t *Task) feed(cmd *exec.Cmd, d *Dataset, output *os.File) error {
	var complaint firstBytes
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, &complaint, pipeGrace
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return t.fail(err)
	}
	fed := t.Read(d, t.Partition, column.All(d.Type), writeRows(table.Text, d.Type, input))
	if errors.Is(fed, syscall.EPIPE) {
		fed = nil // a command such as head need not read everything
	} else if fed != nil {
		_ = cmd.Process.Kill() // it may have gone already
	}
	_ = input.Close() // Wait reports what matters
	if err := cmd.Wait(); fed == nil && err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		if text := strings.TrimSpace(string(complaint)); text != "" {
			err = fmt.Errorf("%w: %s", err, quote(text))
		}
		return cmp.Or[error](t.Stopped(), t.fail(fmt.Errorf("%s failed on partition %d: %w", cmd.Args[0], t.Partition, err)))
	}
	return fed
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), shownBytes+1-len(*b))]...)
	return len(p), nil
}
