package scan

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guarded is memory between two pages that fault when read.
type guarded []byte

func newGuarded(t testing.TB) guarded {
	page := unix.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 4*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[page:3*page], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return memory[page : 3*page]
}

// place copies s to one end of the memory, or across its middle, as seed says.
func (g guarded) place(s string, seed uint) string {
	room := len(g) - len(s)
	if s == "" || room < 0 {
		return s
	}
	at := []int{0, room, max(room-int(seed/4%70), 0), min(len(g)/2-int(seed/4%200), room)}[seed%4]
	copy(g[at:], s)
	return unsafe.String(&g[at], len(s))
}

func randomText(r *rand.Rand) string {
	pieces := []string{"a", "b", "k", "K", "s", "I", "ab", "kab", " ", "  ", ",", ",,", "\t", "\n", "\r", "\r\n", "\x00", "@", "`",
		strings.Repeat("x", 70), "\v", "é", "\xff", "\xc2", "\u00a0", "\u2003", "\u3000", "\u2013", "\u212a", "\u017f", "\u0130", "\u0131"}
	pieces = pieces[:2+r.IntN(len(pieces)-1)]
	var text strings.Builder
	for range r.IntN(1 << r.IntN(10)) {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

func checkLines(t *testing.T, text string, limit int) {
	want := regexp.MustCompile("\r\n|\r|\n").Split(strings.TrimSuffix(text, "\r"), -1)
	want = want[:len(want)-1]
	var got []string
	for rest := text; ; {
		lines, used, afterNULs := Lines(nil, rest, limit)
		if afterNULs != slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "\x00") }) {
			t.Fatalf("Lines(%q) says %v of NULs in %q", rest, afterNULs, lines)
		}
		if len(lines) > limit {
			t.Fatalf("Lines(%q) gave %d lines, over %d", rest, len(lines), limit)
		}
		if got, rest = append(got, lines...), rest[used:]; used == 0 {
			break
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("Lines(%q) = %q, want %q", text, got, want)
	}
}

func checkSet(t *testing.T, text, members string) {
	set := newSet(members)
	bitmap := set.Bitmap(nil, text)
	twin := make([]uint64, len(bitmap))
	if bitmapPortable(twin, text, set); !slices.Equal(bitmap, twin) {
		t.Fatalf("Bitmap(%q) of %q = %x, want %x", text, members, bitmap, twin)
	}
	if got, want := set.LastIndex(text), lastIndexSetPortable(text, set); got != want {
		t.Fatalf("last of %q in %q: got %d, want %d", members, text, got, want)
	}
	for i := range len(text) {
		if (bitmap[i/64]>>(i%64)&1 != 0) != set.Has(text[i]) {
			t.Fatalf("Bitmap(%q) of %q is wrong at %d", text, members, i)
		}
	}
	want := slices.IndexFunc([]byte(text), func(b byte) bool { return strings.IndexByte(members, b) >= 0 })
	if want < 0 {
		want = len(text)
	}
	if got := []int{set.Index(text), indexSetPortable(text, set)}; slices.Min(got) != want || slices.Max(got) != want {
		t.Fatalf("first of %q in %q: got %d, want %d", members, text, got, want)
	}
}

func checkFields(t *testing.T, sep *Separator, text string, fields []string, want []int, countTo int) {
	sizes := make([]int, 9)
	if got := sep.AppendAll(nil, sizes, slices.Repeat([]string{text}, 9)); !slices.Equal(got, slices.Repeat(fields, 9)) || sizes[8] != len(fields) {
		t.Fatalf("%+v cut nine of %q into %q, %d", sep, text, got, sizes)
	}
	out, counts := make([][]string, len(want)), make([]int, 3)
	for k := range out {
		out[k] = []string{"stale", "stale", "stale"}
	}
	NewPicker(sep, want, countTo).Pick([]string{"p q,r", "", text}, out, counts)
	for k, n := range want {
		countTo = max(countTo, n+1)
		at := n
		if n < 0 {
			at += len(fields)
		}
		field, present := "", at >= 0 && at < len(fields)
		if present {
			field = fields[at]
		}
		if got, ok := sep.Field(text, n); got != field || ok != present || out[k][2] != field {
			t.Fatalf("%+v: field %d of %q is %q, %v, picked as %q; want %q", sep, n, text, got, ok, out[k][2], field)
		}
	}
	if min(counts[2], countTo) != min(len(fields), countTo) || counts[2] > len(fields) {
		t.Fatalf("%+v counted %d fields in %q, up to %d; want %d", sep, counts[2], text, countTo, len(fields))
	}
	if sep.markable() {
		ordinals, got, twin := []int{0, 3, 40, math.MaxInt}, make([]int, 4), make([]int, 4)
		sep.marks(got, []string{text}, ordinals, math.MaxInt)
		marksPortable(twin, []string{text}, ordinals, math.MaxInt, sep)
		if !slices.Equal(got[:3], twin[:3]) || max(got[3], ^got[3]) != max(twin[3], ^twin[3]) {
			t.Fatalf("%+v marked %q at %d, its twin at %d", sep, text, got, twin)
		}
	}
}

