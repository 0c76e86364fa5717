package render

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
)

// Format is a way to print results.
type Format string

// The formats.
const (
	Table    Format = "table"
	JSON     Format = "json"
	CSV      Format = "csv"
	TSV      Format = "tsv"
	Markdown Format = "markdown"
)

// Formats lists every format.
func Formats() []Format { return []Format{Table, JSON, CSV, TSV, Markdown} }

// ParseFormat returns the format with a name.
func ParseFormat(name string) (Format, error) {
	if f := Format(strings.ToLower(name)); slices.Contains(Formats(), f) {
		return f, nil
	}
	return "", fmt.Errorf("unknown format %q; use table, json, csv, tsv or markdown", name)
}

// Output is somewhere that results are printed.
type Output struct {
	Writer io.Writer
	Screen Screen
	Format Format
	// AllRows keeps a screen's height from cutting a table.
	AllRows bool
	// MaxRows, if not 0, makes it an error to print more rows.
	MaxRows int
	// Cores is how many goroutines may encode a long result.
	Cores int
}

// Write prints text that is ready for the screen.
func (o Output) Write(text string) error {
	_, err := io.WriteString(o.Writer, text)
	return err
}

// shape is how a value divides into rows.
type shape int

const (
	scalar   shape = iota // one cell
	record                // one row of named cells
	sequence              // a slice or an array
	mapping
)

// rows is a value seen as consecutive records of one type.
type rows struct {
	shape shape
	t     *column.Type
	first unsafe.Pointer
	n     int
}

func (r rows) at(i int) unsafe.Pointer { return unsafe.Add(r.first, uintptr(i)*r.t.Size) }

// locate returns the type and address of a value, through interfaces and pointers. The type is nil for a nil.
func locate(t *column.Type, v reflect.Value) (*column.Type, unsafe.Pointer) {
	copied := reflect.New(t.Go)
	if v.IsValid() {
		copied.Elem().Set(v)
	}
	p := copied.UnsafePointer()
	var printer table.Printer
	for range 16 { // a pointer may lead back to itself
		switch {
		case t == nil, t.Kind == column.Pointer && *(*unsafe.Pointer)(p) == nil:
			return nil, nil
		case t.Kind == column.Interface:
			t, p = printer.Dynamic(t, p)
		case t.Kind == column.Pointer && t.Methods.String == nil:
			t, p = t.Elem, *(*unsafe.Pointer)(p)
		default:
			return t, p
		}
	}
	return t, p
}

func shapeOf(t *column.Type) shape {
	switch {
	case t.Methods.String != nil:
		return scalar
	case t.Kind == column.Map:
		return mapping
	case (t.Kind == column.Slice || t.Kind == column.Array) && t.Elem.Kind != column.Uint8:
		return sequence
	case t.Kind == column.Struct && len(table.Columns(t)) > 0:
		return record
	}
	return scalar
}

func rowsOf(t *column.Type, p unsafe.Pointer) rows {
	switch s := shapeOf(t); s {
	case sequence:
		first, n := table.Elements(t, p)
		return rows{s, t.Elem, first, n}
	case mapping:
		entries := new(table.Printer).Entries(t, p)
		pair := column.PairOf(t.Key, t.Elem)
		pairs := reflect.MakeSlice(reflect.SliceOf(pair.Go), len(entries), len(entries))
		for i, entry := range entries {
			pairs.Index(i).Field(0).Set(reflect.NewAt(t.Key.Go, entry.Key).Elem())
			pairs.Index(i).Field(1).Set(reflect.NewAt(t.Elem.Go, entry.Value).Elem())
		}
		return rows{s, pair, pairs.UnsafePointer(), len(entries)}
	default:
		return rows{s, t, p, 1}
	}
}

// spread gives a sequence of maps, such as JSON objects, a column for each key.
func (r rows) spread() (_ rows, err error) {
	if r.shape != sequence || !table.Spreads(r.t) {
		return r, nil
	}
	keys := table.KeySet{}
	keys.Add(r.t, r.first, r.n)
	if spreader := table.NewSpreader(r.t, keys); spreader != nil && r.n*len(keys) <= maxSpreadCells {
		r.t = spreader.Type
		r.first, err = spreader.Spread(r.first, r.n)
	}
	return r, err
}

// maxSpreadCells keeps many sparse maps from taking gigabytes as a table.
const maxSpreadCells = 1 << 26

