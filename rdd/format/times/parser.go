package times

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gospark/gospark/rdd/format/internal/swar"
)

// The layouts that are not package time's. They settle dates such as
// 03/04/2024, and leave every other spelling to be recognised.
const (
	DayFirst   = "day-first"
	MonthFirst = "month-first"
)

var (
	// ErrAmbiguous is the error for a date that reads both ways.
	ErrAmbiguous = errors.New("the day and the month could be either way round; tag the field `layout:\"" + DayFirst + "\"` or `layout:\"" + MonthFirst + "\"`")
	// ErrZone is the error for an abbreviation that is not the parser's own zone's and could be several others'.
	ErrZone = errors.New("the zone's abbreviation is unknown or has several meanings; name its zone with --tz")

	errSpelling = errors.New("not a time in a known spelling; a `layout` tag can describe it")
	errRange    = errors.New("no such date or time of day")
	errSerial   = errors.New("it could be a spreadsheet's day number or seconds since 1970; save the column as dates")
)

// A Parser reads times in one layout, or in any common spelling.
type Parser struct {
	// Written is when the text was written. A time that names no year takes
	// the latest one that does not put it after then.
	Written time.Time

	zones  zones
	order  string  // DayFirst, MonthFirst or ""
	layout *Layout // nil for any spelling

	// Neighbouring lines nearly always share their date.
	date      [2]uint64
	midnight  int64
	dateKnown bool
}

// NewParser returns a parser that takes times which name no zone to be in
// zone. The layout is package time's, DayFirst, MonthFirst, or empty.
func NewParser(layout string, zone *time.Location) *Parser {
	p := &Parser{}
	p.zones.setHome(zone)
	switch layout {
	case "", DayFirst, MonthFirst:
		p.order = layout
	default:
		p.layout = NewLayout(layout)
	}
	return p
}

// Parse reads s, keeping its offset and nanoseconds. Its errors do not quote s.
func (p *Parser) Parse(s string) (time.Time, error) {
	if p.layout != nil {
		return p.parseLayout(s)
	}
	if wall, rest, ok := p.usual(s); ok {
		nanos := 0
		if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && isDigit(rest[1]) {
			var width int
			nanos, width = fraction(rest[1:])
			rest = rest[1+width:]
		}
		switch rest {
		case "Z":
			return time.Unix(wall, int64(nanos)).UTC(), nil
		case "":
			return p.zones.atHome(wall, nanos), nil
		}
		if offset, ok := usualOffset(rest); ok {
			return p.zones.atOffset(wall, nanos, offset), nil
		}
	} else if t, ok := p.Stamp(s); ok {
		return t, nil
	}
	return p.parseSpelling(s)
}

// Valid reports whether Parse would accept s, and is quicker.
func (p *Parser) Valid(s string) bool {
	if p.layout == nil {
		if _, rest, ok := p.usual(s); ok {
			if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && isDigit(rest[1]) {
				i := 2
				for i < len(rest) && isDigit(rest[i]) {
					i++
				}
				rest = rest[i:]
			}
			if rest == "Z" || rest == "" {
				return true
			}
			if _, ok := usualOffset(rest); ok {
				return true
			}
		}
	}
	_, err := p.Parse(s)
	return err == nil
}

// usual reads the "2006-01-02T15:04:05" or "02/Jan/2006:15:04:05" that starts s, or a lone "2006-01-02".
func (p *Parser) usual(s string) (wall int64, rest string, ok bool) {
	if len(s) < 19 {
		if len(s) != len(time.DateOnly) || s[4] != '-' || s[7] != '-' {
			return 0, "", false
		}
		c := yearFirst(s)
		return c.seconds(), "", c.valid()
	}
	width, date := 11, [2]uint64{swar.Load(s), swar.Load(s[3:])}
	if s[2] == '/' {
		if width, date[1] = 12, swar.Load(s[4:]); len(s) < 20 {
			return 0, "", false
		}
	}
	if (date[0] != p.date[0] || date[1] != p.date[1] || !p.dateKnown) && !p.readDate(s[:width], date) {
		return 0, "", false
	}
	seconds, ok := clock(swar.Load(s[width:]))
	return p.midnight + seconds, s[width+8:], ok
}

func (p *Parser) readDate(s string, date [2]uint64) bool {
	var c civil
	switch {
	case len(s) == 12 && s[6] == '/' && s[11] == ':':
		c = civil{year: pair(s[7], s[8])*100 + pair(s[9], s[10]), month: monthOf(s[3], s[4], s[5]), day: pair(s[0], s[1])}
	case len(s) == 11 && (s[4] == '-' || s[4] == '/') && s[7] == s[4] && (s[10] == 'T' || s[10] == ' '):
		c = yearFirst(s)
	}
	if !c.valid() {
		return false
	}
	p.date, p.midnight, p.dateKnown = date, c.seconds(), true
	return true
}

func yearFirst(s string) civil {
	return civil{year: pair(s[0], s[1])*100 + pair(s[2], s[3]), month: pair(s[5], s[6]), day: pair(s[8], s[9])}
}

