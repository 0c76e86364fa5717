package shuffle

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gospark/gospark/rdd/column"
)

// selectAll moves to each of the sorted indexes the word that a sort would put there. words starts at index offset.
func selectAll(words []uint64, offset int, ranks []int) {
	selectRanks(words, offset, ranks, 2*bits.Len(uint(len(words))))
}

// selectRanks is a quickselect, which sorts once it has used up its pivots.
func selectRanks(words []uint64, offset int, ranks []int, pivots int) {
	for ; len(ranks) > 0; pivots-- {
		n := len(words)
		if n <= 12 || pivots == 0 {
			slices.Sort(words)
			return
		}
		a, b, c := words[n/4], words[n/2], words[n-n/4]
		pivot := max(min(a, b), min(max(a, b), c))
		less := partitionBelow(words, pivot)
		left, _ := slices.BinarySearch(ranks, offset+less)
		selectRanks(words[:less], offset, ranks[:left], pivots-1)
		// Few words below the pivot may mean many equal to it, which are then in place.
		if less < n/8 && left < len(ranks) {
			if pivot == math.MaxUint64 {
				return
			}
			less += partitionBelow(words[less:], pivot+1)
			left, _ = slices.BinarySearch(ranks, offset+less)
		}
		words, offset, ranks = words[less:], offset+less, ranks[left:]
	}
}

// partitionBelow moves the words below a bound to the front, with no branch, and counts them.
func partitionBelow(words []uint64, bound uint64) int {
	var n uint64
	for i, w := range words {
		words[i], words[n] = words[n], w
		_, below := bits.Sub64(w, bound, 0)
		n += below
	}
	return int(n)
}

// interval is a range of words that holds some wanted ranks.
type interval struct {
	low, high    uint64
	below, count int // the words under low, and in the range
	ranks        []int
	// A pass gathers the words of an interval that has few, and else counts them in buckets.
	words   []uint64
	buckets []int
	shift   int
}

// passWords is about how many words or buckets one pass of selectStreamed holds.
const passWords = 1 << 16

// selectStreamed counts the words of in, and finds those at the sorted indexes that ranks gives
// for that count. Each time that it reads in, it narrows the interval that holds each.
func selectStreamed(in Input, ranks func(n int) []int) (n int, found map[int]uint64, err error) {
	all := interval{low: math.MaxUint64}
	err = in(func(b *column.Batch) error {
		words := column.Values[uint64](b.Vectors[0])
		all.low, all.high, all.count = min(all.low, slices.Min(words)), max(all.high, slices.Max(words)), all.count+len(words)
		return nil
	})
	if err != nil || all.count == 0 {
		return 0, nil, err
	}
	all.ranks, found = ranks(all.count), map[int]uint64{}
	for open := []interval{all}; len(open) > 0; {
		if err := scanIntervals(in, open); err != nil {
			return 0, nil, err
		}
		var narrower []interval
		for _, v := range open {
			narrower = v.narrow(narrower, found)
		}
		open = narrower
	}
	return all.count, found, nil
}

func scanIntervals(in Input, open []interval) error {
	room := max(passWords/len(open), 256)
	highs := slices.Repeat([]uint64{math.MaxUint64}, ceilPowerOfTwo(len(open)))
	for i := range open {
		v := &open[i]
		if i < len(open)-1 {
			highs[i] = v.high
		}
		if v.count > room {
			v.shift = max(0, bits.Len64(v.high-v.low)-bits.Len(uint(room-1)))
			v.buckets = make([]int, (v.high-v.low)>>v.shift+1)
		}
	}
	var which []int32
	return in(func(b *column.Batch) error {
		words := column.Values[uint64](b.Vectors[0])
		which = resized(which, len(words))
		countBelow(which, words, highs)
		for i, w := range words {
			switch v := &open[which[i]]; {
			case w-v.low > v.high-v.low:
			case v.buckets != nil:
				v.buckets[(w-v.low)>>(v.shift&63)]++
			default:
				v.words = append(v.words, w)
			}
		}
		return nil
	})
}

// narrow records the ranks that a pass has settled, and appends an interval for each bucket that holds others.
func (v interval) narrow(narrower []interval, found map[int]uint64) []interval {
	if v.buckets == nil {
		selectAll(v.words, v.below, v.ranks)
		for _, rank := range v.ranks {
			found[rank] = v.words[rank-v.below]
		}
	}
	for bucket, count := range v.buckets {
		inside, _ := slices.BinarySearch(v.ranks, v.below+count)
		low := v.low + uint64(bucket)<<v.shift
		if v.shift == 0 {
			for _, rank := range v.ranks[:inside] {
				found[rank] = low
			}
		} else if inside > 0 {
			high := low + min(v.high-low, 1<<v.shift-1)
			narrower = append(narrower, interval{low: low, high: high, below: v.below, count: count, ranks: v.ranks[:inside]})
		}
		v.ranks, v.below = v.ranks[inside:], v.below+count
	}
	return narrower
}
