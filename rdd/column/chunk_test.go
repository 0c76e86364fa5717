package column

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/scan"
)

type tree struct {
	Name     string
	Children []*tree
}

type record struct {
	ID      int
	Small   int8
	Wide    uint64
	OK      bool
	Ratio   float32
	Level   string
	Text    string
	At      time.Time
	Inner   struct{ A, b int32 }
	Words   []string
	Point   []float64
	Grid    [][]int
	Maybe   *int
	Tags    map[string][]int
	Dynamic any
	Pair    [2]string
	Fixed   [3]byte
	Tree    *tree
	Addr    netip.Addr
	Err     error
}

func randomRecord(r *rand.Rand, zones []*time.Location) record {
	word := func() string { return strings.Repeat(string(rune('a'+r.IntN(26))), r.IntN(4)) }
	rec := record{
		ID: 200 + r.IntN(50), Small: int8(r.Int()), Wide: r.Uint64() >> r.IntN(64), OK: r.IntN(2) == 0, Ratio: r.Float32(),
		Level: word(), Text: fmt.Sprint(r.Int()), Pair: [2]string{word(), word()}, Fixed: [3]byte{byte(r.Int())},
		Dynamic: []any{nil, 1.5, word(), map[string]any{"k": []any{word(), nil}}, &tree{Name: word()}}[r.IntN(5)],
	}
	rec.Inner.A, rec.Inner.b = r.Int32(), -r.Int32N(70000)
	if r.IntN(3) > 0 {
		rec.At = time.Unix(r.Int64N(2e9), r.Int64N(1e9)).In(zones[r.IntN(len(zones))])
		rec.Words, rec.Point = strings.Fields(word()+" "+word()), make([]float64, r.IntN(3))
		rec.Grid, rec.Maybe = [][]int{nil, {}, {r.Int()}}[:r.IntN(4)], new(r.Int())
		rec.Tags, rec.Tree = map[string][]int{word(): {1}}, &tree{word(), []*tree{{Name: word()}}}
		rec.Addr, rec.Err = netip.AddrFrom4([4]byte{10, byte(r.Int())}), io.EOF
	}
	return rec
}

func TestChunksGiveBackTheirRecords(t *testing.T) {
	typ := TypeFor[record]()
	zones := []*time.Location{time.UTC, time.FixedZone("", 19800)}
	for _, compact := range []bool{false, true} {
		r := rand.New(rand.NewPCG(1, 2))
		encoder, decoder := NewEncoder(typ, compact), NewDecoder(typ, All(typ))
		for _, n := range []int{0, 1, 3, 5000, 1025} {
			var want, got []record
			for range n {
				want = append(want, randomRecord(r, zones))
			}
			_ = EmitSlice(typ, reflect.ValueOf(want), All(typ), func(b *Batch) error {
				encoder.Append(b, nil)
				return nil
			})
			chunk := encoder.Finish()
			_ = decoder.Scan(chunk, func(b *Batch) error {
				b.CopyOut(typ, reflect.ValueOf(&got).Elem(), &Copier{})
				return nil
			})
			clear(chunk.Bytes)
			if len(got) != n {
				t.Fatalf("compact %v: got %d records, want %d", compact, len(got), n)
			}
			for i := range want {
				if !reflect.DeepEqual(got[i], want[i]) || got[i].Addr != want[i].Addr || any(got[i].Err) != any(want[i].Err) {
					t.Fatalf("compact %v, record %d of %d:\n got %+v\nwant %+v", compact, i, n, got[i], want[i])
				}
			}
		}
	}
}

func TestWholeSecondsThatAreCloseGetADictionary(t *testing.T) {
	typ := TypeFor[time.Time]()
	encoder, decoder := NewEncoder(typ, true), NewDecoder(typ, All(typ))
	for _, start := range []time.Time{time.Unix(1e9, 0).UTC(), time.Unix(-100, 5).In(time.FixedZone("", 19800))} {
		var want, got []time.Time
		for i := range 3000 {
			want = append(want, start.Add(time.Duration(i*7%300)*time.Second))
		}
		_ = EmitSlice(typ, reflect.ValueOf(want), All(typ), func(b *Batch) error {
			encoder.Append(b, nil)
			return nil
		})
		_ = decoder.Scan(encoder.Finish(), func(b *Batch) error {
			if b.Vectors[0].Dictionary == nil {
				t.Error("no dictionary")
			}
			got = append(got, Values[time.Time](b.Vectors[0])...)
			return nil
		})
		if !slices.Equal(got, want) {
			t.Errorf("the times from %v came back changed", start)
		}
	}
}

type fakePiece struct{ first int }

func (fakePiece) File() string        { return "app.log" }
func (p fakePiece) FirstLine() int    { return p.first }
func (fakePiece) Modified() time.Time { return time.Time{} }

func TestCompactChunksKeepOriginsAndFindDictionaries(t *testing.T) {
	typ := TypeFor[string]()
	lines := slices.Repeat([]string{"GET /index.html", "POST /cart"}, 1500)
	b := NewBatch(typ, All(typ))
	Wrap(b.Vectors[0], lines)
	b.Rows, b.Origin = len(lines), &Lines{fakePiece{100}, 5}
	encoder := NewEncoder(typ, true)
	encoder.Append(b, nil)
	encoder.Append(b, []int32{7})
	chunk := encoder.Finish()
	if len(chunk.Bytes) > 4*len(lines) {
		t.Errorf("%d bytes for %d rows of two strings", len(chunk.Bytes), len(lines))
	}
	var places []string
	_ = NewDecoder(typ, All(typ)).Scan(chunk, func(b *Batch) error {
		if b.Vectors[0].Dictionary == nil {
			t.Error("no dictionary")
		}
		places = append(places, b.Place(b.Rows-1).String())
		return nil
	})
	if want := []string{"app.log:2152", "app.log:112"}; !slices.Equal(places, want) {
		t.Errorf("places %v, want %v", places, want)
	}
}

func TestStringsThatShareATagStayApart(t *testing.T) {
	const a, b = "27958553", "35754925"
	if tagOf(scan.Hash(a)) != tagOf(scan.Hash(b)) {
		t.Fatal("the hash has changed: find another pair")
	}
	typ, want := TypeFor[string](), slices.Concat(slices.Repeat([]string{a, "other"}, BatchRows), []string{b, a})
	batch, encoder := NewBatch(typ, All(typ)), NewEncoder(typ, true)
	Wrap(batch.Vectors[0], want)
	batch.Rows = len(want)
	encoder.Append(batch, nil)
	var got []string
	_ = NewDecoder(typ, All(typ)).Scan(encoder.Finish(), func(b *Batch) error {
		got = append(got, Values[string](b.Vectors[0])...)
		return nil
	})
	if !slices.Equal(got, want) {
		t.Errorf("the rows end in %q, want %q", got[len(got)-2:], want[len(want)-2:])
	}
}

func TestCopierFollowsCyclesAndCopiesBorrowedText(t *testing.T) {
	text := []byte("root")
	root := &tree{Name: unsafe.String(&text[0], len(text))}
	root.Children = []*tree{root}
	copied := new(Copier).Copy(reflect.ValueOf(root)).Interface().(*tree)
	clear(text)
	if copied == root || copied.Children[0] != copied || copied.Name != "root" {
		t.Errorf("bad copy: %p of %p, child %p, name %q", copied, root, copied.Children[0], copied.Name)
	}
}
