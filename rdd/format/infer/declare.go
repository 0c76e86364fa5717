package infer

import (
	"cmp"
	"fmt"
	goformat "go/format"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gospark/gospark/rdd/format/times"
)

const (
	// maxFields is how many of a record's commonest keys get fields.
	maxFields = 200
	// Past maxNestedFields, an object's keys are taken for data, and it becomes a map.
	maxNestedFields = 50
)

// member is one field of a struct that is being declared.
type member struct {
	key, typ     string
	layout, unit string
	comment      string
}

// declare returns the declaration of a struct type. If complete, jobs report the keys that it has no field for.
func declare(name, tag string, members []member, complete bool) (string, error) {
	body := fields(tag, members)
	if complete {
		body = "_ struct{} `keys:\"all\"` // report any key that has no field\n" + body
	}
	code, err := goformat.Source([]byte("type " + name + " struct {\n" + body + "}"))
	return string(code), err
}

func fields(tag string, members []member) string {
	var body strings.Builder
	taken := map[string]bool{}
	for _, m := range members {
		name := goName(m.key)
		for base, n := name, 2; taken[name]; n++ {
			name = base + strconv.Itoa(n)
		}
		taken[name] = true
		var tags []string
		if tag != "" && m.key != name {
			key := m.key
			if key == "-" {
				key += ","
			}
			tags = append(tags, tag+":"+strconv.Quote(key))
		}
		if m.layout != "" {
			tags = append(tags, "layout:"+strconv.Quote(m.layout))
		}
		if m.unit != "" {
			tags = append(tags, "unit:"+strconv.Quote(m.unit))
		}
		body.WriteString(name + " " + m.typ)
		if len(tags) > 0 {
			body.WriteString(" " + literal(strings.Join(tags, " ")))
		}
		if m.comment != "" {
			body.WriteString(" // " + m.comment)
		}
		body.WriteByte('\n')
	}
	return body.String()
}

// literal quotes s for Go, raw where it can.
func literal(s string) string {
	if strconv.CanBackquote(s) {
		return "`" + s + "`"
	}
	return strconv.Quote(s)
}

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
		return member{key: t.key, typ: "struct {\n" + fields(tag, s.members(t, tag)) + "}"}
	case t.objects == values:
		return member{key: t.key, typ: "map[string]any"}
	case t.arrays == values:
		// Only a record's own structs report the keys that they lack, so objects in arrays stay maps.
		element := *t.element
		element.members = nil
		m := s.choose(&element, tag, element.blanks > 0)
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

// endsWith reports whether a key's last word, leaving aside any unit of time, is one of those given.
func endsWith(key string, endings ...string) bool {
	all := words(key)
	if n := len(all); n > 1 && slices.Contains([]string{"ms", "us", "ns", "millis", "nano", "unix", "utc"}, all[n-1]) {
		all = all[:n-1]
	}
	return len(all) > 0 && slices.Contains(endings, all[len(all)-1])
}

// words cuts a key at its punctuation and its humps, into lower case.
func words(key string) []string {
	var all []string
	for _, part := range strings.FieldsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes, start := []rune(part), 0
		for i := 1; i < len(runes); i++ {
			endsAcronym := i+2 < len(runes) && unicode.IsLower(runes[i+1])
			if unicode.IsUpper(runes[i]) && (!unicode.IsUpper(runes[i-1]) || endsAcronym) {
				all, start = append(all, strings.ToLower(string(runes[start:i]))), i
			}
		}
		all = append(all, strings.ToLower(string(runes[start:])))
	}
	return all
}

// goName returns the exported name that a Go programmer would give a key.
func goName(key string) string {
	const initialisms = " api cpu db dns gc html http https id ip json ok os pid rpc sku sql ssh tcp tls ttl udp uid uri url utc uuid xml "
	var name []rune
	for _, word := range words(key) {
		if strings.Contains(initialisms, " "+word+" ") {
			word = strings.ToUpper(word)
		}
		runes := []rune(word)
		runes[0] = unicode.ToUpper(runes[0])
		name = append(name, runes...)
	}
	name = slices.DeleteFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(name) == 0 || !unicode.IsUpper(name[0]) {
		return "X" + string(name)
	}
	return string(name)
}
