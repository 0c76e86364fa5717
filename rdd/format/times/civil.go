// Package times reads times as logs, spreadsheets and people write them.
//
// A Parser takes any common spelling, and a Layout is a quick equal of
// time.Parse. Both remember the zones that they have met, so each belongs to
// one goroutine, and neither allocates for a time that it accepts.
package times

import (
	"math"
	"time"

	"github.com/gospark/gospark/rdd/format/internal/swar"
)

const secondsPerDay = 24 * 60 * 60

// civil is a reading of a wall clock.
type civil struct {
	year, month, day, hour, minute, second, nanos int
}

func (c *civil) valid() bool {
	return uint(c.month-1) < 12 && c.day >= 1 && (c.day <= 28 || c.day <= daysIn(c.month, c.year)) &&
		uint(c.hour) < 24 && uint(c.minute) < 60 && uint(c.second) < 60 && c.year >= 0
}

// seconds is the Unix time at which a clock in UTC reads c.
func (c *civil) seconds() int64 {
	// Years are counted from March, which puts the leap day last, and from an
	// era early enough to keep the arithmetic unsigned.
	year, month := uint64(c.year+400), uint64(c.month)
	if month < 3 {
		year, month = year-1, month+12
	}
	const epoch = 719468 + 146097
	days := int64(year*365+year/4-year/100+year/400+(153*month-457)/5) + int64(c.day) - 1 - epoch
	return days*secondsPerDay + int64(c.hour*3600+c.minute*60+c.second)
}

func daysIn(month, year int) int {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// zones turns wall clocks into times, without a search of the zone's history for each.
type zones struct {
	home     *time.Location
	from, to int64 // home keeps offset throughout these Unix times
	offset   int

	last       *time.Location
	lastOffset int
	unnamed    map[int]*time.Location
}

func (z *zones) setHome(home *time.Location) {
	if z.home != home {
		z.home, z.from, z.to = home, 0, 0
	}
}

func (z *zones) remember(t time.Time) {
	_, z.offset = t.Zone()
	z.from, z.to = math.MinInt64/2, math.MaxInt64/2
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		z.from = start.Unix()
	}
	if !end.IsZero() {
		z.to = end.Unix()
	}
}

// atHome is time.Date in the home zone, for the clock that reads wall seconds.
func (z *zones) atHome(wall int64, nanos int) time.Time {
	// Near a change of offset a reading may occur twice or never; time.Date decides those.
	if wall-2*secondsPerDay > z.from && wall+2*secondsPerDay < z.to {
		return time.Unix(wall-int64(z.offset), int64(nanos)).In(z.home)
	}
	u := time.Unix(wall, 0).UTC()
	t := time.Date(u.Year(), u.Month(), u.Day(), u.Hour(), u.Minute(), u.Second(), nanos, z.home)
	z.remember(t)
	return t
}

// atOffset gives the time the home zone if that agrees with offset, as time.Parse does.
func (z *zones) atOffset(wall int64, nanos, offset int) time.Time {
	unix := wall - int64(offset)
	t := time.Unix(unix, int64(nanos))
	if unix < z.from || unix >= z.to {
		z.remember(t.In(z.home))
	}
	if offset == z.offset {
		return t.In(z.home)
	}
	if z.last == nil || z.lastOffset != offset {
		z.last, z.lastOffset = z.fixed(offset), offset
	}
	return t.In(z.last)
}

func (z *zones) fixed(offset int) *time.Location {
	zone := z.unnamed[offset]
	if zone == nil {
		if z.unnamed == nil {
			z.unnamed = map[int]*time.Location{}
		}
		zone = time.FixedZone("", offset)
		z.unnamed[offset] = zone
	}
	return zone
}

func isDigit(c byte) bool { return c-'0' < 10 }

// pair is the number that two digits spell, or is negative enough to stay so in a year.
func pair(a, b byte) int {
	a, b = a-'0', b-'0'
	if a > 9 || b > 9 {
		return -10000
	}
	return int(a)*10 + int(b)
}

// fraction reads the digits that start s as a part of a second.
func fraction(s string) (nanos, width int) {
	if len(s) >= 8 && isDigit(s[6]) {
		if n, ok := swar.Digits(swar.Load(s) ^ '0'*swar.Ones); ok {
			nanos, width = int(n), 8
		}
	}
	for ; width < len(s) && isDigit(s[width]); width++ {
		if width < 9 {
			nanos = nanos*10 + int(s[width]-'0')
		}
	}
	if width == 3 {
		return nanos * 1e6, width
	}
	for i := width; i < 9; i++ {
		nanos *= 10
	}
	return nanos, width
}

// offsetOf reads the parts of "+03:00" or "-0700".
func offsetOf(sign byte, hours, minutes int) (offset int, ok bool) {
	offset = hours*3600 + minutes*60
	if sign == '-' {
		offset = -offset
	}
	return offset, (sign == '+' || sign == '-') && uint(hours) < 24 && uint(minutes) < 60
}

// monthOf is the month whose English name starts with the three letters, in any case, or 0.
func monthOf(a, b, c byte) int {
	switch uint32(a)<<16 | uint32(b)<<8 | uint32(c) | 0x202020 {
	case 'j'<<16 | 'a'<<8 | 'n':
		return 1
	case 'f'<<16 | 'e'<<8 | 'b':
		return 2
	case 'm'<<16 | 'a'<<8 | 'r':
		return 3
	case 'a'<<16 | 'p'<<8 | 'r':
		return 4
	case 'm'<<16 | 'a'<<8 | 'y':
		return 5
	case 'j'<<16 | 'u'<<8 | 'n':
		return 6
	case 'j'<<16 | 'u'<<8 | 'l':
		return 7
	case 'a'<<16 | 'u'<<8 | 'g':
		return 8
	case 's'<<16 | 'e'<<8 | 'p':
		return 9
	case 'o'<<16 | 'c'<<8 | 't':
		return 10
	case 'n'<<16 | 'o'<<8 | 'v':
		return 11
	case 'd'<<16 | 'e'<<8 | 'c':
		return 12
	}
	return 0
}
