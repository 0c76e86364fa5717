package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/gospark/gospark/rdd/column"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func write(t testing.TB, path, content string) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func appendTo(t *testing.T, path, content string) {
	file := must(os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0))
	must(file.WriteString(content))
	check(t, file.Close())
}

func compressed(extension, content string) string {
	var out bytes.Buffer
	w := must(must(compressorFor("x." + extension))(&out))
	must(io.WriteString(w, content))
	if err := w.Close(); err != nil {
		panic(err)
	}
	return out.String()
}

// collect returns each record with its leaves joined by "|", and, if placed, its line number before an "@".
func collect(s Source, placed bool) (records []string, err error) {
	if err := s.Prepare(context.Background()); err != nil {
		return nil, err
	}
	// Backwards, so that no partition can lean on the one before having been read.
	for partition := s.Partitions() - 1; partition >= 0 && err == nil; partition-- {
		var part []string
		err = s.Read(context.Background(), partition, column.All(s.Type()), new(column.Report), func(b *column.Batch) error {
			for row := range b.Rows {
				var cells []string
				for _, v := range b.Vectors {
					if v.Type.Kind == column.String {
						cells = append(cells, strings.Clone(column.Values[string](v)[row]))
					} else {
						cells = append(cells, fmt.Sprint(column.Values[int](v)[row]))
					}
				}
				if placed {
					_, line := b.Place(row).Position()
					cells[0] = fmt.Sprint(line, "@", cells[0])
				}
				part = append(part, strings.Join(cells, "|"))
			}
			return nil
		})
		records = append(part, records...)
	}
	return records, err
}

func wantRecords(t *testing.T, s Source, want ...string) {
	t.Helper()
	if got, err := collect(s, false); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %d records %.40q, %v; want %d: %.40q", len(got), got[:min(len(got), 20)], err, len(want), want[:min(len(want), 20)])
	}
}

func readError(paths ...string) error {
	s, err := NewOpener(Config{}).TextFile(paths...)
	if err == nil {
		_, err = collect(s, false)
	}
	return err
}

func textFile(paths ...string) Source { return must(NewOpener(Config{}).TextFile(paths...)) }

func numbered(n int) (text string, lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf("line %07d of some length", i))
	}
	return strings.Join(lines, "\n") + "\n", lines
}

func TestFilesAsPeopleHaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("a\r\n\r\né\r\n"))
	}
	same, joined, long := []string{"a", "", "é"}, []string{"a", "bc", "d"}, strings.Repeat("x", 5<<20)
	const bzipped = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x8b\xe0\xbf\xfc\x00\x00\x00\xc1\x00\x00\x10\x30\x00\x20\x00\x21\x98\x19\x81\x61\x77\x24\x53\x85\x09\x08\xbe\x0b\xff\xc0" +
		"\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x65\x49\xd6\x6d\x00\x00\x01\x41\x00\x00\x10\x0c\x00\x20\x00\x30\xcc\x0c\x7a\x82\x71\x77\x24\x53\x85\x09\x06\x54\x9d\x66\xd0"
	for name, c := range map[string]struct {
		content string
		want    []string
	}{
		"LF":               {"a\n\né\n", same},
		"CRLF":             {"a\r\n\r\né\r\n", same},
		"CR":               {"a\r\ré\r", same},
		"no final newline": {"a\n\né", same},
		"BOM":              {"\xef\xbb\xbfa\n\né\n", same},
		"UTF-16LE":         {utf16(unicode.LittleEndian), same},
		"UTF-16BE":         {utf16(unicode.BigEndian), same},
		"gzip of UTF-16":   {compressed("gz", utf16(unicode.LittleEndian)), same},
		"gzip of BOM":      {compressed("gz", "\xef\xbb\xbfa\n\né\n"), same},
		"gzip twice":       {compressed("gz", compressed("gz", "a\n\né\n")), same},
		"empty":            {"", nil},
		"empty gzip":       {compressed("gz", ""), nil},
		"only a BOM":       {"\xef\xbb\xbf", nil},
		"Latin-1":          {"user=Ren\xe9 n=1\n", []string{"user=Ren\xe9 n=1"}},
		"colour":           {"\x1b[36mlevel\x1b[0m=error\n", []string{"\x1b[36mlevel\x1b[0m=error"}},
		"copytruncate":     {strings.Repeat("\x00", 1<<20) + "{\"n\":1}\n", []string{`{"n":1}`}},
		"long line":        {"a\n" + long + "\nb", []string{"a", long, "b"}},
		"gzip members":     {compressed("gz", "a\nb") + compressed("gz", "c\nd\n"), joined},
		"zstd frames":      {compressed("zst", "a\nb") + compressed("zst", "c\nd\n"), joined},
		"xz streams":       {compressed("xz", "a\nb") + compressed("xz", "c\nd\n"), joined},
		"bzip2 streams":    {bzipped, joined},
		"looks like bzip2": {"BZh9 is text\n", []string{"BZh9 is text"}},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, t.TempDir()+"/in.log", c.content)
			for _, split := range []int64{0, int64(len(c.content)/7 + 1)} {
				wantRecords(t, must(NewOpener(Config{SplitSize: split}).TextFile(path)), c.want...)
				piped := NewOpener(Config{SplitSize: split, Stdin: strings.NewReader(c.content)})
				wantRecords(t, must(piped.TextFile("-")), c.want...)
				piped.Close()
			}
		})
	}
}

