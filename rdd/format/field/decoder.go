package field

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/jsonlex"
	"github.com/gospark/gospark/rdd/format/times"
)

var (
	// errAbsent is no fault: the text stands for no value, and nothing was written.
	errAbsent = errors.New("absent")

	errPlaceholder = errors.New("to let it be missing, make the field a pointer")
	errUnit        = errors.New("a duration needs a unit; give it one with a tag such as `unit:\"ms\"`")
)

// value is one value of a line.
type value struct {
	text string // unescaped
	kind Kind   // never Escaped
	json string // the value as JSON, if it was written so
}

// A decoder reads single values of one type, for one task.
type decoder struct {
	*Builder
	t      *column.Type
	tag    reflect.StructTag
	hooks  bool
	clock  *times.Parser
	unit   time.Duration
	symbol string // may stand before or after a number

	// These are made when first needed, since types may be recursive.
	key, elem *decoder
	members   *Binding
	fields    []*decoder
	chosen    []choice // by field
	slab      *slab
}

func (b *Builder) newDecoder(t *column.Type, tag reflect.StructTag) *decoder {
	d := &decoder{Builder: b, t: t, tag: tag, hooks: unmarshals(t), unit: unitOf(tag)}
	if t.Kind.Numeric() && !t.IsDuration() {
		d.symbol = tag.Get("unit")
	}
	if t.Kind == column.Time {
		layout := tag.Get("layout")
		if layout == "" {
			layout = b.options.DateOrder
		}
		d.clock = times.NewParser(layout, b.options.Zone)
		d.clock.Written = b.written
		b.clocks = append(b.clocks, d.clock)
	}
	return d
}

// decode writes v over the zero value at dst.
func (d *decoder) decode(v value, dst unsafe.Pointer) error {
	switch kind := d.t.Kind; {
	case v.kind == Absent:
		return errAbsent
	case d.hooks:
		return d.unmarshal(v, dst)
	case kind == column.Pointer:
		return d.pointer(v, dst)
	case kind == column.Interface:
		if !d.checking {
			*(*any)(dst) = d.dynamic(v)
		}
		return nil
	case kind > column.Time:
		return d.composite(v, dst)
	case v.kind == Composite:
		return d.misfit()
	case kind == column.String:
		*(*string)(dst) = v.text
		return nil
	}
	v.text = strings.TrimSpace(v.text)
	switch {
	case isNull(v.text):
		return errAbsent
	case IsPlaceholder(v.text):
		return errPlaceholder
	}
	if d.symbol != "" {
		v.text = WithoutUnit(v.text, d.symbol)
	}
	err := d.scalar(v, dst)
	if errors.Is(err, errNumber) && d.symbol == "" && Symbol(v.text) != "" {
		return fmt.Errorf("not a plain number; to pass over its unit, tag the field `unit:%q`", Symbol(v.text))
	}
	return err
}

func (d *decoder) misfit() error { return fmt.Errorf("not a value of type %s", d.t.Name) }

// missing reports whether v leaves a pointer to d's type nil.
func (d *decoder) missing(v value) bool {
	if v.kind != Text {
		return v.kind == Absent
	}
	if d.t.Kind == column.String || d.hooks {
		return v.text == "" || v.text == "-"
	}
	return IsPlaceholder(strings.TrimSpace(v.text))
}

func (d *decoder) scalar(v value, dst unsafe.Pointer) (err error) {
	decimal := d.options.Decimal
	if v.kind == Number {
		decimal = '.'
	}
	switch kind := d.t.Kind; {
	case kind == column.Time:
		*(*time.Time)(dst), err = d.clock.Parse(v.text)
	case kind == column.Bool:
		*(*bool)(dst), err = ParseBool(v.text)
	case kind == column.Float64:
		*(*float64)(dst), err = parseFloat(v.text, decimal, 64)
	case kind == column.Float32:
		var f float64
		f, err = parseFloat(v.text, decimal, 32)
		*(*float32)(dst) = float32(f)
	case d.t.IsDuration():
		*(*time.Duration)(dst), err = d.duration(v, decimal)
	case kind.Signed():
		n, err := ParseInt(v.text, decimal)
		if top := n >> (8*d.t.Size - 1); err == nil && top != 0 && top != -1 {
			return errRange
		}
		StoreBits(dst, d.t.Size, uint64(n))
		return err
	default:
		n, negative, err := parseWhole(v.text, decimal)
		if negative || n>>(8*d.t.Size) != 0 {
			return errRange
		}
		StoreBits(dst, d.t.Size, n)
		return err
	}
	return err
}

// StoreBits writes the low size bytes of n.
func StoreBits(dst unsafe.Pointer, size uintptr, n uint64) {
	switch size {
	case 1:
		*(*uint8)(dst) = uint8(n)
	case 2:
		*(*uint16)(dst) = uint16(n)
	case 4:
		*(*uint32)(dst) = uint32(n)
	default:
		*(*uint64)(dst) = n
	}
}

func (d *decoder) duration(v value, decimal byte) (time.Duration, error) {
	if last := v.text[len(v.text)-1]; last > '9' || strings.Contains(v.text, ":") {
		return times.Duration(v.text)
	}
	n, err := ParseInt(v.text, decimal)
	switch {
	case err == nil && (n == 0 || d.unit == 1):
		return time.Duration(n), nil
	case err == nil && d.unit == 0 && v.kind != Text:
		return time.Duration(n), nil // nanoseconds, as encoding/json writes them
	case d.unit == 0:
		return 0, errUnit
	case err == nil && n < math.MaxInt64/int64(d.unit) && n > math.MinInt64/int64(d.unit):
		return time.Duration(n) * d.unit, nil
	}
	f, err := parseFloat(v.text, decimal, 64)
	if f = math.Round(f * float64(d.unit)); err == nil && !(math.Abs(f) < math.MaxInt64) {
		err = errRange
	}
	return time.Duration(f), err
}

// unmarshal hands v to the type's own method, in bytes that the method may keep.
func (d *decoder) unmarshal(v value, dst unsafe.Pointer) error {
	switch methods := d.t.Methods; {
	case methods.UnmarshalJSON != nil && v.json != "":
		return methods.UnmarshalJSON(dst, []byte(v.json))
	case v.json == "" && v.text == "":
		return errAbsent
	case methods.UnmarshalText != nil && v.kind == Composite:
		return d.misfit()
	case methods.UnmarshalText != nil:
		return methods.UnmarshalText(dst, []byte(v.text))
	case jsonlex.Valid(v.text):
		return methods.UnmarshalJSON(dst, []byte(v.text))
	}
	quoted, err := json.Marshal(v.text)
	if err != nil {
		return err
	}
	return d.t.Methods.UnmarshalJSON(dst, quoted)
}
