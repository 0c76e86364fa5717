package shell

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gospark/gospark/interp/shell/transcript"
)

// This file reads and writes scripts and transcripts as files.

// maxScript is far above any script, and catches a log given in a script's place.
const maxScript = 64 << 20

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