func checkFinders(t *testing.T, r *rand.Rand, text, literal string) {
	var rows []string
	for at := 0; at < len(text); at += r.IntN(3) {
		end := min(len(text), at+r.IntN(1<<r.IntN(8)))
		rows, at = append(rows, text[at:end]), end
	}
	if got, want := NewFinder(literal).Index(text), strings.Index(text, literal); got != want {
		t.Fatalf("Index(%q, %q) = %d, want %d", text, literal, got, want)
	}
	offsets, heads := make([]int, len(rows)), make([]Head, len(rows))
	NewFinder(literal).IndexEach(offsets, rows)
	Heads(heads, rows, ' ', 'a')
	for i, row := range rows {
		for at := range blockSize {
			rest := row[min(at, len(row)):]
			if (heads[i].A>>at&1 != 0) != strings.HasPrefix(rest, " ") || (heads[i].B>>at&1 != 0) != strings.HasPrefix(rest, "a") {
				t.Fatalf("the head of %q is %b", row, heads[i])
			}
		}
		if want := strings.Index(row, literal); offsets[i] != want {
			t.Fatalf("IndexEach of %q in %q gave %d, want %d", literal, row, offsets[i], want)
		}
	}
	oracles := map[*Finder]func(string) bool{
		NewFinder(literal):      func(row string) bool { return strings.Contains(row, literal) },
		NewLowerFinder(literal): func(row string) bool { return strings.Contains(strings.ToLower(row), literal) },
		NewUpperFinder(literal): func(row string) bool { return strings.Contains(strings.ToUpper(row), literal) },
	}
	if utf8.ValidString(literal) {
		oracles[NewFoldFinder(literal)] = regexp.MustCompile("(?i)" + regexp.QuoteMeta(literal)).MatchString
	}
	for finder, contains := range oracles {
		var want []int32
		for i, row := range rows {
			if contains(row) {
				want = append(want, int32(i))
			}
		}
		for _, buffer := range []string{text, ""} {
			if got := finder.Select(nil, rows, buffer); !slices.Equal(got, want) {
				t.Fatalf("%+v selected %d of %q, want %d", finder, got, rows, want)
			}
		}
	}
}

func checkSame(t *testing.T, r *rand.Rand, text string) {
	edited := []byte(text + "\x00")
	if edited[r.IntN(len(edited))]++; r.IntN(8) > 0 {
		edited = edited[:len(text)]
	}
	for _, other := range []string{strings.Clone(text), string(edited)} {
		if got := Same([]string{"a", "", text}, []string{"a", "", other}); got != (text == other) || Same([]string{other}, []string{text}) != got {
			t.Fatalf("Same of %q and %q is %v", text, other, got)
		}
	}
	hashes := make([]uint64, 1)
	if HashEach(hashes, []string{text}); hashes[0] != Hash(text) {
		t.Fatalf("%q has two hashes", text)
	}
}

