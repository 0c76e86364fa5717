package parquetfile

import (
	"slices"
	"time"
	"unsafe"

	"github.com/parquet-go/parquet-go"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
)

// shredder splits records into columns of values with their repetition and definition levels.
type shredder struct {
	root    *part
	values  [][]parquet.Value
	nanos   *NanoColumns
	printer table.Printer
	text    []byte
	bytes   int
}

func (s *shredder) reset() {
	for i := range s.values {
		s.values[i] = s.values[i][:0]
	}
	s.text = s.text[:0]
}

// shredAll shreds n values that are stride bytes apart and in no list, a column at a time where it can.
func (s *shredder) shredAll(p *part, first unsafe.Pointer, stride uintptr, n int) error {
	switch {
	case p.storage == asGroup && !p.optional:
		for _, child := range p.parts {
			if err := s.shredAll(child, unsafe.Add(first, child.offset), stride, n); err != nil {
				return err
			}
		}
	case p.storage == asNative && !p.optional && (p.t.Size == 8 || p.t.Kind == column.String):
		out := slices.Grow(s.values[p.from], n)[:n]
		for row := range out {
			if value := unsafe.Add(first, uintptr(row)*stride); p.t.Kind == column.String {
				out[row] = s.stringValue(*(*string)(value))
			} else if p.t.Kind == column.Float64 {
				out[row] = parquet.DoubleValue(*(*float64)(value))
			} else {
				out[row] = parquet.Int64Value(*(*int64)(value))
			}
		}
		s.values[p.from], s.bytes = out, s.bytes+8*n
	case p.t.Kind == column.Time && p.pointers == 0:
		return s.shredTimes(p, first, stride, n)
	default:
		for row := range uintptr(n) {
			if err := s.shred(p, unsafe.Add(first, row*stride), 0, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *shredder) shred(p *part, value unsafe.Pointer, repeated, defined int) error {
	for i := 0; i < p.pointers && value != nil; i++ {
		value = *(*unsafe.Pointer)(value)
	}
	if p.optional {
		if value == nil || table.IsNil(p.t, value) || p.t.Kind == column.Time && (*time.Time)(value).IsZero() {
			s.addNull(p, repeated, defined)
			return nil
		}
		defined++
	}
	switch p.storage {
	case asGroup:
		for _, child := range p.parts {
			if err := s.shred(child, unsafe.Add(value, child.offset), repeated, defined); err != nil {
				return err
			}
		}
		return nil
	case asList, asMap:
		return s.shredElements(p, value, repeated, defined)
	}
	v, err := s.leafValue(p, value)
	s.values[p.from] = append(s.values[p.from], v.Level(repeated, defined, p.from))
	s.bytes += 8
	return err
}

func (s *shredder) shredElements(p *part, value unsafe.Pointer, repeated, defined int) error {
	var entries []table.Entry
	var first unsafe.Pointer
	var n int
	if p.storage == asMap {
		entries = s.printer.Entries(p.t, value)
		n = len(entries)
	} else {
		first, n = table.Elements(p.t, value)
	}
	if n == 0 {
		s.addNull(p, repeated, defined)
	}
	for i := range n {
		var members [2]unsafe.Pointer
		if p.storage == asMap {
			members[0], members[1] = entries[i].Key, entries[i].Value
		} else {
			members[0] = unsafe.Add(first, uintptr(i)*p.t.Elem.Size)
		}
		for m, child := range p.parts {
			if err := s.shred(child, members[m], repeated, defined+1); err != nil {
				return err
			}
		}
		repeated = p.depth
	}
	return nil
}

func (s *shredder) addNull(p *part, repeated, defined int) {
	for c := p.from; c < p.to; c++ {
		s.values[c] = append(s.values[c], parquet.NullValue().Level(repeated, defined, c))
	}
}

func (s *shredder) leafValue(p *part, value unsafe.Pointer) (_ parquet.Value, err error) {
	start := len(s.text)
	switch kind := p.t.Kind; {
	case kind == column.Time:
		n, err := s.timestamp(p, *(*time.Time)(value))
		return parquet.Int64Value(n), err
	case p.storage == asBytes:
		s.bytes += len(*(*[]byte)(value))
		return parquet.ByteArrayValue(*(*[]byte)(value)), nil
	case p.storage == asJSON:
		s.text, err = s.printer.AppendJSON(s.text, p.t, value)
	case p.storage == asText && p.t.Methods.MarshalText != nil:
		text, err := p.t.Methods.MarshalText(value)
		return s.stringValue(string(text)), err
	case p.storage == asText:
		s.text = s.printer.AppendText(s.text, p.t, value)
	case kind == column.String:
		return s.stringValue(*(*string)(value)), nil
	case kind == column.Bool:
		return parquet.BooleanValue(*(*bool)(value)), nil
	case kind == column.Float32:
		return parquet.FloatValue(*(*float32)(value)), nil
	case kind == column.Float64:
		return parquet.DoubleValue(*(*float64)(value)), nil
	case p.t.Size == 8:
		return parquet.Int64Value(*(*int64)(value)), nil
	default:
		return parquet.Int32Value(int32(table.Integer(kind, value))), nil
	}
	return s.stringValue(asString(s.text[start:])), err
}

// stringValue escapes invalid UTF-8, for which other readers refuse the whole file.
func (s *shredder) stringValue(text string) parquet.Value {
	valid := table.EscapeInvalid(unsafe.Slice(unsafe.StringData(text), len(text)))
	s.bytes += len(valid)
	return parquet.ByteArrayValue(valid)
}

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
