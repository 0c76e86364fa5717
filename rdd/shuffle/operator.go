package shuffle

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
)

// operator is a computation by key that holds its state in a table, and that can be split by key
// when the table does not fit. Every input starts with the key's leaves.
//
// Once split, the rows of inputs and output have one more leaf: a number that gives their order.
type operator struct {
	env    Env
	name   string
	key    Schema
	inputs []Schema
	output Schema
	start  func(*keyTable) table
	// oversized, if set, handles the numbered rows of one key that do not fit in memory.
	oversized func(inputs []Input, emit column.Emit) error
}

// table is the state of an operator.
type table interface {
	// add takes a batch of an input; inputs come one after another. With errNoRoom it has taken nothing.
	add(input int, b *column.Batch) error
	// dump writes what the table holds as numbered rows of its inputs.
	dump(write func(input int, b *column.Batch) error) error
	// heaviest returns the id of the key that takes the most room, or of any key if it cannot tell.
	heaviest() int32
	finish() error
}

// keyTable is the part that all tables share: their keys, and the number of each key's first row.
type keyTable struct {
	*index
	numbered bool
	numbers  array[int64]
	emit     column.Emit
}

// admit makes room for the keys of b, and for what reserve needs if all of them are new, and adds them.
func (t *keyTable) admit(b *column.Batch, reserve func(keys int) bool) (ids, fresh []int32, err error) {
	t.account.forced = t.len == 0
	if err := t.account.check(); err != nil {
		return nil, nil, err
	}
	if n := t.len + b.Rows; !t.reserve(n) || !reserve(n) || t.numbered && !t.numbers.reserve(t.account, n) {
		return nil, nil, t.account.refusal()
	}
	ids, fresh = t.add(b.Vectors[:len(t.schema)], b.Rows)
	if t.numbered {
		numbers := rowNumbers(b)
		for _, row := range fresh {
			t.numbers.items = append(t.numbers.items, numbers[row])
		}
	}
	return ids, fresh, nil
}

func rowNumbers(b *column.Batch) []int64 { return column.Values[int64](b.Vectors[len(b.Vectors)-1]) }

// newOutput returns a batch for the operator's results.
func (t *keyTable) newOutput(s Schema) *column.Batch {
	if t.numbered {
		s = s.numbered()
	}
	return s.NewBatch()
}

// fillKeys makes out the rows of the given keys. If number is set, its last leaf gets their numbers.
func (t *keyTable) fillKeys(out *column.Batch, ids []int32, number bool) {
	out.Rows = len(ids)
	t.gather(out.Vectors, ids)
	if !number {
		return
	}
	numbers := column.Resize[int64](out.Vectors[len(out.Vectors)-1], len(ids))
	for i, id := range ids {
		if numbers[i] = int64(id); t.numbered {
			numbers[i] = t.numbers.items[id]
		}
	}
}

// eachRange calls visit with the ids of all the keys, a batch at a time.
func (t *keyTable) eachRange(visit func(ids []int32) error) error {
	var ids []int32
	for from := 0; from < t.len; from += column.BatchRows {
		if err := t.account.env.stopped(); err != nil {
			return err
		}
		ids = sequence(ids, from, min(t.len, from+column.BatchRows))
		if err := visit(ids); err != nil {
			return err
		}
	}
	return nil
}

// TooLargeError says that what one key brings does not fit in a task's memory.
type TooLargeError struct {
	// Key is the key as text, shortened.
	Key  string
	Held int64
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the group of key %s is too large to hold: it is over the %s that its task can get; "+
		"reduce it with ReduceByKey, CountBy, Summarize or TopByKey instead, or raise --memory", e.Key, memory.FormatSize(e.Held))
}

func (t *keyTable) tooLarge(id int32) error {
	t.gather(t.held.Vectors, []int32{id})
	var parts []string
	for _, v := range t.held.Vectors {
		parts = append(parts, describeLeaf(v))
	}
	key := strings.Join(parts, " ")
	if len(parts) != 1 {
		key = "{" + key + "}"
	}
	return &TooLargeError{Key: key, Held: t.account.pages.Used() + t.account.heap.Used() + t.account.overdraft}
}

func describeLeaf(v *column.Vector) string {
	if v.Type.Kind == column.String {
		return fmt.Sprintf("%.80q", *(*string)(v.At(0)))
	}
	return fmt.Sprintf("%.80s", fmt.Sprint(reflect.NewAt(v.Type.Go, v.At(0)).Elem()))
}

// run emits the operator's result. An input may be nil if it has no rows.
func (op *operator) run(inputs []Input, emit column.Emit) error {
	return op.solve(inputs, 0, false, emit)
}

// loneKeyOverdraft is the overdraft of a table with one key, which cannot be split.
const loneKeyOverdraft = 8 << 20

// solve runs the operator on inputs that have been split depth times. If lone is set, they have one key.
func (op *operator) solve(inputs []Input, depth int, lone bool, emit column.Emit) error {
	a := newAccount(op.env, op.name, nil)
	defer a.close()
	if lone {
		a.limit = loneKeyOverdraft
	}
	keys := &keyTable{index: newIndex(a, op.key), numbered: depth > 0, emit: emit}
	t := op.start(keys)
	var parts *split
	for i, in := range inputs {
		if in == nil {
			continue
		}
		err := in(func(b *column.Batch) error {
			if b.Rows == 0 {
				return nil
			}
			if parts == nil {
				err := t.add(i, b)
				if lone || !errors.Is(err, errNoRoom) {
					return err
				}
				parts = op.newSplit(keys, t.heaviest(), depth)
				if err := t.dump(parts.write); err != nil {
					return err
				}
				t, keys = nil, nil
				a.close()
			}
			return parts.add(i, b)
		})
		if errors.Is(err, errNoRoom) {
			if op.oversized == nil {
				return keys.tooLarge(0)
			}
			t, keys = nil, nil
			a.close()
			return op.oversized(inputs, emit)
		}
		if err != nil {
			return err
		}
	}
	if parts == nil {
		return t.finish()
	}
	return parts.solve(emit)
}
