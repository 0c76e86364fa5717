package shuffle

import (
	"errors"
	"math"
	"slices"

	"github.com/gospark/gospark/rdd/column"
)

// Ranges splits the keys of a sort into consecutive ranges of about equal weight. Its
// samples and bounds depend on the rows alone, and not on how they were batched.
type Ranges struct {
	Key        Schema
	Descending bool
	Partitions int
}

const (
	// headRows is how much of a partition stands for all of it, unless its keys rise or fall.
	headRows = 4096
	// trendRows at each end of the head are compared to tell whether they do.
	trendRows = 64
	// sampleRows is about how many keys a partition gives.
	sampleRows = 128
)

// SampleSchema returns the leaves of a sample's rows: a key, and its weight.
func (r Ranges) SampleSchema() Schema { return slices.Concat(r.Key, Schema{column.TypeFor[float64]()}) }

// Sample emits a sample of one partition's keys. To stop reading early, it makes in's Emit return stop.
func (r Ranges) Sample(in Input, stop error, emit column.Emit) error {
	var (
		keyType = r.Key.Type()
		kept    = column.NewBuffer(keyType, column.All(keyType))
		ends    = column.NewBuffer(keyType, column.All(keyType))
		lots    []uint64 // of each row kept
		rows    []int32
		seen    int
	)
	// A row is in the sample of the first n rows if its lot is at most cutoff(n).
	cutoff := func(n int) uint64 { return math.MaxUint64 / uint64(max(n, sampleRows)) * sampleRows }
	err := in(func(b *column.Batch) error {
		n, enough := b.Rows, false
		if seen < headRows {
			rows = rows[:0]
			for row := range min(n, headRows-seen) {
				if at := seen + row; at < trendRows || at >= headRows-trendRows {
					rows = append(rows, int32(row))
				}
			}
			if len(rows) > 0 {
				ends.Append(b, rows)
			}
			if enough = seen+n >= headRows && !trending(ends.Vectors); enough {
				n = headRows - seen
			}
		}
		rows = rows[:0]
		for row, limit := 0, cutoff(seen+n); row < n; row++ {
			if lot := scramble(uint64(seen + row)); lot <= limit {
				rows, lots = append(rows, int32(row)), append(lots, lot)
			}
		}
		if seen += n; len(rows) > 0 {
			kept.Append(b, rows)
		}
		if enough {
			return stop
		}
		return nil
	})
	if err != nil && !errors.Is(err, stop) || seen == 0 {
		return err
	}
	rows = rows[:0]
	for row, lot := range lots {
		if lot <= cutoff(seen) {
			rows = append(rows, int32(row))
		}
	}
	// The length of a partition that was not read to its end is unknown, so all long ones count alike.
	out, weights := r.Key.NewBatch(), column.NewVector(column.TypeFor[float64]())
	out.Gather(&kept.Batch, rows)
	column.Wrap(weights, slices.Repeat([]float64{float64(min(seen, headRows)) / float64(len(rows))}, len(rows)))
	out.Vectors = append(out.Vectors, weights)
	return emit(out)
}

// trending reports whether the second half of some keys lies mostly to one side of the first.
func trending(key []*column.Vector) bool {
	var c Comparer
	balance, equal := 0, 0
	for i := range trendRows {
		order := c.Rows(key, i, key, trendRows+i)
		if balance += order; order == 0 {
			equal++
		}
	}
	return max(balance, -balance) > trendRows/2 || equal == trendRows
}

// Bounds chooses the bounds from every partition's sample, which it reads twice.
func (r Ranges) Bounds(env Env, samples Input) (*Bounds, error) {
	weights := func(b *column.Batch) []float64 { return column.Values[float64](b.Vectors[len(r.Key)]) }
	var total, sum float64
	err := samples(func(b *column.Batch) error {
		for _, weight := range weights(b) {
			total += weight
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	key, keyType := SortRange(0, len(r.Key), r.Descending), r.Key.Type()
	keys := column.NewBuffer(keyType, column.All(keyType))
	err = Sort(env, r.SampleSchema(), key, samples, func(b *column.Batch) error {
		for row, weight := range weights(b) {
			sum += weight
			if next := keys.Rows + 1; next < r.Partitions && sum >= total*float64(next)/float64(r.Partitions) {
				keys.Append(b, []int32{int32(row)})
			}
		}
		return nil
	})
	return newBounds(key, &keys.Batch), err
}
