package table

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// jsonPlan is what can be worked out about a type before its values are written.
type jsonPlan struct {
	t       *column.Type
	custom  bool // a method writes it
	members []jsonMember
	elem    *jsonPlan
}

// jsonMember is a field of a struct, or of one that it embeds.
type jsonMember struct {
	Column
	key                         string // as in `,"name":`
	depth                       int
	plan                        *jsonPlan
	omitEmpty, omitZero, quoted bool

	// simple is String or Int64 if the member is always there, has that kind, and has a short key.
	simple    column.Kind
	paddedKey [shortKey]byte
}

// shortKey is the length up to which a key is copied without a call.
const shortKey = 32

// AppendJSON appends a value of type t as one line of JSON. It follows encoding/json, except that
// it writes unexported fields, errors' messages and HTML as they are, and NaN and infinities as strings.
func (p *Printer) AppendJSON(dst []byte, t *column.Type, value unsafe.Pointer) ([]byte, error) {
	return p.appendPlanned(dst, p.plan(t), value)
}

func (p *Printer) plan(t *column.Type) *jsonPlan {
	if plan := p.plans[t]; plan != nil {
		return plan
	}
	if p.plans == nil {
		p.plans = map[*column.Type]*jsonPlan{}
	}
	isError := t.Methods.String != nil && t.Go.PkgPath() != "" && reflect.PointerTo(t.Go).Implements(reflect.TypeFor[error]())
	marshals := t.Methods.MarshalJSON != nil || t.Methods.MarshalText != nil || t.Go == reflect.TypeFor[json.Number]()
	plan := &jsonPlan{t: t, custom: (marshals || isError || isHandle(t)) && t.Kind != column.Time && t.Kind != column.Interface}
	p.plans[t] = plan
	if t.Elem != nil {
		plan.elem = p.plan(t.Elem)
	}
	if t.Kind == column.Struct && !plan.custom {
		all := p.members(Column{Type: t}, nil)
		for _, m := range all {
			if !slices.ContainsFunc(all, func(o jsonMember) bool { return o.key == m.key && o.depth < m.depth }) {
				plan.members = append(plan.members, m)
			}
		}
	}
	return plan
}

// members lists the fields of the struct at outer, with those of the structs that it embeds.
func (p *Printer) members(outer Column, within []*column.Type) []jsonMember {
	within = append(within, outer.Type)
	var members []jsonMember
	for _, field := range outer.Type.Fields {
		name, options, tagged := FieldName(field, "json")
		if field.Tag.Get(p.Tag) != "" {
			name, options, tagged = FieldName(field, p.Tag)
		}
		if name == "" {
			continue
		}
		c := Column{Type: field.Type, pointers: outer.pointers, offset: outer.offset + field.Offset}
		if inner := embeddedStruct(field); inner != nil && !tagged && !slices.Contains(within, inner) {
			if inner != field.Type {
				c = Column{Type: inner, pointers: append(slices.Clip(c.pointers), c.offset)}
			}
			members = append(members, p.members(c, within)...)
			continue
		}
		m := jsonMember{
			Column:    c,
			key:       string(p.AppendJSONString([]byte{','}, name)) + ":",
			depth:     len(within),
			plan:      p.plan(field.Type),
			omitEmpty: slices.Contains(options, "omitempty"),
			omitZero:  slices.Contains(options, "omitzero"),
			quoted:    slices.Contains(options, "string") && (field.Type.Kind.Numeric() || field.Type.Kind == column.Bool),
		}
		if kind := field.Type.Kind; (kind == column.String || kind == column.Int64) && !m.plan.custom && len(options) == 0 && !c.Optional() && len(m.key) <= shortKey {
			m.simple = kind
			copy(m.paddedKey[:], m.key)
		}
		members = append(members, m)
	}
	return members
}

func (p *Printer) appendPlanned(dst []byte, plan *jsonPlan, value unsafe.Pointer) ([]byte, error) {
	t := plan.t
	if IsNil(t, value) && (!plan.custom || t.Kind == column.Pointer) {
		return append(dst, "null"...), nil
	}
	if plan.custom {
		return p.appendMarshaled(dst, t, value)
	}
	switch t.Kind {
	case column.String:
		return p.AppendJSONString(dst, *(*string)(value)), nil
	case column.Time:
		return append((*time.Time)(value).AppendFormat(append(dst, '"'), time.RFC3339Nano), '"'), nil
	case column.Float32, column.Float64:
		switch f := Float(t.Kind, value); {
		case math.IsNaN(f):
			return append(dst, `"NaN"`...), nil
		case math.IsInf(f, 1):
			return append(dst, `"Infinity"`...), nil
		case math.IsInf(f, -1):
			return append(dst, `"-Infinity"`...), nil
		}
	case column.Struct:
		return p.appendObject(dst, plan, value)
	case column.Array:
		return p.appendArray(dst, plan, value)
	case column.Slice, column.Map, column.Pointer:
		return p.appendFollowed(dst, plan, value)
	case column.Interface:
		t, value = p.Dynamic(t, value)
		return p.AppendJSON(dst, t, value)
	case column.Other:
		return p.AppendJSONString(dst, string(p.AppendText(nil, t, value))), nil
	}
	return appendScalar(dst, t.Kind, value), nil
}

