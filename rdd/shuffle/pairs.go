package shuffle

import (
	"slices"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// pairs puts the output of a join together.
type pairs struct {
	Join
	emit     column.Emit
	numbered bool
	picked   *column.Batch // left rows
	loaded   *column.Batch // right rows: the key, the values and a number
	sides    [2]pointerColumn
	allRows  []int32
	out      column.Batch
}

// pointerColumn is the leaf of an optional side.
type pointerColumn struct {
	rows     *rowBuffer
	pointers *column.Vector
}

func (j Join) newPairs(numbered bool, emit column.Emit) *pairs {
	left := slices.Concat(j.Key, j.Left.Values)
	if numbered {
		left = left.numbered()
	}
	p := &pairs{Join: j, emit: emit, numbered: numbered, picked: left.NewBatch()}
	p.loaded = slices.Concat(j.Key, j.Right.Values).numbered().NewBatch()
	for i, side := range []JoinSide{leftInput: j.Left, rightInput: j.Right} {
		if side.Pointee != nil {
			p.sides[i] = pointerColumn{newRowBuffer(side.Pointee), column.NewVector(side.output()[0])}
		}
	}
	return p
}

// append adds a side's leaves to out. Of the n rows, those that missing lists have no value, and values has the others.
func (c pointerColumn) append(out, values []*column.Vector, n int, missing []int32) []*column.Vector {
	if c.rows == nil {
		return append(out, values...)
	}
	c.rows.reserve(n)
	c.rows.store(values, 0, n-len(missing))
	pointers := column.Resize[unsafe.Pointer](c.pointers, n)
	for i, next := 0, 0; i < n; i++ {
		if len(missing) > 0 && int(missing[0]) == i {
			pointers[i], missing = nil, missing[1:]
		} else {
			pointers[i] = c.rows.at(next)
			next++
		}
	}
	return append(out, c.pointers)
}

func (p *pairs) values(b *column.Batch, side JoinSide) []*column.Vector {
	return b.Vectors[len(p.Key):][:len(side.Values)]
}

// emitMatched emits the rows of left with the values of right, which skips the rows in missing.
func (p *pairs) emitMatched(left, right *column.Batch, missing []int32) error {
	out := append(p.out.Vectors[:0], left.Vectors[:len(p.Key)]...)
	out = p.sides[leftInput].append(out, p.values(left, p.Left), left.Rows, nil)
	out = p.sides[rightInput].append(out, p.values(right, p.Right), left.Rows, missing)
	if p.numbered {
		out = append(out, left.Vectors[len(left.Vectors)-1])
	}
	p.out = column.Batch{Rows: left.Rows, Vectors: out, Origin: left.Origin}
	return p.emit(&p.out)
}

// emitUnmatched emits right rows with no left value. If the output is numbered, they have the given numbers.
func (p *pairs) emitUnmatched(right *column.Batch, number func(row int) int64) error {
	out := append(p.out.Vectors[:0], right.Vectors[:len(p.Key)]...)
	p.allRows = sequence(p.allRows, 0, right.Rows)
	out = p.sides[leftInput].append(out, nil, right.Rows, p.allRows)
	out = p.sides[rightInput].append(out, p.values(right, p.Right), right.Rows, nil)
	if p.numbered {
		v := p.picked.Vectors[len(p.picked.Vectors)-1]
		numbers := column.Resize[int64](v, right.Rows)
		for row := range numbers {
			numbers[row] = unmatchedNumbers + number(row)
		}
		out = append(out, v)
	}
	p.out = column.Batch{Rows: right.Rows, Vectors: out}
	return p.emit(&p.out)
}
