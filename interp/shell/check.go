package shell

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/transcript"
)

// checker replays the steps of one transcript, each session in a shell of its own.
type checker struct {
	parent  *shell
	session *shell       // nil until a step needs one
	printed bytes.Buffer // by the step in hand: its results, and its error if it failed
	said    bytes.Buffer // by the step in hand, on standard error
	metFile bool         // a step differs whose save was refused because its path exists
}

// check replays a file's transcripts, and prints how their results differ, or rewrites them.
func (sh *shell) check(ctx context.Context, path string) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	document := transcript.Parse(text, isMarkdown(path), isFinished)
	if len(document.Steps) == 0 {
		return fmt.Errorf("%s holds no transcript: no line starts with %q", path, transcript.Prompt)
	}
	c := &checker{parent: sh}
	defer c.endSession()
	compared, differing := 0, 0
	for _, step := range document.Steps {
		c.printed.Reset()
		c.said.Reset()
		comparable, err := c.run(ctx, step)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return fmt.Errorf("%s:%d: %w", path, step.Line, err)
		}
		got := transcript.Lines(c.printed.String())
		if !comparable && !strings.HasPrefix(c.printed.String(), errorLabel) || slices.Equal(step.Output, []string{tooLong}) {
			continue
		}
		before, want, after := c.separateRemarks(step.Output, got)
		if compared++; slices.Equal(want, got) {
			continue
		}
		differing++
		c.metFile = c.metFile || c.session.metFile
		if sh.settings.update {
			step.Output = slices.Concat(before, got, after)
		} else if err := sh.printText(func(screen render.Screen) string { return describeDifference(screen, path, step, want, got) }); err != nil {
			return err
		}
	}

	switch {
	case differing == 0:
		sh.remark(fmt.Sprintf("%s: ok, %s compared", path, render.Count(compared, "result")))
		return nil
	case c.metFile:
		return fmt.Errorf("%s: %d of %s changed, and a save found its path taken; remove that, or add --overwrite", path, differing, render.Count(compared, "result"))
	case sh.settings.update:
		sh.remark(fmt.Sprintf("%s: %s rewritten", path, render.Count(differing, "result")))
		return replaceFile(path, document.String())
	}
	return fmt.Errorf("%s: %d of %s changed; --update rewrites the file", path, differing, render.Count(compared, "result"))
}

// run carries out a step, and says whether its output is worth comparing. Its own failure is part of that output.
func (c *checker) run(ctx context.Context, step *transcript.Step) (comparable bool, err error) {
	if step.Entry == "" || c.session == nil {
		if err := c.startSession(step.Arguments); err != nil {
			return false, err
		}
	}
	sh := c.session
	sh.metFile = false
	defer sh.console.flush()
	if step.Entry == "" {
		_ = sh.report(sh.runScripts(ctx))
		return len(sh.settings.scripts) > 0, nil
	}
	_ = sh.runAll(ctx, typedEntries(step.Entry), false)
	if isCommand(step.Entry) {
		name, _ := splitCommand(step.Entry)
		command, _ := sh.findCommand(name)
		return !command.varies, nil
	}
	return true, nil
}

func (c *checker) startSession(arguments []string) error {
	c.endSession()
	settings, err := c.parent.settings.over(arguments)
	if err != nil {
		return err
	}
	settings.quiet = false // remarks are told from results by hearing them
	process := Process{Stdin: strings.NewReader(""), Stdout: &c.printed, Stderr: &c.said, Getenv: c.parent.process.Getenv}
	sh := newShell(process, settings, func(error) {})
	sh.describesValues = true
	sh.sayError = func(text string) { _, _ = io.WriteString(sh.console.stdout(false), text) }
	if err := sh.restart(); err != nil {
		return err
	}
	c.session = sh
	return nil
}

func (c *checker) endSession() {
	if c.session != nil {
		c.session.close()
		c.session = nil
	}
}

// separateRemarks takes from a step's written output the lines that went to standard error at the
// prompt, which may be there to be read: descriptions of variables before, and status lines after.
func (c *checker) separateRemarks(written, got []string) (before, results, after []string) {
	said := transcript.Lines(c.said.String())
	status := regexp.MustCompile(`^  <?[0-9][0-9.hm]* ?s · |^  (warning|note): `)
	results = written
	if i := slices.IndexFunc(results, func(line string) bool { return status.MatchString(line) && !slices.Contains(got, line) }); i >= 0 {
		end := i
		for end < len(results) && strings.HasPrefix(results[end], "  ") {
			end++
		}
		results, after = slices.Concat(results[:i], results[end:]), results[i:end]
	}
	results = slices.DeleteFunc(slices.Clone(results), func(line string) bool {
		name, _, _ := strings.Cut(line, ": ")
		describes := slices.ContainsFunc(said, func(remark string) bool { return strings.HasPrefix(remark, name+": ") })
		isRemark := (describes || slices.Contains(said, line)) && !slices.Contains(got, line)
		if isRemark {
			before = append(before, line)
		}
		return isRemark
	})
	return before, results, after
}

func describeDifference(screen render.Screen, path string, step *transcript.Step, want, got []string) string {
	entry := transcript.FormatCommand(step.Arguments)
	if step.Entry != "" {
		entry = transcript.FormatEntry(step.Entry, "")
	}
	text := screen.Paint(render.Bold, render.Escape(fmt.Sprintf("%s:%d", path, step.Line))) + "\n" + screen.Code(entry)
	for _, line := range transcript.Diff(want, got) {
		style := map[byte]render.Style{'-': render.Red, '+': render.Green}[line[0]]
		visible := strings.TrimRight(line, " \t")
		if style != render.Plain && visible != line {
			line += "  (ends in white space)"
		}
		text += screen.Paint(style, render.EscapeLines(line)) + "\n"
	}
	return text
}

func (sh *shell) checkAll(ctx context.Context) (failure error) {
	for _, path := range sh.settings.check {
		if err := sh.check(ctx, path); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			failure = sh.report(err)
		}
	}
	return failure
}
