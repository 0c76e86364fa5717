package shell

import (
	"strings"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/rdd/format/infer"

	"github.com/gospark/gospark/interp/complete"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/transcript"
)

// This file answers Tab in commands. Package complete answers it in Go.

// completeEntry answers Tab, in Go or in a command.
func (sh *shell) completeEntry(entry string, cursor int) (completion complete.Completion) {
	defer func() { _ = recover() }() // a fault in checking unfinished code must not cost the session
	start := strings.LastIndexByte(entry[:cursor], '\n') + 1
	line := entry[start:cursor]
	if !isCommand(line) || !isFinished(entry[:start]) {
		return complete.Code(sh.session.Checker(), entry, cursor)
	}
	line = strings.TrimLeft(line, " \t")[1:]
	name, argument, hasArgument := strings.Cut(line, " ")
	if !hasArgument {
		completion, argument = sh.completeCommandName(name), name
	} else if c, err := sh.findCommand(name); err == nil && c.complete != nil {
		completion = c.complete(argument)
	}
	completion.Start += cursor - len(argument)
	return completion
}

func (sh *shell) completeCommandName(typed string) complete.Completion {
	var candidates []complete.Candidate
	for _, c := range sh.commands() {
		candidate := complete.Candidate{Text: c.name, Label: c.name, Detail: c.usage() + "   " + c.summary}
		if c.arguments != "" {
			candidate.Text += " "
		}
		candidates = append(candidates, candidate)
	}
	return complete.Among(candidates, typed, 0)
}

func (sh *shell) completeCode(argument string) complete.Completion {
	return complete.Code(sh.session.Checker(), argument, len(argument))
}

func completeFormat(typed string) complete.Completion {
	return complete.Word(render.Formats(), typed, 0)
}

func completeSwitch(typed string) complete.Completion {
	return complete.Word([]string{"on", "off"}, typed, 0)
}

// completePath completes the last word, spelling it so that transcript.Words reads it back.
func completePath(argument string) complete.Completion {
	start := len(argument)
	for start > 0 && (argument[start-1] != ' ' || strings.HasSuffix(argument[:start], `\ `)) {
		start--
	}
	words, _ := transcript.Words(argument[start:])
	return complete.Paths(strings.Join(words, ""), start, strings.NewReplacer(" ", `\ `, `\`, `\\`, `'`, `\'`, `"`, `\"`).Replace)
}

// completeTopic adds the API's methods, which :doc takes without a receiver, to what Go would allow.
func (sh *shell) completeTopic(typed string) complete.Completion {
	completion := sh.completeCode(typed)
	api, err := check.Declarations()
	if err != nil || completion.Start > 0 {
		return completion
	}
	for _, d := range api {
		completion.Candidates = append(completion.Candidates, complete.Candidate{Text: d.Name, Label: d.Name, Detail: d.Source})
	}
	return complete.Among(completion.Candidates, typed, 0)
}

func completeOpen(argument string) complete.Completion {
	start := strings.LastIndexByte(argument, ' ') + 1
	if strings.HasSuffix(argument[:start], "--as ") {
		return complete.Word(infer.Formats(), argument[start:], start)
	}
	return completePath(argument)
}
