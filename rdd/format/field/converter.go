package field

import (
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/internal/swar"
)

// A converter fills one field for a whole batch. Its loops take the usual
// spellings of the usual types, and leave every other value to the decoder.
type converter struct {
	*decoder // of the field's type, or of what it points to
	field    Field
	pointer  bool
	needed   bool
	leaves   column.Batch   // the field's own vectors
	values   *column.Vector // what the decoder writes to
	filled   bool
	absent   []int32
	unusual  []int32
}

func (b *Builder) newConverter(f Field) *converter {
	c := &converter{field: f, pointer: f.Type.Kind == column.Pointer}
	c.leaves.Vectors = b.all.Vectors[f.Leaf : f.Leaf+len(f.Type.Leaves)]
	c.needed = slices.ContainsFunc(c.leaves.Vectors, func(v *column.Vector) bool { return v != nil })
	t := f.Type
	if c.pointer {
		t = t.Elem
	}
	c.decoder, c.values = b.newDecoder(t, f.Tag), column.NewVector(t)
	if c.needed && !c.pointer && t.Kind != column.Struct {
		c.values = c.leaves.Vectors[0]
	}
	return c
}

func (c *converter) fill(lines []string, spans []Span) {
	c.filled, c.absent, c.unusual = true, c.absent[:0], c.unusual[:0]
	c.values.Resize(len(lines))
	switch kind := c.t.Kind; {
	case c.hooks || c.t.IsDuration() && c.symbol != "":
		c.allUnusual(spans)
	case c.t.IsDuration():
		c.durations(lines, spans)
	case kind == column.String:
		c.strings(lines, spans)
	case kind == column.Int64:
		c.integers(lines, spans)
	case kind == column.Float64:
		c.floats(lines, spans)
	case kind == column.Time && !c.several:
		c.times(lines, spans)
	case kind == column.Bool:
		c.booleans(lines, spans)
	default:
		c.allUnusual(spans)
	}
	if len(c.unusual) > 0 {
		c.decodeUnusual(lines, spans)
	}
	switch {
	case !c.needed:
	case c.pointer:
		c.point()
	case c.t.Kind == column.Struct:
		c.leaves.Load(c.t, c.values.Data(), len(lines))
	}
}

func (c *converter) allUnusual(spans []Span) {
	reflect.SliceAt(c.t.Go, c.values.Data(), len(spans)).Clear()
	for row, span := range spans {
		c.setAside(row, span)
	}
}

// setAside leaves a row, which holds a zero, to the decoder, unless it has no value.
func (c *converter) setAside(row int, span Span) {
	if span.Kind() == Absent {
		c.absent = append(c.absent, int32(row))
	} else {
		c.unusual = append(c.unusual, int32(row))
	}
}

func (c *converter) strings(lines []string, spans []Span) {
	if !c.needed && c.options.Optional {
		return
	}
	// To a pointer, a string of under two bytes may mean nil.
	shortest := 0
	if c.pointer {
		shortest = 2
	}
	if !c.needed {
		for row, span := range spans {
			if span.Kind()-Text > Escaped-Text || span.Len() < shortest {
				c.setAside(row, span)
			}
		}
		return
	}
	out := column.Values[string](c.values)[:len(spans)]
	lines = lines[:len(spans)]
	for row, span := range spans {
		if span.Kind() == Text && span.Len() >= shortest {
			out[row] = span.In(lines[row])
		} else {
			out[row] = ""
			c.setAside(row, span)
		}
	}
}

func (c *converter) integers(lines []string, spans []Span) {
	out := column.Values[int64](c.values)[:len(spans)]
	lines = lines[:len(spans)]
	needed := c.needed
	for row, span := range spans {
		kind, ok := span.Kind(), false
		if kind == Integer && !needed {
			continue
		}
		if kind == Integer || kind == Text {
			out[row], ok = spanInt(lines[row], span)
		}
		if !ok {
			out[row] = 0
			c.setAside(row, span)
		}
	}
}

// spanInt is QuickInt, with no branch on the length of a short number.
func spanInt(line string, span Span) (int64, bool) {
	end, size := span.End(), uint(span.Len())
	if end >= 8 && size-1 < 8 {
		if n, ok := swar.Digits(lastBytes(line[end-8:end], size)); ok {
			return n, true
		}
	}
	return QuickInt(span.In(line))
}

// spanFloat is QuickFloat, with no branch on the length of a short number or the place of its mark.
func spanFloat(line string, span Span, mark byte) (float64, bool) {
	end, size := span.End(), uint(span.Len())
	if end >= 8 && size-1 < 8 {
		w := lastBytes(line[end-8:end], size)
		marks := w ^ uint64(mark^'0')*swar.Ones
		marks = (marks - swar.Ones) &^ marks & swar.Highs
		// The digits before the first mark move up a byte, over it.
		upTo := marks ^ (marks - 1)
		if marks == 0 {
			upTo = 0
		}
		if n, ok := swar.Digits(w&^upTo | w<<8&upTo); ok && int64(upTo) >= 0 {
			return float64(n) / scales[bits.TrailingZeros64(marks)/8], true
		}
	}
	return QuickFloat(span.In(line), mark)
}

// scales is, by the place of the mark in eight bytes, what their digits are divided by.
var scales = [9]float64{1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1, 1}

// lastBytes returns the last size of eight bytes as digits' values, after zeros.
func lastBytes(eight string, size uint) uint64 {
	return (swar.Load(eight) ^ '0'*swar.Ones) & (^uint64(0) << ((64 - 8*size) & 63))
}

