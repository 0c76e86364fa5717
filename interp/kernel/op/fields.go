package op

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// dense reports whether sel holds every lane of r, which it then does in order, so that r can be read or written as a slice.
func (s *Site) dense(r *Reg, sel []int32) bool { return r.Stride != 0 && len(sel) == s.Task.Rows }

// rows is the strings of a Site's selected lanes, as the slice that package scan takes.
type rows struct {
	gathered []string
}

// of returns r's strings, and the buffer in which they ascend if that is known.
func (g *rows) of(s *Site, r *Reg, sel []int32) (values []string, text string) {
	if r.Column != nil {
		text = r.Column.Text
	}
	if s.dense(r, sel) {
		return unsafe.Slice((*string)(r.Data), len(sel)), text
	}
	g.gathered = column.Scratch(g.gathered, len(sel))
	a, gathered := r.lanes(), g.gathered[:len(sel)]
	var last, steps int32
	for k, i := range sel {
		gathered[k] = get[string](a, i)
		last, steps = i, steps|(i-last)
	}
	if steps < 0 {
		text = ""
	}
	return gathered, text
}

// separatorOf returns the way to cut that the arguments after the first describe, for a function of the given name.
func separatorOf(name string, s *Site) *scan.Separator {
	switch name {
	case "strings.Fields":
		return scan.Spaces()
	case "strings.Split":
		return scan.By(get[string](s.b.lanes(), 0), -1)
	case "strings.SplitN":
		return scan.By(get[string](s.b.lanes(), 0), get[int](s.In[2].lanes(), 0))
	}
	return scan.Blanks()
}

// Pick stands for the named function, which is strings.Fields, Split, SplitN or Field, and whose
// arguments after the first never change. It gives a count of the fields and then those wanted,
// as scan.Picker does, and builds no slice.
//
//go:noinline
func Pick(name string, want []int, countTo int) *Op {
	o := &Op{Name: fmt.Sprint("pick ", name, want, countTo), Flags: Costly, Out: []Class{Int}}
	for range want {
		o.Out = append(o.Out, String)
	}
	o.Start = func(*Task) Kernel {
		var (
			picker      *scan.Picker
			in          rows
			spareCounts []int
		)
		spare, out := make([][]string, len(want)), make([][]string, len(want))
		return func(s *Site, sel []int32) {
			if picker == nil {
				picker = scan.NewPicker(separatorOf(name, s), want, countTo)
			}
			values, _ := in.of(s, s.a, sel)
			if s.dense(s.r, sel) {
				for k := range out {
					out[k] = unsafe.Slice((*string)(s.Out[k+1].Data), len(sel))
				}
				picker.Pick(values, out, unsafe.Slice((*int)(s.r.Data), len(sel)))
				return
			}
			for k := range spare {
				spare[k] = column.Scratch(spare[k], len(sel))
			}
			spareCounts = column.Scratch(spareCounts, len(sel))
			picker.Pick(values, spare, spareCounts)
			scatter(s.r, spareCounts, sel)
			for k, fields := range spare {
				scatter(s.Out[k+1], fields, sel)
			}
		}
	}
	return o
}

func scatter[T any](to *Reg, values []T, sel []int32) {
	r := to.lanes()
	for k, i := range sel {
		*(*T)(r.at(i)) = values[k]
	}
}

// stringArena is a Site's own arena of strings, for operations that give a []string.
type stringArena struct {
	strings []string
	resets  int
}

// open returns the arena to append to, which is not nil.
func (a *stringArena) open(t *Task) []string {
	const limit = 1 << 18
	switch {
	case t.keep || a.strings == nil || a.resets == t.resets && len(a.strings) > limit:
		a.strings = []string{}
	case a.resets != t.resets:
		a.strings = a.strings[:0]
	}
	a.resets = t.resets
	return a.strings
}

// Split is the named function of Pick, for when its whole result is needed. The rows' fields
// lie one after another, so that a flat map's output column needs no copy.
// If any texts are sought, it is free to leave out the fields that contain none of them.
//
//go:noinline
func Split(name string, sought ...string) *Op {
	label := "split " + name
	if len(sought) > 0 {
		label += fmt.Sprintf(" for %q", sought)
	}
	return &Op{Name: label, Flags: Fresh | Costly, Out: []Class{Slice}, Start: func(*Task) Kernel {
		var (
			separator *scan.Separator
			in        rows
			arena     stringArena
			counts    []int
		)
		narrowing := newNarrowing(sought)
		return func(s *Site, sel []int32) {
			if separator == nil {
				separator = separatorOf(name, s)
			}
			values, text := in.of(s, s.a, sel)
			counts = column.Scratch(counts, len(sel))
			at, r := len(arena.open(s.Task)), s.r.lanes()
			arena.strings = separator.AppendAll(arena.strings, counts, values)
			if len(sel) >= manyRows {
				arena.strings = arena.strings[:at+narrowing.keep(arena.strings[at:], counts, text)]
			}
			for k, i := range sel {
				end := at + counts[k]
				set(r, i, arena.strings[at:end:end])
				at = end
			}
		}
	}}
}

// FieldsFunc is strings.FieldsFunc for one function that depends on nothing but its rune.
//
//go:noinline
func FieldsFunc() *Op {
	return &Op{Name: "split strings.FieldsFunc", Flags: Panics | Fresh | Costly, Out: []Class{Slice}, Start: func(*Task) Kernel {
		var cutter *asciiCutter
		var arena stringArena
		return func(s *Site, sel []int32) {
			a, b, r := s.binary()
			separates := get[func(rune) bool](b, sel[0])
			if cutter == nil {
				cutter = newASCIICutter(separates)
			}
			all := arena.open(s.Task)
			for _, i := range sel {
				start, text := len(all), get[string](a, i)
				if cutter.others.Index(text) == len(text) {
					all = cutter.append(all, text)
				} else {
					all = slices.AppendSeq(all, strings.FieldsFuncSeq(text, separates))
				}
				set(r, i, all[start:len(all):len(all)])
			}
			arena.strings = all
		}
	}}
}

// asciiCutter knows which ASCII characters a function puts in fields.
type asciiCutter struct {
	inFields, others scan.Set
	bitmap           []uint64
}

func newASCIICutter(separates func(rune) bool) *asciiCutter {
	c := &asciiCutter{}
	c.others.Add(utf8.RuneSelf, math.MaxUint8)
	for b := range byte(utf8.RuneSelf) {
		func() {
			defer func() {
				if recover() != nil { // only a row that holds the character may fail
					c.others.Add(b, b)
				}
			}()
			if !separates(rune(b)) {
				c.inFields.Add(b, b)
			}
		}()
	}
	return c
}

func (c *asciiCutter) append(fields []string, text string) []string {
	c.bitmap = c.inFields.Bitmap(c.bitmap, text)
	start, carry := -1, uint64(0)
	for k, word := range c.bitmap {
		for edges := word ^ (word<<1 | carry); edges != 0; edges &= edges - 1 {
			if at := 64*k + bits.TrailingZeros64(edges); start < 0 {
				start = at
			} else {
				fields, start = append(fields, text[start:at]), -1
			}
		}
		carry = word >> 63
	}
	return fields
}
