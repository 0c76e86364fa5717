package render

import (
	"reflect"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
)

// This file sees a value as rows.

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
		g.Columns = append(g.Columns, Column{Name: c.Name, Right: c.Numeric(), Whole: c.Numeric() || c.Type.Kind == column.Time, Float: c.Numeric() && c.Type.Kind.Float() && !isNanoseconds(c.Type)})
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
		} else if isNanoseconds(t) {
			return duration(*(*float64)(columns[c].Cell(r.at(row))))
		}
		text = printer.AppendCell(text[:0], &columns[c], r.at(row))
		return string(text)
	}
	return g
}
