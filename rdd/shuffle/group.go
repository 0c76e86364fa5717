package shuffle

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
)

// lists holds the values of each key of a table, in their order.
type lists struct {
	*keyTable
	values             Schema
	records            *records
	addresses, grouped array[memory.Address]
	owners             array[int32] // the key of each address
	ends               array[int32] // by key: counts of values, and once sealed their ends in grouped
}

func newLists(keys *keyTable, values Schema) *lists {
	return &lists{keyTable: keys, values: values, records: newRecords(keys.account, values)}
}

func (l *lists) add(b *column.Batch) error {
	a, n := l.account, l.records.len+b.Rows
	ids, _, err := l.admit(b, func(keys int) bool {
		return l.records.reserve(n) && l.ends.reserve(a, keys) &&
			l.addresses.reserve(a, n) && l.owners.reserve(a, n) && l.grouped.reserve(a, n)
	})
	if err != nil {
		return err
	}
	clear(l.ends.extend(l.len - len(l.ends.items)))
	for _, id := range ids {
		l.ends.items[id]++
	}
	l.owners.items = append(l.owners.items, ids...)
	return l.records.add(b.Vectors[len(l.schema):], l.addresses.extend(b.Rows))
}

// dump writes the rows that were added, each with its key's number.
func (l *lists) dump(write column.Emit) error {
	out := slices.Concat(l.schema, l.values).numbered().NewBatch()
	for from := 0; from < l.records.len; from += column.BatchRows {
		to := min(l.records.len, from+column.BatchRows)
		l.fillKeys(out, l.owners.items[from:to], true)
		l.records.load(out.Vectors[len(l.schema):], l.addresses.items[from:to])
		if err := write(out); err != nil {
			return err
		}
	}
	return nil
}

// seal brings each key's addresses together. Nothing is added afterwards.
func (l *lists) seal() {
	startsFromCounts(l.ends.items)
	groupByID(l.grouped.extend(l.records.len), l.addresses.items, l.owners.items, l.ends.items)
	l.addresses.free(l.account)
	l.owners.free(l.account)
}

// between returns the addresses of the values of the keys from from up to to.
func (l *lists) between(from, to int) []memory.Address {
	// Another list of the table may have brought more keys.
	if to = min(to, len(l.ends.items)); from >= to {
		return nil
	}
	start, _ := span(l.ends.items, from)
	return l.grouped.items[start:l.ends.items[to-1]]
}

// Group emits each key of the inputs with, for each input, a slice of its values in their order.
// The rows of input i are the key's leaves and then those of values[i].
func Group(env Env, key Schema, values []*column.Type, inputs []Input, emit column.Emit) error {
	op := &operator{env: env, name: "grouping", key: key, output: slices.Clone(key)}
	for _, t := range values {
		op.inputs = append(op.inputs, slices.Concat(key, SchemaOf(t)))
		op.output = append(op.output, column.SliceOf(t))
	}
	op.start = func(keys *keyTable) table {
		t := &groupTable{keyTable: keys, output: op.output}
		for _, value := range values {
			t.sides = append(t.sides, &groupSide{lists: newLists(keys, SchemaOf(value)), rows: newRowBuffer(value)})
		}
		return t
	}
	return op.run(inputs, emit)
}

type groupTable struct {
	*keyTable
	output Schema
	sides  []*groupSide
}

type groupSide struct {
	*lists
	rows *rowBuffer
	paid charge
}

func (t *groupTable) add(input int, b *column.Batch) error {
	side := t.sides[input]
	// One group may hold every value, and is laid out as a Go slice when it is emitted.
	// Paying for the largest group now lets a table that could not do so spill instead.
	if side.records.len > 0 && side.records.len&^(groupValues-1) != (side.records.len+b.Rows)&^(groupValues-1) {
		t.account.forced = false
		if !t.account.settle(&side.paid, side.largestGroup()*int64(side.rows.Size), false) {
			return t.account.refusal()
		}
	}
	return side.add(b)
}

// largestGroup estimates the values of the largest group, from the keys of evenly spaced rows.
func (s *groupSide) largestGroup() int64 {
	var largest int32
	for i := 0; i < len(s.owners.items); i += len(s.owners.items)/256 + 1 {
		largest = max(largest, s.ends.items[s.owners.items[i]])
	}
	return int64(largest)
}

func (t *groupTable) dump(write func(input int, b *column.Batch) error) error {
	for input, side := range t.sides {
		if err := side.dump(func(b *column.Batch) error { return write(input, b) }); err != nil {
			return err
		}
	}
	return nil
}

func (t *groupTable) heaviest() int32 {
	fullest := slices.MaxFunc(t.sides, func(a, b *groupSide) int { return a.records.len - b.records.len })
	return indexOfMax(fullest.ends.items)
}

// groupValues is the most values in a batch of groups, unless one group has more.
const groupValues = 8 * column.BatchRows

func (t *groupTable) finish() error {
	t.slots.free(t.account)
	for _, side := range t.sides {
		side.seal()
	}
	out := t.newOutput(t.output)
	return t.eachRange(func(ids []int32) error {
		for len(ids) > 0 {
			from, n := int(ids[0]), len(ids)
			for _, side := range t.sides {
				for n > 1 && len(side.between(from, from+n)) > groupValues {
					n /= 2
				}
			}
			t.fillKeys(out, ids[:n], t.numbered)
			for i, side := range t.sides {
				side.fill(out.Vectors[len(t.schema)+i], from, from+n)
			}
			if err := t.emit(out); err != nil {
				return err
			}
			ids = ids[n:]
		}
		return nil
	})
}

// fill makes out the groups of the keys from from up to to.
func (s *groupSide) fill(out *column.Vector, from, to int) {
	addresses := s.between(from, to)
	s.rows.reserve(len(addresses))
	for done := 0; done < len(addresses); done += column.BatchRows {
		part := addresses[done:min(len(addresses), done+column.BatchRows)]
		s.records.load(s.rows.batch.Vectors, part)
		s.rows.store(s.rows.batch.Vectors, done, len(part))
	}
	groups, start := column.Resize[sliceHeader](out, to-from), 0
	for i := range groups {
		groups[i] = sliceHeader{}
		if n := len(s.between(from+i, from+i+1)); n > 0 {
			groups[i] = sliceHeader{s.rows.at(start), n, n}
			start += n
		}
	}
}

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// rowBuffer lays values out as Go does, for the slices and pointers of a batch to refer to.
type rowBuffer struct {
	*column.Type
	batch    *column.Batch // for the caller to load values into
	first    unsafe.Pointer
	capacity int
}

func newRowBuffer(t *column.Type) *rowBuffer {
	return &rowBuffer{Type: t, batch: SchemaOf(t).NewBatch()}
}

// reserve makes room for n values, and may lose those that were there.
func (r *rowBuffer) reserve(n int) {
	if n > r.capacity {
		r.capacity = max(n, min(2*r.capacity, groupValues))
		r.first = reflect.MakeSlice(reflect.SliceOf(r.Go), r.capacity, r.capacity).UnsafePointer()
	}
}

func (r *rowBuffer) at(i int) unsafe.Pointer { return unsafe.Add(r.first, uintptr(i)*r.Size) }

// store makes a shallow copy of n rows, from position at on.
func (r *rowBuffer) store(vectors []*column.Vector, at, n int) {
	if n > 0 {
		(&column.Batch{Rows: n, Vectors: vectors}).Store(r.Type, r.at(at), 0, n)
	}
}
