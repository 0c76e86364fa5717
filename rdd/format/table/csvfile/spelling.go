package csvfile

import (
	"errors"
	"strings"
	"time"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/times"
)

// Spelling is how a file writes numbers and dates, as in field.Options. What it does not show is zero.
type Spelling struct {
	Decimal   byte
	DateOrder string
}

// evidence gathers the cells that can be read only one way.
type evidence struct {
	numbers, dates []int // the columns to look at
	clock          *times.Parser

	point, comma, eitherMark          bool
	dayFirst, monthFirst, eitherOrder bool
}

func newEvidence(b *field.Binding, columns []int) *evidence {
	e := new(evidence)
	for i, f := range b.Fields {
		t := f.Type
		if t.Kind == column.Pointer {
			t = t.Elem
		}
		switch {
		case columns[i] < 0:
		case t.Kind.Numeric():
			e.numbers = append(e.numbers, columns[i])
		case t.Kind == column.Time && f.Tag.Get("layout") == "":
			e.dates = append(e.dates, columns[i])
		}
	}
	return e
}

func (e *evidence) addRows(x *index, d *Dialect, text string) {
	x.build(text, d.Separator)
	first := 0
	for _, after := range x.rowEnds {
		cell := func(c int) string {
			start := 0
			if first+c > 0 {
				start = int(x.cellEnds[first+c-1]) + 1
			}
			return cellSpan(text, start, int(x.cellEnds[first+c]), true).In(text)
		}
		if int(after)-first == d.width {
			for _, c := range e.numbers {
				e.addNumber(cell(c))
			}
			for _, c := range e.dates {
				e.addDate(cell(c))
			}
		}
		first = int(after)
	}
}

func (e *evidence) addNumber(cell string) {
	last := strings.LastIndexAny(cell, ".,")
	if last < 0 || cell[last] == '.' && e.point && !strings.Contains(cell, ",") {
		return
	}
	if _, err := field.ParseFloat(cell, 0); err != nil && !isGrouped(cell) {
		return
	}
	isComma := cell[last] == ','
	switch {
	case isGrouped(cell) && strings.Count(cell, cell[last:last+1]) == 1:
		e.eitherMark = true
		return
	case isGrouped(cell):
		isComma = !isComma
	}
	e.comma, e.point = e.comma || isComma, e.point || !isComma
}

// isGrouped reports whether a cell reads as a whole number with one kind of mark between its thousands.
func isGrouped(cell string) bool {
	mark := "."
	if strings.Contains(cell, ",") {
		mark = ","
	}
	for i, group := range strings.Split(strings.TrimLeft(cell, "+-"), mark) {
		if group == "" || len(group) > 3 || i > 0 && len(group) < 3 || i == 0 && group[0] == '0' || strings.Trim(group, "0123456789") != "" {
			return false
		}
	}
	return true
}

func (e *evidence) addDate(cell string) {
	if len(cell) < len("1/2/34") || cell[0]-'0' > 9 || !strings.ContainsAny(cell[1:3], "/.-") {
		return
	}
	switch times.Order(cell) {
	case times.DayFirst:
		e.dayFirst = true
	case times.MonthFirst:
		e.monthFirst = true
	default:
		if e.clock == nil {
			e.clock = times.NewParser("", time.UTC)
		}
		_, err := e.clock.Parse(cell)
		e.eitherOrder = e.eitherOrder || errors.Is(err, times.ErrAmbiguous)
	}
}

// undecided reports whether a cell that reads both ways has been seen, and none that settles it.
func (e *evidence) undecided() bool {
	return e.eitherMark && !e.point && !e.comma || e.eitherOrder && !e.dayFirst && !e.monthFirst
}

func (e *evidence) verdict() (s Spelling) {
	switch {
	case e.point && !e.comma:
		s.Decimal = '.'
	case e.comma && !e.point:
		s.Decimal = ','
	}
	switch {
	case e.dayFirst && !e.monthFirst:
		s.DateOrder = times.DayFirst
	case e.monthFirst && !e.dayFirst:
		s.DateOrder = times.MonthFirst
	}
	return s
}
