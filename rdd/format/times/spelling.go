package times

import (
	"strconv"
	"strings"
	"time"
)

// A reading is a time being taken apart.
type reading struct {
	civil
	rest      string
	hasYear   bool
	hasOffset bool
	offset    int
	zoneName  string
}

// parseSpelling reads whatever the quick paths of Parse do not.
func (p *Parser) parseSpelling(s string) (time.Time, error) {
	if t, ok, err := p.epoch(s); ok {
		return t, err
	}
	s = strings.TrimSpace(s)
	if len(s) > 2 && s[0] == '[' && s[len(s)-1] == ']' {
		s = s[1 : len(s)-1]
	}
	if t, ok, err := p.epoch(s); ok {
		return t, err
	}
	r := reading{rest: s}
	dateErr := r.date(p.order)
	if dateErr != nil && dateErr != ErrAmbiguous || !r.timeOfDay() { //nolint:errorlint // never wrapped
		return time.Time{}, errSpelling
	}
	r.trailingYear()
	r.zone()
	r.trailingYear()
	if r.rest != "" {
		return time.Time{}, errSpelling
	}
	leap := 0
	if r.second == 60 {
		r.second, leap = 59, 1
	}
	if !r.valid() {
		return time.Time{}, errRange
	}
	if dateErr != nil {
		return time.Time{}, dateErr
	}
	if !r.hasYear {
		r.year = p.yearOf(r.civil)
	}
	wall := r.seconds() + int64(leap)
	switch {
	case r.hasOffset:
		return p.zones.atOffset(wall, r.nanos, r.offset), nil
	case r.zoneName != "":
		return p.inAbbreviation(r.zoneName, wall, r.nanos)
	}
	return p.zones.atHome(wall, r.nanos), nil
}

// epoch reads a count since 1970, telling seconds to nanoseconds by its size.
func (p *Parser) epoch(s string) (t time.Time, isNumber bool, err error) {
	digits, whole := 0, uint64(0)
	for ; digits < len(s) && isDigit(s[digits]); digits++ {
		whole = whole*10 + uint64(s[digits]-'0')
	}
	rest, part := s[digits:], 0
	if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && isDigit(rest[1]) {
		var width int
		part, width = fraction(rest[1:])
		rest = rest[1+width:]
	}
	if digits == 0 || digits > 19 || whole > 1<<63-1 {
		return t, false, nil
	}
	if rest != "" {
		if rest[0]|0x20 != 'e' {
			return t, false, nil
		}
		f, err := strconv.ParseFloat(s, 64)
		if err != nil {
			return t, false, nil
		}
		return p.epoch(strconv.FormatFloat(f, 'f', -1, 64))
	}
	if (digits == 8 || digits == 12 || digits == 14) && (s[:2] == "19" || s[:2] == "20") {
		if r := (reading{rest: s}); r.date("") == nil && r.timeOfDay() && r.valid() {
			return t, false, nil // 20240304 is a date
		}
	}
	n, nanos := int64(whole), int64(part)
	switch {
	case n >= 20000 && n < 80000:
		return t, true, errSerial
	case n < 1e11:
		t = time.Unix(n, nanos)
	case n < 1e14:
		t = time.Unix(n/1e3, n%1e3*1e6+nanos/1e3)
	case n < 1e17:
		t = time.Unix(n/1e6, n%1e6*1e3+nanos/1e6)
	default:
		t = time.Unix(n/1e9, n%1e9)
	}
	return t.In(p.zones.home), true, nil
}

// number takes up to limit digits.
func (r *reading) number(limit int) (n, digits int) {
	for ; digits < limit && digits < len(r.rest) && isDigit(r.rest[digits]); digits++ {
		n = n*10 + int(r.rest[digits]-'0')
	}
	r.rest = r.rest[digits:]
	return n, digits
}

func (r *reading) letters() string {
	i := 0
	for i < len(r.rest) && r.rest[i]|0x20-'a' < 26 {
		i++
	}
	taken := r.rest[:i]
	r.rest = r.rest[i:]
	return taken
}

// skip takes any run of the bytes in set.
func (r *reading) skip(set string) { r.rest = strings.TrimLeft(r.rest, set) }

// take takes the next byte if it is in set, and returns it or 0.
func (r *reading) take(set string) byte {
	if r.rest == "" || strings.IndexByte(set, r.rest[0]) < 0 {
		return 0
	}
	c := r.rest[0]
	r.rest = r.rest[1:]
	return c
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

func (r *reading) monthName() bool {
	before := r.rest
	if name := r.letters(); len(name) >= 3 {
		if m := monthOf(name[0], name[1], name[2]); m != 0 && abbreviates(name, time.Month(m).String()) {
			r.month = m
			return true
		}
	}
	r.rest = before
	return false
}

func (r *reading) weekday() {
	before := r.rest
	name := r.letters()
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(name, day.String()) {
			r.skip("., ")
			return
		}
	}
	r.rest = before
}

func (r *reading) ordinal() {
	before := r.rest
	if suffix := r.letters(); suffix != "st" && suffix != "nd" && suffix != "rd" && suffix != "th" {
		r.rest = before
	}
}

// yearAfterName takes the year of "Mar 4, 2024" or "04-Mar-24", unless what follows is the hour.
func (r *reading) yearAfterName() {
	before := r.rest
	r.skip("-/., ")
	spaced := strings.HasSuffix(before[:len(before)-len(r.rest)], " ")
	year, digits := r.number(4)
	if digits == 4 || digits == 2 && (!spaced || !strings.HasPrefix(r.rest, ":")) {
		r.setYear(year, digits)
	} else {
		r.rest = before
	}
}

