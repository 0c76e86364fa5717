package rdd

import (
	"errors"

	"github.com/axiomhq/hyperloglog"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/shuffle"
)

// CountApproxDistinct estimates the number of distinct records, typically within 1%.
func (d *Dataset) CountApproxDistinct(call Action) (int, error) {
	return run(d, call, func(a *action) (int, error) {
		partials, err := perPartition(a, d.inFewPartitions(), column.All(d.Type), encodedSketch)
		if err != nil {
			return 0, err
		}
		total := hyperloglog.New14()
		for _, encoded := range partials {
			sketch := hyperloglog.New14()
			if err := errors.Join(sketch.UnmarshalBinary(encoded), total.Merge(sketch)); err != nil {
				return 0, err
			}
		}
		return int(total.Estimate()), nil
	})
}

// sparseRows is the most records that get a sparse sketch, which is small and nearly exact, but slow to add to.
const sparseRows = 512

func encodedSketch(in shuffle.Input) ([]byte, error) {
	var (
		hasher shuffle.Hasher
		first  []uint64
		sketch *hyperloglog.Sketch
	)
	insert := func(hashes []uint64) {
		for _, hash := range hashes {
			sketch.InsertHash(hash)
		}
	}
	err := in(func(b *column.Batch) error {
		hashes := hasher.Hash(b.Vectors, b.Rows)
		if sketch == nil && len(first)+len(hashes) <= sparseRows {
			first = append(first, hashes...)
			return nil
		}
		if sketch == nil {
			sketch = hyperloglog.NewNoSparse()
		}
		insert(hashes)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if sketch == nil {
		sketch = hyperloglog.New14()
	}
	insert(first)
	return sketch.MarshalBinary()
}
