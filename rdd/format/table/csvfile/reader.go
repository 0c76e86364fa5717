package csvfile

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/source"
)

const (
	readSize  = 128 << 10 // what a source.Stream reads at once
	batchRows = column.BatchRows * 3 / 2
)

// workspace is the memory that a reader reuses.
type workspace struct {
	index  *index
	buffer []byte
	spans  [batchRows]field.Span

	// The rows of the batch: their text, where it and their cells start in the index, and their lines in the extent.
	rows    [batchRows]string
	starts  [batchRows]uint32
	cells   [batchRows]uint32
	numbers [batchRows]int
}

// reader turns the rows that start in one extent into batches. It is their column.Origin.
type reader struct {
	*workspace
	*layout
	builder  *field.Builder
	unread   []bool // by field: any cell fits it, and nobody needs it
	asMaps   bool   // records are maps, and are needed
	emit     column.Emit
	extent   column.Piece
	isTotals func(last string) (bool, error)

	stream  *source.Stream
	ended   bool
	text    []byte // read, and not yet parsed
	offset  int64  // of text
	from    int64  // rows that start before this are the header or above it
	to      int64  // rows that start from here on are another extent's
	line    int    // of text, in the extent
	afterCR bool   // the byte before text
	count   int    // of the batch's rows
	faults  []fault
	records int
	totals  int // where in text the file's row of totals starts, or -1
}

// fault is why a row of the batch is rejected.
type fault struct {
	row    int
	reason string
}

// Place returns the line on which a row of the batch starts.
func (r *reader) Place(row int) column.Place {
	return column.Place{Piece: r.extent, Line: r.numbers[row]}
}

// fill reads until text has n bytes or the stream ends. The last line is given an end if it has none.
func (r *reader) fill(n int) (err error) {
	for len(r.text) < n && !r.ended && err == nil {
		if r.text, r.ended, err = r.stream.ReadMore(&r.buffer, r.text); r.ended {
			r.text = append(r.text, '\n')
		}
	}
	return err
}

func (r *reader) drop(n int) {
	if n > 0 {
		r.afterCR = r.text[n-1] == '\r'
	}
	r.text, r.offset = r.text[n:], r.offset+int64(n)
}

// skipRow drops the rest of a row that an earlier extent owns, given the state and the byte before the text.
func (r *reader) skipRow(s state, previous byte) error {
	r.line, r.afterCR = -1, previous == '\r'
	if isBreak(previous) {
		if r.line = 0; s != inQuotes {
			return nil
		}
	}
	for r.offset < r.to {
		if err := r.fill(1); err != nil || len(r.text) == 0 {
			return err
		}
		end := bytes.IndexAny(r.text, "\r\n")
		found := end >= 0
		if found && (end > 0 || !r.afterCR || r.text[0] != '\n') {
			r.line++
		}
		if end++; !found {
			end = len(r.text)
		}
		s = s.advance(view(r.text[:end]), r.Separator)
		if r.drop(end); found && s != inQuotes {
			break
		}
	}
	return nil
}

func (r *reader) run() error {
	for want := len(r.text) + 1; r.offset < r.to; {
		if err := r.fill(want); err != nil {
			return err
		}
		text, err := r.findTotals()
		if err != nil {
			return err
		}
		r.index.build(text, r.Separator)
		used, err := r.takeRows()
		if err != nil {
			return err
		}
		r.drop(used)
		switch want = len(r.text) + 1; {
		case r.offset >= r.to:
		case r.ended:
			return r.finish()
		case len(r.text) > source.MaxRecord:
			return fmt.Errorf("%s: the row is longer than the limit of %d MiB; is a closing quote missing?", r.here(), source.MaxRecord>>20)
		case used == 0: // doubling keeps the work on a long row linear
			want = min(2*want, source.MaxRecord+1)
		}
	}
	return nil
}

// findTotals returns the text that can be parsed now: a line labelled as totals waits until it is known whether it is the last.
func (r *reader) findTotals() (string, error) {
	text := view(r.text)
	last := labelledLast(text, r.Separator)
	switch r.totals = -1; {
	case last < 0:
		return text, nil
	case !r.ended:
		return text[:last], nil
	}
	totals, err := r.isTotals(text[last:])
	if totals {
		r.totals = last
	}
	return text, err
}

func (r *reader) here() column.Place { return column.Place{Piece: r.extent, Line: r.line} }

// finish deals with a last row whose quotes never close.
func (r *reader) finish() error {
	row := strings.TrimRight(view(r.text), "\r\n")
	if row == "" {
		return nil
	}
	if breaks := countBreaks(row); breaks > 0 {
		return fmt.Errorf("%s: a quote opens a cell that never closes, which would hide the %d lines after it", r.here(), breaks)
	}
	r.numbers[0] = r.line
	r.builder.Begin([]string{row}, r)
	r.builder.Reject(0, "a quote opens a cell that never closes")
	r.builder.Finish()
	return nil
}

// position is the start of a row in the index.
type position struct {
	row, cell, offset int
}