// checkSplitLaw compares the three line sources, at one split size, with a plain reading of content.
func checkSplitLaw(t *testing.T, path, content string, split int64) {
	lines := regexp.MustCompile("\r\n|\r|\n").Split(strings.TrimPrefix(content, "\xef\xbb\xbf"), -1)
	if strings.Trim(lines[len(lines)-1], "\x00") == "" {
		lines = lines[:len(lines)-1]
	}
	var plain, withNumbers, records []string
	for i, line := range lines {
		line = strings.TrimLeft(line, "\x00")
		plain = append(plain, fmt.Sprint(i+1, "@", line))
		withNumbers = append(withNumbers, fmt.Sprint(i+1, "@", path, "|", i+1, "|", line))
		if i == 0 || strings.HasPrefix(line, "S") {
			records = append(records, plain[i])
		} else {
			records[len(records)-1] += "\n" + line
		}
	}
	write(t, path, content)
	o := NewOpener(Config{SplitSize: split, Stdin: strings.NewReader(content)})
	defer o.Close()
	for s, want := range map[Source][]string{
		must(o.TextFile(path)): plain, must(o.TextFile("-")): plain, must(o.NumberedLines(path)): withNumbers,
		must(o.MultilineFile("^S", path)): records, must(o.MultilineFile("^S", "-")): records,
	} {
		if got, err := collect(s, true); err != nil || !slices.Equal(got, want) {
			t.Fatalf("split %d of %.200q gave %.30q, %v; want %.30q", split, content, got[:min(len(got), 50)], err, want[:min(len(want), 50)])
		}
	}
}

func TestSplitSizeNeverChangesRecords(t *testing.T) {
	r, path := rand.New(rand.NewPCG(3, 4)), t.TempDir()+"/in"
	for round := range 300 {
		pieces := []string{"\n", "\r", "\r\n", "\x00", "S", "a", "\nS", "word "}
		if round%30 == 0 { // across blocks and buffers
			pieces = append(pieces, strings.Repeat("y", blockSize-1), strings.Repeat("\x00", readSize), strings.Repeat("\r\n", 2000))
		}
		content := []string{"", "", "\xef\xbb\xbf"}[r.IntN(3)]
		for range r.IntN(30) {
			content += pieces[r.IntN(len(pieces))]
		}
		checkSplitLaw(t, path, content, int64(1+len(content)/40+r.IntN(1+len(content)>>r.IntN(6))))
	}
}

func FuzzSplitLaw(f *testing.F) {
	f.Add("\xef\xbb\xbfS a\r\n\x00b\rS\n", uint8(3))
	path := f.TempDir() + "/in"
	f.Fuzz(func(t *testing.T, content string, split uint8) {
		if codingOf([]byte(content)).plain() {
			checkSplitLaw(t, path, content, int64(split)+int64(len(content)/20)+1)
		}
	})
}

func TestStackTracesAreOneRecord(t *testing.T) {
	records := []string{
		"2024-03-04 ERROR boom\njava.lang.IllegalStateException: no\n\tat a.B.c(B.java:1)\nCaused by: x",
		"2024-03-04 ERROR oops\nTraceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 1",
		"2024-03-04 panic: nil\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:3 +0x1",
	}
	path := write(t, t.TempDir()+"/app.log", strings.Join(records, "\n")+"\n")
	wantRecords(t, must(NewOpener(Config{SplitSize: 9}).MultilineFile(`^\d{4}-`, path)), records...)
}

