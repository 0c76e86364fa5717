package shuffle

import (
	"errors"
	"math"
	"math/bits"
	"reflect"
	"slices"

	"github.com/gospark/gospark/rdd/column"
)

// Selection finds exact quantiles of numbers that are read a few times, in little memory. In each pass every
// part of the numbers gets a Survey, and Narrow then shrinks the range that holds each quantile, until Done.
type Selection struct {
	qs    []float64
	begun bool
	count int
	open  []interval
	found map[int]uint64 // words, by their index in sorted order
}

// interval is a range of words that holds some wanted ranks.
type interval struct {
	low, high    uint64
	below, count int // the words under low, and in the range
	ranks        []int
	// A pass counts the words in buckets of 1<<shift each or, if there are no buckets, gathers them.
	buckets, shift int
}

// Survey is what one pass found in one part of the numbers.
type Survey struct {
	// The first pass finds how many words there are, and their range.
	Count     int
	Low, High uint64
	// Later ones find, for each open interval, its words or its buckets' counts.
	Found [][]uint64
}

// The open intervals share these, but each gets at least minBuckets.
const (
	passWords   = 1 << 16
	passBuckets = 1 << 12
	minBuckets  = 1 << 8
)

// NewSelection starts a search for each of qs.
func NewSelection(qs []float64) *Selection { return &Selection{qs: qs, found: map[int]uint64{}} }

// Done reports whether every quantile is found.
func (s *Selection) Done() bool { return s.begun && len(s.open) == 0 }

// Quantiles returns what was found as a slice of the numbers' type, which is empty if there were no numbers.
func (s *Selection) Quantiles(t *column.Type) reflect.Value {
	n := min(s.count, 1) * len(s.qs)
	result := reflect.MakeSlice(reflect.SliceOf(t.Go), n, n)
	for i, q := range s.qs[:n] {
		setWord(t, result.Index(i).Addr().UnsafePointer(), s.found[Rank(q, s.count)])
	}
	return result
}

// Survey reads one part of the numbers. It may be called for several at once.
func (s *Selection) Survey(in Input) (Survey, error) {
	survey := Survey{Low: math.MaxUint64}
	add := survey.measure
	if s.begun {
		add = s.sifter(&survey)
	}
	var words []uint64
	err := in(func(b *column.Batch) error {
		words = column.Scratch(words, b.Rows)
		loadWords(words, b.Vectors[0])
		add(words)
		return nil
	})
	return survey, err
}

func (s *Survey) measure(words []uint64) {
	low, high := s.Low, s.High
	for _, w := range words {
		low, high = min(low, w), max(high, w)
	}
	s.Count, s.Low, s.High = s.Count+len(words), low, high
}

// sifter returns what adds to a survey the words that lie in open intervals.
func (s *Selection) sifter(survey *Survey) func(words []uint64) {
	highs := slices.Repeat([]uint64{math.MaxUint64}, ceilPowerOfTwo(len(s.open)))
	for i, v := range s.open {
		if survey.Found = append(survey.Found, make([]uint64, v.buckets)); i < len(s.open)-1 {
			highs[i] = v.high
		}
	}
	// At first every word lies in the one interval.
	if v := s.open[0]; v.count == s.count && v.buckets > 0 {
		counts := survey.Found[0]
		return func(words []uint64) {
			for _, w := range words {
				counts[min((w-v.low)>>(v.shift&63), uint64(len(counts)-1))]++
			}
		}
	}
	var which []int32
	return func(words []uint64) {
		which = column.Scratch(which, len(words))
		countBelow(which, words, highs)
		open, found := s.open, survey.Found
		for row, w := range words {
			i := which[row]
			switch v := &open[i]; {
			case w-v.low > v.high-v.low:
			case v.buckets > 0:
				found[i][(w-v.low)>>(v.shift&63)]++
			default:
				found[i] = append(found[i], w)
			}
		}
	}
}

// Narrow ends a pass, given the surveys of all the parts.
func (s *Selection) Narrow(surveys []Survey) error {
	var narrower []interval
	if !s.begun {
		narrower = s.begin(surveys)
	}
	for i, v := range s.open {
		found, count := v.join(surveys, i)
		if count != v.count {
			return errors.New("the numbers differed when they were read again: Cache the dataset first")
		}
		if v.buckets > 0 {
			narrower = append(narrower, s.split(v, found)...)
			continue
		}
		selectAll(found, v.below, v.ranks)
		for _, rank := range v.ranks {
			s.found[rank] = found[rank-v.below]
		}
	}
	for i := range narrower {
		if v := &narrower[i]; v.count > max(passWords/len(narrower), minBuckets) {
			room := max(passBuckets/len(narrower), minBuckets)
			v.shift = max(0, bits.Len64(v.high-v.low)-bits.Len(uint(room-1)))
			v.buckets = int((v.high-v.low)>>v.shift) + 1
		}
	}
	s.begun, s.open = true, narrower
	return nil
}

// begin returns the interval of all the words, if there are any.
func (s *Selection) begin(surveys []Survey) []interval {
	all := interval{low: math.MaxUint64}
	for _, survey := range surveys {
		all.low, all.high, all.count = min(all.low, survey.Low), max(all.high, survey.High), all.count+survey.Count
	}
	if s.count = all.count; all.count == 0 {
		return nil
	}
	all.ranks = appendRanks(nil, s.qs, all.count)
	return []interval{all}
}

// join puts together what the surveys found in the interval at an index, and counts the words that it stands for.
func (v interval) join(surveys []Survey, index int) (found []uint64, count int) {
	found = make([]uint64, v.buckets)
	for _, survey := range surveys {
		if v.buckets == 0 {
			found = append(found, survey.Found[index]...)
			count = len(found)
			continue
		}
		for bucket, n := range survey.Found[index] {
			found[bucket] += n
			count += int(n)
		}
	}
	return found, count
}

// split records the ranks that lie in buckets of one word, and returns an interval for each other bucket that holds some.
func (s *Selection) split(v interval, counts []uint64) (narrower []interval) {
	for bucket, count := range counts {
		inside, _ := slices.BinarySearch(v.ranks, v.below+int(count))
		low := v.low + uint64(bucket)<<v.shift
		if v.shift == 0 {
			for _, rank := range v.ranks[:inside] {
				s.found[rank] = low
			}
		} else if inside > 0 {
			high := low + min(v.high-low, 1<<v.shift-1)
			narrower = append(narrower, interval{low: low, high: high, below: v.below, count: int(count), ranks: v.ranks[:inside]})
		}
		v.ranks, v.below = v.ranks[inside:], v.below+int(count)
	}
	return narrower
}