func (r *reading) setYear(year, digits int) {
	switch {
	case digits == 2 && year < 69:
		year += 2000
	case digits == 2:
		year += 1900
	}
	r.year, r.hasYear = year, true
}

func (r *reading) date(order string) error {
	r.weekday()
	if r.monthName() {
		r.skip("-/. ")
		r.day, _ = r.number(2)
		if r.rest != "" && isDigit(r.rest[0]) {
			return errSpelling
		}
		r.ordinal()
		r.yearAfterName()
		return nil
	}
	first, digits := r.number(8)
	switch digits {
	case 8:
		r.year, r.month, r.day, r.hasYear = first/10000, first/100%100, first%100, true
		return nil
	case 4:
		r.setYear(first, digits)
		separator := r.take("-/. ")
		if !r.monthName() {
			r.month, _ = r.number(2)
		}
		if separator == 0 || r.take("-/. ") != separator {
			return errSpelling
		}
		r.day, _ = r.number(2)
		return nil
	case 1, 2:
		r.ordinal()
		separator := r.take("-/.")
		r.skip(" ")
		if r.monthName() {
			r.day = first
			r.yearAfterName()
			return nil
		}
		return r.yearLast(first, separator, order)
	}
	return errSpelling
}

// yearLast reads the rest of a date such as 25/03/2024, 3/25/24 or 04.03.2024.
func (r *reading) yearLast(first int, separator byte, order string) error {
	second, _ := r.number(2)
	if separator == 0 || r.take("-/.") != separator {
		return errSpelling
	}
	r.skip(" ")
	year, digits := r.number(4)
	if digits != 2 && digits != 4 {
		return errSpelling
	}
	r.setYear(year, digits)
	r.day, r.month = first, second
	switch {
	case order == DayFirst, order == "" && separator == '.':
	case order == MonthFirst, second > 12:
		r.day, r.month = second, first
	case digits == 2 && first > 12:
		return errSpelling // 24/03/04 may start with its year
	case first <= 12 && first != second:
		return ErrAmbiguous
	}
	return nil
}

func (r *reading) timeOfDay() bool {
	if r.rest == "" {
		return true
	}
	if r.take("Tt:_-") == 0 {
		r.skip(", ")
		r.rest = strings.TrimPrefix(strings.TrimPrefix(r.rest, "at "), "- ")
	}
	var digits, minuteDigits int
	r.hour, digits = r.number(2)
	separator := r.take(":.")
	r.minute, minuteDigits = r.number(2)
	if digits == 0 || minuteDigits != 2 {
		return false
	}
	if separator == 0 && r.rest != "" && isDigit(r.rest[0]) || separator != 0 && r.take(string(separator)) != 0 {
		if r.second, digits = r.number(2); digits != 2 {
			return false
		}
		if len(r.rest) > 1 && isDigit(r.rest[1]) && r.take(".,:") != 0 {
			r.nanos, digits = fraction(r.rest)
			r.rest = r.rest[digits:]
		}
	}
	before := r.rest
	r.skip(" \u00a0\u202f")
	half := r.letters()
	am, pm := strings.EqualFold(half, "am"), strings.EqualFold(half, "pm")
	if !am && !pm {
		r.rest = before
		return true
	}
	if r.hour > 12 {
		return false
	}
	if r.hour %= 12; pm {
		r.hour += 12
	}
	return true
}

// trailingYear takes the year that date(1) puts last.
func (r *reading) trailingYear() {
	if r.hasYear {
		return
	}
	before := r.rest
	r.skip(" ")
	if year, digits := r.number(4); digits == 4 {
		r.setYear(year, digits)
	} else {
		r.rest = before
	}
}

func (r *reading) zone() {
	r.skip(" ")
	r.zoneName = r.letters()
	if r.zoneName != "" && r.zoneName != "GMT" && r.zoneName != "UTC" {
		return
	}
	before := r.rest
	sign := r.take("+-")
	hours, digits := r.number(2)
	colon := r.take(":")
	minutes, minuteDigits := r.number(2)
	r.offset, r.hasOffset = offsetOf(sign, hours, minutes)
	if !r.hasOffset || digits == 0 || minuteDigits == 1 || colon != 0 && minuteDigits == 0 {
		r.rest, r.hasOffset = before, false
		return
	}
	// Go, JavaScript and Java go on to name the zone: " CET m=+0.1", " (CET)", "[Europe/Paris]".
	switch {
	case strings.HasPrefix(r.rest, " (") && strings.HasSuffix(r.rest, ")"), strings.HasPrefix(r.rest, "[") && strings.HasSuffix(r.rest, "]"):
		r.rest = ""
	case len(r.rest) > 1 && r.rest[0] == ' ' && !isDigit(r.rest[1]):
		before = r.rest
		r.skip(" ")
		if r.take("+-") != 0 {
			r.number(4)
		} else if name := r.letters(); len(name) < 3 || len(name) > 5 || name != strings.ToUpper(name) {
			r.rest = before
		}
		if strings.HasPrefix(r.rest, " m=") {
			r.rest = strings.TrimLeft(r.rest[3:], "+-.0123456789")
		}
	}
}

// Order is the layout, DayFirst or MonthFirst, that alone makes s a date, or is empty.
func Order(s string) string {
	if s = strings.TrimSpace(s); len(s) < 6 || !isDigit(s[0]) {
		return ""
	}
	fits := func(order string) bool {
		r := reading{rest: s}
		return r.date(order) == nil && r.valid()
	}
	switch day, month := fits(DayFirst), fits(MonthFirst); {
	case day && !month:
		return DayFirst
	case month && !day:
		return MonthFirst
	}
	return ""
}
