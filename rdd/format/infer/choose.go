package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gospark/gospark/rdd/format/times"
)

const (
	// maxFields is how many of a record's commonest keys get fields.
	maxFields = 200
	// Past maxNestedFields, an object's keys are taken for data, and it becomes a map.
	maxNestedFields = 50
)

// members chooses a type for each key of an object.
func (s *survey) members(object *tally, tag string) []member {
	kept := slices.DeleteFunc(slices.Clone(object.members), func(t *tally) bool { return t.key == "" })
	if len(kept) > maxFields && tag != "csv" {
		common := slices.SortedStableFunc(slices.Values(kept), func(a, b *tally) int { return cmp.Compare(b.records, a.records) })[:maxFields]
		kept = slices.DeleteFunc(kept, func(t *tally) bool { return !slices.Contains(common, t) })
	}
	var members []member
	for _, t := range kept {
		members = append(members, s.choose(t, tag, t.records < s.records))
	}
	return members
}

// choose picks the narrowest type that holds all of a key's values.
func (s *survey) choose(t *tally, tag string, optional bool) member {
	switch values := t.scalars + t.objects + t.arrays; {
	case values == 0:
	case t.scalars == values:
		return chooseScalar(t, optional)
	case t.objects == values && len(t.members) > 0 && len(t.members) <= maxNestedFields && t.byKey[""] == nil:
		return member{key: t.key, typ: structOf(tag, s.members(t, tag))}
	case t.objects == values:
		return member{key: t.key, typ: "map[string]any"}
	case t.arrays == values:
		m := t.elements.choose(&t.elements.root, tag, t.elements.root.blanks > 0)
		m.key, m.typ = t.key, "[]"+m.typ
		return m
	}
	return member{key: t.key, typ: "any"}
}

func chooseScalar(t *tally, optional bool) member {
	m, fit := member{key: t.key}, anyType&^t.misfits
	switch missing := t.blanks + t.placeholders; {
	case missing >= t.scalars:
		fit = 0
	case t.strings == t.scalars && endsWith(t.key, "id", "number", "phone", "zip"):
		fit &^= asInt | asFloat
	case endsWith(t.key, "version"):
		fit &^= asFloat // 1.10 is not 1.1
	}
	if t.unit != "" {
		fit &= asInt | asFloat | asEitherMark
	}
	switch {
	case fit&asBool != 0:
		m.typ = "bool"
	case fit&asEpoch != 0 && endsWith(t.key, "t", "ts", "time", "timestamp", "date", "datetime", "at", "epoch", "created", "updated"):
		m.typ = "time.Time"
	case fit&asInt != 0:
		m.typ, m.unit = "int", t.unit
	case fit&asFloat != 0:
		m.typ, m.unit = "float64", t.unit
	case fit&asDuration != 0 && t.example != "0":
		m.typ = "time.Duration"
	case fit&(asDayFirst|asMonthFirst) == asDayFirst && !strings.Contains(t.example[:3], "."):
		m.typ, m.layout = "time.Time", times.DayFirst
	case fit&(asDayFirst|asMonthFirst) == asMonthFirst:
		m.typ, m.layout = "time.Time", times.MonthFirst
	case fit&asTime != 0:
		m.typ = "time.Time"
	case fit&asEitherMark != 0 && strings.Contains(t.example, ","):
		m.comment = fmt.Sprintf("the comma of %.40q reads both ways: use float64 `decimal:\".\"` or \",\"", t.example)
	case t.oddities <= maxOddities && t.oddities > 0 && t.numbers > t.oddities:
		m.comment = fmt.Sprintf("numbers, but for values such as %.40q", t.oddity)
	case fit&anyTime != 0:
		m.comment = fmt.Sprintf("%.40q reads both ways: use time.Time `layout:%q` or %q", t.example, times.DayFirst, times.MonthFirst)
	}
	if m.typ == "" {
		m.typ = "string"
	} else if t.blanks+t.placeholders > 0 {
		optional = true
	}
	if optional {
		m.typ = "*" + m.typ
	}
	return m
}
