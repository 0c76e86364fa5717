package shell

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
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

func (sh *shell) remember(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	sh.prompter.Remember(text)
	if sh.stateDir != "" {
		sh.noteStateFailure(sh.stateDir.Remember(text))
	}
}

// earlierEntries returns the history of all sessions, oldest first.
func (sh *shell) earlierEntries() []string {
	if sh.stateDir == "" {
		return nil
	}
	entries, err := sh.stateDir.History()
	sh.noteStateFailure(err)
	return entries
}

// noteStateFailure warns once, and goes on without history and journal.
func (sh *shell) noteStateFailure(err error) {
	if err != nil {
		sh.warn("history and --resume are off for this session: " + err.Error())
		sh.closeJournal()
		sh.stateDir = ""
	}
}

func (sh *shell) showHistory(_ context.Context, text string) error {
	return sh.printText(func(screen render.Screen) string {
		var out strings.Builder
		list := func(label, entry string) {
			fmt.Fprintf(&out, "%s  %s\n", screen.Paint(render.Dim, fmt.Sprintf("%4s", label)), strings.ReplaceAll(screen.Code(entry), "\n", "\n      "))
		}
		if text == "" {
			for i, entry := range sh.entries {
				if entry.Text != "" {
					list(strconv.Itoa(i+1), entry.Text)
				}
			}
			return out.String()
		}
		seen := map[string]bool{}
		for _, entry := range sh.earlierEntries() {
			if !seen[entry] && !strings.HasPrefix(entry, ":hi") && strings.Contains(strings.ToLower(entry), strings.ToLower(text)) {
				seen[entry] = true
				list("·", entry)
			}
		}
		return out.String()
	})
}

func (sh *shell) edit(ctx context.Context, argument string) error {
	if sh.prompter == nil {
		return errors.New(":edit needs a terminal")
	}
	var draft string
	if number, err := strconv.Atoi(argument); err == nil {
		if number < 1 || number > len(sh.entries) {
			return fmt.Errorf("there is no entry %d; :history lists them", number)
		}
		draft = sh.entries[number-1].Text + "\n"
	} else if argument != "" {
		if err := sh.runEditor(pathArgument(argument)); err != nil {
			return err
		}
		return sh.load(ctx, argument)
	} else if len(sh.entries) > 0 {
		draft = sh.entries[len(sh.entries)-1].Text + "\n"
	}

	file, err := os.CreateTemp("", "gospark-entry-*.go")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(draft)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := sh.runEditor(file.Name()); err != nil {
		return err
	}
	edited, err := readText(file.Name())
	if err != nil {
		return err
	}
	if edited = strings.TrimSpace(edited); edited == strings.TrimSpace(draft) || edited == "" {
		sh.remark("nothing was changed, so nothing runs")
		return nil
	}
	sh.remember(edited)
	sh.console.say(sh.messageScreen().Code(edited) + "\n")
	return sh.runAll(ctx, typedEntries(edited), false)
}

func (sh *shell) runEditor(path string) error {
	program := "vi"
	for _, variable := range []string{"EDITOR", "VISUAL"} {
		if value := sh.process.Getenv(variable); value != "" {
			program = value
		}
	}
	// The variable holds a command line, as it does for git; the path stays an argument.
	child := exec.Command("/bin/sh", "-c", program+` "$@"`, "sh", path)
	child.Stdin, child.Stdout, child.Stderr = sh.terminal, cmp.Or(sh.console.out.terminal, sh.terminal), sh.process.Stderr
	if err := child.Run(); err != nil {
		return fmt.Errorf("the editor %s failed, so nothing runs: %w", program, err)
	}
	return nil
}

// plainPrompter leaves editing to the terminal's own line discipline, for terminals that cannot move the cursor.
type plainPrompter struct {
	in      *bufio.Reader
	out     io.Writer
	reading chan string // the read in flight; it delivers "" at the end of input
}

func (p *plainPrompter) Read(ctx context.Context) (string, error) {
	entry, err := p.Ask(ctx, transcript.Prompt)
	for err == nil && !isFinished(entry) && !strings.HasSuffix(entry, "\n\n") {
		var line string
		line, err = p.Ask(ctx, transcript.Continuation)
		entry += "\n" + line
	}
	return entry, err
}

func (p *plainPrompter) Ask(ctx context.Context, question string) (string, error) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	fmt.Fprint(p.out, question)
	if p.reading == nil {
		p.reading = make(chan string, 1)
		go func(done chan<- string) {
			line, _ := p.in.ReadString('\n') // any failure is the end of input
			done <- line
		}(p.reading)
	}
	select {
	case <-ctx.Done():
	case <-interrupts:
		fmt.Fprintln(p.out)
		return "", editor.ErrInterrupt
	case line := <-p.reading:
		if p.reading = nil; line != "" {
			return strings.TrimRight(line, "\r\n"), nil
		}
	}
	fmt.Fprintln(p.out)
	return "", io.EOF
}

func (*plainPrompter) Remember(string) {}

func (*plainPrompter) Close() error { return nil }
