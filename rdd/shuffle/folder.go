package shuffle

import (
	"reflect"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// Folder is a user's way to fold the values of a key, for one task.
type Folder struct {
	In, State *column.Type
	// A key starts from a copy of Zero, which is addressable, if that is valid. Otherwise
	// it starts from its first value, passed through Create if that is set.
	Zero   reflect.Value
	Create function.Runner
	Add    function.Runner
	// Mutates is true if Create or Add may write through the value that it is given.
	Mutates bool
	// Borrows is true if Add neither changes nor keeps the values that it is given.
	Borrows bool
}

// Accumulator returns the accumulator that calls f's functions.
func (f Folder) Accumulator() Accumulator {
	state := SchemaOf(f.State)
	return Accumulator{In: SchemaOf(f.In), State: state, Result: state, rounds: HoldsFloats(f.State), start: func(a *account, _ bool) accumulator {
		s := &folded{Folder: f, picked: SchemaOf(f.In).NewBatch(), owned: SchemaOf(f.In).NewBatch()}
		for _, t := range state {
			s.stores = append(s.stores, newHeapStore(a, t))
		}
		if f.Zero.IsValid() {
			s.zero = state.NewBatch()
			s.zero.Load(f.State, f.Zero.Addr().UnsafePointer(), 1)
		}
		s.owns = borrows(f.In) && (f.Mutates || borrows(f.State)) && (!f.Borrows || f.Create != nil)
		return s
	}}
}

// HoldsFloats reports whether a value of type t can hold or reach a float or a complex number.
func HoldsFloats(t *column.Type) bool {
	return nil != findPart(t, func(part *column.Type) bool {
		return part.Kind.Float() || part.Kind == column.Interface || part.Kind == column.Other
	})
}

// borrows reports whether a value of type t can point into a batch.
func borrows(t *column.Type) bool {
	for _, leaf := range t.Leaves {
		if !leaf.Type.Flat && leaf.Type.Kind != column.Time {
			return true
		}
	}
	return false
}

type folded struct {
	Folder
	stores []*heapStore
	zero   *column.Batch
	// owns is set if the functions must be given copies of the rows.
	owns          bool
	copier        column.Copier
	picked, owned *column.Batch
	acc           column.Batch
	rows          []int32
}

func (s *folded) reserve(n int, _ []*column.Vector) bool {
	for _, store := range s.stores {
		if !store.reserve(n) {
			return false
		}
	}
	return true
}

func (s *folded) reset() {
	for _, store := range s.stores {
		store.truncate(0)
	}
}

func (s *folded) state(out []*column.Vector, from, to int) {
	for leaf, store := range s.stores {
		out[leaf].View(store.all, from, to)
	}
}

func (s *folded) append(b *column.Batch, rows []int32) {
	for leaf, store := range s.stores {
		store.append(b.Vectors[leaf], rows)
	}
}

func (s *folded) add(ids, fresh []int32, in *column.Batch, saved bool) error {
	if saved {
		s.append(in, fresh)
		return nil
	}
	if s.owns && (s.Mutates || s.zero != nil || len(fresh) < len(ids)) {
		in = s.own(in)
	}
	if err := s.start(fresh, in); err != nil {
		return err
	}
	if s.zero == nil {
		s.rows = append(s.rows[:0], ids...)
		for _, row := range fresh {
			s.rows[row] = absent
		}
		ids = s.rows
	}
	s.acc.Vectors = s.acc.Vectors[:0]
	for _, store := range s.stores {
		s.acc.Rows, s.acc.Vectors = store.all.Len(), append(s.acc.Vectors, store.all)
	}
	if err := s.Add.Fold(&s.acc, ids, in); err != nil {
		return err
	}
	for _, store := range s.stores {
		if borrows(store.all.Type) {
			store.pinned += s.copier.Allocated
			s.copier.Allocated = 0
		}
		store.replaced()
	}
	return nil
}

// own returns a deep copy of a batch.
func (s *folded) own(b *column.Batch) *column.Batch {
	s.owned.Resize(0)
	for leaf, v := range s.owned.Vectors {
		v.Append(b.Vectors[leaf], nil)
		s.copier.Own(v.Type.Go, v.Data(), b.Rows)
	}
	s.owned.Rows, s.owned.Origin = b.Rows, b.Origin
	return s.owned
}

// start gives the new keys their first states.
func (s *folded) start(fresh []int32, in *column.Batch) error {
	switch {
	case len(fresh) == 0:
	case s.zero != nil:
		s.rows = column.Scratch(s.rows, len(fresh))
		clear(s.rows)
		s.append(s.zero, s.rows)
	case s.Create != nil:
		s.picked.Gather(in, fresh)
		created, err := s.Create.Map(s.picked)
		if err != nil {
			return err
		}
		s.rows = sequence(s.rows, 0, len(fresh))
		s.append(created, s.rows)
	default:
		s.append(in, fresh)
	}
	return nil
}