// takeRows emits the index's rows that are the extent's, and returns how much text they took.
func (r *reader) takeRows() (int, error) {
	x := r.index
	from, to := int(max(r.from-r.offset, 0)), int(min(r.to-r.offset, int64(len(x.text))))
	oddities := x.oddities
	var at position
	for at.row < len(x.rowEnds) && at.offset < to {
		if r.count == batchRows {
			if err := r.flush(); err != nil {
				return 0, err
			}
		}
		for len(oddities) > 0 && int(oddities[0]) < at.offset {
			oddities = oddities[1:]
		}
		limit := to
		if len(oddities) > 0 {
			limit = min(limit, int(oddities[0]))
		}
		if r.totals >= 0 {
			limit = min(limit, r.totals)
		}
		next := at
		if at.offset >= from {
			next = r.takeUsualRows(at, limit)
		}
		if next == at {
			next = r.takeRow(at, at.offset >= from || r.isStray(at.offset))
		}
		at = next
	}
	return at.offset, r.flush()
}

// isStray reports whether the row at an offset in text stands above the header, and yet looks like a record.
func (r *reader) isStray(offset int) bool {
	inHead := r.offset + int64(offset) - (r.from - int64(r.dataStart))
	return inHead >= int64(r.strays.start) && inHead < int64(r.strays.end)
}

// takeUsualRows adds rows that end before limit to the batch, for as long as they clearly need no checks.
func (r *reader) takeUsualRows(at position, limit int) position {
	w, x := r.workspace, r.index
	text, cellEnds, rowEnds := x.text, x.cellEnds, x.rowEnds
	n, shift, width := r.count, r.line-r.count, r.width
	headerLength, headerStart := len(r.header), cmp.Or(r.header, " ")[0]
	for ; uint(at.row) < uint(len(rowEnds)) && uint(n) < batchRows; at.row++ {
		after := int(rowEnds[at.row])
		end := int(cellEnds[after-1])
		row := text[at.offset:end]
		if row == "" && end > 0 && text[end-1] == '\r' && text[end] == '\n' {
			at.cell, at.offset = after, end+1
			continue
		}
		if after-at.cell != width || row == "" || end >= limit || len(row) == headerLength && row[0] == headerStart {
			break
		}
		if row[0] == 0 || r.mayBeBlank(row[0]) && r.mayBeBlank(row[len(row)-1]) {
			break
		}
		w.rows[n], w.starts[n], w.cells[n], w.numbers[n] = row, uint32(at.offset), uint32(at.cell), n+shift
		at.cell, at.offset = after, end+1
		n++
	}
	r.count, r.line = n, n+shift
	return at
}

func (r *reader) mayBeBlank(b byte) bool { return b <= ' ' || b == r.Separator }

// takeRow passes over any one row, and adds it to the batch if it is wanted.
func (r *reader) takeRow(at position, wanted bool) position {
	x := r.index
	after := int(x.rowEnds[at.row])
	end := int(x.cellEnds[after-1])
	row, afterCR := x.text[at.offset:end], at.offset == 0 && r.afterCR || at.offset > 0 && x.text[at.offset-1] == '\r'
	if wanted {
		r.starts[r.count], r.cells[r.count], r.numbers[r.count] = uint32(at.offset), uint32(at.cell), r.line
		r.admit(row, after-at.cell)
	}
	if row != "" || !afterCR || x.text[end] != '\n' {
		r.line += 1 + countBreaks(row)
	}
	return position{at.row + 1, after, end + 1}
}

// admit adds an unusual row to the batch, as a record or a reject, unless it is blank.
func (r *reader) admit(row string, cells int) {
	n := r.count
	if strings.Trim(row, padding+"\t"+string(rune(r.Separator))) == "" {
		return
	}
	r.rows[n] = strings.TrimLeft(row, "\x00")
	r.starts[n] += uint32(len(row) - len(r.rows[n]))
	if reason := r.check(n, cells); reason != "" {
		r.faults = append(r.faults, fault{n, reason})
	}
	r.count++
}

// check returns what is wrong with the shape of a row of the batch, or "".
func (r *reader) check(row, cells int) string {
	line, start := r.rows[row], 0
	if strings.TrimPrefix(line, "\ufeff") == r.header {
		return "it repeats the header"
	}
	if r.isStray(int(r.starts[row])) {
		return "it stands above the header"
	}
	if int(r.starts[row]) == r.totals {
		return "it totals the rows above it"
	}
	filled := 0
	for i, end := range r.index.cellEnds[r.cells[row]:][:cells] {
		cell := strings.Trim(line[start:end-r.starts[row]], padding)
		if quoted, _ := isQuoted(cell); !quoted && strings.ContainsAny(cell, "\r\n") {
			return fmt.Sprintf("a quote in cell %d is not closed where a cell ends, so the row runs over %d lines", i+1, 1+countBreaks(line))
		}
		if cell != "" {
			filled = i + 1
		}
		start = int(end-r.starts[row]) + 1
	}
	if cells < r.named || filled > r.width {
		return fmt.Sprintf("the table has %d columns, and this row has %d", r.named, cells)
	}
	return ""
}
