package shell

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/gospark/gospark/interp/render"
)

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
