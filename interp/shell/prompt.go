package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/editor"
	"github.com/gospark/gospark/interp/shell/transcript"
	"github.com/gospark/gospark/memory"
)

// prompter is where an interactive session's entries come from.
type prompter interface {
	Read(ctx context.Context) (string, error)
	Ask(ctx context.Context, question string) (string, error)
	Remember(entry string)
	Close() error
}

// isFinished reports whether text is whole entries, rather than ending in the start of one.
func isFinished(text string) bool {
	entries := check.Split("", text)
	if len(entries) == 0 {
		return true
	}
	last := entries[len(entries)-1].Text
	return isCommand(last) || check.Complete(last)
}

// openPrompt prepares to read entries from a terminal.
func (sh *shell) openPrompt(in *os.File) (err error) {
	sh.terminal, sh.describesValues = in, true
	c := sh.console
	screen := c.err
	if screen.terminal == nil {
		screen = c.out
	}
	if c.dumb || screen.terminal == nil {
		sh.prompter = &plainPrompter{in: bufio.NewReader(in), out: c.err}
		return nil
	}
	sh.prompter, err = editor.New(editor.Config{
		In:           in,
		Out:          screen,
		Screen:       func() render.Screen { return c.screen(screen) },
		Prompt:       transcript.Prompt,
		Continuation: transcript.Continuation,
		History:      sh.earlierEntries(),
		Finished:     isFinished,
		Complete:     sh.completeEntry,
	})
	return err
}

func (sh *shell) greet() {
	config := sh.settings.memory
	where := render.Count(config.AffordableCores(), "core")
	if cluster := sh.settings.cluster; cluster != nil {
		where = cluster.Master
	}
	lines := []string{fmt.Sprintf("gospark-shell %s · %s · %s budget · :help to start, Ctrl-D to leave",
		version(), where, memory.FormatSize(config.Budget))}
	if files := sh.settings.files; len(files) == 1 {
		lines = append(lines, fmt.Sprintf("lines holds %s; :open reads it as records", files[0]))
	} else if len(files) > 1 {
		lines = append(lines, fmt.Sprintf("lines holds %d files; :open reads them as records", len(files)))
	}
	sh.remark(lines...)
}

// interact runs entries from the prompt until the user leaves.
func (sh *shell) interact(ctx context.Context) error {
	for {
		sh.console.flush()
		text, err := sh.prompter.Read(ctx)
		sh.console.startLine()
		switch {
		case errors.Is(err, editor.ErrInterrupt):
			continue
		case errors.Is(err, io.EOF):
			return context.Cause(ctx)
		case err != nil:
			return err
		}
		if word := strings.TrimSuffix(strings.TrimSpace(text), "()"); slices.Contains([]string{"exit", "quit", "help"}, word) && sh.session.Checker().Lookup(word) == nil {
			text = ":" + word
		}
		sh.remember(text)
		err = sh.interruptibly(ctx, func(ctx context.Context) error { return sh.runAll(ctx, typedEntries(text), false) })
		if endsShell(err) || ctx.Err() != nil {
			return err
		}
		_ = sh.report(err) // the session goes on
	}
}

// typedEntries splits what was typed or pasted, numbering each entry's lines from 1.
func typedEntries(text string) []check.Source {
	entries := check.Split("", text)
	for i := range entries {
		entries[i].Line = 1
	}
	return entries
}
