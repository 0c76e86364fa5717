package shuffle

import (
	"math"
	"slices"

	"github.com/gospark/gospark/rdd/column"
)

// Top keeps the N largest rows of each key. A row is the leaves of the key, those to
// rank by, and then any others.
type Top struct {
	Row                    Schema
	KeyLeaves, OrderLeaves int
	N                      int
}

// Run emits the rows of each key together, the largest first, and ties in their order.
func (t Top) Run(env Env, in Input, emit column.Emit) error {
	order := sortRange(t.KeyLeaves, t.KeyLeaves+t.OrderLeaves, true)
	key := slices.Concat(sortRange(0, t.KeyLeaves, false), order)
	return Sort(env, t.Row, key, t.contenders(env, order, in), t.limit(emit))
}

// maxHeapWords bounds the prefixes that contenders remembers. Beyond it, it starts afresh.
const maxHeapWords = 1 << 18

// contenders leaves out the rows that N earlier ones of their key are known to beat, by their prefixes alone.
func (t Top) contenders(env Env, order SortKey, in Input) Input {
	if t.N == 0 || t.N > maxHeapWords/64 {
		return in
	}
	return func(emit column.Emit) error {
		a := newAccount(env, "top by key", nil)
		defer a.close()
		var (
			keys            = newIndex(a, t.Row[:t.KeyLeaves])
			whole           = order.prefixIsWhole(t.Row)
			out             = t.Row.NewBatch()
			heaps, prefixes []uint64 // each key has a heap of its N least prefixes, with the greatest on top
			rows            []int32
		)
		return in(func(b *column.Batch) error {
			if !keys.reserve(keys.len + b.Rows) {
				return emit(b)
			}
			ids, _ := keys.add(b.Vectors[:t.KeyLeaves], b.Rows)
			if keys.len*t.N > maxHeapWords || a.overdraft > a.limit {
				keys.truncate(0)
				heaps = heaps[:0]
				return emit(b)
			}
			for len(heaps) < keys.len*t.N {
				heaps = append(heaps, math.MaxUint64)
			}
			prefixes, rows = column.Scratch(prefixes, b.Rows), rows[:0]
			order.prefixes(prefixes, b.Vectors)
			for row, prefix := range prefixes {
				heap := heaps[int(ids[row])*t.N:][:t.N]
				if prefix < heap[0] || prefix == heap[0] && (!whole || prefix == math.MaxUint64) {
					replaceTop(heap, prefix)
					rows = append(rows, int32(row))
				}
			}
			if len(rows) == 0 {
				return nil
			}
			out.Gather(b, rows)
			return emit(out)
		})
	}
}

func replaceTop(heap []uint64, x uint64) {
	i := 0
	for child := 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1] > heap[child] {
			child++
		}
		if heap[child] <= x {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = x
}

// limit passes on the first N of each run of rows with one key.
func (t Top) limit(emit column.Emit) column.Emit {
	var (
		keyType  = t.Row[:t.KeyLeaves].Type()
		last     = column.NewBuffer(keyType, column.All(keyType))
		out      = t.Row.NewBatch()
		comparer Comparer
		seen     int
		rows     []int32
	)
	return func(b *column.Batch) error {
		key := b.Vectors[:t.KeyLeaves]
		rows = rows[:0]
		for row := range b.Rows {
			previous, at := key, row-1
			if row == 0 {
				previous, at = last.Vectors, last.Rows-1
			}
			if at >= 0 && comparer.Rows(key, row, previous, at) != 0 {
				seen = 0
			}
			if seen++; seen <= t.N {
				rows = append(rows, int32(row))
			}
		}
		last.Reset()
		last.Append(b, []int32{int32(b.Rows - 1)})
		if len(rows) == 0 {
			return nil
		}
		out.Gather(b, rows)
		return emit(out)
	}
}