func TestPaths(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	for _, name := range []string{"access.log", "access.log.1", "x [1].log", "old [2]/y.log", "logs/b.gz", "logs/deep/a.gz", "logs/_SUCCESS", "logs/.hidden/c.gz"} {
		write(t, name, name)
	}
	check(t, os.Symlink("..", "logs/deep/loop"))
	for path, want := range map[string][]string{
		"access.log*":       {"access.log", "access.log.1"},
		"logs/**/*.gz":      {"logs/b.gz", "logs/deep/a.gz"},
		"logs":              {"logs/b.gz", "logs/deep/a.gz"},
		"logs/*":            {"logs/b.gz", "logs/deep/a.gz"},
		"logs/*ESS":         {"logs/_SUCCESS"},
		"logs/_*":           {"logs/_SUCCESS"},
		"logs/.hidden/*":    {"logs/.hidden/c.gz"},
		"~/access.log":      {"access.log"},
		dir + "/acc*.{1,2}": {"access.log.1"},
		"logs/../acc*.1":    {"access.log.1"},
		"x [1].log":         {"x [1].log"},
		"old [2]/*.log":     {"old [2]/y.log"},
	} {
		t.Run(path, func(t *testing.T) { wantRecords(t, textFile(path), want...) })
	}
	wantRecords(t, must(NewOpener(Config{}).WholeTextFiles("access.log.1", "logs/b*")), "access.log.1|access.log.1", "logs/b.gz|logs/b.gz")
	for path, want := range map[string]string{"*.nope": "no files match *.nope", "nope.log": "nope.log: no such file", "-": "standard input", "nope/*": "no files match"} {
		_, err := NewOpener(Config{}).TextFile("access.log", path)
		wantError(t, err, want)
	}
}

func TestDamagedFilesAreNamed(t *testing.T) {
	text, _ := numbered(20000)
	for _, extension := range []string{"gz", "zst", "xz"} {
		dir, whole := t.TempDir(), compressed(extension, text)
		write(t, dir+"/good", whole)
		for _, length := range []int{8, len(whole) / 2, len(whole) - 1} {
			write(t, dir+"/cut", whole[:length])
			wantError(t, readError(dir+"/*"), "/cut:", "cut short")
		}
	}
	wantError(t, readError(write(t, t.TempDir()+"/logs.zip", "PK\x03\x04...")), "logs.zip is a zip archive")
}

func TestLimits(t *testing.T) {
	dir := t.TempDir()
	// Sparse files make a gigabyte at no cost.
	line := write(t, dir+"/line", "ok\nx")
	check(t, os.Truncate(line, 1<<30))
	wantError(t, textFile(line).Read(t.Context(), 0, column.Mask{true}, nil, func(*column.Batch) error { return nil }), "line:2:", "limit of 64 MiB")

	hole := write(t, dir+"/hole", "")
	check(t, os.Truncate(hole, MaxRecord+1<<20))
	appendTo(t, hole, "after\n")
	wantRecords(t, textFile(hole), "after")

	bomb := strings.Repeat(compressed("zst", strings.Repeat("\x00", 16<<20)), 1000)
	wantError(t, readError(write(t, dir+"/bomb", bomb)), "bomb inflates")

	if n := must(NewOpener(Config{SplitSize: 1}).TextFile(line)).Partitions(); n > mostPartitions {
		t.Errorf("%d partitions", n)
	}
}

func TestPipesServeManyActions(t *testing.T) {
	fifo := t.TempDir() + "/fifo"
	check(t, syscall.Mkfifo(fifo, 0o600))
	text, lines := numbered(200000)
	go func() { _ = os.WriteFile(fifo, []byte(text), 0) }()
	o := NewOpener(Config{})
	s := must(o.TextFile(fifo))
	wantRecords(t, s, lines...)
	wantRecords(t, must(o.TextFile(fifo)), lines...)
	o.Close()
	_, err := collect(s, false)
	wantError(t, err, "fifo: the copy that was kept of it is gone")

	redirected := must(os.Open(write(t, t.TempDir()+"/in", "a\nb\n")))
	s = must(NewOpener(Config{Stdin: redirected}).TextFile("-"))
	wantRecords(t, s, "a", "b")
	wantRecords(t, s, "a", "b")
}

