// Package format turns lines of text into columns of records: access logs,
// syslog, JSON, logfmt, and whatever a regular expression describes.
//
// Every parser works in two steps. It first finds where each line's values are,
// mostly by matching the line against the shapes of earlier ones (package shape).
// Package field then converts those values a column at a time, and only checks
// the ones that nobody reads. Every line that is not blank becomes a record or a reject.
package format

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/jsonlex"
	"github.com/gospark/gospark/rdd/format/shape"
)

// Options are a session's settings for reading times.
type Options struct {
	// Zone is that of times which name none. Nil means the local zone.
	Zone *time.Location
	// Now gives a year to times that name none and come from no file.
	Now time.Time
}

// A Parser reads one format into one type of record. It is immutable.
type Parser struct {
	binding *field.Binding
	options field.Options
	grammar func(*Reader) grammar
}

// grammar is what is particular to a format, for one task.
type grammar interface {
	// find finds the values of the batch's lines, and drops the lines that have none.
	find()
	// read finds the values of a line that is not blank, and that find could not read quickly.
	read(row int, line string) error
	// fill hands the batch's values to the builder.
	fill()
	// note reports whatever else there is to say, once the rejects are known.
	note()
}

var errLong = errors.New("the line is too long")

func newParser(binding *field.Binding, o Options, grammar func(*Reader) grammar) *Parser {
	return &Parser{binding, field.Options{Zone: o.Zone, Now: o.Now, Unescape: jsonlex.AppendUnescaped}, grammar}
}

// Type returns the type of the records.
func (p *Parser) Type() *column.Type { return p.binding.Type }

// A Reader parses the lines of one task.
type Reader struct {
	binding *field.Binding
	need    column.Mask
	report  *column.Report
	builder *field.Builder
	graph   *shape.Graph
	table   shape.Table
	grammar grammar

	lines []string
	text  string // the buffer that holds the lines, if there is one
}

// Start returns a reader that builds the needed leaves, and tells report of
// rejects and absent values. What it tells does not depend on need.
func (p *Parser) Start(need column.Mask, report *column.Report) *Reader {
	r := &Reader{binding: p.binding, need: need, report: report, builder: p.binding.Start(need, report, p.options), graph: shape.NewGraph()}
	r.grammar = p.grammar(r)
	return r
}

// Parse returns the records of a batch of strings, with their origin; there may be
// none. They live until the next call, and no longer than the strings.
func (r *Reader) Parse(lines *column.Batch) *column.Batch {
	r.lines, r.text = column.Values[string](lines.Vectors[0])[:lines.Rows], lines.Vectors[0].Text
	r.builder.Begin(r.lines, lines.Origin)
	r.table.Reset(len(r.lines))
	r.grammar.find()
	r.grammar.fill()
	records := r.builder.Finish()
	r.grammar.note()
	return records
}

// find is the usual way to find a batch's values: by their shape, or else slowly.
func (r *Reader) find() { r.graph.Match(r.lines, r.text, &r.table, r.readSlowly) }

func (r *Reader) readSlowly(row int) {
	line, err := r.lines[row], errLong
	if isBlank(line) {
		r.builder.Skip(row)
		return
	}
	if len(line) <= field.MaxLine {
		err = r.grammar.read(row, line)
	}
	if err != nil {
		r.table.Clear(row)
		r.builder.Reject(row, err.Error())
	}
}

// note has nothing to say, unless a grammar replaces it.
func (r *Reader) note() {}

func isBlank(line string) bool {
	return line == "" || line[0]-'!' > '~'-'!' && strings.TrimSpace(line) == ""
}

// noteRecords reports the remark for the records that have a value in a slot.
func (r *Reader) noteRecords(remark string, slot int) {
	n, first := 0, 0
	for row, span := range r.table.Column(slot) {
		if span.Kind() != field.Absent && !r.builder.Dropped(row) {
			if n++; n == 1 {
				first = row
			}
		}
	}
	if n > 0 {
		r.report.NoteAt(r.builder.Place(first), remark, n)
	}
}

// bindFixed binds t, which must have the layout of Record, and returns a parser
// whose table has a slot for each field: field i is in slot i+1.
func bindFixed[Record any](t *column.Type, o Options, start func(*Reader) grammar) (*Parser, error) {
	if want := reflect.TypeFor[Record](); !t.Go.ConvertibleTo(want) {
		return nil, fmt.Errorf("%s is not laid out as %s is", t.Name, want)
	}
	binding, err := field.Bind(t, "")
	if err != nil {
		return nil, err
	}
	p := newParser(binding, o, func(r *Reader) grammar {
		for range binding.Fields {
			r.table.NewSlot()
		}
		return start(r)
	})
	p.options.Optional = true
	return p, nil
}
