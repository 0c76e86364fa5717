package shuffle

import (
	"math"
	"slices"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// Rank returns the index, among n sorted values, of quantile q: that of rank ceil(q*n).
func Rank(q float64, n int) int {
	// The product may land just above a whole number, as 0.07*100 does.
	return min(max(int(math.Ceil(q*float64(n)*(1-1e-15))), 1), n) - 1
}

// appendRanks fills an empty slice with the indexes that quantiles have among n values, in order.
func appendRanks(ranks []int, qs []float64, n int) []int {
	for _, q := range qs {
		ranks = append(ranks, Rank(q, n))
	}
	slices.Sort(ranks)
	return ranks
}

// Quantiles folds a leaf of numbers, or of pointers to numbers, into a slice with the exact value of
// each of qs. Nil pointers are left out, and a key with nothing else gets an empty slice.
func Quantiles(t *column.Type, qs []float64) Accumulator {
	number := t
	if t.Kind == column.Pointer {
		number = t.Elem
	}
	return Accumulator{
		In: Schema{t}, State: Schema{column.TypeFor[[]uint64]()}, Result: Schema{column.SliceOf(number)},
		start: func(a *account, lone bool) accumulator {
			s := &samples{account: a, number: number, qs: qs}
			if lone {
				return &spilledSamples{samples: s}
			}
			return s
		},
	}
}

// samples keeps every value of every key, as words. Its state is a key's words.
type samples struct {
	account        *account
	number         *column.Type
	qs             []float64
	words, grouped array[uint64]
	// States come before rows. So the first words are those of runs, and each of the others has an id.
	runs   array[run]
	ids    array[int32]
	ends   array[int32] // by key: counts of words, and once sealed their ends in grouped
	sealed bool

	ranks   []int
	results []uint64
}

// run is some consecutive words of one key.
type run struct{ id, length int32 }

func (s *samples) reserve(keys int, in []*column.Vector) bool {
	a, rows, n := s.account, in[0].Len(), len(s.words.items)
	var owners bool
	if in[0].Type.Kind == column.Slice {
		for _, words := range column.Values[[]uint64](in[0]) {
			n += len(words)
		}
		owners = s.runs.reserve(a, len(s.runs.items)+rows)
	} else {
		n += rows
		owners = s.ids.reserve(a, len(s.ids.items)+rows)
	}
	return owners && n < math.MaxInt32 && s.ends.reserve(a, keys) && s.words.reserve(a, n) && s.grouped.reserve(a, n)
}

func (s *samples) reset() {
	s.words.items, s.runs.items, s.ids.items, s.ends.items = s.words.items[:0], s.runs.items[:0], s.ids.items[:0], s.ends.items[:0]
	s.sealed = false
}

func (s *samples) add(ids, fresh []int32, b *column.Batch, _ bool) error {
	clear(s.ends.extend(len(fresh)))
	before, counts := len(s.words.items), s.ends.items
	switch v := b.Vectors[0]; v.Type.Kind {
	case column.Slice:
		for i, words := range column.Values[[]uint64](v)[:len(ids)] {
			s.words.items, s.runs.items = append(s.words.items, words...), append(s.runs.items, run{ids[i], int32(len(words))})
			counts[ids[i]] += int32(len(words))
		}
	case column.Pointer:
		for i, p := range column.Values[unsafe.Pointer](v)[:len(ids)] {
			if p != nil {
				s.words.items, s.ids.items = append(s.words.items, wordAt(s.number.Kind, p)), append(s.ids.items, ids[i])
				counts[ids[i]]++
			}
		}
	default:
		loadWords(s.words.extend(len(ids)), v)
		s.ids.items = append(s.ids.items, ids...)
		for _, id := range ids {
			counts[id]++
		}
	}
	s.account.content += 8 * int64(len(s.words.items)-before)
	return nil
}

func (s *samples) heaviest() int32 { return indexOfMax(s.ends.items) }

func indexOfMax(counts []int32) int32 {
	if len(counts) == 0 {
		return 0
	}
	return int32(slices.Index(counts, slices.Max(counts)))
}

// of returns the words of a key. Nothing is added afterwards, until reset.
func (s *samples) of(id int) []uint64 {
	if len(s.ends.items) == 1 {
		return s.words.items
	}
	if !s.sealed {
		s.seal()
	}
	start, end := span(s.ends.items, id)
	return s.grouped.items[start:end:end]
}

func (s *samples) seal() {
	words, next := s.words.items, s.ends.items
	grouped := s.grouped.items[:len(words)]
	startsFromCounts(next)
	for _, r := range s.runs.items {
		next[r.id] += int32(copy(grouped[next[r.id]:], words[:r.length]))
		words = words[r.length:]
	}
	groupByID(grouped, words, s.ids.items, next)
	s.sealed = true
}

func (s *samples) state(out []*column.Vector, from, to int) {
	runs := column.Resize[[]uint64](out[0], to-from)
	for i := range runs {
		runs[i] = s.of(from + i)
	}
}

// setResult makes row i of out the quantiles of n values, given the word of each index.
func (s *samples) setResult(out *column.Vector, i, n int, word func(index int) uint64) {
	if i == 0 {
		s.results = column.Scratch(s.results, out.Len()*len(s.qs)+1)
	}
	first := unsafe.Pointer(&s.results[i*len(s.qs)])
	qs := s.qs[:min(n, 1)*len(s.qs)]
	for j, q := range qs {
		setWord(s.number, unsafe.Add(first, uintptr(j)*s.number.Size), word(Rank(q, n)))
	}
	*(*[]byte)(out.At(i)) = unsafe.Slice((*byte)(first), len(qs))
}

func (s *samples) result(out []*column.Vector, from, to int) error {
	out[0].Resize(to - from)
	for i := range to - from {
		words := s.of(from + i)
		if len(words) > 1 {
			s.ranks = appendRanks(s.ranks[:0], s.qs, len(words))
			selectAll(words, 0, s.ranks)
		}
		s.setResult(out[0], i, len(words), func(index int) uint64 { return words[index] })
	}
	return nil
}

// spilledSamples finds the quantiles of one key whose values do not fit in memory.
type spilledSamples struct {
	*samples
	values *file
}

func (s *spilledSamples) reserve(keys int, in []*column.Vector) bool {
	a := s.account
	forced, overdraft := a.forced, a.overdraft
	a.forced = true
	ok := s.samples.reserve(keys, in)
	a.forced, a.limit = forced, a.limit+a.overdraft-overdraft
	return ok
}

func (s *spilledSamples) add(ids, fresh []int32, b *column.Batch, saved bool) error {
	schema := Schema{column.TypeFor[uint64]()}
	if s.values == nil {
		s.values = newFile(s.account.env, schema.Type())
	}
	if err := s.samples.add(ids, fresh, b, saved); err != nil {
		return err
	}
	words := schema.NewBatch()
	words.Rows = len(s.words.items)
	column.Wrap(words.Vectors[0], s.words.items)
	err := s.values.addAll(words)
	s.words.free(s.account)
	s.runs.free(s.account)
	s.ids.free(s.account)
	s.grouped.free(s.account)
	return err
}

func (s *spilledSamples) result(out []*column.Vector, _, _ int) error {
	defer s.values.remove()
	if err := s.values.finish(); err != nil {
		return err
	}
	selection := NewSelection(s.qs)
	for !selection.Done() {
		survey, err := selection.Survey(s.values.scan)
		if err != nil {
			return err
		}
		if err := selection.Narrow([]Survey{survey}); err != nil {
			return err
		}
	}
	out[0].Resize(1)
	s.setResult(out[0], 0, selection.count, func(index int) uint64 { return selection.found[index] })
	return nil
}
