package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/report"
)

const (
	errorLabel = "error: "
	// A message may quote data of any size, so it is held to these.
	errorWidth, errorLines = 600, 40
)

// paragraph breaks an escaped line between words to fit the screen, indenting the lines that it adds.
func paragraph(screen render.Screen, line, indent string) string {
	return strings.Join(render.Wrap(strings.Split(line, " "), " ", max(screen.Width-len(indent)-1, 0)), "\n"+indent)
}

func (sh *shell) messageScreen() render.Screen { return sh.console.screen(sh.console.err) }

// remark says something that --quiet may drop.
func (sh *shell) remark(lines ...string) {
	if sh.settings.quiet || sh.restoring {
		return
	}
	screen := sh.messageScreen()
	for _, line := range lines {
		sh.console.say(screen.Paint(render.Dim, render.Escape(line)) + "\n")
	}
}

func (sh *shell) warn(message string) { sh.sayLabelled("warning: ", message) }

// sayLabelled writes a paragraph under a result.
func (sh *shell) sayLabelled(label, message string) {
	screen := sh.messageScreen()
	sh.console.say(screen.Paint(render.Yellow, paragraph(screen, "  "+label+render.Excerpt(message, errorWidth), "    ")) + "\n")
}

// sayStatus reports on the jobs since it was last called. A failed entry gets its error in place of the figures.
func (sh *shell) sayStatus(succeeded bool) {
	sh.mu.Lock()
	status := sh.status
	sh.status = report.Status{}
	sh.mu.Unlock()
	if sh.restoring {
		return
	}
	screen := sh.messageScreen()
	if succeeded {
		for _, line := range status.Lines(max(screen.Width-3, 0)) {
			sh.remark("  " + line)
		}
	}
	if rejects := status.Rejects(); rejects != "" {
		sh.warn(rejects)
	}
	// Every action on a dataset gives its notes again, so those that were just read are not repeated.
	if notes, ran := status.Notes(); ran {
		for _, note := range notes {
			if !slices.Contains(sh.noted, note) {
				sh.warn(note)
			}
		}
		sh.noted = notes
	}
	for _, advice := range status.Advice() {
		sh.sayLabelled("note: ", advice)
	}
}

// report tells the user of a failure, unless that has been done, and returns what is left to know of it.
func (sh *shell) report(err error) error {
	screen := sh.messageScreen()
	switch {
	case err == nil, errors.Is(err, errReported), endsShell(err), sh.restoring:
		return err
	case errors.Is(err, errInterrupted):
		if sh.console.err.terminal != nil {
			sh.console.say("\r") // over the ^C that the terminal echoed
		}
		sh.console.say(screen.Paint(render.Yellow, "interrupted") + "\n")
		return errReported
	}
	sh.failed = true
	message, excerpt := err.Error(), ""
	var mistake *check.Error
	var pathError *fs.PathError
	if errors.As(err, &mistake) && mistake.Position.Column > 0 && mistake.Position.Text != "" {
		excerpt = pointAt(screen, mistake.Position)
		message = strings.Replace(message, mistake.Position.String()+": ", sh.place(mistake.Position)+": ", 1)
	} else if errors.As(err, &pathError) {
		message = strings.Replace(message, pathError.Error(), pathError.Path+": "+pathError.Err.Error(), 1)
	}
	var lines []string
	for line := range strings.Lines(errorLabel + message) {
		line = strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")
		if lines = append(lines, paragraph(screen, render.Excerpt(line, errorWidth), "  ")); len(lines) == errorLines {
			lines = append(lines, "…")
			break
		}
	}
	sh.sayError(screen.Paint(render.BoldRed, errorLabel) + strings.TrimPrefix(strings.Join(lines, "\n"), errorLabel) + "\n" + excerpt)
	return errReported
}

// pointAt shows a line of source, or as much of it as fits, with a caret under a column.
func pointAt(screen render.Screen, p check.Position) string {
	const indent = "    "
	room := 160
	if screen.Width > 0 {
		room = max(screen.Width-len(indent)-1, 4)
	}
	split := min(p.Column-1, len(p.Text))
	shown := func(text string) string { return render.Escape(strings.ReplaceAll(text, "\t", " ")) }
	before, after := strings.TrimLeft(shown(p.Text[:split]), " "), shown(p.Text[split:])
	if keep := max(room*2/3, room-render.Width(after)); render.Width(before) > keep {
		runes := []rune(before)
		for runes = runes[max(len(runes)-keep, 0):]; render.Width(string(runes)) >= keep; {
			runes = runes[1:]
		}
		before, screen.Color = "…"+string(runes), false // the cut may be inside a string
	}
	return indent + screen.Code(render.Clip(before+after, room)) + "\n" +
		indent + strings.Repeat(" ", render.Width(before)) + screen.Paint(render.BoldRed, "^") + "\n"
}

// locate makes sure that a script's error names the script's line.
func locate(err error, source check.Source) error {
	var mistake *check.Error
	if source.File == "" || errors.As(err, &mistake) && mistake.Position.File != "" {
		return err
	}
	return fmt.Errorf("%s:%d: %w", source.File, source.Line, err)
}
