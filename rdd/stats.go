package rdd

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/shuffle"
)

// Stats describes some numbers.
type Stats struct {
	Count                                   int
	Sum, Mean, Stdev, SampleStdev, Min, Max float64
}

// moments is Stats in a form that merges.
type moments struct {
	Count                  int
	Sum, Squares, Min, Max float64 // Squares sums the squared distances from the mean
}

func momentsOf(values []float64) moments {
	m := moments{Count: len(values), Min: math.Inf(1), Max: math.Inf(-1)}
	for _, x := range values {
		m.Sum += x
		m.Min, m.Max = min(m.Min, x), max(m.Max, x)
	}
	mean := m.Sum / float64(m.Count)
	for _, x := range values {
		m.Squares += (x - mean) * (x - mean)
	}
	return m
}

func (m *moments) merge(other moments) {
	if m.Count == 0 || other.Count == 0 {
		if other.Count > 0 {
			*m = other
		}
		return
	}
	a, b := float64(m.Count), float64(other.Count)
	gap := other.Sum/b - m.Sum/a
	*m = moments{
		Count: m.Count + other.Count, Sum: m.Sum + other.Sum, Squares: m.Squares + other.Squares + gap*gap*a*b/(a+b),
		Min: min(m.Min, other.Min), Max: max(m.Max, other.Max),
	}
}

// add is merge for one number, with one division.
func (m *moments) add(x float64) {
	if m.Count == 0 {
		*m = moments{Count: 1, Sum: x, Squares: 0 * x, Min: x, Max: x}
		return
	}
	n := float64(m.Count)
	gap := n*x - m.Sum
	m.Count, m.Sum, m.Squares = m.Count+1, m.Sum+x, m.Squares+gap*gap/(n*(n+1))
	if inside := m.Min < x && x < m.Max; !inside {
		m.Min, m.Max = min(m.Min, x), max(m.Max, x)
	}
}

// stats follows Spark for no numbers: a mean of 0, no deviation, and infinite extremes.
func (m moments) stats() Stats {
	if m.Count == 0 {
		return Stats{Stdev: math.NaN(), SampleStdev: math.NaN(), Min: math.Inf(1), Max: math.Inf(-1)}
	}
	n := float64(m.Count)
	return Stats{m.Count, m.Sum, m.Sum / n, math.Sqrt(m.Squares / n), math.Sqrt(m.Squares / (n - 1)), m.Min, m.Max}
}

// Stats describes a dataset of numbers.
func (d *Dataset) Stats(call Action) (Stats, error) {
	return run(d, call, func(a *action) (Stats, error) {
		m, err := a.moments(d, false)
		return m.stats(), err
	})
}

// StatsByKey describes each key's numbers, with values of the type stats, which has the layout of Stats.
func (d *Dataset) StatsByKey(stats *column.Type) (*Dataset, error) {
	if err := CheckNumbers(d.valueType()); err != nil {
		return nil, err
	}
	tally := shuffle.Tally[moments]{
		In: d.valueType(), Result: stats, Merge: (*moments).merge,
		Finish: func(m moments, result unsafe.Pointer) { *(*Stats)(result) = m.stats() },
		Start: func() func([]moments, []int32, *column.Vector) {
			var scratch []float64
			return func(states []moments, ids []int32, in *column.Vector) {
				for i, x := range asFloats(in, &scratch)[:len(ids)] {
					states[ids[i]].add(x)
				}
			}
		},
	}
	return d.foldPairs(folding{operation: "StatsByKey"}.builtIn(tally.Accumulator()), stats, 0)
}

// floats returns a summary of each partition's numbers. add gets them in runs of one length, however
// they were batched, so that they round the same way from a file, from the cache and after a spill.
func floats[T any](a *action, d *Dataset, add func(summary *T, values []float64)) ([]T, error) {
	if err := CheckNumbers(d.Type); err != nil {
		return nil, fmt.Errorf("%s: %w", a.Name, err)
	}
	return perPartition(a, d, column.All(d.Type), func(in shuffle.Input) (summary T, err error) {
		var scratch, held []float64
		err = in(func(b *column.Batch) error {
			for values := asFloats(b.Vectors[0], &scratch); len(values) > 0; {
				n := min(len(values), column.BatchRows-len(held))
				if n == column.BatchRows {
					add(&summary, values[:n])
				} else if held = append(held, values[:n]...); len(held) == column.BatchRows {
					add(&summary, held)
					held = held[:0]
				}
				values = values[n:]
			}
			return nil
		})
		if len(held) > 0 {
			add(&summary, held)
		}
		return summary, err
	})
}

func (a *action) moments(d *Dataset, skipNaN bool) (total moments, err error) {
	partials, err := floats(a, d, func(m *moments, values []float64) {
		if skipNaN && slices.ContainsFunc(values, math.IsNaN) {
			values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
		}
		m.merge(momentsOf(values))
	})
	for _, m := range partials {
		total.merge(m)
	}
	return total, err
}

// Bucket counts the numbers from From up to To. The last bucket of a histogram includes its To.
type Bucket struct {
	From, To float64
	Count    int
}

const maxBuckets = 1_000_000

// Histogram counts the numbers in n buckets of equal width, leaving out NaNs. Equal numbers make one bucket.
func (d *Dataset) Histogram(call Action, n int) ([]Bucket, error) {
	if n < 1 || n > maxBuckets {
		return nil, fmt.Errorf("%s: the number of buckets must be from 1 to %d, not %d", call.Name, maxBuckets, n)
	}
	return run(d, call, func(a *action) ([]Bucket, error) {
		m, err := a.moments(d, true)
		span := m.Max - m.Min
		switch {
		case err != nil:
			return nil, err
		case m.Count == 0:
			return nil, a.emptyError()
		case math.IsInf(span, 0) || math.IsNaN(span):
			return nil, errors.New(a.Name + ": an infinite range cannot be cut into buckets: Filter out the infinities first")
		case span == 0:
			return []Bucket{{m.Min, m.Max, m.Count}}, nil
		}
		buckets := make([]Bucket, n)
		for i := range buckets {
			buckets[i] = Bucket{From: m.Min + span*float64(i)/float64(n), To: m.Min + span*float64(i+1)/float64(n)}
		}
		buckets[n-1].To = m.Max
		partials, err := floats(a, d.inFewPartitions(), func(counts *[]int, values []float64) {
			if *counts == nil {
				*counts = make([]int, n)
			}
			for _, x := range values {
				if !math.IsNaN(x) {
					(*counts)[bucketOf(buckets, (x-m.Min)/span, x)]++
				}
			}
		})
		for _, counts := range partials {
			for i, count := range counts {
				buckets[i].Count += count
			}
		}
		return buckets, err
	})
}

// bucketOf finds the bucket of x, which lies about this fraction of the way along. The printed bounds have the last word.
func bucketOf(buckets []Bucket, fraction, x float64) int {
	i := max(0, min(int(fraction*float64(len(buckets))), len(buckets)-1))
	for i > 0 && x < buckets[i].From {
		i--
	}
	for i < len(buckets)-1 && x >= buckets[i].To {
		i++
	}
	return i
}

// CountByValue returns each distinct record with its count. The commonest come first, and of those the smallest.
func (d *Dataset) CountByValue(call Action) (reflect.Value, error) {
	return d.countEach(call.Name).TopByValue(call, math.MaxInt)
}
