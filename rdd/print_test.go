package rdd

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestPrintedPartsComeOnceAndInOrderHoweverTheyAreRetried(t *testing.T) {
	const partitions, lines = 4, 5
	line := func(partition int64, n int) string { return string([]byte{'a' + byte(partition), '0' + byte(n), '\n'}) }
	var want strings.Builder
	for n := range partitions * lines {
		want.WriteString(line(int64(n/lines), n%lines))
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var got strings.Builder
		p := &printer{action: &action{}, finished: map[int64]*printedPart{}, write: func(text []byte) error {
			got.Write(text)
			return nil
		}}
		attempts, written := [partitions]*printedPart{}, [partitions]int{}
		for p.head.Load() < partitions {
			switch k := r.Int64N(partitions); {
			case p.finished[k] != nil:
			case attempts[k] == nil || r.IntN(8) == 0:
				attempts[k], written[k] = &printedPart{printer: p, partition: k}, 0
			case written[k] == lines:
				_ = attempts[k].finish()
			default:
				_, _ = attempts[k].Write([]byte(line(k, written[k])))
				written[k]++
			}
		}
		if got.String() != want.String() {
			t.Fatalf("got %q", got.String())
		}
	}
}
