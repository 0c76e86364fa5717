package rdd

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/shuffle"
)

// ranking orders the records of a dataset by some of their leaves. Ties keep their input order.
type ranking struct {
	dataset *Dataset
	by      []leafOrder
	// keyed says that the records are pairs of a sort key and the record that is wanted.
	keyed bool
}

// leafOrder is a range of leaves, in natural order or its reverse.
type leafOrder struct {
	from, to   int
	descending bool
}

// rankWhole ranks records by all that they hold.
func (d *Dataset) rankWhole(descending bool) (*ranking, error) {
	return &ranking{dataset: d, by: []leafOrder{{0, len(d.Type.Leaves), descending}}}, shuffle.CheckOrder(d.Type)
}

// rankBy ranks records by a function of them.
func (d *Dataset) rankBy(key function.Func, descending bool) (*ranking, error) {
	keyType := resultType(key)
	return &ranking{dataset: d.KeyBy(key), by: []leafOrder{{0, len(keyType.Leaves), descending}}, keyed: true}, shuffle.CheckOrder(keyType)
}

// Top returns the n largest records, or the n smallest, in that order.
func (d *Dataset) Top(call Action, n int, largest bool) (reflect.Value, error) {
	r, err := d.rankWhole(largest)
	return d.ranked(call, r, err, n)
}

// TopBy returns the n records with the largest keys.
func (d *Dataset) TopBy(call Action, n int, key function.Func) (reflect.Value, error) {
	r, err := d.rankBy(key, true)
	r.dataset.Operation, r.dataset.Site = call.Name, call.Site
	return d.ranked(call, r, err, n)
}

// TopByValue returns the n pairs with the largest values. Ties go to the smaller key.
func (d *Dataset) TopByValue(call Action, n int) (reflect.Value, error) {
	split := len(d.keyType().Leaves)
	r := &ranking{dataset: d, by: []leafOrder{{split, len(d.Type.Leaves), true}, {0, split, false}}}
	return d.ranked(call, r, shuffle.CheckOrder(d.valueType()), n)
}

// Extreme returns the largest record or the smallest.
func (d *Dataset) Extreme(call Action, largest bool) (reflect.Value, error) {
	r, err := d.rankWhole(largest)
	if err != nil {
		return reflect.Value{}, fmt.Errorf("%s: %w", call.Name, err)
	}
	return run(d, call, func(a *action) (reflect.Value, error) { return a.only(a.top(r, 1)) })
}

func (d *Dataset) ranked(call Action, r *ranking, unordered error, n int) (reflect.Value, error) {
	if err := cmp.Or(unordered, checkCount(n)); err != nil {
		return reflect.Value{}, fmt.Errorf("%s: %w", call.Name, err)
	}
	return run(d, call, func(a *action) (reflect.Value, error) { return a.top(r, n) })
}

// top returns the first n records of a ranking.
func (a *action) top(r *ranking, n int) (reflect.Value, error) {
	d, all := r.dataset.inFewPartitions(), column.All(r.dataset.Type)
	resultType, skip := d.Type, 0
	if r.keyed {
		resultType, skip = d.valueType(), len(d.keyType().Leaves)
	}
	if n == 0 {
		return newSlice(resultType), nil
	}
	candidates, err := a.collect(a.step(d, d.Type, func(t *Task, need column.Mask, emit column.Emit) error {
		held := t.Memory.NewConsumer(a.Name, memory.OnHeap, nil)
		defer held.Close()
		best := newLeaders(r, n)
		err := t.Read(d, t.Partition, all, func(b *column.Batch) error {
			best.add(b)
			return requireTotal(held, best.rows.Size())
		})
		if err != nil {
			return err
		}
		return deliver(best.settle(), nil, inPieces(d.Type, need, emit))
	}))
	if err != nil {
		return reflect.Value{}, err
	}
	// The leaders take two buffers, and the result a third.
	if err := a.grow(3 * int64(min(n, candidates.Len())) * int64(d.Type.Size)); err != nil {
		return reflect.Value{}, err
	}
	best := newLeaders(r, n)
	_ = column.EmitSlice(d.Type, candidates, all, func(b *column.Batch) error {
		best.add(b)
		return nil
	})
	_, records := halves(best.settle(), skip)
	result := newSlice(resultType)
	records.CopyOut(resultType, result, &column.Copier{KeepStrings: true})
	return result, nil
}

