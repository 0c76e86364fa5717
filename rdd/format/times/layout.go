package times

import (
	"strings"
	"time"
)

// The fixed-width elements of a layout.
const (
	longYear = iota
	monthNumber
	monthName
	paddedDay
	spacedDay
	hour24
	paddedMinute
	paddedSecond
	elements
)

// A Layout parses as package time does, errors included. It reads the usual
// spelling of numeric layouts itself, and leaves everything else to that package.
type Layout struct {
	text  string
	zones zones

	// A quick layout is a head of fixed width, a fraction, a gap, an offset and a tail.
	quick     bool
	width     int
	at        [elements]int // where each element starts in the head, or -1
	literals  []int         // where the head's other bytes are
	fractions bool          // the head ends in seconds, which a fraction may follow
	digits    int           // how many digits the fraction must have, or 0 for any
	gap, tail string
	offset    string

	// The last head that was read, and its seconds. The next line of a busy log has the same.
	head []byte
	wall int64
}

// NewLayout prepares a layout of package time.
func NewLayout(layout string) *Layout {
	l := &Layout{text: layout}
	l.quick = l.compile()
	return l
}

func (l *Layout) compile() bool {
	spellings := [elements]string{"2006", "01", "Jan", "02", "_2", "15", "04", "05"}
	for e := range l.at {
		l.at[e] = -1
	}
	literal := 0 // bytes since the last element
head:
	for i := 0; i < len(l.text); {
		for e, spelling := range spellings {
			if strings.HasPrefix(l.text[i:], spelling) && l.at[e] < 0 {
				if l.at[spacedDay] == i-2 && i >= 2 {
					return false // a day of one digit would run into this element
				}
				for ; literal > 0; literal-- {
					l.literals = append(l.literals, i-literal)
				}
				l.at[e] = i
				i += len(spelling)
				l.width = i
				continue head
			}
		}
		c := l.text[i]
		afterSeconds := l.at[paddedSecond] >= 0
		if !strings.Contains(`-/:T [("|.,`, l.text[i:i+1]) || afterSeconds && (c == '.' || c == ',') {
			break
		}
		i, literal = i+1, literal+1
	}
	if l.at[monthNumber] >= 0 && l.at[monthName] >= 0 || l.at[paddedDay] >= 0 && l.at[spacedDay] >= 0 {
		return false
	}
	rest := l.text[l.width:]
	l.fractions = l.at[paddedSecond] >= 0 && l.at[paddedSecond] == l.width-2
	if l.fractions && len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && (rest[1] == '0' || rest[1] == '9') {
		after := strings.TrimLeft(rest[1:], rest[1:2])
		if rest[1] == '0' {
			l.digits = len(rest) - 1 - len(after)
		}
		rest = after
	}
	for _, offset := range []string{"Z07:00", "Z0700", "-07:00", "-0700"} {
		if gap, tail, found := strings.Cut(rest, offset); found {
			l.gap, l.offset, rest = gap, offset, tail
			break
		}
	}
	l.tail = rest
	const inNoElement = `Z])"| UTCGM` // as in the tails Z] and GMT
	return l.width > 0 && l.digits <= 9 && (l.gap == "" || l.gap == " ") && strings.Trim(rest, inNoElement) == ""
}

// Parse equals time.Parse.
func (l *Layout) Parse(s string) (time.Time, error) {
	if t, ok := l.read(s, time.UTC, time.Local); ok {
		return t, nil
	}
	return time.Parse(l.text, s)
}

// ParseInLocation equals time.ParseInLocation.
func (l *Layout) ParseInLocation(s string, zone *time.Location) (time.Time, error) {
	if zone != nil {
		if t, ok := l.read(s, zone, zone); ok {
			return t, nil
		}
	}
	return time.ParseInLocation(l.text, s, zone)
}

// read takes a time with no offset to be in zone, and gives home to one whose offset agrees with it.
func (l *Layout) read(s string, zone, home *time.Location) (time.Time, bool) {
	if !l.quick || len(s) < l.width {
		return time.Time{}, false
	}
	if s[:l.width] != string(l.head) {
		c := civil{month: 1, day: 1}
		if !l.readHead(s, &c) {
			return time.Time{}, false
		}
		l.head, l.wall = append(l.head[:0], s[:l.width]...), c.seconds()
	}
	s = s[l.width:]
	nanos, digits := 0, 0
	if l.fractions && len(s) > 1 && (s[0] == '.' || s[0] == ',') && isDigit(s[1]) {
		nanos, digits = fraction(s[1:])
		s = s[1+digits:]
	}
	if l.digits != 0 && digits != l.digits || len(s) < len(l.gap)+len(l.tail) ||
		l.gap != "" && s[0] != ' ' || !strings.HasSuffix(s, l.tail) {
		return time.Time{}, false
	}
	s = s[len(l.gap) : len(s)-len(l.tail)]
	switch {
	case l.offset == "" && s == "" && zone != time.UTC:
		l.zones.setHome(zone)
		return l.zones.atHome(l.wall, nanos), true
	case l.offset == "":
		return time.Unix(l.wall, int64(nanos)).UTC(), s == ""
	case s == "Z":
		return time.Unix(l.wall, int64(nanos)).UTC(), l.offset[0] == 'Z'
	case len(s) != len(l.offset) || len(s) == 6 && s[3] != ':':
		return time.Time{}, false
	}
	offset, ok := offsetOf(s[0], pair(s[1], s[2]), pair(s[len(s)-2], s[len(s)-1]))
	if !ok {
		return time.Time{}, false
	}
	l.zones.setHome(home)
	return l.zones.atOffset(l.wall, nanos, offset), true
}

func (l *Layout) readHead(s string, c *civil) bool {
	for _, i := range l.literals {
		if s[i] != l.text[i] {
			return false
		}
	}
	if i := l.at[longYear]; i >= 0 {
		c.year = pair(s[i], s[i+1])*100 + pair(s[i+2], s[i+3])
	}
	if i := l.at[monthNumber]; i >= 0 {
		c.month = pair(s[i], s[i+1])
	} else if i := l.at[monthName]; i >= 0 {
		c.month = monthOf(s[i], s[i+1], s[i+2])
	}
	if i := l.at[paddedDay]; i >= 0 {
		c.day = pair(s[i], s[i+1])
	} else if i := l.at[spacedDay]; i >= 0 {
		c.day = spacedPair(s[i], s[i+1])
	}
	if i := l.at[hour24]; i >= 0 {
		c.hour = pair(s[i], s[i+1])
	}
	if i := l.at[paddedMinute]; i >= 0 {
		c.minute = pair(s[i], s[i+1])
	}
	if i := l.at[paddedSecond]; i >= 0 {
		c.second = pair(s[i], s[i+1])
	}
	return c.valid()
}

// spacedPair is pair for a number that may be padded with a space.
func spacedPair(a, b byte) int {
	if a == ' ' {
		a = '0'
	}
	return pair(a, b)
}
