package shell

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/complete"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/rdd"
)

// withSuggestion adds to an error about an unknown name what may have been meant.
func (sh *shell) withSuggestion(err error, source check.Source) error {
	var mistake *check.Error
	if !errors.As(err, &mistake) || !strings.Contains(mistake.Message, "undefined") && !strings.Contains(mistake.Message, "not exported") {
		return err
	}
	lines := strings.SplitAfter(source.Text, "\n")
	line := mistake.Position.Line - source.Line
	if line < 0 || line >= len(lines) || mistake.Position.Column > len(lines[line]) {
		return err
	}
	offset := len(strings.Join(lines[:line], "")) + mistake.Position.Column - 1
	// go/types starts with the whole chain, which the excerpt shows anyway, and may have its own guess.
	message := mistake.Message
	if _, reason, found := strings.Cut(message, " undefined (type "); found {
		reason, advice, advised := strings.Cut(reason, "); ")
		if message, _, _ = strings.Cut(strings.TrimSuffix(reason, ")"), ", but does have "); advised {
			message += "; " + advice
		}
	}
	message, _, _ = strings.Cut(message, " (but have ")
	switch meant := complete.Meant(sh.session.Checker(), source.Text, offset); {
	case message == "undefined: lines":
		message += `; name a file on the command line, or read one with lines := sc.TextFile("app.log")`
	case meant != "":
		message += "; did you mean " + meant + "?"
	}
	return &check.Error{Position: mistake.Position, Message: message}
}

// withAdvice adds to the error of a habit from another language, or from slices, what to type here.
func withAdvice(err error, source check.Source) error {
	var mistake *check.Error
	if !errors.As(err, &mistake) {
		return err
	}
	const dataset = `\(\w+ of (struct )?type (Pair)?RDD\[.*\)`
	for _, habit := range []struct{ message, code, advice string }{
		{dataset + ` for built-in len`, ``, "a dataset's length is its Count()"},
		{`^cannot range over .*` + dataset, ``, "range over its All()"},
		{`^cannot (index|slice) .*` + dataset, ``, "Take(n) gives a slice of its first records"},
		{`^syntax error`, `\((\s*lambda\b|[\w\s(),]+[=-]>)`, "functions are Go's, as in func(l string) bool { return ... }, which Tab writes after the parenthesis"},
		{`^syntax error`, `(?is)^\s*select\s[^{].*\bfrom\s`, "entries are Go, not SQL; :help has examples"},
		{`^\[\]Pair\[.* has no field or method|to type int$`, `CountByValue\(\)[.[]`, "CountByValue gives a slice, commonest first; CountBy with a function that returns its argument gives a dataset"},
		{`^\[\]Pair\[.* has no field or method Plot`, ``, "leave out the action, since a dataset's Plot(n) draws its n largest"},
		{`^\[\].* has no field or method`, ``, "an action gives a slice, and sc.Parallelize makes a dataset of one"},
		{`(Parse\w+|CSVFile|ParquetFile), cannot infer`, ``, "name the records' type in brackets, as in ParseJSON[Event](); :open FILE declares one"},
		{`^cannot use fmt\.Print.* in argument to .*Foreach$`, ``, "a dataset's Print() prints each record on a line"},
		{`\) is not used$`, `func\(.*\) \S+ \{`, "a function gives its result with return"},
		{`rune literal`, `'[^'\\]{2,}'`, "strings go in double quotes or backquotes"},
		{`unknown escape`, `"`, "a regexp goes in backquotes, as in `\\d+`"},
	} {
		if regexp.MustCompile(habit.message).MatchString(mistake.Message) && regexp.MustCompile(habit.code).MatchString(source.Text) {
			return &check.Error{Position: mistake.Position, Message: mistake.Message + "; " + habit.advice}
		}
	}
	return err
}

// withOverwriteAdvice adds to the error of a save whose path exists the way to replace it from here.
func (sh *shell) withOverwriteAdvice(err error) error {
	sh.metFile = true
	if sh.prompter == nil {
		return fmt.Errorf("%w; save under another name, or start with --overwrite", err)
	}
	return fmt.Errorf("%w; save under another name, or type :overwrite on and try again", err)
}

// atFailedStep points a job's failure at the step that failed, rather than at the action.
// A step of an earlier entry is quoted instead, since its number alone says little.
func (sh *shell) atFailedStep(err error) error {
	var mistake *check.Error
	var step *rdd.StepError
	if !errors.As(err, &mistake) || !errors.As(err, &step) || step.Site.Entry < 1 || step.Site.Entry > len(sh.entries) {
		return err
	}
	source, moved := sh.entries[step.Site.Entry-1], *mistake
	offset := strings.Index(source.Text, step.Site.Text)
	if offset < 0 || offset != strings.LastIndex(source.Text, step.Site.Text) {
		return err
	}
	at := source.PositionAt(offset)
	if at.Entry == mistake.Position.Entry {
		moved.Position = at
		return &moved
	}
	moved.Message += "\n  step:   " + render.Excerpt(strings.Join(strings.Fields(step.Site.Text), " "), 100)
	if at.File != "" {
		moved.Message += fmt.Sprintf(" at %s:%d", at.File, at.Line)
	}
	return &moved
}

// place spells a position at the prompt, where the entry just typed needs no number.
func (sh *shell) place(p check.Position) string {
	switch {
	case p.File != "":
		return p.String()
	case p.Entry == len(sh.entries):
		return fmt.Sprintf("%d:%d", p.Line, p.Column)
	}
	return fmt.Sprintf("entry %d, at %d:%d", p.Entry, p.Line, p.Column)
}
