package infer

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/jsonlex"
	"github.com/gospark/gospark/rdd/format/times"
)

// maxDepth is how deeply JSON is looked into. Deeper values are left dynamic.
const maxDepth = 6

// Up to maxOddities values that are not numbers, among others that are, are worth a comment.
const maxOddities = 5

// types is a set of the types that a scalar could be read into, besides string.
type types uint16

const (
	asBool types = 1 << iota
	asInt
	asFloat
	asEitherMark // a number, once the decimal mark is given
	asEpoch
	asDuration
	asTime       // in any order of day and month that it settles itself
	asDayFirst   // once that order is given
	asMonthFirst // likewise
	anyType      = 1<<iota - 1
	anyTime      = asTime | asDayFirst | asMonthFirst
)

// A tally is what the sample says about one key, column or group.
type tally struct {
	key string

	scalars, objects, arrays int
	blanks, placeholders     int   // scalars that are empty, or are "-" and the like
	strings                  int   // scalars that JSON quoted
	misfits                  types // those that some scalar does not fit
	example                  string
	unit                     string // the first value's currency or percent sign
	numbers, oddities        int    // until there are too many of the latter
	oddity                   string

	lastRecord int // so that a repeated key counts once
	records    int // how many had the key, with a value other than null

	members  []*tally
	byKey    map[string]*tally
	elements *survey // of its arrays, with each element for a record
}

// survey tallies the values of a sample.
type survey struct {
	root    tally
	records int
	table   bool             // numbers may be written as people do
	decimal byte             // their decimal mark, if it is known
	clocks  [3]*times.Parser // for asTime, asDayFirst and asMonthFirst
}

// newSurvey takes the order of days and months, if the input as a whole settles it.
func (o *opening) newSurvey(order string) *survey {
	zone := cmp.Or(o.Zone, time.Local)
	return &survey{clocks: [...]*times.Parser{
		times.NewParser(order, zone), times.NewParser(times.DayFirst, zone), times.NewParser(times.MonthFirst, zone),
	}}
}

func (t *tally) member(key string) *tally {
	m := t.byKey[key]
	if m == nil {
		if t.byKey == nil {
			t.byKey = map[string]*tally{}
		}
		m = &tally{key: key}
		t.byKey[key], t.members = m, append(t.members, m)
	}
	return m
}

func (s *survey) present(t *tally) {
	if t.lastRecord != s.records {
		t.lastRecord = s.records
		t.records++
	}
}

// json tallies a valid JSON value.
func (s *survey) json(t *tally, text string, depth int) {
	switch text[0] {
	case 'n':
	case '"':
		t.strings++
		s.scalar(t, jsonlex.Unescape(text[1:len(text)-1]))
	case '{', '[':
		s.present(t)
		if text[0] == '{' {
			t.objects++
		} else if t.arrays++; t.elements == nil {
			t.elements = &survey{clocks: s.clocks}
		}
		if depth == maxDepth {
			return
		}
		for key, value := range jsonlex.Members(text) {
			if text[0] == '{' {
				s.json(t.member(key), value, depth+1)
				continue
			}
			t.elements.records++
			if t.elements.json(&t.elements.root, value, depth+1); value == "null" {
				t.elements.root.blanks++
			}
		}
	default:
		s.scalar(t, text)
	}
}

func (s *survey) scalar(t *tally, text string) {
	s.present(t)
	t.scalars++
	switch text = strings.TrimSpace(text); {
	case text == "":
		t.blanks++
	case field.IsPlaceholder(text):
		t.placeholders++
	case t.misfits != anyType || t.oddities <= maxOddities:
		if t.example == "" {
			t.unit = field.Symbol(text)
		}
		// A bare number fits a field with a unit, but another symbol's number does not.
		fit := s.fits(cmp.Or(field.WithoutUnit(text, t.unit), text), anyType&^t.misfits)
		if t.misfits |= anyType &^ fit; fit&asEitherMark != 0 {
			t.numbers++
		} else if t.oddities++; t.oddity == "" {
			t.oddity = text
		}
		if t.example == "" || t.example == "0" || t.misfits&asFloat != 0 && t.misfits&asEitherMark == 0 && strings.Contains(text, ",") {
			t.example = text
		}
	}
}

// fits returns which of the wanted types would hold text, and lose nothing of it.
func (s *survey) fits(text string, wanted types) (fit types) {
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return asBool
	}
	if fit, isNumber := s.fitsNumber(text); isNumber {
		return fit
	}
	if wanted&asDuration != 0 {
		if _, err := time.ParseDuration(text); err == nil {
			return asDuration
		}
	}
	// "May 5" and "1.2.24" are more likely a name and a version.
	if wanted&anyTime == 0 || len(text) < len("1/2/24") || len(text) < len("01.02.24") && !strings.Contains(text, "/") {
		return 0
	}
	for i, clock := range s.clocks {
		_, err := clock.Parse(text)
		switch {
		case err == nil && i == 0 && times.Order(text) == "" && (text[0] > '9' || strings.IndexAny(text, "./-") > 2):
			return anyTime
		case err == nil:
			fit |= asTime << i
		case i == 0 && !errors.Is(err, times.ErrAmbiguous) && strings.IndexByte(text, '/') != 2:
			return 0
		}
	}
	return fit
}

func (s *survey) fitsNumber(text string) (fit types, isNumber bool) {
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || strings.ContainsAny(text, "xX") || !s.table && strings.ContainsAny(text, ", '") {
		return 0, false
	}
	f, err := field.ParseFloat(text, s.decimal)
	if errors.Is(err, field.ErrSeparator) {
		return asEitherMark, true
	}
	if err != nil {
		return 0, false
	}
	fit = asEitherMark
	// A code or a telephone number is not a quantity.
	if digits[0] == '+' || len(digits) > 1 && digits[0] == '0' && digits[1]-'0' < 10 {
		return 0, true
	}
	for scale := 1.0; scale <= 1e9; scale *= 1e3 {
		if f >= 1e9*scale && f < 4e9*scale && s.decimal != ',' {
			fit |= asEpoch
		}
	}
	mark := "."
	if s.decimal == ',' {
		mark = ","
	}
	if strings.ContainsAny(text, mark+"eEnN") {
		return fit | asFloat, true
	}
	if _, err := field.ParseInt(text, s.decimal); err == nil {
		fit |= asInt
	}
	if math.Abs(f) < 1<<53 {
		fit |= asFloat
	}
	if f == 0 {
		fit |= asDuration
	}
	return fit, true
}
