package shuffle

import (
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// Reduction folds one leaf with a recognised reducer. Sum takes numbers only. Min and Max
// follow the natural order, but a NaN wins as it does in Go. Nil pointers are left out if skipNil is set.
func Reduction(op function.Reduce, t *column.Type, skipNil bool) Accumulator {
	leaf := Schema{t}
	rounds := op == function.Sum && t.Kind.Float()
	return Accumulator{In: leaf, State: leaf, Result: leaf, rounds: rounds, start: func(a *account, _ bool) accumulator {
		switch t.Kind {
		case column.Int8:
			return &numbers[int8]{account: a, op: op}
		case column.Int16:
			return &numbers[int16]{account: a, op: op}
		case column.Int32:
			return &numbers[int32]{account: a, op: op}
		case column.Int64:
			return &numbers[int64]{account: a, op: op}
		case column.Uint8:
			return &numbers[uint8]{account: a, op: op}
		case column.Uint16:
			return &numbers[uint16]{account: a, op: op}
		case column.Uint32:
			return &numbers[uint32]{account: a, op: op}
		case column.Uint64:
			return &numbers[uint64]{account: a, op: op}
		case column.Float32:
			return &numbers[float32]{account: a, op: op}
		case column.Float64:
			return &numbers[float64]{account: a, op: op}
		default:
			return &chosen{heapStore: newHeapStore(a, t), op: op, skipNil: skipNil && t.Kind == column.Pointer}
		}
	}}
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// numbers runs a recognised reducer as acc[g] += v.
type numbers[T number] struct {
	account *account
	op      function.Reduce
	values  array[T]
}

func (s *numbers[T]) reserve(n int, _ []*column.Vector) bool { return s.values.reserve(s.account, n) }
func (s *numbers[T]) reset()                                 { s.values.items = s.values.items[:0] }

func (s *numbers[T]) state(out []*column.Vector, from, to int) {
	column.Wrap(out[0], s.values.items[from:to])
}

func (s *numbers[T]) add(ids, fresh []int32, b *column.Batch, _ bool) error {
	in := column.Values[T](b.Vectors[0])[:len(ids)]
	// A new key starts from a value that its first row leaves equal to that row, so no row is skipped.
	var zero T
	for i, started := 0, s.values.extend(len(fresh)); i < len(started); i++ {
		if started[i] = in[fresh[i]]; s.op == function.Sum {
			started[i] = -zero // for floats, only -0 + x is always x
		}
	}
	acc := s.values.items
	prefetchItems(acc, ids)
	switch s.op {
	case function.Sum:
		for i, id := range ids {
			acc[id] += in[i]
		}
	case function.Min:
		for i, id := range ids {
			acc[id] = min(acc[id], in[i])
		}
	case function.Max:
		for i, id := range ids {
			acc[id] = max(acc[id], in[i])
		}
	case function.Last:
		for i, id := range ids {
			acc[id] = in[i]
		}
	}
	return nil
}

// Tally folds one leaf into a state of type S, which may round, holds no pointers and starts as its zero value.
type Tally[S any] struct {
	In     *column.Type
	Result *column.Type
	// Start returns, for one task, what adds row i of a vector to states[ids[i]].
	Start  func() func(states []S, ids []int32, in *column.Vector)
	Merge  func(state *S, later S)
	Finish func(state S, result unsafe.Pointer)
}

// Accumulator returns the accumulator of t, whose In must not be an array.
func (t Tally[S]) Accumulator() Accumulator {
	return Accumulator{
		In: Schema{t.In}, State: Schema{column.TypeFor[[1]S]()}, Result: SchemaOf(t.Result), rounds: true,
		start: func(a *account, _ bool) accumulator {
			return &tallies[S]{Tally: t, account: a, addRows: t.Start(), results: newRowBuffer(t.Result)}
		},
	}
}

type tallies[S any] struct {
	Tally[S]
	account *account
	states  array[S]
	addRows func([]S, []int32, *column.Vector)
	results *rowBuffer
}

func (s *tallies[S]) reserve(n int, _ []*column.Vector) bool { return s.states.reserve(s.account, n) }
func (s *tallies[S]) reset()                                 { s.states.items = s.states.items[:0] }

func (s *tallies[S]) state(out []*column.Vector, from, to int) {
	column.Wrap(out[0], s.states.items[from:to])
}

func (s *tallies[S]) add(ids, fresh []int32, b *column.Batch, _ bool) error {
	clear(s.states.extend(len(fresh)))
	prefetchItems(s.states.items, ids)
	if v := b.Vectors[0]; v.Type.Kind != column.Array {
		s.addRows(s.states.items, ids, v)
		return nil
	}
	for i, later := range column.Values[S](b.Vectors[0])[:len(ids)] {
		s.Merge(&s.states.items[ids[i]], later)
	}
	return nil
}

func (s *tallies[S]) result(out []*column.Vector, from, to int) error {
	s.results.reserve(to - from)
	for i, state := range s.states.items[from:to] {
		s.Finish(state, s.results.at(i))
	}
	(&column.Batch{Vectors: out}).Load(s.Result, s.results.first, to-from)
	return nil
}

// chosen keeps the least, greatest, first or last value of any type.
type chosen struct {
	*heapStore
	Comparer
	op      function.Reduce
	skipNil bool
}

func (s *chosen) reserve(n int, _ []*column.Vector) bool   { return s.heapStore.reserve(n) }
func (s *chosen) reset()                                   { s.truncate(0) }
func (s *chosen) state(out []*column.Vector, from, to int) { out[0].View(s.all, from, to) }

func (s *chosen) add(ids, fresh []int32, b *column.Batch, _ bool) error {
	v := b.Vectors[0]
	s.append(v, fresh)
	if s.op == function.First && !s.skipNil {
		return nil
	}
	for i, id := range ids {
		if held, offered := s.all.At(int(id)), v.At(i); s.prefers(offered, held) {
			column.Move(v.Type, held, offered, 1)
			s.copier.Own(v.Type.Go, held, 1)
		}
	}
	s.replaced()
	return nil
}

func (s *chosen) prefers(offered, held unsafe.Pointer) bool {
	t := s.all.Type
	if s.skipNil {
		if offered, held = *(*unsafe.Pointer)(offered), *(*unsafe.Pointer)(held); offered == nil || held == nil {
			return offered != nil
		}
		t = t.Elem
	}
	switch s.op {
	case function.Min:
		return s.Values(t, offered, held) < 0
	case function.Max:
		return s.Values(t, offered, held) > 0
	default:
		return s.op == function.Last
	}
}