func (p *Printer) appendMarshaled(dst []byte, t *column.Type, value unsafe.Pointer) ([]byte, error) {
	var data []byte
	var err error
	switch {
	case t.Methods.MarshalJSON != nil:
		data, err = t.Methods.MarshalJSON(value)
	case t.Methods.MarshalText != nil:
		if data, err = t.Methods.MarshalText(value); err != nil {
			return dst, fmt.Errorf("%s.MarshalText: %w", t.Name, err)
		}
		return p.AppendJSONString(dst, string(data)), nil
	case t.Go == reflect.TypeFor[json.Number]():
		data, err = json.Marshal(*(*json.Number)(value))
	default:
		return p.AppendJSONString(dst, string(new(Printer).AppendText(nil, t, value))), nil
	}
	out := bytes.NewBuffer(dst)
	if err == nil {
		err = json.Compact(out, escapeInvalid(data, `\\x`))
	}
	if err != nil {
		return dst, fmt.Errorf("%s.MarshalJSON: %w", t.Name, err)
	}
	return out.Bytes(), nil
}

func (p *Printer) appendObject(dst []byte, plan *jsonPlan, value unsafe.Pointer) (_ []byte, err error) {
	start := len(dst)
	for i := range plan.members {
		m := &plan.members[i]
		if m.simple != column.Other {
			at := len(dst)
			dst = slices.Grow(dst, shortKey)
			*(*[shortKey]byte)(dst[at : at+shortKey]) = m.paddedKey
			if dst = dst[:at+len(m.key)]; m.simple == column.String {
				dst = p.AppendJSONString(dst, *(*string)(unsafe.Add(value, m.offset)))
			} else {
				dst = appendInt(dst, *(*int64)(unsafe.Add(value, m.offset)))
			}
			continue
		}
		cell := m.Cell(value)
		if cell == nil || m.omitEmpty && isEmpty(m.Type, cell) || m.omitZero && isZero(m.Type, cell) {
			continue
		}
		dst = append(dst, m.key...)
		if m.quoted {
			dst = append(appendScalar(append(dst, '"'), m.Type.Kind, cell), '"')
		} else if dst, err = p.appendPlanned(dst, m.plan, cell); err != nil {
			return dst, err
		}
	}
	return enclose(dst, start, '{', '}'), nil
}

// enclose brackets the items from start on, each of which was written after a comma.
func enclose(dst []byte, start int, opening, closing byte) []byte {
	if len(dst) == start {
		return append(dst, opening, closing)
	}
	dst[start] = opening
	return append(dst, closing)
}

func (p *Printer) appendArray(dst []byte, plan *jsonPlan, value unsafe.Pointer) (_ []byte, err error) {
	start := len(dst)
	first, n := Elements(plan.t, value)
	for i := 0; i < n && err == nil; i++ {
		dst, err = p.appendPlanned(append(dst, ','), plan.elem, unsafe.Add(first, uintptr(i)*plan.t.Elem.Size))
	}
	return enclose(dst, start, '[', ']'), err
}

func (p *Printer) appendFollowed(dst []byte, plan *jsonPlan, value unsafe.Pointer) (_ []byte, err error) {
	t := plan.t
	if !p.enter(t, value) {
		return dst, fmt.Errorf("cannot write a %s that holds itself, or is nested over %d deep", t.Name, maxDepth)
	}
	defer p.leave()
	switch {
	case t.Kind == column.Pointer:
		return p.appendPlanned(dst, plan.elem, *(*unsafe.Pointer)(value))
	case t.Kind == column.Slice && t.Elem.Kind == column.Uint8 && !plan.elem.custom:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), *(*[]byte)(value)), '"'), nil
	case t.Kind == column.Slice:
		return p.appendArray(dst, plan, value)
	}
	start := len(dst)
	for _, entry := range p.Entries(t, value) {
		dst = append(p.AppendJSONString(append(dst, ','), entry.Name), ':')
		if dst, err = p.appendPlanned(dst, plan.elem, entry.Value); err != nil {
			return dst, err
		}
	}
	return enclose(dst, start, '{', '}'), nil
}

func isEmpty(t *column.Type, value unsafe.Pointer) bool {
	switch t.Kind {
	case column.Array, column.Slice, column.Map:
		return reflect.NewAt(t.Go, value).Elem().Len() == 0
	case column.Struct, column.Time:
		return false
	}
	return isZero(t, value)
}

func isZero(t *column.Type, value unsafe.Pointer) bool {
	switch {
	case t.Kind == column.String:
		return *(*string)(value) == ""
	case t.Kind == column.Time:
		return (*time.Time)(value).IsZero()
	case t.Kind.Numeric():
		return Float(t.Kind, value) == 0
	}
	return reflect.NewAt(t.Go, value).Elem().IsZero()
}
