package interp

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// A cached column of times is compared by its period where that settles it, and otherwise read.
func TestComparisonsOfCachedTimesAgreeWithALoop(t *testing.T) {
	s, r := newTestSession(t, Options{}), rand.New(rand.NewPCG(1, 2))
	s.must(`type Event struct { At, End time.Time; N int }
func moment(ms int) time.Time { return time.UnixMilli(1_700_000_000_000 + int64(ms)).UTC() }
func event(i int) Event {
	e := Event{moment(i * 250), moment(i*250 + i%7*400 - 1000), i}
	if i == 19_000 { e.At = time.Time{} }
	if i == 29_000 { e.At = time.Unix(math.MaxInt64, 0) }
	return e
}
const n = 30_000
events := sc.Range(0, n, 6).Map(event).Cache()
plain := sc.Range(0, n, 6).Map(event)
func sum(d RDD[Event]) int { return d.Map(func(e Event) int { return e.N + e.At.Nanosecond() }).Sum() }`)
	for range 6 {
		// Some bounds are those of a partition, to the nanosecond.
		from := r.IntN(6)*5000*250 + []int{0, -250, r.IntN(1e6)}[r.IntN(3)]
		s.must(fmt.Sprintf("from, to := moment(%d), moment(%d).Truncate(time.Second)", from, from+1000+r.IntN(4e6)))
		for _, test := range []string{
			"!e.At.Before(from) && e.At.Before(to)", "e.At.After(from) || to.Before(e.End)", "e.End.Before(e.At)", "e.At.Before(time.Now()) && e.At.Unix()%2 == 0",
		} {
			s.must(fmt.Sprintf(`{
				keep := func(e Event) bool { return %s }
				byLibrary := func(e Event) bool { defer func() {}(); return keep(e) }
				if got, want := sum(events.Filter(keep)), sum(plain.Filter(byLibrary)); got != want { panic(fmt.Sprint(got, want, from, to)) }
			}`, test))
		}
		s.must(`{
			first, last := from.Truncate(time.Second).Format(time.RFC3339), to.Format(time.RFC3339)
			if got, want := sum(events.Between(first, last)), sum(plain.Between(first, last)); got != want { panic(fmt.Sprint(got, want, first, last)) }
		}`)
	}
}
