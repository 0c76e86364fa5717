package shell

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/transcript"
)

// tooLong stands in a transcript for output above captureLimit.
const tooLong = "(output too long to record)"

// step is an entry or a command that succeeded.
type step struct {
	text    string
	printed *outputCopy
}

// shapesResults says which flags a script or a transcript needs in order to give the same results.
func shapesResults(flag string) bool {
	return slices.Contains([]string{"var", "tz", "format", "strict", "split-size"}, flag)
}

func (sh *shell) save(ctx context.Context, argument string) error {
	path := pathArgument(argument)
	var script strings.Builder
	if arguments := sh.settings.arguments(shapesResults); len(arguments) > 0 {
		command := transcript.FormatCommand(append([]string{"-f", path}, arguments...))
		script.WriteString("// " + render.Escape(strings.TrimSuffix(command, "\n")) + "\n")
	}
	for _, s := range sh.steps {
		script.WriteString(s.text + "\n")
	}
	return sh.writeFile(ctx, path, script.String())
}

func (sh *shell) record(ctx context.Context, argument string) error {
	path := pathArgument(argument)
	text := transcript.FormatCommand(sh.settings.arguments(shapesResults))
	for _, s := range sh.steps {
		text += transcript.FormatEntry(s.text, s.printed.String())
		if s.printed.overflowed {
			sh.warn("the output of " + render.Excerpt(s.text, 40) + " is too long to record, and will not be compared")
		}
	}
	if isMarkdown(path) {
		text = "```\n" + text + "```\n"
	}
	return sh.writeFile(ctx, path, text)
}

func isMarkdown(path string) bool {
	return slices.Contains([]string{".md", ".markdown"}, strings.ToLower(filepath.Ext(path)))
}

// writeFile replaces a file only if this session wrote what it holds, or the user agrees.
func (sh *shell) writeFile(ctx context.Context, path, text string) error {
	if existing, err := os.Stat(path); err == nil && existing.IsDir() {
		return fmt.Errorf("%s is a directory", path)
	} else if err == nil && existing.Mode().IsRegular() && !sh.wrote(existing) {
		if err := sh.agreeToReplace(ctx, path); err != nil {
			return err
		}
	}
	if err := replaceFile(path, text); err != nil {
		return err
	}
	if written, err := os.Stat(path); err == nil {
		sh.written = append(sh.written, written)
	}
	entries := "entries"
	if len(sh.steps) == 1 {
		entries = "entry"
	}
	sh.remark(fmt.Sprintf("wrote %d %s to %s", len(sh.steps), entries, path))
	return nil
}

func (sh *shell) wrote(file fs.FileInfo) bool {
	return slices.ContainsFunc(sh.written, func(w fs.FileInfo) bool {
		return os.SameFile(w, file) && w.ModTime().Equal(file.ModTime()) && w.Size() == file.Size()
	})
}

func (sh *shell) agreeToReplace(ctx context.Context, path string) error {
	if sh.prompter == nil && sh.settings.overwrite {
		return nil
	} else if sh.prompter == nil {
		return fmt.Errorf("%s exists; choose another name, or pass --overwrite", path)
	}
	answer, _ := sh.prompter.Ask(ctx, render.Escape(path)+" exists. Replace it? [y/N] ") // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return fmt.Errorf("%s was left as it is", path)
	}
	return nil
}

func (sh *shell) reset(context.Context, string) error {
	if err := sh.restart(); err != nil {
		return err
	}
	sh.remark("the session is as new")
	return nil
}

func (sh *shell) replay(ctx context.Context, _ string) (failure error) {
	steps := sh.steps
	if err := sh.restart(); err != nil {
		return err
	}
	defer func() {
		if failure != nil {
			sh.steps = steps // they did succeed once, and :save or another :replay must not lack them
		}
	}()
	for _, s := range steps {
		if !sh.settings.quiet {
			screen := sh.messageScreen()
			sh.console.say(screen.Paint(render.Dim, transcript.Prompt) + strings.ReplaceAll(screen.Code(s.text), "\n", "\n"+transcript.Continuation) + "\n")
		}
		err := sh.runAll(ctx, typedEntries(s.text), false)
		if endsShell(err) || ctx.Err() != nil {
			return err
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}
