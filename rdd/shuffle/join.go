package shuffle

import (
	"slices"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
)

// Join pairs the rows of two inputs by key. It holds the right input and streams the left.
// Each left row comes out, in order, with each of its matches in order; right rows that
// matched nothing come last.
type Join struct {
	Key         Schema
	Left, Right JoinSide
}

// JoinSide describes the values that follow the key in one input of a join.
type JoinSide struct {
	Values Schema
	// Optional keeps the other side's rows that match none of this side's.
	Optional bool
	// Pointee is set for an optional side whose values are wanted. They come out as one
	// leaf, a pointer to this type, which is nil where there is no match.
	Pointee *column.Type
}

func (s JoinSide) output() Schema {
	if s.Pointee != nil {
		return Schema{column.PointerTo(s.Pointee)}
	}
	return s.Values
}

// The inputs of a join, in the order in which they are read.
const (
	rightInput = iota
	leftInput
)

// unmatchedNumbers is added to the numbers of right rows, to put them after every left row.
const unmatchedNumbers = 1 << 62

// Run emits the key, the left values and the right values of each pair.
func (j Join) Run(env Env, left, right Input, emit column.Emit) error {
	op := &operator{
		env: env, name: "join", key: j.Key,
		inputs:    []Schema{rightInput: slices.Concat(j.Key, j.Right.Values), leftInput: slices.Concat(j.Key, j.Left.Values)},
		output:    slices.Concat(j.Key, j.Left.output(), j.Right.output()),
		oversized: j.loneKey,
	}
	op.start = func(keys *keyTable) table {
		return &joinTable{lists: newLists(keys, j.Right.Values), pairs: j.newPairs(keys.numbered, keys.emit)}
	}
	return op.run([]Input{rightInput: right, leftInput: left}, emit)
}

type joinTable struct {
	*lists
	pairs   *pairs
	sealed  bool
	matched []bool // by key, if unmatched right rows are wanted

	rows    []int32
	missing []int32
	partner []memory.Address
}

func (t *joinTable) heaviest() int32 { return indexOfMax(t.ends.items) }

func (t *joinTable) dump(write func(input int, b *column.Batch) error) error {
	return t.lists.dump(func(b *column.Batch) error { return write(rightInput, b) })
}

func (t *joinTable) seal() {
	if t.sealed {
		return
	}
	t.lists.seal()
	if t.sealed = true; t.pairs.Left.Optional {
		t.matched = make([]bool, t.len)
	}
}

func (t *joinTable) add(input int, b *column.Batch) error {
	if input == rightInput {
		return t.lists.add(b)
	}
	t.seal()
	ids := t.find(b.Vectors[:len(t.schema)], b.Rows)
	if t.matched != nil {
		for _, id := range ids {
			if id != absent {
				t.matched[id] = true
			}
		}
	}
	if t.records.len == t.len {
		return t.probeUnique(b, ids)
	}
	for row, id := range ids {
		if id == absent {
			if t.pairs.Right.Optional {
				t.missing, t.rows = append(t.missing, int32(len(t.rows))), append(t.rows, int32(row))
			}
			continue
		}
		start, end := span(t.ends.items, int(id))
		for _, address := range t.grouped.items[start:end] {
			if len(t.rows) >= column.BatchRows {
				if err := t.flush(b, false); err != nil {
					return err
				}
			}
			t.rows, t.partner = append(t.rows, int32(row)), append(t.partner, address)
		}
	}
	return t.flush(b, false)
}

// probeUnique pairs left rows with a right side that has each key once.
func (t *joinTable) probeUnique(b *column.Batch, ids []int32) error {
	rows, partner, found := column.Scratch(t.rows, len(ids)), column.Scratch(t.partner, len(ids)), 0
	for row, id := range ids {
		rows[found] = int32(row)
		found += int(uint32(^id) >> 31)
	}
	for i, row := range rows[:found] {
		partner[i] = t.grouped.items[ids[row]]
	}
	t.rows, t.partner = rows[:found], partner[:found]
	if t.pairs.Right.Optional {
		for row, id := range ids {
			if id == absent {
				t.missing = append(t.missing, int32(row))
			}
		}
	}
	return t.flush(b, found+len(t.missing) == b.Rows)
}

// flush emits the pairs found so far. If whole is set, their left rows are just those of b.
func (t *joinTable) flush(b *column.Batch, whole bool) error {
	p := t.pairs
	if !whole {
		if len(t.rows) == 0 {
			return nil
		}
		p.picked.Gather(b, t.rows)
		b = p.picked
	}
	t.records.load(p.values(p.loaded, p.Right), t.partner)
	err := p.emitMatched(b, p.loaded, t.missing)
	t.rows, t.partner, t.missing = t.rows[:0], t.partner[:0], t.missing[:0]
	if err != nil {
		return err
	}
	return t.account.env.stopped()
}

func (t *joinTable) finish() error {
	t.seal()
	p := t.pairs
	flush := func() error {
		t.fillKeys(p.loaded, t.rows, false)
		t.records.load(p.values(p.loaded, p.Right), t.partner)
		err := p.emitUnmatched(p.loaded, func(row int) int64 { return t.numbers.items[t.rows[row]] })
		t.rows, t.partner = t.rows[:0], t.partner[:0]
		return err
	}
	for id, matched := range t.matched {
		if matched {
			continue
		}
		for _, address := range t.between(id, id+1) {
			t.rows, t.partner = append(t.rows, int32(id)), append(t.partner, address)
			if len(t.rows) == column.BatchRows {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	if len(t.rows) == 0 {
		return nil
	}
	return flush()
}

// loneKey joins the rows of one key whose right side does not fit, by reading it again for each left row.
func (j Join) loneKey(inputs []Input, emit column.Emit) error {
	p := j.newPairs(true, emit)
	var repeated []int32
	matched := false
	err := inputs[leftInput](func(left *column.Batch) error {
		for row := range int32(left.Rows) {
			matched = true
			err := inputs[rightInput](func(right *column.Batch) error {
				repeated = column.Scratch(repeated, right.Rows)
				for i := range repeated {
					repeated[i] = row
				}
				p.picked.Gather(left, repeated)
				return p.emitMatched(p.picked, right, nil)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || matched || !j.Left.Optional {
		return err
	}
	first := int64(-1)
	return inputs[rightInput](func(right *column.Batch) error {
		if first < 0 {
			first = rowNumbers(right)[0]
		}
		return p.emitUnmatched(right, func(int) int64 { return first })
	})
}
