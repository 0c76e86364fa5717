package rdd

import (
	"reflect"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/shuffle"
)

// Lookup returns the values of one key, in their order. It reads one partition if the partitioner says which.
func (d *Dataset) Lookup(call Action, key reflect.Value) (reflect.Value, error) {
	keyType := d.keyType()
	held := new(column.Copier).Copy(key).Addr().UnsafePointer()
	wanted := column.NewBatch(keyType, column.All(keyType))
	wanted.Load(keyType, held, 1)
	matches := d.choose(call.Name, func(*Task) (column.Mask, selector) {
		var (
			hasher   shuffle.Hasher
			comparer shuffle.Comparer
			rows     []int32
		)
		hash := hasher.Hash(wanted.Vectors, 1)[0]
		return d.withKey(column.None(d.valueType())), func(b *column.Batch) ([]int32, error) {
			keys := b.Vectors[:len(keyType.Leaves)]
			rows = rows[:0]
			for row, h := range hasher.Hash(keys, b.Rows) {
				if h == hash && comparer.Rows(keys, row, wanted.Vectors, 0) == 0 {
					rows = append(rows, int32(row))
				}
			}
			return rows, nil
		}
	}).Values()
	matches.Label(call.Name, call.Site)
	return run(d, call, func(a *action) (reflect.Value, error) {
		partition, known := d.locate(wanted)
		if !known {
			return a.collect(matches)
		}
		values, err := a.collect(matches, partition)
		if now, _ := d.locate(wanted); err == nil && now != partition {
			return a.collect(matches, now)
		}
		return values, err
	})
}
