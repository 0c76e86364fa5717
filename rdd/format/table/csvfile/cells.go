package csvfile

import (
	"strings"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
)

func (r *reader) flush() error {
	if r.count == 0 {
		return nil
	}
	r.builder.Begin(r.rows[:r.count], r)
	for _, f := range r.faults {
		r.builder.Reject(f.row, f.reason)
	}
	spans := r.spans[:r.count]
	for f, c := range r.columns {
		switch {
		case c < 0:
			continue
		case r.unread[f]:
			for row := range spans {
				spans[row] = field.NewSpan(0, 0, field.Text)
			}
		default:
			r.locate(spans, c)
		}
		r.builder.Fill(f, spans)
	}
	batch := r.builder.Finish()
	if r.asMaps {
		r.fillMaps(column.Values[map[string]string](batch.Vectors[0]))
	}
	r.count, r.faults = 0, r.faults[:0]
	if r.records += batch.Rows; batch.Rows == 0 {
		return nil
	}
	return r.emit(batch)
}

// fillMaps makes a map by heading of each row that is not rejected.
func (r *reader) fillMaps(maps []map[string]string) {
	for i := range maps {
		maps[i] = make(map[string]string, len(r.Headings))
	}
	for c, heading := range r.Headings {
		r.locate(r.spans[:r.count], c)
		next := maps
		for row, span := range r.spans[:r.count] {
			if !r.builder.Dropped(row) {
				next[0][heading], next = cellText(r.rows[row], span), next[1:]
			}
		}
	}
}

// locate finds column c's cell in each row of the batch. Rejected rows may not have one.
func (r *reader) locate(spans []field.Span, c int) {
	from := 0
	for _, f := range r.faults {
		r.locateRun(spans[:f.row], from, c)
		spans[f.row], from = 0, f.row+1
	}
	r.locateRun(spans, from, c)
}

func (r *reader) locateRun(spans []field.Span, from, c int) {
	for row := from; row < len(spans); row++ {
		if !r.padded {
			if row = r.locateUsual(spans, row, c); row == len(spans) {
				return
			}
		}
		cell, base := int(r.cells[row])+c, r.starts[row]
		start := base
		if c > 0 {
			start = r.index.cellEnds[cell-1] + 1
		}
		spans[row] = cellSpan(r.rows[row], int(start-base), int(r.index.cellEnds[cell]-base), r.padded)
	}
}

// locateUsual sets spans from row on, and returns the first row whose cell it cannot take at a glance.
func (r *reader) locateUsual(spans []field.Span, row, c int) int {
	text, cellEnds := r.index.text, r.index.cellEnds[c:]
	starts, cells := r.starts[:len(spans)], r.cells[:len(spans)]
	before := r.index.cellEnds[max(c-1, 0):]
	irregular := r.index.doubled != 0 || len(r.index.oddities) > 0 // some cell has quotes other than at its ends
	for ; row < len(spans); row++ {
		base, cell := starts[row], cells[row]
		start, end := before[cell]+1, cellEnds[cell]
		if c == 0 {
			start = base
		}
		// A quote, an apostrophe and padding all come before the digits and letters.
		if first := text[start]; first <= '\'' && start < end {
			if first != '"' || text[start+1] == '\'' || irregular && strings.IndexByte(text[start+1:end], '"') != int(end-start-2) {
				break
			}
			start, end = start+1, end-1
		}
		spans[row] = field.NewSpan(int(start-base), int(end-base), field.Text)
	}
	return row
}
