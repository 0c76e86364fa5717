package rdd

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/axiomhq/hyperloglog"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/shuffle"
)

// CheckNumbers refuses a type that cannot be added up.
func CheckNumbers(t *column.Type) error {
	if t.Kind.Numeric() {
		return nil
	}
	return fmt.Errorf("it needs numbers, and these are of type %s: Map them to a number first", t.Name)
}

// Sum returns the total of the records, in their own type.
func (d *Dataset) Sum(call Action) (reflect.Value, error) {
	if err := CheckNumbers(d.Type); err != nil {
		return reflect.Value{}, fmt.Errorf("%s: %w", call.Name, err)
	}
	all := column.All(d.Type)
	// sum returns a slice of one number: the total of what read gives.
	sum := func(read func(column.Emit) error) (reflect.Value, error) {
		total := reflect.MakeSlice(reflect.SliceOf(d.Type.Go), 1, 1)
		return total, read(func(b *column.Batch) error {
			addUp(total.UnsafePointer(), b.Vectors[0])
			return nil
		})
	}
	return run(d, call, func(a *action) (reflect.Value, error) {
		partials, err := a.collect(a.step(d, d.Type, func(t *Task, _ column.Mask, emit column.Emit) error {
			total, err := sum(func(add column.Emit) error { return t.Read(d, t.Partition, all, add) })
			if err != nil {
				return err
			}
			return column.EmitSlice(d.Type, total, all, emit)
		}))
		if err != nil {
			return reflect.Value{}, err
		}
		return a.only(sum(func(add column.Emit) error { return column.EmitSlice(d.Type, partials, all, add) }))
	})
}

// addUp adds a vector of numbers, in order, to the number at total.
func addUp(total unsafe.Pointer, v *column.Vector) {
	switch {
	case v.Type.Kind == column.Float64:
		addUpAs[float64](total, v)
	case v.Type.Kind == column.Float32:
		addUpAs[float32](total, v)
	case v.Type.Size == 8:
		addUpAs[int64](total, v)
	case v.Type.Size == 4:
		addUpAs[int32](total, v)
	case v.Type.Size == 2:
		addUpAs[int16](total, v)
	default:
		addUpAs[int8](total, v)
	}
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func addUpAs[T number](total unsafe.Pointer, v *column.Vector) {
	sum := *(*T)(total)
	for _, x := range column.Values[T](v) {
		sum += x
	}
	*(*T)(total) = sum
}

// asFloats returns a vector of numbers as float64, using scratch if they are not that already.
func asFloats(v *column.Vector, scratch *[]float64) []float64 {
	if v.Type.Kind == column.Float64 {
		return column.Values[float64](v)
	}
	*scratch = slices.Grow((*scratch)[:0], v.Len())[:v.Len()]
	[...]func([]float64, *column.Vector){
		column.Int8: convert[int8], column.Int16: convert[int16], column.Int32: convert[int32], column.Int64: convert[int64],
		column.Uint8: convert[uint8], column.Uint16: convert[uint16], column.Uint32: convert[uint32], column.Uint64: convert[uint64],
		column.Float32: convert[float32],
	}[v.Type.Kind](*scratch, v)
	return *scratch
}

func convert[T number](out []float64, v *column.Vector) {
	for i, x := range column.Values[T](v) {
		out[i] = float64(x)
	}
}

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

// floats is summarize for numbers, which add sees as float64.
func floats[T any](a *action, d *Dataset, add func(summary *T, values []float64)) ([]T, error) {
	if err := CheckNumbers(d.Type); err != nil {
		return nil, fmt.Errorf("%s: %w", a.Name, err)
	}
	return summarize(a, d, column.All(d.Type), func(_ *Task, summary *T) column.Emit {
		var scratch []float64
		return func(b *column.Batch) error {
			add(summary, asFloats(b.Vectors[0], &scratch))
			return nil
		}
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
		partials, err := floats(a, d, func(counts *[]int, values []float64) {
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

// CountApproxDistinct estimates the number of distinct records, typically within 1%.
func (d *Dataset) CountApproxDistinct(call Action) (int, error) {
	sketchType := column.TypeFor[[]byte]()
	return run(d, call, func(a *action) (int, error) {
		partials, err := a.collect(a.step(d, sketchType, func(t *Task, _ column.Mask, emit column.Emit) error {
			var hasher shuffle.Hasher
			var sketch *hyperloglog.Sketch
			if err := t.Read(d, t.Partition, column.All(d.Type), func(b *column.Batch) error {
				// The sparse form is small and nearly exact for a few records, but slow to add to.
				if sketch == nil && b.Rows < column.BatchRows/4 {
					sketch = hyperloglog.New14()
				} else if sketch == nil {
					sketch = hyperloglog.NewNoSparse()
				}
				for _, hash := range hasher.Hash(b.Vectors, b.Rows) {
					sketch.InsertHash(hash)
				}
				return nil
			}); err != nil || sketch == nil {
				return err
			}
			encoded, err := sketch.MarshalBinary()
			if err != nil {
				return err
			}
			return emitOne(sketchType, encoded, emit)
		}))
		if err != nil {
			return 0, err
		}
		total := hyperloglog.New14()
		for _, encoded := range partials.Interface().([][]byte) {
			sketch := hyperloglog.New14()
			if err := errors.Join(sketch.UnmarshalBinary(encoded), total.Merge(sketch)); err != nil {
				return 0, err
			}
		}
		return int(total.Estimate()), nil
	})
}
