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
	sample, found := csvfile.Sniff(o.runs[0].Lines, false)
	if o.hasExtension(".csv", ".tsv") {
		return true
	}
	// With no clear header, the commas may be those of a time's milliseconds.
	headed := len(sample.Headings) > 2 && !sample.Doubtful
	// A log may have tabs between its parts, and yet stack traces or optional parts that no table can hold.
	tabbed := sample.Separator == '\t' && (sample.Headings != nil || 20*len(sample.Rows) >= 19*countMatches(`\S`, o.runs[0].Lines))
	return found && !o.coloured && len(sample.Rows) > 0 && len(sample.Headings) != 1 && (tabbed || headed || !timed)
}

func (o *opening) csv() ([]string, error) {
	if len(o.lines) == 0 {
		return o.entries("csv", "", nil, "", "")
	}
	sample, _ := csvfile.Sniff(o.runs[0].Lines, o.Format == "headerless")
	for _, run := range o.runs[1:] {
		sample.Add(run.Lines)
	}
	spelling := sample.Spelling()
	s := o.newSurvey(spelling.DateOrder)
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
		return o.entries("", noHeader, members, "sc.CSVFile", o.arguments())
	}
	if sample.Doubtful {
		o.remark = "The header is taken to be " + csvfile.QuoteRow(sample.Headings) + ". If that row is a record, use :open --as headerless."
	}
	return o.entries("csv", allKeys, members, "sc.CSVFile", o.arguments())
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
	columns, err := parquetfile.Columns(o.ctx, o.opener, func(group []parquetfile.Column) string {
		return structOf("parquet", columnMembers(group))
	}, o.Paths...)
	if err != nil {
		return nil, err
	}
	return o.entries("parquet", "", columnMembers(columns), "sc.ParquetFile", o.arguments())
}

func columnMembers(columns []parquetfile.Column) (members []member) {
	for _, c := range columns {
		members = append(members, member{key: c.Name, typ: c.Type})
	}
	return members
}
