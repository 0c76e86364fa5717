package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requirePrivate(t *testing.T, d Dir) {
	t.Helper()
	must(t, filepath.WalkDir(string(d), func(path string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestShellsShareTheHistory(t *testing.T) {
	d := Dir(filepath.Join(t.TempDir(), "gospark"))
	var shells sync.WaitGroup
	var want []string
	for shell := range 4 {
		entry := fmt.Sprintf("f(%d,\n\t\"%s\xff\")", shell, strings.Repeat("x", 9000))
		want = append(want, slices.Repeat([]string{entry}, 25)...)
		shells.Go(func() {
			for range 25 {
				if _, err := d.History(); errors.Join(err, d.Remember(entry)) != nil {
					t.Error("could not use the history")
				}
			}
		})
	}
	shells.Wait()
	got, err := d.History()
	must(t, err)
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %d entries that differ from the %d written", len(got), len(want))
	}
	requirePrivate(t, d)
}

func TestTrimmingKeepsTheNewestAndTheMode(t *testing.T) {
	d := Dir(filepath.Join(t.TempDir(), "gospark"))
	for i := range 2*historyLimit + 1 {
		must(t, d.Remember(fmt.Sprint(i)))
	}
	for range 2 {
		got, err := d.History()
		must(t, err)
		if len(got) != historyLimit || got[len(got)-1] != fmt.Sprint(2*historyLimit) {
			t.Fatalf("got %d entries, up to %s", len(got), got[len(got)-1])
		}
	}
	requirePrivate(t, d)
}

func TestLastSessionSkipsRunningAndEmptyOnes(t *testing.T) {
	d := Dir(filepath.Join(t.TempDir(), "gospark"))
	if _, _, err := d.LastSession(); !errors.Is(err, errNoSession) {
		t.Fatalf("with no journal: %v", err)
	}
	crashed := d.NewJournal(Start{Arguments: []string{"a.log"}})
	must(t, crashed.Append(Record{Source: "forgotten"}))
	must(t, crashed.Clear())
	must(t, crashed.Append(Record{Source: "x := 1", Defines: []string{"x"}}))
	_, err := crashed.file.WriteString(`{"source":"cut sh`)
	must(t, errors.Join(err, crashed.Close()))

	must(t, d.NewJournal(Start{}).Close())
	running := d.NewJournal(Start{})
	must(t, running.Append(Record{Source: "y := 2"}))
	defer func() { must(t, running.Close()) }()

	start, records, err := d.LastSession()
	must(t, err)
	if !slices.Equal(start.Arguments, []string{"a.log"}) || len(records) != 1 || records[0].Source != "x := 1" {
		t.Errorf("got %+v, %+v", start, records)
	}
	requirePrivate(t, d)
}

func TestOldJournalsAreRemoved(t *testing.T) {
	d := Dir(t.TempDir())
	for range 3 * journalsKept {
		j := d.NewJournal(Start{})
		must(t, errors.Join(j.Append(Record{Source: "1"}), j.Close()))
	}
	if files, _ := os.ReadDir(d.journals()); len(files) != journalsKept+1 {
		t.Errorf("%d journals are left", len(files))
	}
}
