package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gospark/gospark/rdd/format/table/csvfile"
	"github.com/gospark/gospark/rdd/format/table/parquetfile"
)

// isTable reports whether the sample is CSV or the like, given whether most of its lines start with a time.
func (o *opening) isTable(timed bool) bool {
	sample, found := csvfile.Sniff(o.runs[0].Lines)
	switch {
	case o.hasExtension(".csv", ".tsv"):
		return true
	case !found || o.coloured || len(sample.Rows) == 0:
		return false
	case sample.Separator == '\t':
		return true
	}
	// The commas may be those of prose, or of a time's milliseconds.
	return !timed && !slices.ContainsFunc(sample.Headings, func(h string) bool { return strings.Count(h, " ") > 3 })
}

func (o *opening) csv() ([]string, error) {
	if len(o.lines) == 0 {
		return o.entries("csv", nil, "", "")
	}
	sample, _ := csvfile.Sniff(o.runs[0].Lines)
	if sample == nil {
		sample = oneColumn(o.lines)
	} else {
		for _, run := range o.runs[1:] {
			sample.Add(run.Lines)
		}
	}
	spelling := sample.Spelling()
	s := newSurvey(spelling.DateOrder)
	s.table, s.decimal, s.records = true, spelling.Decimal, len(sample.Rows)
	var members []member
	for c := range len(sample.Headings) {
		if heading := sample.Headings[c]; heading != "" && slices.Index(sample.Headings, heading) == c {
			members = append(members, chooseScalar(s.column(heading, sample.Rows, c), false))
		}
	}
	if sample.Headings == nil && len(sample.Rows) > 0 {
		for c := range sample.Rows[0] {
			members = append(members, s.unheaded(sample.Rows, c, members))
		}
	}
	return o.entries("csv", members, "sc.CSVFile", o.arguments())
}

func oneColumn(lines []string) *csvfile.Sample {
	sample := &csvfile.Sample{}
	for _, line := range lines[1:] {
		sample.Rows = append(sample.Rows, []string{strings.Trim(line, `"`)})
	}
	sample.Headings = []string{strings.Trim(lines[0], `" `)}
	return sample
}

func (s *survey) column(key string, rows [][]string, c int) *tally {
	t := &tally{key: key}
	for _, cells := range rows {
		s.scalar(t, cells[c])
	}
	return t
}

// unheaded names a column after what is in it, or else by its place.
func (s *survey) unheaded(rows [][]string, c int, earlier []member) member {
	m, name := chooseScalar(s.column("", rows, c), false), ""
	switch {
	case m.typ == "time.Time":
		name = "Time"
	case !slices.ContainsFunc(rows, func(cells []string) bool { return !isLevel(cells[c]) }):
		name = "Level"
	case c == len(rows[0])-1 && m.typ == "string" && strings.Contains(rows[0][c], " "):
		name = "Message"
	}
	if m.key = name; name == "" || slices.ContainsFunc(earlier, func(e member) bool { return e.key == name }) {
		m.key = fmt.Sprint("Column", c+1)
	}
	return m
}

func (o *opening) parquet() ([]string, error) {
	columns, err := parquetfile.Columns(o.ctx, o.opener, o.Paths...)
	if err != nil {
		return nil, err
	}
	var members []member
	for _, c := range columns {
		members = append(members, member{key: c.Name, typ: c.Type})
	}
	return o.entries("parquet", members, "sc.ParquetFile", o.arguments())
}
