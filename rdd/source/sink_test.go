package source

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

// save writes the parts at once, in pieces, and calls beforeCommit.
func save(path string, options SaveOptions, parts []string, beforeCommit func()) error {
	options.Partitions = len(parts)
	sink, err := NewSink(path, options)
	if err != nil {
		return err
	}
	defer sink.Abort()
	var writers sync.WaitGroup
	errs := make([]error, len(parts))
	for _, i := range rand.New(rand.NewPCG(5, 6)).Perm(len(parts)) {
		writers.Go(func() {
			w := must(sink.Part(i))
			for piece := range slices.Chunk([]byte(parts[i]), 100_000) {
				must(w.Write(piece))
			}
			errs[i] = w.Close()
		})
	}
	writers.Wait()
	beforeCommit()
	return errors.Join(errors.Join(errs...), sink.Commit())
}

func names(dir string) (names []string) {
	for _, entry := range must(os.ReadDir(dir)) {
		names = append(names, entry.Name())
	}
	return names
}

func TestSavesKeepOrderAndAppearWhole(t *testing.T) {
	_, lines := numbered(60000)
	parts := []string{""}
	for chunk := range slices.Chunk(lines, 11000) {
		parts = append(parts, strings.Join(chunk, "\n")+"\n", "")
	}
	for _, name := range []string{"out.txt", "out.txt.gz", "out.zst", "out.xz", "out"} {
		dir := t.TempDir() + "/new"
		path := dir + "/" + name
		check(t, save(path, SaveOptions{}, parts, func() {
			if _, err := os.Lstat(path); err == nil { // as a kill would leave it
				t.Errorf("%s exists before the save is whole", name)
			}
		}))
		wantRecords(t, textFile(path), lines...)
		if got := names(dir); !slices.Equal(got, []string{name}) {
			t.Errorf("saving %s left %q", name, got)
		}
		if SavesOneFile(name) {
			check(t, save(dir+"/empty"+name, SaveOptions{}, nil, func() {}))
			wantRecords(t, textFile(dir+"/empty"+name))
			if stored := codingOf(must(os.ReadFile(dir + "/empty" + name))); stored.plain() != (name == "out.txt") {
				t.Errorf("%s is stored as %+v", name, stored)
			}
		}
	}
}

func TestHeadersAndPartNames(t *testing.T) {
	dir, options := t.TempDir(), SaveOptions{Header: []byte("h\n"), Extension: ".csv"}
	for name, want := range map[string][]string{"/one.csv.gz": {"h", "a", "b"}, "/many": {"h", "a", "h", "b"}} {
		check(t, save(dir+name, options, []string{"a\n", "b\n"}, func() {}))
		wantRecords(t, textFile(dir+name), want...)
	}
	if got := names(dir + "/many"); !slices.Equal(got, []string{"_SUCCESS", "part-00000.csv", "part-00001.csv"}) {
		t.Errorf("got %q", got)
	}
}

func TestWhatASaveMayReplace(t *testing.T) {
	t.Chdir(t.TempDir())
	saveNew := func(path string, options SaveOptions) error { return save(path, options, []string{"new\n"}, func() {}) }
	for _, path := range []string{"out.txt", "out"} {
		check(t, save(path, SaveOptions{}, []string{"old\n", "older\n"}, func() {}))
		check(t, os.Chmod(path, 0o700))
		check(t, os.Symlink(path, "link"+path))
		wantError(t, saveNew(path, SaveOptions{}), path+" already exists")
		wantError(t, saveNew("link"+path, SaveOptions{Overwrite: true, Inputs: textFile(path).Paths()}), "is an input")
		wantRecords(t, textFile(path), "old", "older")
		check(t, saveNew(path, SaveOptions{Overwrite: true}))
		wantRecords(t, textFile(path), "new")
		if mode := must(os.Stat(path)).Mode().Perm(); mode != 0o700 {
			t.Errorf("%s became %v", path, mode)
		}
	}
	write(t, "mine/notes.txt", "keep")
	wantError(t, saveNew("mine", SaveOptions{Overwrite: true}), "holds notes.txt")
	wantError(t, saveNew("out.bz2", SaveOptions{}), "cannot write .bz2")
	wantError(t, save("late.txt", SaveOptions{}, []string{"new"}, func() { write(t, "late.txt", "theirs") }), "already exists")
	wantRecords(t, textFile("late.txt"), "theirs")

	sink := must(NewSink("half.txt", SaveOptions{Partitions: 2}))
	w := must(sink.Part(1))
	must(io.WriteString(w, "half"))
	check(t, w.Close())
	wantError(t, sink.Commit(), "1 of its 2 parts")
	sink.Abort()
	if got := names("."); !slices.Equal(got, []string{"late.txt", "linkout", "linkout.txt", "mine", "out", "out.txt"}) {
		t.Errorf("left %q", got)
	}
}

func TestASaveRemovesOnlyWhatKilledSavesLeft(t *testing.T) {
	for _, name := range []string{"out.txt", "out"} {
		dir := t.TempDir() + "/"
		killed := must(NewSink(dir+"killed-"+name, SaveOptions{Partitions: 1}))
		check(t, must(killed.Part(0)).Close())
		if check(t, killed.claim.Close()); killed.single != nil {
			check(t, killed.single.close())
		}
		kept := []string{".gospark-saving-elsewhere", hiddenPrefix() + "A" + asideSuffix}
		for _, other := range kept {
			check(t, os.WriteFile(dir+other, nil, 0o600))
		}
		check(t, save(dir+name, SaveOptions{}, []string{"a\n"}, func() {
			check(t, save(dir+"meanwhile.txt", SaveOptions{}, nil, func() {}))
		}))
		wantRecords(t, textFile(dir+name), "a")
		if got, want := names(dir), slices.Sorted(slices.Values(append(kept, name, "meanwhile.txt"))); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
