package op

import (
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// Memo remembers, for each entry of a dictionary, some values that depend on it
// alone. The first argument of each of its operations is the dictionary-encoded input.
type Memo struct {
	Classes []Class
}

type memoTables struct {
	dictionary *column.Dictionary
	known      []bool
	unknown    int
	tables     []*Reg
}

// Unknown is true of the rows whose entries have not been remembered.
//
//go:noinline
func (m *Memo) Unknown() *Op {
	return &Op{Name: "unknown", Flags: Fresh, Out: []Class{Bool}, StartTest: func(t *Task) Test {
		state := Shared[memoTables](t, m)
		return func(s *Site, sel []int32, f Fork) (n int) {
			if d := s.a.Column.Dictionary; d != state.dictionary {
				state.start(d, m.Classes)
			}
			codes, known := s.a.Column.Codes, state.known
			if state.unknown == 0 || !slices.ContainsFunc(sel, func(i int32) bool { return !known[codes[i]] }) {
				return AllNo
			}
			for k, i := range sel {
				n = f.deal(k, n, i, !known[codes[i]])
			}
			return n
		}
	}}
}

func (m *memoTables) start(d *column.Dictionary, classes []Class) {
	m.dictionary, m.unknown = d, d.Entries.Len()
	if m.unknown <= len(m.known) {
		clear(m.known)
		return
	}
	m.known, m.tables = make([]bool, 2*m.unknown), nil
	for _, c := range classes {
		m.tables = append(m.tables, NewReg(c, len(m.known)))
	}
}

// Entry gives the input's value without decoding its other rows.
//
//go:noinline
func Entry(c Class) *Op {
	return plain("entry", Fresh, func(s *Site, sel []int32) {
		for _, i := range sel {
			c.Move(s.r.At(i), s.a.Column.At(int(i)))
		}
	}, c)
}

// Remember stores its other arguments.
//
//go:noinline
func (m *Memo) Remember() *Op {
	return &Op{Name: "remember", Flags: Writes, Start: func(t *Task) Kernel {
		state := Shared[memoTables](t, m)
		return func(s *Site, sel []int32) {
			for _, i := range sel {
				code := int32(s.a.Column.Codes[i])
				if state.known[code] {
					continue
				}
				state.known[code] = true
				state.unknown--
				for k, c := range m.Classes {
					at := state.tables[k].At(code)
					if c.Move(at, s.In[k+1].At(i)); c == String {
						*(*string)(at) = strings.Clone(*(*string)(at))
					}
				}
			}
		}
	}}
}

// Recall gives the k-th of the values that were remembered.
//
//go:noinline
func (m *Memo) Recall(k int) *Op {
	o := &Op{Name: "recall", Flags: Fresh, Out: m.Classes[k : k+1]}
	if m.Classes[k] == Bool {
		o.StartTest = func(t *Task) Test {
			state := Shared[memoTables](t, m)
			return func(s *Site, sel []int32, f Fork) (n int) {
				codes, table := s.a.Column.Codes, state.tables[k].lanes()
				for k, i := range sel {
					n = f.deal(k, n, i, get[bool](table, int32(codes[i])))
				}
				return n
			}
		}
		return o
	}
	o.Start = func(t *Task) Kernel {
		state, gather := Shared[memoTables](t, m), m.Classes[k].mover().gather
		return func(s *Site, sel []int32) { gather(s.r.lanes(), state.tables[k].lanes(), s.a.Column.Codes, sel) }
	}
	return o
}

func gather[T any](r, table lanes, codes []uint16, sel []int32) {
	for _, i := range sel {
		*(*T)(r.at(i)) = *(*T)(table.at(int32(codes[i])))
	}
}

// CodeSet is a set of a dictionary's codes.
type CodeSet struct {
	has             []uint8
	size, low, high int
}

// Reset empties the set, for a dictionary with the given number of entries.
func (c *CodeSet) Reset(entries int) {
	c.has, c.size = slices.Grow(c.has[:0], entries)[:entries], 0
	clear(c.has)
}

// Add adds a code that is greater than all before it.
func (c *CodeSet) Add(code int) {
	if c.size == 0 {
		c.low = code
	}
	c.has[code], c.size, c.high = 1, c.size+1, code
}

// dealRun deals the first rows of a whole batch, if the set is a run of codes and not all of them, and returns how many it dealt, and how many to Yes.
func (c *CodeSet) dealRun(codes []uint16, f Fork) (dealt, yes int) {
	if c.high-c.low >= c.size {
		return 0, 0
	}
	selectRange(unsafe.Slice(f.No, len(codes)), codes, c.high+1, c.low+math.MaxUint16) // the others, since codes wrap around
	return selectRange(unsafe.Slice(f.Yes, len(codes)), codes, c.low, c.high)
}

// Select overwrites rows with the indexes of the codes that are in the set.
func (c *CodeSet) Select(rows []int32, codes []uint16) []int32 {
	if c.size == 0 {
		return rows[:0]
	}
	rows = slices.Grow(rows[:0], len(codes))[:len(codes)]
	read, n, has := 0, 0, c.has
	if c.high-c.low < c.size {
		read, n = selectRange(rows, codes, c.low, c.high)
	}
	for i, code := range codes[read:] {
		rows[n] = int32(read + i)
		n += int(has[code])
	}
	return rows[:n]
}

// Choose gives its second argument where its first is true, and else its third.
//
//go:noinline
func Choose(c Class) *Op {
	return plain("choose", 0, func(s *Site, sel []int32) {
		for _, i := range sel {
			c.Move(s.r.At(i), s.In[2-count(get[bool](s.a.lanes(), i))].At(i))
		}
	}, c)
}