func (c *converter) floats(lines []string, spans []Span) {
	out := column.Values[float64](c.values)[:len(spans)]
	lines = lines[:len(spans)]
	needed, mark := c.needed, byte('.')
	if c.options.Decimal == ',' {
		mark = ','
	}
	for row, span := range spans {
		kind, ok := span.Kind(), false
		// Only an exponent of three digits can put so short a number out of range.
		if !needed && (kind == Integer || kind == Number && span.Len() < 5) {
			continue
		}
		if kind == Integer || kind == Number || kind == Text {
			out[row], ok = spanFloat(lines[row], span, mark)
		}
		if !ok {
			out[row] = 0
			c.setAside(row, span)
		}
	}
}

func (c *converter) times(lines []string, spans []Span) {
	out := column.Values[time.Time](c.values)[:len(spans)]
	lines = lines[:len(spans)]
	needed, clock := c.needed, c.clock
	last := "" // the text of the row before, if it was a time
	for row, span := range spans {
		kind, text, ok := span.Kind(), span.In(lines[row]), false
		switch {
		case kind != Text && kind != Integer && kind != Number || len(text) < 2:
		case sameStamp(text, last):
			if ok = true; needed {
				out[row] = out[row-1]
			}
		case needed:
			t, err := clock.Parse(text)
			out[row], ok = t, err == nil
		default:
			ok = clock.Valid(text)
		}
		if last = text; !ok {
			out[row], last = time.Time{}, ""
			c.setAside(row, span)
		}
	}
}

// sameStamp reports whether two times are spelt alike, as they often are in a busy log. Their ends differ first.
func sameStamp(a, b string) bool {
	n := len(a)
	if n != len(b) || n < 8 {
		return false
	}
	for at := n - 8; at > 0; at -= 8 {
		if swar.Load(a[at:]) != swar.Load(b[at:]) {
			return false
		}
	}
	return swar.Load(a) == swar.Load(b)
}

func (c *converter) durations(lines []string, spans []Span) {
	out := column.Values[time.Duration](c.values)[:len(spans)]
	for row, span := range spans {
		// A number without a unit, which would make ParseDuration allocate an error, is the decoder's.
		if text := span.In(lines[row]); span.Kind() == Text && text != "" && text[len(text)-1] > '9' {
			if d, err := time.ParseDuration(text); err == nil {
				out[row] = d
				continue
			}
		}
		out[row] = 0
		c.setAside(row, span)
	}
}

func (c *converter) booleans(lines []string, spans []Span) {
	out := column.Values[bool](c.values)[:len(spans)]
	for row, span := range spans {
		text := span.In(lines[row])
		out[row] = len(text) == len("true")
		if span.Kind() != Boolean && (span.Kind() != Text || text != "true" && text != "false") {
			out[row] = false
			c.setAside(row, span)
		}
	}
}

func (c *converter) decodeUnusual(lines []string, spans []Span) {
	c.checking = !c.needed
	for _, row := range c.unusual {
		if c.dropped[row] {
			continue
		}
		if c.several {
			c.dateFrom(int(row))
		}
		if c.gaps != nil {
			c.gaps.within, c.gaps.row = c.field.Name, int(row)
		}
		v, err := c.valueAt(lines[row], spans[row]), errAbsent
		if !c.pointer || !c.missing(v) {
			err = c.decode(v, c.values.At(int(row)))
		}
		switch {
		case err == nil:
		case errors.Is(err, errAbsent):
			c.absent = append(c.absent, row)
		default:
			c.Reject(int(row), c.explain(v, err))
		}
	}
}

func (b *Builder) valueAt(line string, span Span) value {
	v := value{text: span.In(line), kind: span.Kind()}
	switch {
	case v.kind == Flag:
		v.text = "true"
	case b.options.JSON && v.kind <= Escaped:
		v.json = line[span.Start()-1 : span.End()+1]
	case b.options.JSON:
		v.json = v.text
	}
	if v.kind == Escaped {
		v.text, v.kind = b.unescaped(v.text, b.options.Unescape), Text
	}
	return v
}

func (c *converter) explain(v value, err error) string {
	const shown = 60
	if c.field.Name == "" {
		return err.Error()
	}
	if len(v.text) > shown {
		v.text = v.text[:shown] + "..."
	}
	return fmt.Sprintf("%s is %q: %v", c.field.Name, v.text, err)
}

// point makes the field's pointers point at the values that are present.
func (c *converter) point() {
	pointers, first := column.Values[unsafe.Pointer](c.leaves.Vectors[0]), c.values.Data()
	for row := range pointers {
		pointers[row] = unsafe.Add(first, uintptr(row)*c.t.Size)
	}
	for _, row := range c.absent {
		pointers[row] = nil
	}
}

// count reports how many of the batch's records had the field.
func (c *converter) count() {
	records, absent := len(c.lines)-len(c.drops), 0
	for _, row := range c.absent {
		if !c.dropped[row] {
			absent++
		}
	}
	if c.field.Name != "" {
		skews := !c.pointer && zeroSkews(c.t)
		c.report.CountField(c.field.Name, column.FieldCount{Present: records - absent, Absent: absent, Skews: skews})
	}
}

// zeroSkews reports whether the zero that stands for an absent value of t skews a mean.
func zeroSkews(t *column.Type) bool { return t.Kind.Numeric() || t.Kind == column.Time }
