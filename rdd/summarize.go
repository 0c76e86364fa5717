package rdd

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/shuffle"
)

// Summarize folds the struct that f gives with each key, each field as its agg tag says.
// Nil pointers are left out, and a field that had nothing else is nil.
func (d *Dataset) Summarize(f function.Func) (*Dataset, error) {
	pairs := d.Map(f)
	value, split := pairs.valueType(), len(pairs.keyType().Leaves)
	if value.Kind != column.Struct {
		return nil, fmt.Errorf("the function's second result must be a struct, with fields tagged like `agg:\"max\"`, not %s; SumBy sums one number", value.Name)
	}
	summaries, err := appendSummaries(nil, value, "", "sum")
	if err != nil {
		return nil, err
	}
	sharePercentiles(summaries, split, f.Info().Twins)
	var all []shuffle.Accumulator
	for i := range summaries {
		s := &summaries[i]
		if s.qs != nil {
			s.accumulators = []shuffle.Accumulator{shuffle.Quantiles(s.leaf, s.qs)}
		}
		s.first, all = len(all), append(all, s.accumulators...)
	}
	summary := folding{operation: "Summarize"}.builtIn(all...)
	summary.rows = func(t *Task) shuffle.Input {
		out, scratch := column.Batch{}, make([]summaryVectors, len(summaries))
		return through(pairs.records(t), func(b *column.Batch) *column.Batch {
			out = column.Batch{Rows: b.Rows, Vectors: append(out.Vectors[:0], b.Vectors[:split]...)}
			for leaf, s := range summaries {
				out.Vectors = s.appendInputs(out.Vectors, b.Vectors[split+leaf], &scratch[leaf])
			}
			return &out
		})
	}
	summary.finish = func(emit column.Emit) column.Emit {
		out, scratch := column.Batch{}, make([]summaryVectors, len(summaries))
		return func(b *column.Batch) error {
			out = column.Batch{Rows: b.Rows, Vectors: append(out.Vectors[:0], b.Vectors[:split]...)}
			for leaf, s := range summaries {
				out.Vectors = append(out.Vectors, s.result(b.Vectors[split+summaries[s.source].first:], &scratch[leaf]))
			}
			return emit(&out)
		}
	}
	return pairs.foldPairs(summary, value, 0)
}

// summary is how one leaf is summarized.
type summary struct {
	// number is the leaf's type, or what that points to.
	leaf, number *column.Type
	method       summaryMethod
	accumulators []shuffle.Accumulator
	// first is the position of its accumulators among all, and source the summary whose accumulators give its result.
	first, source int
	// qs are the quantiles that it finds, and its own result is at index among those of its source.
	qs    []float64
	index int
}

// sharePercentiles lets the percentiles of one value, such as p50 and p99 of a latency, keep its samples once.
func sharePercentiles(summaries []summary, keyLeaves int, twins []int) {
	owners := map[int]int{}
	for i := range summaries {
		s := &summaries[i]
		if s.source = i; s.method != percentile || twins == nil {
			continue
		}
		owner, ok := owners[twins[keyLeaves+i]]
		if !ok || summaries[owner].leaf.Go != s.leaf.Go {
			owners[twins[keyLeaves+i]] = i
			continue
		}
		s.source, s.index = owner, len(summaries[owner].qs)
		summaries[owner].qs, s.qs = append(summaries[owner].qs, s.qs...), nil
	}
}

type summaryMethod uint8

const (
	reduced    summaryMethod = iota // the one accumulator reads the leaf and gives the result
	optional                        // a sum of what pointers hold, and a count
	averaged                        // a sum of floats, and a count
	percentile                      // a slice that holds the result, if there is one
)

// summaryVectors are one task's buffers for one summary.
type summaryVectors struct {
	values, counts, pointers, floats *column.Vector
	scratch                          []float64
}

func (v *summaryVectors) resize(s summary, n int) {
	if v.values == nil {
		v.values, v.pointers = column.NewVector(s.number), column.NewVector(s.leaf)
		v.counts, v.floats = column.NewVector(column.TypeFor[int]()), column.NewVector(column.TypeFor[float64]())
	}
	v.values.Resize(n)
	v.counts.Resize(n)
}

// appendSummaries adds a summary for each leaf of t. A struct's tag is the default of its fields.
func appendSummaries(summaries []summary, t *column.Type, name, tag string) ([]summary, error) {
	if t.Kind != column.Struct {
		s, err := newSummary(t, tag)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", name, err)
		}
		return append(summaries, s), nil
	}
	for _, f := range t.Fields {
		own, tagged := f.Tag.Lookup("agg")
		if !tagged && strings.HasPrefix(string(f.Tag), "agg") {
			return nil, fmt.Errorf("field %s: the tag `%s` is malformed; write it like `agg:\"max\"`", f.Name, f.Tag)
		}
		var err error
		if summaries, err = appendSummaries(summaries, f.Type, strings.TrimPrefix(name+"."+f.Name, "."), cmp.Or(own, tag)); err != nil {
			return nil, err
		}
	}
	return summaries, nil
}

