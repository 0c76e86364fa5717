package op

import (
	"slices"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// WorthWhole reports whether a dictionary is worth evaluating all at once, given how many of its rows
// have come, and how many did in the last batch. After a filter they may be far fewer than its entries.
func WorthWhole(d *column.Dictionary, rows, lastRows int) bool {
	const batchesPerChunk = column.MaxChunkRows / column.BatchRows
	return d.Entries.Len() <= max(rows, batchesPerChunk*lastRows)
}

// OnEntries returns a test that cannot panic as one that runs on the entries of a dictionary, and not on its
// rows. Its first argument is the encoded input, which is the test's argument number subject. The others are fixed.
//
//go:noinline
func OnEntries(test *Op, subject int, c Class) *Op {
	return &Op{Name: "onEntries " + test.Name, Flags: Fresh, Out: []Class{Bool}, StartTest: func(t *Task) Test {
		var e *entryTest
		return func(s *Site, sel []int32, f Fork) int {
			if e == nil {
				in := slices.Insert(slices.Clone(s.In[1:]), subject, &Reg{Stride: c.Type().Size()})
				e = &entryTest{site: test.Bind(t, in, nil), subject: in[subject], values: column.NewVector(s.a.Column.Type)}
			}
			return e.deal(s, sel, f)
		}
	}}
}

type entryTest struct {
	site    *Site
	subject *Reg
	values  *column.Vector // what the subject holds

	dictionary *column.Dictionary
	rows       int // that have come with it
	whole      bool
	passing    CodeSet // of entries if whole, and else of places in the last selection
	all, codes []int32
}

func (e *entryTest) deal(s *Site, sel []int32, f Fork) (n int) {
	v := s.a.Column
	if v.Dictionary != e.dictionary {
		e.dictionary, e.rows, e.whole = v.Dictionary, 0, false
	}
	if e.rows += len(sel); !e.whole {
		if e.whole = WorthWhole(e.dictionary, e.rows, len(sel)); !e.whole {
			return e.dealByRow(v, sel, f)
		}
		e.testWhole()
	}
	codes, has, before := v.Codes, e.passing.has, 0
	switch {
	case e.passing.size == 0:
		return AllNo
	case e.passing.size == len(has):
		return AllYes
	case len(sel) < s.Task.Rows:
	case s.OnlyYes:
		return len(e.passing.Select(unsafe.Slice(f.Yes, len(sel)), codes[:len(sel)]))
	default:
		dealt, yes := e.passing.dealRun(codes[:len(sel)], f)
		sel, f, before = sel[dealt:], f.after(dealt, yes), yes
	}
	for k, i := range sel {
		n = f.deal(k, n, i, has[codes[i]] != 0)
	}
	return before + n
}

func (e *entryTest) testWhole() {
	entries := e.dictionary.Entries
	e.passing.Reset(entries.Len())
	for from := 0; from < entries.Len(); from += column.BatchRows {
		e.values.View(entries, from, min(from+column.BatchRows, entries.Len()))
		e.values.Text = entries.Text
		e.test(from)
	}
}

func (e *entryTest) dealByRow(v *column.Vector, sel []int32, f Fork) (n int) {
	e.codes = column.Scratch(e.codes, len(sel))
	for k, i := range sel {
		e.codes[k] = int32(v.Codes[i])
	}
	e.values.Gather(e.dictionary.Entries, e.codes)
	e.passing.Reset(len(sel))
	e.test(0)
	for k, i := range sel {
		n = f.deal(k, n, i, e.passing.has[k] != 0)
	}
	return n
}

// test adds the values that pass to the set, numbering them from first.
func (e *entryTest) test(first int) {
	for len(e.all) < e.values.Len() {
		e.all = append(e.all, int32(len(e.all)))
	}
	t, all := e.site.Task, e.all[:e.values.Len()]
	defer func(rows int) { t.Rows = rows }(t.Rows)
	t.Rows, e.subject.Data, e.subject.Column = len(all), e.values.Data(), e.values
	yes, _ := e.site.fork(all)
	for _, i := range yes {
		e.passing.Add(first + int(i))
	}
}