func checkAll(t *testing.T, r *rand.Rand, text, literal string) {
	checkLines(t, text, 1+r.IntN(1<<r.IntN(11)))
	checkSet(t, text, literal)
	checkSame(t, r, text)
	checkFinders(t, r, text, literal)
	want := make([]int, r.IntN(4))
	for k := range want {
		want[k] = r.IntN(1<<r.IntN(8)) - r.IntN(8)/7*2
	}
	countTo := []int{0, 5, math.MaxInt}[r.IntN(3)]
	checkFields(t, Spaces(), text, strings.Fields(text), want, countTo)
	checkFields(t, Blanks(), text, strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }), want, countTo)
	for _, sep := range []string{",", " ", literal} {
		n := max(-1, r.IntN(12)-6)
		checkFields(t, By(sep, n), text, strings.SplitN(text, sep, n), want, countTo)
	}
}

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	r, memory := rand.New(rand.NewPCG(1, 2)), newGuarded(t)
	for range 5000 {
		text, literal := randomText(r), randomText(r)
		literal = literal[:min(len(literal), r.IntN(6))]
		checkAll(t, r, memory.place(text, r.Uint()), literal)
	}
}

func TestEveryWidthAgrees(t *testing.T) {
	if !vectorized {
		t.Skip("only the portable code runs here")
	}
	r := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		text := randomText(r) + strings.Repeat("kab", 50)
		p, n := &NewFoldFinder("kab").probes, (len(text)-2)/blockSize*blockSize
		got, want := make([]uint32, n+2*blockSize), make([]uint32, n)
		compare := func(name string, wanted int) func(found, covered int) {
			return func(found, covered int) {
				if covered != n || !slices.Equal(got[:found], want[:wanted]) {
					t.Fatalf("%s in %q: got %d, want %d", name, text, got[:found], want[:wanted])
				}
			}
		}
		wanted, _ := lineEndsPortable(want, text[:n])
		compareEnds := func(name string) func(found, covered int, plain bool) {
			return func(found, covered int, plain bool) {
				if compare(name, wanted)(found, covered); plain == strings.ContainsAny(text[:n], "\r\x00") {
					t.Fatalf("%s says that plain is %v of %q", name, plain, text[:n])
				}
			}
		}
		compareEnds("lineEndsAVX2")(lineEndsAVX2(&got[0], n+1, unsafe.StringData(text), n))
		if wide {
			compareEnds("lineEndsAVX512")(lineEndsAVX512(&got[0], n+1, unsafe.StringData(text), n))
		}
		if marks, counts := make([]uint32, len(text)+2*markSlack), make([]int, 2); wide {
			twin := slices.Clone(marks)
			allMarksAVX2(&marks[0], len(text)+1, &counts[0], &text, 1, nil, 'a', true)
			allMarksAVX2(&twin[0], len(text)+1, &counts[1], &text, 1, nil, 'a', false)
			if !slices.Equal(marks[:counts[0]+1], twin[:counts[1]+1]) {
				t.Fatalf("the marks of %q differ by width", text)
			}
		}
		wanted, _ = candidatesPortable(want, 0, text, 0, n, p)
		compare("candidatesAVX2", wanted)(candidatesAVX2(&got[0], n+1, unsafe.StringData(text), n, p))
		if wide {
			compare("candidatesAVX512", wanted)(candidatesAVX512(&got[0], n+1, unsafe.StringData(text), n, p))
		}
	}
}

func TestLookalikesAreAllKnown(t *testing.T) {
	for r := rune(utf8.RuneSelf); r <= unicode.MaxRune; r++ {
		if min(unicode.ToLower(r), unicode.ToUpper(r), leastFold(r)) < utf8.RuneSelf && !strings.ContainsRune("\u0130\u0131\u017f\u212a", r) {
			t.Errorf("%U maps into ASCII", r)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add("GET /a,b  200\r\nK\u00a0x\n", "k", uint64(1))
	memory := newGuarded(f)
	f.Fuzz(func(t *testing.T, text, literal string, seed uint64) {
		checkAll(t, rand.New(rand.NewPCG(seed, 0)), memory.place(text, uint(seed)), literal)
	})
}

func TestChecksumNoticesEditsAndSwaps(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	data := []byte(strings.Repeat("0123456789 ", 1000))
	want := Checksum(data)
	for range 20000 {
		i, j := r.IntN(len(data)), r.IntN(len(data))
		edited := slices.Clone(data)
		if edited[i], edited[j] = edited[j], edited[i]; data[i] == data[j] {
			edited[i]++
		}
		if Checksum(edited) == want {
			t.Fatalf("missed a change at %d and %d", i, j)
		}
	}
}
