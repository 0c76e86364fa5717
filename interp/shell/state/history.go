// Package state keeps what outlives an interactive session: the history of
// entries, and a journal from which the session can be restored.
//
// Entries may hold secrets, so every file is private to its owner. Any number
// of shells may use one directory at once.
package state

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Dir is the directory that holds the history and the journals.
type Dir string

// DefaultDir follows the XDG base directory specification.
func DefaultDir(getenv func(string) string) (Dir, error) {
	base := getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		home := getenv("HOME")
		if home == "" {
			return "", errors.New("neither XDG_STATE_HOME nor HOME is set")
		}
		base = filepath.Join(home, ".local", "state")
	}
	return Dir(filepath.Join(base, "gospark")), nil
}

// historyLimit is how many entries are kept. The file is trimmed when it holds twice as many.
const historyLimit = 5000

// History returns the most recent entries of all sessions, oldest first.
func (d Dir) History() (entries []string, err error) {
	err = d.withHistory(func(file *os.File) error {
		data, err := io.ReadAll(file)
		if err != nil {
			return err
		}
		lines := bytes.SplitAfter(data, []byte("\n"))
		recent := lines[max(len(lines)-1-historyLimit, 0):]
		for _, line := range recent {
			// A line that a crash cut short does not unquote.
			if entry, err := strconv.Unquote(strings.TrimSpace(string(line))); err == nil {
				entries = append(entries, entry)
			}
		}
		if len(lines) <= 2*historyLimit {
			return nil
		}
		if err := file.Truncate(0); err != nil {
			return err
		}
		_, err = file.Write(bytes.Join(recent, nil))
		return err
	})
	return entries, err
}

// Remember appends an entry to the history, as one quoted line.
func (d Dir) Remember(entry string) error {
	return d.withHistory(func(file *os.File) error {
		_, err := file.WriteString(strconv.Quote(entry) + "\n")
		return err
	})
}

// withHistory calls use while this process alone has the history file.
func (d Dir) withHistory(use func(*os.File) error) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(string(d), "history"), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err == nil {
		err = use(file)
	}
	return errors.Join(err, file.Close())
}