// requireTotal makes a consumer hold at least n bytes, beyond the few that any task may use.
func requireTotal(c *memory.Consumer, n int64) error {
	const allowance = 256 * memory.KiB
	if short := n - allowance - c.Used(); short > 0 {
		return c.Require(short)
	}
	return nil
}

// leaders keeps the first n rows of a ranking, among those seen so far, and some that have fallen behind.
type leaders struct {
	*ranking
	n          int
	rows, next *column.Buffer
	// full says that row n-1 is the last of n leaders, which a new row has to beat.
	full     bool
	comparer shuffle.Comparer
	seen     int
	part     *column.Batch
	picked   []int32
}

func newLeaders(r *ranking, n int) *leaders {
	t := r.dataset.Type
	all := column.All(t)
	return &leaders{ranking: r, n: n, rows: column.NewBuffer(t, all), next: column.NewBuffer(t, all), part: column.NewBatch(t, all), picked: []int32{}}
}

func (l *leaders) compare(a *column.Batch, i int, b *column.Batch, j int) int {
	for _, order := range l.by {
		if c := l.comparer.Rows(a.Vectors[order.from:order.to], i, b.Vectors[order.from:order.to], j); c != 0 {
			if order.descending {
				return -c
			}
			return c
		}
	}
	return 0
}

// add takes no more rows at once than it has seen, so that the leaders among those rule out most of them unsorted.
func (l *leaders) add(b *column.Batch) {
	for from := 0; from < b.Rows; {
		part := someRows(b, from, min(max(l.seen, l.n, firstContenders), b.Rows), l.part)
		l.consider(part)
		from, l.seen = from+part.Rows, l.seen+part.Rows
	}
}

const firstContenders = 16

func (l *leaders) consider(b *column.Batch) {
	if !l.full {
		l.rows.Append(b, nil)
	} else {
		l.picked = slices.DeleteFunc(l.contenders(b), func(row int32) bool { return l.compare(b, int(row), &l.rows.Batch, l.n-1) >= 0 })
		l.rows.Append(b, l.picked)
	}
	if l.rows.Rows/2 >= l.n {
		l.settle()
	}
}

// contenders returns the rows that their first leaf alone does not rule out.
func (l *leaders) contenders(b *column.Batch) []int32 {
	if first := l.by[0]; first.from < first.to {
		v, last := b.Vectors[first.from], l.rows.Vectors[first.from].At(l.n-1)
		switch v.Type.Kind {
		case column.Int64:
			return notBehind(l.picked[:0], column.Values[int64](v), *(*int64)(last), first.descending)
		case column.Float64:
			return notBehind(l.picked[:0], column.Values[float64](v), *(*float64)(last), first.descending)
		case column.String:
			return notBehind(l.picked[:0], column.Values[string](v), *(*string)(last), first.descending)
		}
	}
	rows := slices.Grow(l.picked[:0], b.Rows)[:b.Rows]
	countFrom(rows, 0)
	return rows
}

func notBehind[T cmp.Ordered](rows []int32, values []T, last T, descending bool) []int32 {
	for i, v := range values {
		if descending && v < last || !descending && v > last {
			continue
		}
		rows = append(rows, int32(i))
	}
	return rows
}

// settle puts the rows in order, drops those past the first n, and returns them.
func (l *leaders) settle() *column.Batch {
	order := make([]int32, l.rows.Rows)
	countFrom(order, 0)
	slices.SortFunc(order, func(i, j int32) int {
		return cmp.Or(l.compare(&l.rows.Batch, int(i), &l.rows.Batch, int(j)), int(i-j))
	})
	l.next.Reset()
	l.next.Append(&l.rows.Batch, order[:min(l.n, len(order))])
	l.rows, l.next, l.full = l.next, l.rows, len(order) >= l.n
	return &l.rows.Batch
}
