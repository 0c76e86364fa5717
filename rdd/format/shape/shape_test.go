//go:build unix

package shape

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"github.com/gospark/gospark/rdd/format/field"
)

// everyValue returns a graph of lines that have any values, in any order, each after a letter.
func everyValue(table *Table) *Graph {
	g := NewGraph()
	for _, e := range []Edge{
		{Literal: `q"`, Value: Quoted},
		{Literal: " w", Value: Word, Length: 1},
		{Literal: "n", Value: Number},
		{Literal: "n-", Value: Suffix, Kind: field.Flag},
		{Literal: strings.Repeat("long", 17), Value: Suffix, Kind: field.Boolean, Length: 4},
		{Literal: "r", Value: Rest},
		{Literal: "twelve bytes", Value: Suffix, Kind: field.Flag},
		{Literal: "", Value: End},
	} {
		e.Slot = table.NewSlot()
		g.Add(Start, e, Start)
	}
	g.Add(Start, Edge{Literal: " d", Value: Word}, Start)
	g.Add(Start, Edge{Literal: "c", Value: Closing, Slot: 1, Kind: field.Composite}, Start)
	return g
}

func randomLine(rng *rand.Rand) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	var line string
	for range rng.IntN(5) {
		filler := strings.Repeat(pick("a", "7", "é"), rng.IntN(3)*rng.IntN(70))
		line += pick(
			`q"`+filler+pick("", "", `\n`, `\"`, `\\`, `\/`, `\u12aF`, `\u12g4`, `\x`, `\`, "\t", " !#", "\x12", "\x80")+pick("", filler)+`"`,
			pick(" w", " d")+filler+pick("", "", "", `"`, `\`, "!", "\x1f", "\x7f", "\xa2"),
			"n"+pick("", "-")+pick("0", "12", "012", "", "123456789012345678", strings.Repeat("9", 40))+pick("", "", ".", ".5")+pick("", "", "e", "E+1", "e-12", "e7"),
			strings.Repeat("long", 16+rng.IntN(2)), "c", "r"+filler, pick("twelve bytes", "twelve bites"),
		)
	}
	return line
}

func matchAll(g *Graph, lines []string, text string, table *Table) (failed []int, spans []field.Span) {
	table.Reset(len(lines))
	g.Match(lines, text, table, func(row int) { failed = append(failed, row) })
	slices.Sort(failed)
	return failed, slices.Clone(table.spans[table.stride:])
}

func TestAssemblyEqualsPortableTwin(t *testing.T) {
	rng, table := rand.New(rand.NewPCG(7, 8)), &Table{}
	g := everyValue(table)
	if !g.vector {
		t.Skip("this processor runs only the twin")
	}
	var text strings.Builder
	for range 30_000 {
		text.WriteString(randomLine(rng) + "\x00")
	}
	// Lines are cut anywhere, so that what follows a line often looks like more of it.
	lines := strings.Split(text.String(), "\x00")
	for i := range lines {
		lines[i] = lines[i][:max(0, len(lines[i])-rng.IntN(2)*rng.IntN(8))]
	}
	failed, spans := matchAll(g, lines, text.String(), table)
	g.vector = false
	wantFailed, wantSpans := matchAll(g, lines, "", table)
	if len(wantFailed) < len(lines)/5 || len(wantFailed) > len(lines)*4/5 {
		t.Fatalf("%d of %d lines fail, which tests little", len(wantFailed), len(lines))
	}
	for i, span := range spans {
		if span != wantSpans[i] {
			t.Fatalf("%q: slot %d is %x, want %x", lines[i%table.stride], i/table.stride+1, span, wantSpans[i])
		}
	}
	if !slices.Equal(failed, wantFailed) {
		t.Errorf("%d lines fail, want %d", len(failed), len(wantFailed))
	}
}

func TestNothingIsReadFromTheNextPage(t *testing.T) {
	size := os.Getpagesize()
	pages, err := syscall.Mmap(-1, 0, 2*size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Munmap(pages) //nolint:errcheck // the test is over
	if err := syscall.Mprotect(pages[size:], syscall.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	rng, table := rand.New(rand.NewPCG(9, 10)), &Table{}
	g := everyValue(table)
	for range 20_000 {
		line, gap := randomLine(rng), rng.IntN(80)
		start := size - gap - len(line)
		copy(pages[start:size], line+strings.Repeat("7", gap))
		failed, _ := matchAll(g, slices.Repeat([]string{unsafe.String(&pages[start], len(line))}, 2), unsafe.String(&pages[0], size), table)
		if table.Clear(0); (failed == nil) != g.matchLine(line, Start, 0, 0, table) {
			t.Fatalf("%q, %d bytes from the page's end, differs from its twin", line, gap)
		}
	}
}
