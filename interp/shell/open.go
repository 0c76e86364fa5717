package shell

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"os"
	"strings"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/transcript"
)

const openUsage = "usage: :open [NAME] [--as FORMAT] [PATH...]"

// firstRows is how many records :open shows.
const firstRows = 5

func (sh *shell) open(ctx context.Context, argument string) error {
	files := sh.settings.files
	if len(files) == 0 && sh.hasPipedData() {
		files = []string{"-"}
	}
	name, format, paths, err := parseOpen(argument, files)
	if err != nil {
		return err
	}
	entries, err := sh.session.Open(ctx, name, format, paths)
	if err != nil {
		return err
	}
	// A script that goes on is run for its later results, which the code and the rows would spoil.
	sh.aside = sh.followed && sh.settings.takesData() && sh.prompter == nil
	defer func() { sh.aside = false }()
	code := strings.Join(entries, "\n")
	if sh.aside || sh.format != render.Table {
		sh.console.say(sh.messageScreen().Code(code) + "\n")
	} else if err := sh.printText(func(screen render.Screen) string { return screen.Code(code) + "\n" }); err != nil {
		return err
	}
	var sources []check.Source
	for _, entry := range append(entries, fmt.Sprintf("%s.Show(%d)", name, firstRows)) {
		sources = append(sources, check.Source{Text: entry, Line: 1})
	}
	return sh.runAll(ctx, sources, false)
}

// parseOpen reads [NAME] [--as FORMAT] PATH...; with no path, it takes the files of the command line.
func parseOpen(argument string, files []string) (name, format string, paths []string, err error) {
	words, _ := transcript.Words(argument)
	for i := 0; i < len(words); i++ {
		if value, ok := strings.CutPrefix(words[i], "--as="); ok {
			format = value
		} else if words[i] == "--as" && i+1 < len(words) {
			i++
			format = words[i]
		} else if strings.HasPrefix(words[i], "--") {
			return "", "", nil, errors.New(openUsage)
		} else {
			paths = append(paths, words[i])
		}
	}
	name = "data"
	if paths = rejoined(paths); len(paths) > 0 && token.IsIdentifier(paths[0]) {
		// A lone word is a name only if it is no file and there are files to open.
		if _, missing := os.Stat(paths[0]); len(paths) > 1 || missing != nil && len(files) > 0 {
			name, paths = paths[0], rejoined(paths[1:])
		}
	}
	if len(paths) == 0 {
		paths = files
	}
	if len(paths) == 0 {
		err = errors.New(openUsage)
	}
	return name, format, paths, err
}

// rejoined takes words for one path with spaces in it, typed without quotes, if there is such a file and the last word names none.
func rejoined(words []string) []string {
	whole := strings.Join(words, " ")
	if _, err := os.Stat(whole); err != nil {
		return words
	}
	if _, err := os.Stat(words[len(words)-1]); err == nil {
		return words
	}
	return []string{whole}
}
