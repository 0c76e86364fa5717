package infer

import (
	goformat "go/format"
	"strconv"
	"strings"
)

// member is one field of a struct that is being declared.
type member struct {
	key, typ     string
	layout, unit string
	comment      string
}

// The blank fields whose tags speak for a whole record.
const (
	allKeys  = "_ struct{} `keys:\"all\"` // report any key that has no field\n"
	noHeader = "_ struct{} `header:\"none\"` // the first row is a record, and columns fill the fields in order\n"
)

// declare returns the declaration of a struct type, which may start with a blank field.
func declare(name, tag, blank string, members []member) (string, error) {
	code, err := goformat.Source([]byte("type " + name + " struct {\n" + blank + fields(tag, members) + "}"))
	return string(code), err
}

func structOf(tag string, members []member) string { return "struct {\n" + fields(tag, members) + "}" }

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
