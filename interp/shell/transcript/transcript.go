// Package transcript reads and writes sessions as they look at the prompt:
//
//	$ gospark-shell app.log
//	gospark> lines.Filter(func(l string) bool {
//	     ... 	return len(l) > 80
//	     ... }).Count()
//	12
//
// A transcript is a whole file, or the fenced blocks of a Markdown file that hold such lines.
package transcript

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Prompt begins an entry, and Continuation each of its further lines.
const (
	Prompt       = "gospark> "
	Continuation = "     ... "
	program      = "gospark-shell"
)

// Step is an entry, or a command line that starts a new session, with the output shown under it.
type Step struct {
	Line      int      // in the file, from 1
	Entry     string   // empty for a command line
	Arguments []string // of a command line
	Output    []string // as written: see Lines

	indent           string
	outputFrom, upTo int // the file's lines that Output stands for
}

// Document is a parsed file.
type Document struct {
	Steps   []*Step
	lines   []string
	newline string
}

// Parse finds the steps of a file. A line that follows an entry continues it
// if it starts with Continuation, or if finished says that the entry goes on.
func Parse(text string, markdown bool, finished func(entry string) bool) *Document {
	d := &Document{newline: "\n"}
	if strings.Contains(text, "\r\n") {
		text, d.newline = strings.ReplaceAll(text, "\r\n", "\n"), "\r\n"
	}
	d.lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if !markdown {
		d.parseBlock(0, len(d.lines), "", finished)
		return d
	}
	fence := regexp.MustCompile("^( *)(`{3,}|~{3,})[^`]*$")
	for i := 0; i < len(d.lines); i++ {
		open := fence.FindStringSubmatch(d.lines[i])
		if open == nil {
			continue
		}
		start := i + 1
		for i = start; i < len(d.lines); i++ {
			if line := strings.TrimSpace(d.lines[i]); strings.HasPrefix(line, open[2]) && strings.Trim(line, open[2]) == "" {
				break
			}
		}
		d.parseBlock(start, i, open[1], finished)
	}
	return d
}

func (d *Document) parseBlock(from, to int, indent string, finished func(string) bool) {
	line := func(i int) string { return strings.TrimPrefix(d.lines[i], indent) }
	startsStep := func(i int) bool { return isPrompt(line(i)) || strings.HasPrefix(line(i), "$ ") }
	for i := from; i < to; {
		step := &Step{Line: i + 1, indent: indent}
		first, isStep := line(i), false
		i++
		if isPrompt(first) {
			step.Entry = first[min(len(Prompt), len(first)):]
			for ; i < to && !isPrompt(line(i)); i++ {
				rest, marked := cutContinuation(line(i))
				if !marked && finished(step.Entry) {
					break
				}
				step.Entry += "\n" + rest
			}
			isStep = strings.TrimSpace(step.Entry) != ""
		} else if command, ok := strings.CutPrefix(first, "$ "); ok {
			step.Arguments, isStep = shellArguments(command)
		}
		step.outputFrom = i
		for ; i < to && !startsStep(i); i++ {
			step.Output = append(step.Output, line(i))
		}
		step.Output = trimBlank(step.Output)
		step.upTo = step.outputFrom + len(step.Output)
		if isStep {
			d.Steps = append(d.Steps, step)
		}
	}
}

// isPrompt allows for editors that strip the space after an empty prompt.
func isPrompt(line string) bool { return strings.HasPrefix(line+" ", Prompt) }

func cutContinuation(line string) (rest string, found bool) {
	if line+" " == Continuation {
		return "", true
	}
	return strings.CutPrefix(line, Continuation)
}

// shellArguments returns what a command line passes to the shell, unless it runs something else.
func shellArguments(command string) ([]string, bool) {
	words, plain := Words(command)
	if len(words) > 2 && words[0] == "go" && words[1] == "run" {
		words = words[2:]
	}
	if !plain || len(words) == 0 || path.Base(words[0]) != program {
		return nil, false
	}
	return words[1:], true
}

func trimBlank(lines []string) []string {
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// String returns the file with the steps' present outputs.
func (d *Document) String() string {
	var lines []string
	done := 0
	for _, step := range d.Steps {
		lines = append(lines, d.lines[done:step.outputFrom]...)
		for _, line := range step.Output {
			if line != "" {
				line = step.indent + line
			}
			lines = append(lines, line)
		}
		done = step.upTo
	}
	return strings.Join(slices.Concat(lines, d.lines[done:]), d.newline) + d.newline
}

// Lines turns what an entry printed into a step's Output. A line that would
// read as an entry, a command or a fence gets a leading backslash, so that
// text from a log is never run.
func Lines(printed string) []string {
	lines := strings.Split(strings.ReplaceAll(printed, "\r\n", "\n"), "\n")
	for i, line := range lines {
		bare := strings.TrimLeft(line, `\`)
		_, continues := cutContinuation(bare)
		trimmed := strings.TrimSpace(bare)
		if continues || isPrompt(bare) || strings.HasPrefix(bare, "$ ") || strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") {
			lines[i] = `\` + line
		}
	}
	return trimBlank(lines)
}

// FormatCommand returns the line that starts a session.
func FormatCommand(arguments []string) string {
	line := "$ " + program
	for _, argument := range arguments {
		line += " " + quoted(argument)
	}
	return line + "\n"
}

// FormatEntry returns an entry behind its prompts, and what it printed.
func FormatEntry(entry, printed string) string {
	lines := append([]string{Prompt + strings.ReplaceAll(entry, "\n", "\n"+Continuation)}, Lines(printed)...)
	return strings.Join(lines, "\n") + "\n"
}
