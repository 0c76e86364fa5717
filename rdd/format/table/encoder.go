package table

import (
	"reflect"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// Format is a way to write records, one to a line.
type Format int

const (
	// Text writes a string as it is, a value that can print itself that way, and a struct as TSV without a header.
	Text Format = iota
	// JSON is JSON Lines.
	JSON
	// CSV is RFC 4180 with LF line ends. Slices and maps are JSON, and formulas are guarded.
	CSV
	// TabbedCSV is CSV with tabs for commas, for a save to a .tsv file.
	TabbedCSV
	// TSV has no quotes, for cut and awk. Tabs, line ends and backslashes in a cell are escaped.
	TSV
)

// Encoder writes batches of one type in one format. It belongs to one goroutine.
type Encoder struct {
	format    Format
	t         *column.Type
	separator byte
	columns   []Column
	styles    []cellStyle
	printer   Printer
	records   reflect.Value // a slice that holds the batch as rows
	scratch   []byte
}

// cellStyle picks the quickest way to write a column's cells.
type cellStyle uint8

const (
	stringCell cellStyle = iota
	scalarCell
	timeCell
	otherCell
)

// NewEncoder returns an encoder of records of type t.
func NewEncoder(format Format, t *column.Type) *Encoder {
	e := &Encoder{format: format, t: t, separator: '\t', columns: TaggedColumns(t, "csv")}
	e.records = reflect.New(reflect.SliceOf(t.Go)).Elem()
	e.printer.KeepBytes = format != JSON
	if format == CSV {
		e.separator = ','
	}
	for _, c := range e.columns {
		style := otherCell
		switch kind := c.Type.Kind; {
		case kind == column.Time:
			style = timeCell
		case printsItself(c.Type):
		case kind == column.String:
			style = stringCell
		case kind == column.Bool || kind.Numeric():
			style = scalarCell
		}
		e.styles = append(e.styles, style)
	}
	return e
}

// Header returns the line that begins a file, which Text and JSON do not have.
func (e *Encoder) Header() []byte {
	if e.format == Text || e.format == JSON {
		return nil
	}
	var line []byte
	for i, c := range e.columns {
		if i > 0 {
			line = append(line, e.separator)
		}
		line = e.appendEscaped(line, c.Name)
	}
	return append(line, '\n')
}

// Append appends the lines of a batch, which must have all its vectors.
func (e *Encoder) Append(dst []byte, b *column.Batch) (_ []byte, err error) {
	e.printer.within = e.printer.within[:0]
	e.records.Grow(max(b.Rows, 1))
	records := e.records.UnsafePointer()
	b.Store(e.t, records, 0, b.Rows)
	plan := e.printer.plan(e.t)
	whole := e.format == Text && (printsItself(e.t) || e.t.Kind != column.Struct && len(e.columns) == 1)
	for row := range uintptr(b.Rows) {
		record := unsafe.Add(records, row*e.t.Size)
		switch {
		case e.format == JSON:
			dst, err = e.printer.appendPlanned(dst, plan, record)
		case !whole:
			dst, err = e.appendRow(dst, record)
		case isBytes(e.t) && !printsItself(e.t):
			dst = append(dst, *(*[]byte)(record)...)
		case !IsNil(e.t, record):
			dst = e.printer.AppendText(dst, e.t, record)
		}
		if err != nil {
			return dst, err
		}
		dst = append(dst, '\n')
	}
	return dst, nil
}

func (e *Encoder) appendRow(dst []byte, record unsafe.Pointer) (_ []byte, err error) {
	start := len(dst)
	for i, style := range e.styles {
		if i > 0 {
			dst = append(dst, e.separator)
		}
		c := &e.columns[i]
		cell := c.Cell(record)
		switch {
		case cell == nil:
		case style == stringCell:
			dst = e.appendEscaped(dst, *(*string)(cell))
		case style == scalarCell:
			dst = appendScalar(dst, c.Type.Kind, cell)
		case style == timeCell:
			dst = e.printer.AppendText(dst, c.Type, cell)
		default:
			if dst, err = e.appendOther(dst, c.Type, cell); err != nil {
				return dst, err
			}
		}
	}
	if len(dst)-start < len(e.styles) && e.quotes() {
		dst = append(dst, `""`...) // readers skip a row of bare separators
	}
	return dst, nil
}

func (e *Encoder) appendOther(dst []byte, t *column.Type, cell unsafe.Pointer) (_ []byte, err error) {
	if t.Kind == column.Interface {
		t, cell = e.printer.Dynamic(t, cell)
	}
	if t != nil && t.Kind == column.Pointer && !printsItself(t) && !IsNil(t, cell) {
		t, cell = t.Elem, *(*unsafe.Pointer)(cell)
	}
	switch {
	case t == nil || IsNil(t, cell):
		return dst, nil
	case t.Methods.MarshalText != nil && t.Kind != column.Time: // what UnmarshalText reads back
		var text []byte
		text, err = t.Methods.MarshalText(cell)
		e.scratch = append(e.scratch[:0], text...)
	case printsItself(t) || t.Kind < column.Struct || isHandle(t):
		e.scratch = e.printer.AppendText(e.scratch[:0], t, cell)
	case t.Kind == column.Slice && t.Elem.Kind == column.Uint8:
		e.scratch = append(e.scratch[:0], *(*[]byte)(cell)...)
	default:
		e.scratch, err = e.printer.AppendJSON(e.scratch[:0], t, cell)
	}
	return e.appendEscaped(dst, unsafe.String(unsafe.SliceData(e.scratch), len(e.scratch))), err
}

func (e *Encoder) quotes() bool { return e.format == CSV || e.format == TabbedCSV }

func (e *Encoder) appendEscaped(dst []byte, s string) []byte {
	if e.quotes() {
		return appendCSVText(dst, s, e.separator)
	}
	return appendTSVText(dst, s)
}
