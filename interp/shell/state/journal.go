package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// journalsKept is how many ended sessions stay on disk.
const journalsKept = 10

// errNoSession means that no earlier session left anything to restore.
var errNoSession = errors.New("there is no earlier session to resume")

// Start is how a session began.
type Start struct {
	Directory string   `json:"directory"`
	Arguments []string `json:"arguments"`
}

// Record is an entry that ran, with what decides whether to run it again.
type Record struct {
	Source  string        `json:"source"`
	Entry   int           `json:"entry,omitempty"`
	Took    time.Duration `json:"took,omitempty"`
	Defines []string      `json:"defines,omitempty"`
	Result  int           `json:"result,omitempty"`  // the N of the next resN, as the entry began
	Results int           `json:"results,omitempty"` // how many such numbers it used
	Changes bool          `json:"changes,omitempty"` // it defines a name, or may change what earlier entries defined
	Writes  bool          `json:"writes,omitempty"`  // it can write outside the process
	// Abandoned is set only for an entry that failed part way: the variables that it may have changed.
	Abandoned []string `json:"abandoned,omitempty"`
}

// Journal is one session's record: a line of JSON for its Start, then one for
// each Record. The file appears with the first record, so a session in which
// nothing ran does not hide the one before. It is locked while the session lives.
type Journal struct {
	dir   Dir
	start Start
	file  *os.File
}

// NewJournal returns a journal, which the caller must close.
func (d Dir) NewJournal(start Start) *Journal { return &Journal{dir: d, start: start} }

// Append writes a record. Once it returns, the record survives the process being killed.
func (j *Journal) Append(record Record) error {
	if j.file == nil {
		if err := j.create(); err != nil {
			return err
		}
	}
	return json.NewEncoder(j.file).Encode(record)
}

func (j *Journal) create() error {
	if err := os.MkdirAll(j.dir.journals(), 0o700); err != nil {
		return err
	}
	ended, err := j.dir.ended()
	if err != nil {
		return err
	}
	for _, path := range ended[min(journalsKept, len(ended)):] {
		_ = os.Remove(path) // another shell may have been quicker
	}
	if j.file, err = os.CreateTemp(j.dir.journals(), "session-*.jsonl"); err != nil {
		return err
	}
	if err := syscall.Flock(int(j.file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	return json.NewEncoder(j.file).Encode(j.start)
}

// Clear forgets the records so far.
func (j *Journal) Clear() error {
	if j.file == nil {
		return j.create()
	}
	path := j.file.Name()
	return errors.Join(os.Remove(path), j.Close(), j.create())
}

// Close ends the session, which makes it the one to resume.
func (j *Journal) Close() error {
	file := j.file
	if j.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// LastSession reads the journal that was written last, among sessions that are no longer running.
func (d Dir) LastSession() (Start, []Record, error) {
	ended, err := d.ended()
	if err != nil {
		return Start{}, nil, err
	}
	if len(ended) == 0 {
		return Start{}, nil, errNoSession
	}
	file, err := os.Open(ended[0])
	if err != nil {
		return Start{}, nil, err
	}
	defer func() { _ = file.Close() }()
	decoder := json.NewDecoder(file)
	var start Start
	if err := decoder.Decode(&start); err != nil {
		return Start{}, nil, fmt.Errorf("%s: %w", ended[0], err)
	}
	var records []Record
	for {
		var record Record
		if decoder.Decode(&record) != nil { // the end, or a last line that a crash cut short
			return start, records, nil
		}
		records = append(records, record)
	}
}

func (d Dir) journals() string { return filepath.Join(string(d), "sessions") }

// ended lists the journals that no process holds, newest first.
func (d Dir) ended() ([]string, error) {
	files, err := os.ReadDir(d.journals())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var paths []string
	written := map[string]time.Time{}
	for _, file := range files {
		path := filepath.Join(d.journals(), file.Name())
		if info, err := file.Info(); err == nil && info.Size() > 0 && !isLocked(path) {
			paths, written[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return written[b].Compare(written[a]) })
	return paths, nil
}

func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer func() { _ = file.Close() }()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}
