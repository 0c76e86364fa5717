package parquetfile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/parquet-go/parquet-go"
)

// Times are written in microseconds, which Spark reads and which reach any year.
// Only a column that would lose digits that way is written in nanoseconds.

// ErrNeedsNanos says that a time did not fit its column's microseconds. The column is now
// among the NanoColumns, and all the files that share those must be written again.
var ErrNeedsNanos = errors.New("a time needs nanoseconds")

// NanoColumns is the set of columns that the Writers of one save have found to need nanoseconds. The zero set is empty.
type NanoColumns struct{ indexes sync.Map }

func (n *NanoColumns) has(column int) bool {
	_, found := n.indexes.Load(column)
	return found
}

// shredTimes is shredAll for times. A run of equal ones, as logs have, is converted once.
func (s *shredder) shredTimes(p *part, first unsafe.Pointer, stride uintptr, n int) error {
	out := slices.Grow(s.values[p.from], n)[:n]
	s.values[p.from], s.bytes = out, s.bytes+8*n
	var previous time.Time
	null := parquet.NullValue().Level(0, 0, p.from)
	value := null
	for row := range out {
		switch t := *(*time.Time)(unsafe.Add(first, uintptr(row)*stride)); {
		case t == previous: //nolint:staticcheck // the same bits are enough
		case t.IsZero():
			previous, value = t, null
		default:
			units, err := s.timestamp(p, t)
			if err != nil {
				return err
			}
			previous, value = t, parquet.Int64Value(units).Level(0, 1, p.from)
		}
		out[row] = value
	}
	return nil
}

// timestamp counts the units of p's column since 1970.
func (s *shredder) timestamp(p *part, t time.Time) (int64, error) {
	const nanoRange, microRange = math.MaxInt64 / 1_000_000_000, math.MaxInt64 / 1_000_000 // in seconds
	switch distance := max(t.Unix(), -t.Unix()); {
	case p.storage == asMicros && t.Nanosecond()%1000 != 0:
		s.nanos.indexes.Store(p.from, true)
		return 0, ErrNeedsNanos
	case distance >= microRange:
		return 0, fmt.Errorf("%s is in the year %d, which Parquet cannot hold", p.name, t.Year())
	case p.storage != asNanos:
		return t.UnixMicro(), nil
	case distance >= nanoRange:
		return 0, fmt.Errorf("%s has times with nanoseconds, which Parquet holds only from 1678 to 2261, and also %s; to drop the nanoseconds, tag the field `parquet:\",micros\"`",
			p.name, t.Format(time.RFC3339))
	}
	return t.UnixNano(), nil
}
