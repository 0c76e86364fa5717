package format

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/jsonlex"
	"github.com/gospark/gospark/rdd/format/shape"
)

// An Unmarshaler is a quick equal of json.Unmarshal into one type of struct, for
// functions that call it themselves. It declines, writing nothing, whatever would
// be an error or is unusual, and the caller then turns to the library. It belongs to one goroutine.
type Unmarshaler struct {
	grammar  *jsonGrammar
	declined []bool
	targets  []target
}

// target is a field, and the value that it is about to be given.
type target struct {
	offset  uintptr
	slot    int
	t       *column.Type // of the value; nil if only the library can read it
	pointer bool

	span  field.Span
	bits  uint64 // of a number or a boolean
	text  string
	time  time.Time
	texts []string
}

// NewUnmarshaler returns false if it would have to decline everything.
func NewUnmarshaler(t *column.Type) (*Unmarshaler, bool) {
	binding, ok := field.BindAsLibrary(t)
	if !ok {
		return nil, false
	}
	u := &Unmarshaler{grammar: newJSONGrammar(&Reader{binding: binding, graph: shape.NewGraph()})}
	for i, f := range binding.Fields {
		next := target{offset: f.Offset, slot: u.grammar.fieldSlot(field.Member{Field: i}), t: f.Type}
		if next.pointer = f.Type.Kind == column.Pointer; next.pointer {
			next.t = f.Type.Elem
		}
		if !isPlain(next.t) && (next.pointer || next.t.Kind != column.Slice || hasHooks(next.t) || next.t.Elem.Kind != column.String || !isPlain(next.t.Elem)) {
			next.t = nil
		}
		u.targets = append(u.targets, next)
	}
	return u, true
}

func hasHooks(t *column.Type) bool {
	return t.Methods.UnmarshalJSON != nil || t.Methods.UnmarshalText != nil
}

// isPlain reports whether t is a scalar to which the library gives no special treatment, or is time.Time.
func isPlain(t *column.Type) bool {
	if t.Kind == column.Time {
		return t.Name == "time.Time"
	}
	return t.Kind >= column.Bool && t.Kind <= column.String && !hasHooks(t) && t.Go.PkgPath() != "encoding/json"
}

// Load finds the values of many texts at once. If buffer is not empty, they are slices of it.
func (u *Unmarshaler) Load(texts []string, buffer string) {
	g := u.grammar
	u.declined = slices.Grow(u.declined[:0], len(texts))[:len(texts)]
	clear(u.declined)
	g.lines = texts
	g.table.Reset(len(texts))
	g.Reader.graph.Match(texts, buffer, &g.table, func(row int) {
		// The library checks every value of a repeated key, and we keep only the last.
		g.repeated = false
		u.declined[row] = len(texts[row]) > field.MaxLine || g.read(row, texts[row]) != nil || g.repeated
	})
}

// Store either does to the struct at dst just what json.Unmarshal would do with
// a row of the last Load, or returns false. The struct's strings may be slices of that text.
func (u *Unmarshaler) Store(row int, dst unsafe.Pointer) bool {
	if u.declined[row] {
		return false
	}
	line, table := u.grammar.lines[row], &u.grammar.table
	for i := range u.targets {
		t := &u.targets[i]
		if t.span = *table.At(t.slot, row); t.span != 0 && !t.read(line, unsafe.Add(dst, t.offset)) {
			return false
		}
	}
	for i := range u.targets {
		if t := &u.targets[i]; t.span != 0 {
			t.write(unsafe.Add(dst, t.offset))
		}
	}
	return true
}

func (t *target) read(line string, dst unsafe.Pointer) (ok bool) {
	// The library reuses what a pointer or a slice already refers to.
	if t.t == nil || (t.pointer || t.t.Kind == column.Slice) && *(*unsafe.Pointer)(dst) != nil {
		return false
	}
	text, written := t.span.In(line), t.span.Kind()
	isNumber, size := written == field.Integer || written == field.Number, 8*int(t.t.Size)
	var err error
	switch kind := t.t.Kind; {
	case written == field.Absent:
		t.span = 0 // null changes nothing
		return true
	case kind == column.String:
		if t.text = text; written == field.Escaped {
			t.text = jsonlex.Unescape(text)
		}
		return (written == field.Text || written == field.Escaped) && utf8.ValidString(text)
	case kind == column.Int64 && written == field.Integer:
		n, ok := field.QuickInt(text)
		t.bits = uint64(n)
		return ok
	case kind.Signed():
		var n int64
		n, err = strconv.ParseInt(text, 10, size)
		t.bits = uint64(n)
	case kind.Unsigned():
		t.bits, err = strconv.ParseUint(text, 10, size)
	case kind.Float():
		f, quick := field.QuickFloat(text, '.')
		if !quick || size != 64 {
			f, err = strconv.ParseFloat(text, size)
		}
		if t.bits = math.Float64bits(f); size != 64 {
			t.bits = uint64(math.Float32bits(float32(f)))
		}
	case kind == column.Bool:
		t.bits = uint64(len("false") - len(text))
		return written == field.Boolean
	case kind == column.Time:
		return written == field.Text && t.time.UnmarshalText(unsafe.Slice(unsafe.StringData(text), len(text))) == nil
	default:
		return written == field.Composite && t.readTexts(text)
	}
	return isNumber && err == nil
}

func (t *target) readTexts(array string) bool {
	t.texts = []string{}
	for _, element := range jsonlex.Members(array) {
		if element[0] != '"' {
			return false
		}
		t.texts = append(t.texts, jsonlex.Unescape(element[1:len(element)-1]))
	}
	return array[0] == '[' && utf8.ValidString(array)
}

func (t *target) write(dst unsafe.Pointer) {
	if t.pointer {
		value := reflect.New(t.t.Go).UnsafePointer()
		*(*unsafe.Pointer)(dst), dst = value, value
	}
	switch t.t.Kind {
	case column.String:
		*(*string)(dst) = t.text
	case column.Time:
		*(*time.Time)(dst) = t.time
	case column.Slice:
		*(*[]string)(dst) = t.texts
	default:
		field.StoreBits(dst, t.t.Size, t.bits)
	}
}