func (r rows) grid() Grid {
	columns := table.Columns(r.t)
	g := Grid{Rows: r.n}
	for _, c := range columns {
		g.Columns = append(g.Columns, Column{Name: c.Name, Right: c.Numeric(), Whole: c.Numeric() || c.Type.Kind == column.Time, Float: c.Numeric() && c.Type.Kind.Float()})
	}
	if len(columns) == 0 {
		g.Columns, g.Cell = []Column{{Name: "Value"}}, func(int, int) string { return "{}" }
		return g
	}
	var printer table.Printer
	var text []byte
	g.Cell = func(row, c int) string {
		if t := columns[c].Type; t.Kind == column.String && t.Methods.String == nil && !columns[c].Optional() {
			return *(*string)(columns[c].Cell(r.at(row)))
		}
		text = printer.AppendCell(text[:0], &columns[c], r.at(row))
		return string(text)
	}
	return g
}

// Summary is a value as one line of at most width cells: itself, or its size if it is a collection.
func Summary(t *column.Type, v reflect.Value, width int) string {
	t, p := locate(t, v)
	if t == nil {
		return "nil"
	}
	const few = 20
	n := -1
	if s := shapeOf(t); s == sequence || s == mapping {
		n = reflect.NewAt(t.Go, p).Elem().Len()
	}
	var text string
	if n <= few {
		text = string(new(table.Printer).AppendText(nil, t, p))
	}
	if n > few || n > 1 && len(text) > width {
		return Count(n, "row")
	}
	if t.Kind == column.String && t.Methods.String == nil {
		text = `"` + text + `"`
	}
	return Excerpt(text, width)
}

// Print writes a value in the output's format. Slices, maps and structs are rows.
func (o Output) Print(ctx context.Context, t *column.Type, v reflect.Value) error {
	t, p := locate(t, v)
	switch {
	case t == nil:
		return o.text(map[Format]string{Table: "nil", Markdown: "nil", JSON: "null"}[o.Format])
	case o.Format == JSON && shapeOf(t) != sequence:
		return o.encode(ctx, table.JSON, rows{scalar, t, p, 1})
	}
	r := rowsOf(t, p)
	switch {
	case o.MaxRows > 0 && r.n > o.MaxRows:
		return fmt.Errorf("%s are too many to print", Count(r.n, "row"))
	case o.Format == JSON:
		return o.encode(ctx, table.JSON, r)
	}
	r, err := r.spread()
	switch {
	case err != nil:
		return err
	case o.Format == CSV:
		return o.encode(ctx, table.CSV, r)
	case o.Format == TSV:
		return o.encode(ctx, table.TSV, r)
	case r.shape == scalar:
		text := string(new(table.Printer).AppendText(nil, t, p))
		if o.Format == Markdown {
			text = escapeMarkdown(text)
		}
		return o.text(text)
	case o.Format == Markdown:
		return markdownTable(ctx, o.Writer, r.grid())
	case r.shape == sequence && r.n > 0 && isBucket(r.t):
		return o.Write(o.Screen.bars(bucketBars(r)))
	case r.shape == record:
		return o.Screen.Table(ctx, o.Writer, o.Screen.upright(r.grid()))
	}
	g := r.grid()
	g.AllRows = o.AllRows
	return o.Screen.Table(ctx, o.Writer, g)
}

// Print is Output.Print for a value of a compiled type.
func Print[T any](ctx context.Context, o Output, value T) error {
	return o.Print(ctx, column.TypeFor[T](), reflect.ValueOf(value))
}

// text prints a lone value. A screen gets no more than it can hold.
func (o Output) text(text string) error {
	note := ""
	if s := o.Screen; s.Height > 0 {
		limit, lines := min(len(text), s.Width*s.BodyRows()), 0
		for i := range limit {
			if text[i] == '\n' {
				if lines++; lines == s.BodyRows() && i+1 < len(text) {
					limit = i
					break
				}
			}
		}
		if limit < len(text) {
			kept := text[:runeStart(text, limit)]
			note = s.Paint(Dim, s.clip("  "+Count(len(text)-len(kept), "more byte")+" left out; fmt.Println prints them all")) + "\n"
			text = kept + "…"
		}
	}
	return o.Write(strings.TrimSuffix(EscapeLines(text), "\n") + "\n" + note)
}

// upright turns a table of one row on its side if it is too wide for the screen.
func (s Screen) upright(g Grid) Grid {
	width := 1
	var fields [][]string
	for c, header := range headerWidths(g.Columns) {
		fields = append(fields, []string{g.Columns[c].Name, g.Cell(0, c)})
		width += max(header, Width(Excerpt(fields[c][1], s.Width))) + cellFrame
	}
	if s.Width == 0 || width <= s.Width {
		return g
	}
	turned := GridOf([]Column{{Name: "Field", Whole: true}, {Name: "Value"}}, fields)
	turned.AllRows = true
	return turned
}
