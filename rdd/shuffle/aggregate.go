package shuffle

import (
	"slices"
	"sync/atomic"

	"github.com/gospark/gospark/rdd/column"
)

// Accumulator says how to fold some leaves of the rows of each key. It reads the leaves
// In, keeps the leaves State, and gives the leaves Result.
type Accumulator struct {
	In, State, Result Schema
	// rounds is set if the result may depend on how a key's rows are grouped, as sums of floats do.
	rounds bool
	start  func(a *account, lone bool) accumulator
}

// Merger returns the accumulator that folds the states of a built-in accumulator.
func (a Accumulator) Merger() Accumulator {
	a.In = a.State
	return a
}

// accumulator holds the state of each key of a table.
type accumulator interface {
	// reserve makes room for n keys in all, and for a batch of the given vectors.
	reserve(n int, in []*column.Vector) bool
	// add folds row i into key ids[i]. The rows listed in fresh are the first of new keys.
	// If saved is set, in holds the states of new keys rather than input.
	add(ids, fresh []int32, in *column.Batch, saved bool) error
	// state makes out the states of the keys from from up to to. Nothing is added afterwards, until reset.
	state(out []*column.Vector, from, to int)
	reset()
}

// finisher is an accumulator whose result is not its state.
type finisher interface {
	result(out []*column.Vector, from, to int) error
}

// Aggregation folds rows by key. A row is the key's leaves and then those that each accumulator reads.
// With no accumulators it finds the distinct keys.
type Aggregation struct {
	Key          Schema
	Accumulators []Accumulator
	// Keys, if set, is shared by tasks that are alike. It tells each how many keys to expect.
	Keys *atomic.Int64
}

func (g Aggregation) schema(part func(Accumulator) Schema) Schema {
	s := slices.Clone(g.Key)
	for _, a := range g.Accumulators {
		s = append(s, part(a)...)
	}
	return s
}

// In returns the leaves of the rows that g reads.
func (g Aggregation) In() Schema { return g.schema(func(a Accumulator) Schema { return a.In }) }

// State returns the leaves of the rows that Combine emits.
func (g Aggregation) State() Schema { return g.schema(func(a Accumulator) Schema { return a.State }) }

// Result returns the leaves of the rows that Run emits.
func (g Aggregation) Result() Schema { return g.schema(func(a Accumulator) Schema { return a.Result }) }

// The inputs of an aggregation: states that were spilled, and then rows.
const (
	savedInput = iota
	rowInput
)

// Run emits one result for each key. Each key's rows are folded from left to right, whatever is spilled.
func (g Aggregation) Run(env Env, in Input, emit column.Emit) error {
	op := &operator{env: env, name: "aggregation", key: g.Key, inputs: []Schema{g.State(), g.In()}, output: g.Result()}
	op.start = func(keys *keyTable) table { return g.newTable(keys, false) }
	op.oversized = func(inputs []Input, emit column.Emit) error {
		frugal := *op
		frugal.start, frugal.oversized = func(keys *keyTable) table { return g.newTable(keys, true) }, nil
		return frugal.solve(inputs, 1, true, emit)
	}
	return op.run([]Input{savedInput: nil, rowInput: in}, emit)
}

type aggregateTable struct {
	*keyTable
	Aggregation
	accumulators []accumulator
	part         column.Batch
}

func (g Aggregation) newTable(keys *keyTable, lone bool) *aggregateTable {
	t := &aggregateTable{keyTable: keys, Aggregation: g}
	for _, a := range g.Accumulators {
		t.accumulators = append(t.accumulators, a.start(keys.account, lone))
	}
	if keys.numbered {
		t.Keys = nil
	}
	return t
}

func (t *aggregateTable) expectAgain() {
	if t.Keys != nil && t.len > 0 {
		t.Keys.Store(int64(t.len))
	}
}

// each calls visit with each accumulator and its share of the vectors that follow the key.
func (t *aggregateTable) each(vectors []*column.Vector, part func(Accumulator) Schema, visit func(accumulator, []*column.Vector) error) error {
	vectors = vectors[len(t.Key):]
	for i, a := range t.accumulators {
		n := len(part(t.Accumulators[i]))
		if err := visit(a, vectors[:n]); err != nil {
			return err
		}
		vectors = vectors[n:]
	}
	return nil
}

func (t *aggregateTable) add(input int, b *column.Batch) error {
	leaves := func(a Accumulator) Schema {
		if input == savedInput {
			return a.State
		}
		return a.In
	}
	reserve := func(keys int) bool {
		return nil == t.each(b.Vectors, leaves, func(a accumulator, in []*column.Vector) error {
			if !a.reserve(keys, in) {
				return errNoRoom
			}
			return nil
		})
	}
	if t.slots.items == nil && t.Keys != nil {
		// A guess must leave room for the keys' text, and may be refused.
		if n := int(t.Keys.Load()) + b.Rows; int64(n)*256 < t.account.env.Memory.Share(t.account.env.Memory.Manager().PageMode()) {
			_ = t.reserve(n) && reserve(n)
		}
	}
	ids, fresh, err := t.admit(b, reserve)
	if err != nil {
		return err
	}
	return t.each(b.Vectors, leaves, func(a accumulator, in []*column.Vector) error {
		t.part = column.Batch{Rows: b.Rows, Vectors: in, Origin: b.Origin}
		return a.add(ids, fresh, &t.part, input == savedInput)
	})
}

func (t *aggregateTable) states(number bool, emit column.Emit) error {
	schema := t.State()
	if number {
		schema = schema.numbered()
	}
	out := schema.NewBatch()
	return t.eachRange(func(ids []int32) error {
		t.fillKeys(out, ids, number)
		_ = t.each(out.Vectors, func(a Accumulator) Schema { return a.State }, func(a accumulator, out []*column.Vector) error {
			a.state(out, int(ids[0]), int(ids[0])+len(ids))
			return nil
		})
		return emit(out)
	})
}

func (t *aggregateTable) dump(write func(input int, b *column.Batch) error) error {
	return t.states(true, func(b *column.Batch) error { return write(savedInput, b) })
}

func (t *aggregateTable) heaviest() int32 {
	for _, a := range t.accumulators {
		if s, ok := a.(*samples); ok {
			return s.heaviest()
		}
	}
	return 0
}

func (t *aggregateTable) finish() error {
	t.expectAgain()
	t.slots.free(t.account)
	out := t.newOutput(t.Result())
	return t.eachRange(func(ids []int32) error {
		from, to := int(ids[0]), int(ids[0])+len(ids)
		t.fillKeys(out, ids, t.numbered)
		err := t.each(out.Vectors, func(a Accumulator) Schema { return a.Result }, func(a accumulator, out []*column.Vector) error {
			if f, ok := a.(finisher); ok {
				return f.result(out, from, to)
			}
			a.state(out, from, to)
			return nil
		})
		if err != nil {
			return err
		}
		return t.emit(out)
	})
}