// clock reads the eight bytes of "15:04:05" as seconds since midnight.
func clock(text uint64) (seconds int64, ok bool) {
	const zero = 0x30303a30303a3030 // "00:00:00"
	const room = 0x767a7f767a7f767d // what each byte's largest value lacks of 0x7f
	v := text ^ zero
	pairs := v*10 + v>>8
	hour := pairs & 0xff
	return int64(hour*3600 + (pairs>>24&0xff)*60 + pairs>>48&0xff), (v|(v+room))&swar.Highs == 0 && hour < 24
}

// usualOffset reads "+03:00", "+0300" and " +0300".
func usualOffset(s string) (int, bool) {
	switch {
	case len(s) == 6 && s[0] == ' ':
		return offsetOf(s[1], pair(s[2], s[3]), pair(s[4], s[5]))
	case len(s) == 6 && s[3] == ':', len(s) == 5:
		return offsetOf(s[0], pair(s[1], s[2]), pair(s[len(s)-2], s[len(s)-1]))
	}
	return 0, false
}

// Stamp reads exactly syslog's "Jan _2 15:04:05".
func (p *Parser) Stamp(s string) (time.Time, bool) {
	if len(s) != 15 || s[3] != ' ' || s[6] != ' ' {
		return time.Time{}, false
	}
	seconds, ok := clock(swar.Load(s[7:]))
	if !ok {
		return time.Time{}, false
	}
	date := [2]uint64{swar.Load(s) << 8, uint64(p.Written.Unix())}
	if date != p.date || !p.dateKnown {
		c := civil{month: monthOf(s[0], s[1], s[2]), day: spacedPair(s[4], s[5])}
		if !c.valid() {
			return time.Time{}, false
		}
		c.year = p.yearOf(c)
		p.date, p.midnight, p.dateKnown = date, c.seconds(), true
	}
	return p.zones.atHome(p.midnight+seconds, 0), true
}

// yearOf is the latest year in which c's date exists and had come when the text was written.
func (p *Parser) yearOf(c civil) int {
	written := p.Written
	if written.IsZero() {
		written = time.Now()
	}
	// The writer's zone and clock may be ahead of ours.
	limit := written.Add(48 * time.Hour).UTC()
	date := civil{year: limit.Year(), month: c.month, day: c.day}
	for date.year > 0 && (!date.valid() || date.seconds() > limit.Unix()) {
		date.year--
	}
	return date.year
}

func (p *Parser) parseLayout(s string) (time.Time, error) {
	layout := p.layout.text
	t, err := p.layout.ParseInLocation(s, p.zones.home)
	if err != nil {
		return t, fmt.Errorf("not a time in the layout %q", layout)
	}
	if t.Year() == 0 && !strings.Contains(layout, "06") && strings.Contains(layout, "2") {
		year := p.yearOf(civil{month: int(t.Month()), day: t.Day()})
		t = time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location())
	}
	if p.layout.quick || t.Location() == p.zones.home || strings.Contains(layout, "07") {
		return t, nil
	}
	// Package time takes an abbreviation that it does not know to mean UTC.
	if name, offset := t.Zone(); offset == 0 {
		return p.inAbbreviation(name, t.Unix(), t.Nanosecond())
	}
	return t, nil
}

// inAbbreviation is the time at which a clock in the zone called name reads wall.
func (p *Parser) inAbbreviation(name string, wall int64, nanos int) (time.Time, error) {
	t := p.zones.atHome(wall, nanos)
	// The neighbours settle the hour that the end of summer time repeats.
	for _, shift := range [...]time.Duration{0, -time.Hour, time.Hour} {
		if home, offset := t.Add(shift).Zone(); home == name {
			return p.zones.atOffset(wall, nanos, offset), nil
		}
	}
	switch hours, known := hoursOf(strings.ToUpper(name)); {
	case !known:
		return time.Time{}, ErrZone
	case hours == 0:
		return time.Unix(wall, int64(nanos)).UTC(), nil
	default:
		return p.zones.atOffset(wall, nanos, hours*3600), nil
	}
}

// IsZone reports whether a word is a zone's abbreviation, be it one that needs the right home zone to be read.
func IsZone(word string) bool {
	const others = " ACDT ACST ADT ART AST BRT BST CAT CLT COT CST EAT GST HDT ICT IDT IST MEST MET MYT NDT NPT NST PHT PKT SST TRT WAT WIB WIT WITA "
	if len(word) < 3 || len(word) > 4 {
		return false
	}
	_, known := hoursOf(word)
	return known || strings.Contains(others, " "+word+" ")
}

// hoursOf is the offset of a zone whose abbreviation has one usual meaning.
func hoursOf(name string) (hours int, known bool) {
	switch name {
	case "Z", "UT", "UTC", "GMT", "WET":
	case "HST":
		hours = -10
	case "AKST":
		hours = -9
	case "PST", "AKDT":
		hours = -8
	case "PDT", "MST":
		hours = -7
	case "MDT":
		hours = -6
	case "EST", "CDT":
		hours = -5
	case "EDT":
		hours = -4
	case "CET", "WEST":
		hours = 1
	case "CEST", "EET", "SAST":
		hours = 2
	case "EEST", "MSK":
		hours = 3
	case "HKT", "SGT", "AWST":
		hours = 8
	case "JST", "KST":
		hours = 9
	case "AEST":
		hours = 10
	case "AEDT":
		hours = 11
	case "NZST":
		hours = 12
	case "NZDT":
		hours = 13
	default:
		return 0, false
	}
	return hours, true
}
