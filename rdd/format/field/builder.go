package field

import (
	"cmp"
	"slices"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/times"
)

// Options say how values are written.
type Options struct {
	// Zone is that of times which name none. Nil means the local zone.
	Zone *time.Location
	// Now stands in for a file's modification time, when a time with no year comes from no file.
	Now time.Time
	// DateOrder is times.DayFirst or times.MonthFirst, if that is known of the input.
	DateOrder string
	// Decimal is the decimal mark, '.' or ','. If it is 0, "1,234" is ambiguous.
	Decimal byte
	// Unescape appends the value that an Escaped span stands for.
	Unescape func(dst []byte, escaped string) []byte
	// JSON says that the lines are JSON, so that Text and Escaped spans have quotes around them.
	JSON bool
	// MemberTag names the fields of structs inside a composite value. Empty means "json".
	MemberTag string
	// Optional says that the format, not the user, chose the fields, so their absence is not worth counting.
	Optional bool
}

// A Builder turns the values of one task's lines into batches of records.
type Builder struct {
	options    Options
	report     *column.Report
	converters []*converter
	all, kept  *column.Batch

	lines   []string
	origin  column.Origin
	dropped []bool
	drops   []drop
	rows    []int32

	written  time.Time // of the row being read
	several  bool      // the batch's rows come from several pieces
	clocks   []*times.Parser
	gaps     *gaps // nil unless they are wanted
	checking bool  // values are being decoded only to see that they fit

	// What the batch's values point into, and scratch.
	text  []byte
	slabs []*slab
	boxes boxes
	parts []string
	spans []Span
}

// drop is a row that gives no record. It has no reason if it is no reject either.
type drop struct {
	row    int
	reason string
}

// Start returns a builder of the needed leaves, which tells report of rejects and absent values.
func (b *Binding) Start(need column.Mask, report *column.Report, options Options) *Builder {
	options.Zone = cmp.Or(options.Zone, time.Local)
	builder := &Builder{options: options, report: report, all: column.NewBatch(b.Type, need), kept: column.NewBatch(b.Type, need)}
	if b.Complete {
		builder.gaps = &gaps{record: b.Type.Name, rows: map[gap]*[]int{}}
	}
	for _, f := range b.Fields {
		builder.converters = append(builder.converters, builder.newConverter(f))
	}
	return builder
}

// Begin starts a batch with a row for each line. The last batch dies.
func (b *Builder) Begin(lines []string, origin column.Origin) {
	b.lines, b.origin = lines, origin
	b.dropped = slices.Grow(b.dropped[:0], len(lines))[:len(lines)]
	clear(b.dropped)
	b.drops, b.text = b.drops[:0], b.text[:0]
	b.boxes.reset()
	for _, s := range b.slabs {
		s.reset()
	}
	for _, c := range b.converters {
		c.filled = false
	}
	b.all.Resize(len(lines))
	b.all.Origin = origin
	if len(lines) > 0 {
		b.several = origin != nil && origin.Place(0).Piece != origin.Place(len(lines)-1).Piece
		b.dateFrom(0)
	}
}

// dateFrom makes times with no year take it from the file that row came from.
func (b *Builder) dateFrom(row int) {
	b.written = b.options.Now
	if b.origin != nil {
		if piece := b.origin.Place(row).Piece; piece != nil && !piece.Modified().IsZero() {
			b.written = piece.Modified()
		}
	}
	for _, clock := range b.clocks {
		clock.Written = b.written
	}
}

// Skip leaves out a row that is neither a record nor a reject, such as a blank line.
func (b *Builder) Skip(row int) { b.Reject(row, "") }

// Reject sets a row aside. Only its first reason is kept.
func (b *Builder) Reject(row int, reason string) {
	if !b.dropped[row] {
		b.dropped[row] = true
		b.drops = append(b.drops, drop{row, reason})
	}
}

// Place returns the line that a row came from.
func (b *Builder) Place(row int) column.Place { return b.all.Place(row) }

// Dropped reports whether a row has been skipped or rejected.
func (b *Builder) Dropped(row int) bool { return b.dropped[row] }

// Fill gives a field its values: for each row, a span of its line. A field that
// is not filled is absent from every row.
func (b *Builder) Fill(field int, spans []Span) {
	b.converters[field].fill(b.lines, spans[:len(b.lines)])
}

// FillText is Fill for values that are strings of their own, one for each row.
func (b *Builder) FillText(field int, values []string) {
	b.spans = b.spans[:0]
	for _, v := range values {
		b.spans = append(b.spans, NewSpan(0, min(len(v), MaxLine), Text))
	}
	b.converters[field].fill(values, b.spans)
}

// Finish reports the batch's rejects in order, and returns its records, with
// their origin. They live until the next Begin, and no longer than the lines.
func (b *Builder) Finish() *column.Batch {
	for _, c := range b.converters {
		if !c.filled && (c.needed || !b.options.Optional) {
			b.spans = slices.Grow(b.spans[:0], len(b.lines))[:len(b.lines)]
			clear(b.spans)
			c.fill(b.lines, b.spans)
		}
		if !b.options.Optional {
			c.count()
		}
	}
	if b.gaps != nil {
		b.noteGaps()
	}
	if len(b.drops) == 0 {
		return b.all
	}
	slices.SortFunc(b.drops, func(x, y drop) int { return x.row - y.row })
	for _, d := range b.drops {
		if d.reason != "" {
			b.report.Reject(b.all.Place(d.row), b.lines[d.row], d.reason)
		}
	}
	b.rows = b.rows[:0]
	for row, dropped := range b.dropped {
		if !dropped {
			b.rows = append(b.rows, int32(row))
		}
	}
	b.kept.Gather(b.all, b.rows)
	return b.kept
}

// unescaped returns what body stands for, in the batch's own memory.
func (b *Builder) unescaped(body string, unescape func([]byte, string) []byte) string {
	start := len(b.text)
	b.text = unescape(b.text, body)
	return unsafe.String(unsafe.SliceData(b.text[start:]), len(b.text)-start)
}
