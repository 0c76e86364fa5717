package shell

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/gospark/gospark/interp/render"
)

//go:embed examples.gos
var examples string

// helpFrame is the rows of the help page that are not commands, with the prompts around it.
const helpFrame = 12

func (sh *shell) showHelp(ctx context.Context, name string) error {
	if name != "" {
		c, err := sh.findCommand(strings.TrimPrefix(name, ":"))
		if err != nil && sh.showDoc(ctx, name) == nil {
			return nil
		} else if err != nil {
			return err
		}
		return sh.printText(func(screen render.Screen) string {
			lines := append([]string{screen.Paint(render.BoldCyan, c.usage()), c.summary}, render.Wrap(strings.Fields(c.detail), " ", 72)...)
			return strings.Join(lines, "\n    ") + "\n"
		})
	}
	return sh.printText(func(screen render.Screen) string {
		var out strings.Builder
		for line := range strings.Lines(screen.Code(examples)) {
			out.WriteString("  " + line)
		}
		out.WriteString("\n")
		// On a short screen the last commands go unexplained, so that the examples stay in view.
		commands := sh.commands()
		explained := len(commands)
		if screen.Height > 0 && screen.Height < explained+helpFrame {
			explained = min(max(screen.Height-helpFrame-3, 8), explained)
		}
		var others []string
		for i, c := range commands {
			if i < explained {
				fmt.Fprintf(&out, "  %s %s\n", screen.Paint(render.Cyan, render.PadRight(c.usage(), 26)), c.summary)
			} else {
				others = append(others, c.usage())
			}
		}
		for _, line := range render.Wrap(others, "  ", screen.Width-3) {
			out.WriteString("  " + screen.Paint(render.Cyan, line) + "\n")
		}
		out.WriteString(`
  Tab completes names and paths, writes func(...) after an operation's "(", and
  closes brackets. Alt-Enter adds a line, Ctrl-R searches, Ctrl-C interrupts.
`)
		return out.String()
	})
}
