package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/transcript"
)

// tooLong stands in a transcript for output above captureLimit.
const tooLong = "(output too long to record)"

// step is an entry or a command that succeeded.
type step struct {
	text    string
	printed *capture
}

func (c *capture) String() string {
	if c.overflowed {
		return tooLong
	}
	return string(c.text)
}

// pathArgument reads a command's one path, which needs no quotes for its spaces.
func pathArgument(argument string) string {
	if words, _ := transcript.Words(argument); len(words) == 1 {
		argument = words[0]
	}
	if rest, ok := strings.CutPrefix(argument, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return argument
}

// decoded reads text as editors save it: UTF-8, or what a byte order mark says.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(decoded(file), maxScript+1))
	if len(text) > maxScript {
		return "", fmt.Errorf("%s is over %d MiB, too large for a script; data files go after the flags", path, maxScript>>20)
	}
	return withLineFeeds(string(text)), err
}

// withLineFeeds mends text whose lines end in CR alone, where a comment would swallow all that follows it.
func withLineFeeds(text string) string {
	if strings.Contains(text, "\n") {
		return text
	}
	return strings.ReplaceAll(text, "\r", "\n")
}

// maxScript is far above any script, and catches a log given in a script's place.
const maxScript = 64 << 20

func (sh *shell) load(ctx context.Context, argument string) error {
	return sh.runFile(ctx, pathArgument(argument), false)
}

func (sh *shell) runFile(ctx context.Context, path string, keepGoing bool) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	if slices.Contains(sh.loading, path) {
		return fmt.Errorf("%s loads itself", path)
	}
	sh.loading = append(sh.loading, path)
	defer func() { sh.loading = sh.loading[:len(sh.loading)-1] }()
	return sh.runAll(ctx, check.Split(path, text), keepGoing)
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

// replaceFile writes all or nothing, through a symbolic link, and keeps the old file's permissions.
func replaceFile(path, text string) error {
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		return os.WriteFile(path, []byte(text), mode)
	} else if err == nil {
		target, _ := filepath.EvalSymlinks(path)
		path, mode = cmp.Or(target, path), old.Mode().Perm()
	}
	temporary := fmt.Sprintf("%s.%x.tmp", path, rand.Uint64())
	err := os.WriteFile(temporary, []byte(text), mode)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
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
