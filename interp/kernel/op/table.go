package op

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// keyTable finds the short keys of a small map with no branch, since each has a slot of its own.
type keyTable struct {
	slots []uint8
	seed  uint64
	shift int
	// What the slots number. Number 0 is no key, and the zero element.
	keys   []scan.Cell
	elems  *Reg // nil if they hold nothing
	gather func(r, table lanes, numbers []uint16, sel []int32)

	numbers []uint16 // by lane
}

func (t *keyTable) slot(key scan.Cell) *uint8 {
	return &t.slots[(key.Lo+bits.RotateLeft64(key.Hi, 8)*scan.Golden)*t.seed>>(t.shift&63)]
}

// newKeyTable returns the table of a map with string keys, or nil if it has too many.
func (m *Map) newKeyTable(table unsafe.Pointer) *keyTable {
	entries := m.valueOf(table)
	if entries.Len() > math.MaxUint8 {
		return nil
	}
	t := &keyTable{keys: []scan.Cell{{Hi: math.MaxUint64}}}
	var class Class
	if m.plainElem() {
		class = m.elems.Cells[0].Class
		t.elems, t.gather = NewReg(class, entries.Len()+2), class.mover().gather
	}
	for _, key := range entries.MapKeys() {
		if key.Len() > scan.CellBytes {
			continue
		}
		if elem, _ := mapAccessString(m.word, table, key.String()); t.elems != nil {
			class.Move(t.elems.At(int32(len(t.keys))), elem)
		}
		t.keys = append(t.keys, scan.CopyCell(key.String()))
	}
	// With about half the square of the keys for slots, one seed in three parts them all.
	size := bits.Len(uint(len(t.keys)*len(t.keys)/2 + 1))
	t.slots, t.shift = make([]uint8, 1<<size), 64-size
	const attempts = 32
	for attempt := range uint64(attempts) {
		if t.seed = scan.Scramble(attempt+1) | 1; t.place() {
			return t
		}
	}
	return nil
}

func (t *keyTable) place() bool {
	clear(t.slots)
	for k := 1; k < len(t.keys); k++ {
		slot := t.slot(t.keys[k])
		if *slot != 0 {
			return false
		}
		*slot = uint8(k)
	}
	return true
}

// lookUp sets the results of the lanes whose keys are short, and returns the others.
func (t *keyTable) lookUp(s *Site, sel []int32) (others []int32) {
	keys, found := s.b.lanes(), s.Out[len(s.Out)-1].lanes()
	short, others := s.scratch(len(sel))
	short, others = short[:0], others[:0]
	t.numbers = column.Scratch(t.numbers, max(s.Task.Rows, 1))
	for _, i := range sel {
		text := get[string](keys, i)
		if !scan.Loadable(text) {
			others = append(others, i)
			continue
		}
		key := scan.LoadCell(text)
		k := int(*t.slot(key))
		k &= -count((t.keys[k].Lo^key.Lo)|(t.keys[k].Hi^key.Hi) == 0)
		set(found, i, k != 0)
		t.numbers[i], short = uint16(k), append(short, i)
	}
	if t.elems != nil {
		t.gather(s.r.lanes(), t.elems.lanes(), t.numbers, short)
	}
	return others
}

// LookupFixed is Lookup in a map that never changes, and is the same for every row.
//
//go:noinline
func (m *Map) LookupFixed() *Op {
	o := m.Lookup()
	if !m.byString || len(m.elems.Cells) > 0 && !m.plainElem() {
		return o
	}
	startGeneral := o.Start
	o.Start = func(task *Task) Kernel {
		const rowsToPay = 1024
		general, rows := startGeneral(task), 0
		var table *keyTable
		return func(s *Site, sel []int32) {
			if rows < rowsToPay && rows+len(sel) >= rowsToPay {
				table = m.newKeyTable(get[unsafe.Pointer](s.a.lanes(), 0))
			}
			if rows += len(sel); table != nil {
				sel = table.lookUp(s, sel)
			}
			general(s, sel)
		}
	}
	return o
}
