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
