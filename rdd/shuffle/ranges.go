package shuffle

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// Ranges splits the keys of a sort into consecutive ranges of about equal weight. Its
// samples and bounds depend on the rows alone, and not on how they were batched.
type Ranges struct {
	Key        Schema
	Descending bool
	Partitions int
}

const (
	// HeadRows is how much of a partition stands for all of it, unless its keys rise or fall.
	HeadRows = 8192
	// trendRows at each end of the head are compared to tell whether they do.
	trendRows = 64
	// sampleRows is about how many keys a partition gives.
	sampleRows = 128
)

// SampleSchema returns the leaves of a sample's rows: a key, and its weight.
func (r Ranges) SampleSchema() Schema { return slices.Concat(r.Key, Schema{column.TypeFor[float64]()}) }

// Sample emits a sample of one partition's keys. It reads the first of them from head, whose
// Emit then returns stop, and only if those show a trend does it read them all from whole.
func (r Ranges) Sample(head, whole Input, stop error, emit column.Emit) error {
	s, ends := r.newSampler(), r.newSampler()
	err := head(func(b *column.Batch) error {
		n := min(b.Rows, HeadRows-s.seen)
		ends.add(b, n, func(at int) bool { return at < trendRows || at >= HeadRows-trendRows })
		if s.draw(b, n); s.seen == HeadRows {
			return stop
		}
		return nil
	})
	if s.seen == HeadRows && errors.Is(err, stop) {
		if err = nil; trending(ends.kept.Vectors) {
			s = r.newSampler()
			err = whole(func(b *column.Batch) error {
				s.draw(b, b.Rows)
				return nil
			})
		}
	}
	if err != nil || s.seen == 0 {
		return err
	}
	var rows []int32
	for row, at := range s.places {
		if drawn(at, s.seen) {
			rows = append(rows, int32(row))
		}
	}
	// The length of a partition that was not read to its end is unknown, so all long ones count alike.
	out, weights := r.Key.NewBatch(), column.NewVector(column.TypeFor[float64]())
	out.Gather(&s.kept.Batch, rows)
	column.Wrap(weights, slices.Repeat([]float64{float64(min(s.seen, HeadRows)) / float64(len(rows))}, len(rows)))
	out.Vectors = append(out.Vectors, weights)
	return emit(out)
}

// drawn reports whether the row at a place is in the sample of the first n rows. The first row always is.
func drawn(at, n int) bool {
	samples, _ := bits.Mul64(scan.Scramble(uint64(at)), uint64(n))
	return samples < sampleRows
}

// sampler keeps some rows, and their places.
type sampler struct {
	kept   *column.Buffer
	places []int
	seen   int
	rows   []int32
}

func (r Ranges) newSampler() *sampler {
	key := r.Key.Type()
	return &sampler{kept: column.NewBuffer(key, column.All(key))}
}

// add looks at the first n rows of b.
func (s *sampler) add(b *column.Batch, n int, keep func(at int) bool) {
	s.rows = s.rows[:0]
	for row := range n {
		if keep(s.seen + row) {
			s.rows, s.places = append(s.rows, int32(row)), append(s.places, s.seen+row)
		}
	}
	if s.seen += n; len(s.rows) > 0 {
		s.kept.Append(b, s.rows)
	}
}

// draw keeps the rows that may yet be in the sample.
func (s *sampler) draw(b *column.Batch, n int) {
	s.add(b, n, func(at int) bool { return drawn(at, s.seen+n) })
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
	key, keyType := sortRange(0, len(r.Key), r.Descending), r.Key.Type()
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
