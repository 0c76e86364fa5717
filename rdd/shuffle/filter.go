package shuffle

import (
	"slices"

	"github.com/gospark/gospark/rdd/column"
)

// Filter emits, in order, the rows of left whose key is among those of right or, if
// exclude is set, is not. The rows of left are the key and the values; those of right are the key.
func Filter(env Env, key, values Schema, exclude bool, left, right Input, emit column.Emit) error {
	row := slices.Concat(key, values)
	op := &operator{env: env, name: "key set", key: key, inputs: []Schema{rightInput: key, leftInput: row}, output: row}
	op.start = func(keys *keyTable) table {
		return &filterTable{keyTable: keys, exclude: exclude, out: keys.newOutput(row)}
	}
	return op.run([]Input{rightInput: right, leftInput: left}, emit)
}

type filterTable struct {
	*keyTable
	exclude bool
	out     *column.Batch
	rows    []int32
}

func (t *filterTable) heaviest() int32 { return 0 }
func (t *filterTable) finish() error   { return nil }

func (t *filterTable) add(input int, b *column.Batch) error {
	if input == rightInput {
		_, _, err := t.admit(b, func(int) bool { return true })
		return err
	}
	t.rows = t.rows[:0]
	for row, id := range t.find(b.Vectors[:len(t.schema)], b.Rows) {
		if (id == absent) == t.exclude {
			t.rows = append(t.rows, int32(row))
		}
	}
	if len(t.rows) == 0 {
		return nil
	}
	t.out.Gather(b, t.rows)
	return t.emit(t.out)
}

func (t *filterTable) dump(write func(input int, b *column.Batch) error) error {
	out := t.schema.numbered().NewBatch()
	return t.eachRange(func(ids []int32) error {
		t.fillKeys(out, ids, true)
		return write(rightInput, out)
	})
}