func newSummary(t *column.Type, tag string) (summary, error) {
	s := summary{leaf: t, number: t}
	if t.Kind == column.Pointer {
		s.number = t.Elem
	}
	sum := func(t *column.Type) shuffle.Accumulator { return shuffle.Reduction(function.Sum, t, false) }
	choose := func(op function.Reduce) []shuffle.Accumulator {
		return []shuffle.Accumulator{shuffle.Reduction(op, t, true)}
	}
	switch strings.ToLower(strings.TrimSpace(tag)) {
	case "first":
		s.accumulators = choose(function.First)
		return s, nil
	case "last":
		s.accumulators = choose(function.Last)
		return s, nil
	case "min":
		s.accumulators = choose(function.Min)
		return s, shuffle.CheckOrder(t)
	case "max":
		s.accumulators = choose(function.Max)
		return s, shuffle.CheckOrder(t)
	case "sum":
		if s.accumulators = []shuffle.Accumulator{sum(s.number)}; t.Kind == column.Pointer {
			s.method, s.accumulators = optional, append(s.accumulators, sum(column.TypeFor[int]()))
		}
	case "mean":
		if k := s.number.Kind; (k.Signed() || k.Unsigned()) && !s.number.IsDuration() {
			return s, fmt.Errorf("a mean is seldom a whole number, so %s would lose part of it; declare the field float64", t.Name)
		}
		s.method, s.accumulators = averaged, []shuffle.Accumulator{sum(column.TypeFor[float64]()), sum(column.TypeFor[int]())}
	default:
		q, err := parsePercentile(tag)
		if err != nil {
			return s, err
		}
		s.method, s.qs = percentile, []float64{q}
	}
	if !s.number.Kind.Numeric() {
		return s, fmt.Errorf("cannot take the %s of %s; tag it `agg:\"first\"`, last, min or max", tag, t.Name)
	}
	return s, nil
}

func parsePercentile(tag string) (float64, error) {
	name := strings.ToLower(strings.TrimSpace(tag))
	if name == "median" {
		return 0.5, nil
	}
	digits, ok := strings.CutPrefix(name, "p")
	// Shifting the point in the text, unlike dividing, gives the very quantile that a user would type.
	q, err := strconv.ParseFloat(digits+"e-2", 64)
	if !ok || err != nil || !(q >= 0 && q <= 1) {
		return 0, fmt.Errorf("unknown agg %q; use sum, min, max, mean, first, last, or a percentile from p0 to p100 such as p99 or p99.9", tag)
	}
	return q, nil
}

// appendInputs adds the vectors that the summary's accumulators read, given its leaf.
func (s summary) appendInputs(out []*column.Vector, v *column.Vector, buffers *summaryVectors) []*column.Vector {
	if len(s.accumulators) == 0 {
		return out
	}
	if s.method == reduced || s.method == percentile {
		return append(out, v)
	}
	buffers.resize(s, v.Len())
	counts := column.Values[int](buffers.counts)
	for row := range counts {
		counts[row] = 1
	}
	if s.leaf.Kind == column.Pointer {
		clear(unsafe.Slice((*byte)(buffers.values.Data()), len(counts)*int(s.number.Size)))
		for row, p := range column.Values[unsafe.Pointer](v) {
			if p == nil {
				counts[row] = 0
			} else {
				column.Move(s.number, buffers.values.At(row), p, 1)
			}
		}
		v = buffers.values
	}
	if s.method == averaged {
		column.Wrap(buffers.floats, asFloats(v, &buffers.scratch))
		v = buffers.floats
	}
	return append(out, v, buffers.counts)
}

// result returns the summarized leaf, given vectors that start with the accumulators' results.
func (s summary) result(in []*column.Vector, buffers *summaryVectors) *column.Vector {
	if s.method == reduced {
		return in[0]
	}
	n := in[0].Len()
	buffers.resize(s, n)
	buffers.pointers.Resize(n)
	for row := range n {
		p := buffers.values.At(row)
		switch {
		case s.method == percentile && len(*(*[]byte)(in[0].At(row))) > 0:
			column.Move(s.number, p, unsafe.Add(*(*unsafe.Pointer)(in[0].At(row)), s.index*int(s.number.Size)), 1)
		case s.method == percentile || *(*int)(in[1].At(row)) == 0:
			p = nil
		case s.method == averaged:
			shuffle.SetFloat(s.number, p, *(*float64)(in[0].At(row))/float64(*(*int)(in[1].At(row))))
		default:
			column.Move(s.number, p, in[0].At(row), 1)
		}
		if s.leaf.Kind == column.Pointer {
			*(*unsafe.Pointer)(buffers.pointers.At(row)) = p
		}
	}
	if s.leaf.Kind == column.Pointer {
		return buffers.pointers
	}
	return buffers.values
}