func TestAnOpenPipeGivesWhatItHasAndCanBeInterrupted(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close() //nolint:errcheck
	go fmt.Fprint(w, "the first line\n")
	o := NewOpener(Config{Stdin: r})
	defer o.Close()
	ctx, cancel := context.WithCancel(t.Context())
	err := must(o.TextFile("-")).Read(ctx, 0, column.Mask{true}, nil, func(*column.Batch) error {
		time.AfterFunc(time.Millisecond, cancel)
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestGrowthRotationAndRefresh(t *testing.T) {
	path := write(t, t.TempDir()+"/app.log", "a\n")
	s := must(NewOpener(Config{SplitSize: 2}).TextFile(path + "*"))
	appendTo(t, path, "b\n")
	wantRecords(t, s, "a", "b")
	if changed := s.Changed(); changed != "" || must(s.Refresh(t.Context())) {
		t.Fatalf("an untouched file changed: %q", changed)
	}
	appendTo(t, path, "c\n")
	wantRecords(t, s, "a", "b")
	wantError(t, errors.New(s.Changed()), "has grown by 2 B", ":refresh")

	check(t, os.Rename(path, path+".1"))
	write(t, path, "new\n")
	wantRecords(t, s, "a", "b")
	wantError(t, errors.New(s.Changed()), "rotated")
	if !must(s.Refresh(t.Context())) || s.Partitions() != 1 {
		t.Fatal("Refresh saw no change, or changed the partitions")
	}
	wantRecords(t, s, "new", "a", "b", "c")
}

func TestRewrittenBytesAreAnError(t *testing.T) {
	text, lines := numbered(20000)
	for want, change := range map[string]func(path string){
		"truncated": func(path string) { write(t, path, "short\n") },
		"removed":   func(path string) { check(t, os.Remove(path)) },
		"rewritten": func(path string) { write(t, path, strings.ToUpper(text)+"more\n") },
		"been rewritten": func(path string) { // one byte in the middle, with the size and time as they were
			before := must(os.Stat(path)).ModTime()
			write(t, path, strings.Replace(text, "line 0010000", "Line 0010000", 1))
			check(t, os.Chtimes(path, before, before))
		},
	} {
		path := write(t, t.TempDir()+"/app.log", text)
		s := must(NewOpener(Config{SplitSize: 50000}).TextFile(path))
		wantRecords(t, s, lines...)
		change(path)
		_, err := collect(s, false)
		wantError(t, err, "app.log", want, ":refresh")
	}
}

func TestTruncationDuringAJob(t *testing.T) {
	text, _ := numbered(20000)
	for _, content := range []string{"", strings.ToUpper(text)} {
		path := write(t, t.TempDir()+"/app.log", text)
		check(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
		err := textFile(path).Read(t.Context(), 0, column.Mask{true}, nil, func(*column.Batch) error {
			write(t, path, content)
			return nil
		})
		wantError(t, err, "app.log", "rewritten")
	}
}

func TestBytesRead(t *testing.T) {
	text, _ := numbered(100000)
	dir, zipped := t.TempDir(), compressed("gz", text)
	write(t, dir+"/a", text)
	write(t, dir+"/b", zipped)
	s := must(NewOpener(Config{SplitSize: 1000003}).TextFile(dir))
	report := &column.Report{Progress: new(atomic.Int64)}
	for partition := range s.Partitions() {
		check(t, s.Read(t.Context(), partition, column.Mask{false}, report, func(*column.Batch) error { return nil }))
	}
	if got, want := report.Progress.Swap(0), int64(len(text)+len(zipped)); got != want || s.Size() != want {
		t.Errorf("read %d bytes of %d, want %d", got, s.Size(), want)
	}
	enough := errors.New("enough")
	for _, partition := range []int{s.Partitions() - 1, 0} {
		report.Progress.Store(0)
		if err := s.Read(t.Context(), partition, column.Mask{true}, report, func(*column.Batch) error { return enough }); err != enough { //nolint:errorlint // it must come back unwrapped
			t.Errorf("got %v", err)
		}
	}
	if got := report.Progress.Load(); got > readSize {
		t.Errorf("one batch read %d bytes", got)
	}
}

func TestSmallFilesSharePartitionsAndHoldNoDescriptors(t *testing.T) {
	dir := t.TempDir()
	var want []string
	for i := range 2000 {
		want = append(want, fmt.Sprintf("%04d", i))
		write(t, dir+"/"+want[i], want[i])
	}
	before := len(must(os.ReadDir("/dev/fd")))
	s := textFile(dir)
	wantRecords(t, s, want...)
	if after := len(must(os.ReadDir("/dev/fd"))); s.Partitions() > 2 || after > before {
		t.Errorf("%d partitions; descriptors went from %d to %d", s.Partitions(), before, after)
	}
}

func TestSample(t *testing.T) {
	text, lines := numbered(100000)
	path := write(t, t.TempDir()+"/app.log", text)
	for _, size := range []int{64 << 10, len(text)} {
		var got []string
		runs := must(NewOpener(Config{}).Sample(t.Context(), size, path))
		for _, run := range runs {
			got = append(got, run.Lines...)
		}
		taken := len(got) * (len(lines[0]) + 1)
		if !runs[0].Head || got[0] != lines[0] || got[len(got)-1] != lines[len(lines)-1] || !slices.IsSorted(got) || taken < size*9/10 || taken > size*11/10 {
			t.Errorf("a sample of %d took %d bytes, from %q to %q", size, taken, got[0], got[len(got)-1])
		}
	}
}

// BenchmarkTextFile reads the file that GOSPARK_BENCH_FILE names, or else a generated one, on one core.
func BenchmarkTextFile(b *testing.B) {
	path := os.Getenv("GOSPARK_BENCH_FILE")
	if path == "" {
		text, _ := numbered(2000000)
		path = write(b, b.TempDir()+"/app.log", text)
	}
	s := textFile(path)
	b.SetBytes(s.Size())
	for b.Loop() {
		for partition := range s.Partitions() {
			check(b, s.Read(b.Context(), partition, column.Mask{true}, nil, func(*column.Batch) error { return nil }))
		}
	}
}
