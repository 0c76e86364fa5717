package rdd

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/gospark/gospark/rdd/column"
)

// maxFraction bounds how many times over a sample with replacement may repeat its input.
const maxFraction = 10_000

// randomFor returns the random state of one partition, so that recomputing it picks the same records.
func randomFor(seed, partition int) *rand.Rand {
	mixer := rand.NewPCG(uint64(seed), uint64(partition))
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

func checkFraction(withReplacement bool, fraction float64) error {
	if !withReplacement && !(fraction >= 0 && fraction <= 1) {
		return fmt.Errorf("without replacement the fraction must be from 0 to 1, not %v", fraction)
	}
	if !(fraction >= 0 && fraction <= maxFraction) {
		return fmt.Errorf("the fraction must be from 0 to %d, not %v", maxFraction, fraction)
	}
	return nil
}

// draw appends row as often as a sample takes it: a Poisson number of times with replacement, else at most once.
func draw(rows []int32, row int, r *rand.Rand, withReplacement bool, fraction float64) []int32 {
	if !withReplacement {
		if r.Float64() < fraction {
			rows = append(rows, int32(row))
		}
		return rows
	}
	for arrival := r.ExpFloat64(); arrival < fraction; arrival += r.ExpFloat64() {
		rows = append(rows, int32(row))
	}
	return rows
}

// Sample keeps each record with the given probability or, with replacement, that many times on average.
func (d *Dataset) Sample(withReplacement bool, fraction float64, seed int) (*Dataset, error) {
	return d.choose("Sample", func(t *Task) (column.Mask, selector) {
		r := randomFor(seed, t.Partition)
		var rows []int32
		return nil, func(b *column.Batch) ([]int32, error) {
			rows = rows[:0]
			for row := range b.Rows {
				rows = draw(rows, row, r, withReplacement, fraction)
			}
			return rows, nil
		}
	}), checkFraction(withReplacement, fraction)
}

// SampleByKey is Sample with a fraction for each key, from a map.
func (d *Dataset) SampleByKey(withReplacement bool, fractions reflect.Value, seed int) (*Dataset, error) {
	fractions = new(column.Copier).Copy(fractions)
	for _, fraction := range fractions.Seq2() {
		if err := checkFraction(withReplacement, fraction.Float()); err != nil {
			return nil, err
		}
	}
	return d.choose("SampleByKey", func(t *Task) (column.Mask, selector) {
		r, key := randomFor(seed, t.Partition), reflect.New(fractions.Type().Key())
		reads := slices.Concat(column.All(d.keyType()), column.None(d.valueType()))
		var rows []int32
		return reads, func(b *column.Batch) ([]int32, error) {
			rows = rows[:0]
			for row := range b.Rows {
				b.Store(d.keyType(), key.UnsafePointer(), row, row+1)
				fraction := fractions.MapIndex(key.Elem())
				if !fraction.IsValid() {
					return rows, t.fail(fmt.Errorf("the key %s has no fraction: give it one, or Filter it out", describeValue(key.Elem())))
				}
				rows = draw(rows, row, r, withReplacement, fraction.Float())
			}
			return rows, nil
		}
	}), nil
}

// RandomSplit deals every record to exactly one of the results, in proportion to the weights.
func (d *Dataset) RandomSplit(weights []float64, seed int) ([]*Dataset, error) {
	bounds := []float64{0}
	for _, weight := range weights {
		if !(weight >= 0) {
			return nil, fmt.Errorf("weights must not be negative, and one is %v", weight)
		}
		bounds = append(bounds, bounds[len(bounds)-1]+weight)
	}
	total := bounds[len(weights)]
	if total == 0 || math.IsInf(total, 0) {
		return nil, errors.New("the weights must add up to a finite number above 0")
	}
	splits := make([]*Dataset, len(weights))
	for i := range splits {
		from, to := bounds[i]/total, bounds[i+1]/total
		splits[i] = d.choose("RandomSplit", func(t *Task) (column.Mask, selector) {
			r := randomFor(seed, t.Partition)
			var rows []int32
			return nil, func(b *column.Batch) ([]int32, error) {
				rows = rows[:0]
				for row := range int32(b.Rows) {
					if x := r.Float64(); from <= x && x < to {
						rows = append(rows, row)
					}
				}
				return rows, nil
			}
		})
	}
	return splits, nil
}

// TakeSample returns n records at random, in random order; without replacement, at most all of them.
func (d *Dataset) TakeSample(call Action, withReplacement bool, n, seed int) (reflect.Value, error) {
	if err := checkCount(n); err != nil {
		return reflect.Value{}, fmt.Errorf("%s: %w", call.Name, err)
	}
	return run(d, call, func(a *action) (reflect.Value, error) {
		return a.pick(d, func(total int) ([]int, error) {
			if total == 0 || !withReplacement {
				n = min(n, total)
			}
			if err := a.grow(int64(min(n, 1<<40)) * int64(16+d.Type.Size)); err != nil {
				return nil, err
			}
			r, positions := randomFor(seed, -1), make([]int, n)
			// Without replacement this is the start of a shuffle of all positions, holding only those that have moved.
			moved := map[int]int{}
			for i := range positions {
				if withReplacement {
					positions[i] = r.IntN(total)
					continue
				}
				j := i + r.IntN(total-i)
				positions[i], moved[j] = j+moved[j], i+moved[i]-j
			}
			return positions, nil
		})
	})
}
