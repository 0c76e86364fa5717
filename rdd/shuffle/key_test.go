package shuffle

import (
	"cmp"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// distinctCount checks that hashing and sorting agree on the number of different keys, and returns it.
func distinctCount[T any](t *testing.T, keys ...T) int {
	t.Helper()
	env, _ := newEnv(t, t.Context(), ample, false)
	distinct := outputOf[T](t, func(emit column.Emit) error { return Aggregation{Key: schemaFor[T]()}.Run(env, inputOf(keys), emit) })
	var c Comparer
	compare := func(a, b T) int { return c.Values(column.TypeFor[T](), unsafe.Pointer(&a), unsafe.Pointer(&b)) }
	slices.SortFunc(keys, compare)
	if n := len(slices.CompactFunc(keys, func(a, b T) bool { return compare(a, b) == 0 })); n != len(distinct) {
		t.Errorf("%T: %d keys by order and %d by hash", keys, n, len(distinct))
	}
	return len(distinct)
}

func TestKeyEquality(t *testing.T) {
	type node struct{ Next *node }
	type two struct{ A, B string }
	ring, otherRing := &node{}, &node{}
	ring.Next, otherRing.Next = ring, otherRing
	now, minusZero := time.Now(), math.Copysign(0, -1)
	for name, c := range map[string]struct{ got, want int }{
		"floats":     {distinctCount(t, 0, minusZero, math.NaN(), -math.NaN(), math.Inf(-1)), 3},
		"float32":    {distinctCount(t, 0, float32(minusZero), 1), 2},
		"arrays":     {distinctCount(t, [2]float64{0, math.NaN()}, [2]float64{minusZero, math.NaN()}, [2]float64{}), 2},
		"times":      {distinctCount(t, now, now.Round(0), now.In(time.FixedZone("", 3600)), now.Add(1), time.Time{}), 3},
		"strings":    {distinctCount(t, "", "\x00", "\x00\x00", "", strings.Repeat("a", 15), strings.Repeat("a", 16)), 5},
		"structs":    {distinctCount(t, two{"a", "b"}, two{"ab", ""}, two{"b", "a"}, two{"a", "b"}), 3},
		"empty":      {distinctCount(t, struct{}{}, struct{}{}), 1},
		"pointers":   {distinctCount(t, new(1), new(1), new(0), nil), 3},
		"slices":     {distinctCount(t, []string{"a", ""}, []string{"a"}, []string{"a"}, nil, []string{}), 3},
		"maps":       {distinctCount(t, map[int]string{1: "a", 2: "b"}, map[int]string{2: "b", 1: "a"}, map[int]string{1: "b", 2: "a"}), 2},
		"interfaces": {distinctCount[any](t, 1, 1, int64(1), "1", nil, []int{1}, []int{1}), 5},
		"cycles":     {distinctCount(t, ring, otherRing, &node{}), 2},
		"addresses":  {distinctCount(t, netip.MustParseAddr("1.2.3.4"), netip.MustParseAddr("1.2.3.4"), netip.MustParseAddr("::ffff:1.2.3.4")), 2},
	} {
		if c.got != c.want {
			t.Errorf("%s: %d different keys, want %d", name, c.got, c.want)
		}
	}
}

func TestHashesAreFixedAndIgnoreWhereAStringLies(t *testing.T) {
	page := strings.Repeat("z", 3*4096)
	for length := range 70 {
		var texts []string
		for start := range 4200 {
			texts = append(texts, page[start:start+length])
		}
		v := column.NewVector(column.TypeFor[string]())
		column.Wrap(v, texts)
		if hashes := new(Hasher).Hash([]*column.Vector{v}, len(texts)); slices.Min(hashes) != slices.Max(hashes) {
			t.Fatalf("strings of length %d hash differently", length)
		}
	}
	if got := scan.Hash("the order of results depends on this"); got != 0x174285f97eb13842 {
		t.Errorf("the hash changed to %#x", got)
	}
}

func TestIndexSurvivesEqualHashes(t *testing.T) {
	env, _ := newEnv(t, t.Context(), ample, false)
	a := newAccount(env, "test", nil)
	defer a.close()
	x, want := newIndex(a, schemaFor[string]()), map[string]int32{}
	key := schemaFor[string]().NewBatch().Vectors
	for round, rows := range slices.Collect(slices.Chunk(randomRows(1, 3000, 700), 5)) {
		var texts []string
		var hashes []uint64
		for _, r := range rows {
			texts, hashes = append(texts, r.Key), append(hashes, scan.Hash(r.Key)%300)
			if _, ok := want[r.Key]; !ok {
				want[r.Key] = int32(len(want))
			}
		}
		column.Wrap(key[0], texts)
		x.reserve(x.len + len(rows))
		ids, _ := x.lookUpHashes(key, hashes, true)
		for i, text := range texts {
			if ids[i] != want[text] {
				t.Fatalf("round %d: %q has id %d, want %d", round, text, ids[i], want[text])
			}
		}
	}
}

func TestDictionaryCodesGiveTheSameIDs(t *testing.T) {
	env, _ := newEnv(t, t.Context(), ample, false)
	a := newAccount(env, "test", nil)
	defer a.close()
	x, key := newIndex(a, schemaFor[string]()), schemaFor[string]().NewBatch().Vectors
	dictionary := func(entries ...string) *column.Dictionary {
		d := &column.Dictionary{Entries: column.NewVector(column.TypeFor[string]())}
		column.Wrap(d.Entries, entries)
		return d
	}
	x.reserve(100)
	key[0].WrapCodes(dictionary("unused", "a", "b", "a"), []uint16{2, 2, 3, 1})
	ids, fresh := x.add(key, 4)
	expect(t, slices.Concat(ids, fresh), []int32{0, 0, 1, 1, 0, 2})
	key[0].WrapCodes(dictionary("a", "unused"), []uint16{1, 0})
	expect(t, x.find(key, 2), []int32{absent, 1})
	expect(t, x.find(key, 2), []int32{absent, 1})

	x, key = newIndex(a, schemaFor[row[string, string]]()), schemaFor[row[string, string]]().NewBatch().Vectors
	x.reserve(100)
	key[0].WrapCodes(dictionary("a", "b"), []uint16{0, 1, 0, 1, 0})
	key[1].WrapCodes(dictionary("a", "b", "a"), []uint16{1, 0, 2, 2, 0})
	ids, fresh = x.add(key, 5)
	expect(t, slices.Concat(ids, fresh), []int32{0, 1, 2, 1, 2, 0, 1, 2})
}

func TestSortFollowsTheNaturalOrder(t *testing.T) {
	type record struct {
		Text  string
		Small int8
		When  time.Time
		Pair  [2]int
		X     float64
		Maybe *string
		Place int
	}
	random := rand.New(rand.NewPCG(2, 0))
	texts := []string{"", "\x00", "abcdefg", "abcdefg\x00", "abcdefgh", "abcdefghijklmn", "abcdefghijklmno", "\xff"}
	for _, tail := range texts {
		texts = append(texts, strings.Repeat("long ", 9)+tail, "b"+tail+strings.Repeat("-", 30))
	}
	floats := []float64{math.Inf(-1), -1.5, 0, math.Copysign(0, -1), 1e-300, math.Inf(1), math.NaN()}
	var rows []record
	for i := range 4000 {
		rows = append(rows, record{
			texts[random.IntN(len(texts))], int8(random.IntN(5) * 60), time.Unix(random.Int64N(3)*1e11-1e11, random.Int64N(2)).UTC(),
			[2]int{random.IntN(3)*300 - 300, -random.IntN(3)}, floats[random.IntN(len(floats))], []*string{nil, &texts[0], &texts[2]}[random.IntN(3)], i,
		})
	}
	length := func(s *string) int {
		if s == nil {
			return -1
		}
		return len(*s)
	}
	env, _ := newEnv(t, t.Context(), ample, false)
	for range 40 {
		var key SortKey
		for _, leaf := range random.Perm(6)[:1+random.IntN(4)] {
			key = append(key, SortLeaf{leaf, random.IntN(2) == 0})
		}
		got := outputOf[record](t, func(emit column.Emit) error { return Sort(env, schemaFor[record](), key, inputOf(rows), emit) })
		if len(got) != len(rows) || !slices.IsSortedFunc(got, func(a, b record) int {
			orders := []int{
				cmp.Compare(a.Text, b.Text), cmp.Compare(a.Small, b.Small), a.When.Compare(b.When),
				slices.Compare(a.Pair[:], b.Pair[:]), cmp.Compare(a.X, b.X), length(a.Maybe) - length(b.Maybe),
			}
			for _, l := range key {
				if orders[l.Leaf] != 0 && l.Descending {
					return -orders[l.Leaf]
				} else if orders[l.Leaf] != 0 {
					return orders[l.Leaf]
				}
			}
			return a.Place - b.Place
		}) {
			t.Fatalf("not stably sorted by %v", key)
		}
	}
}
