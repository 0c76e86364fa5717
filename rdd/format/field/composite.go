package field

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/jsonlex"
)

// A slab hands out zero values of one type, which live until the next batch.
type slab struct {
	t          *column.Type
	block      reflect.Value
	used, size int
}

func (s *slab) take(n int) unsafe.Pointer {
	if s.used+n >= s.size {
		s.used, s.size = 0, max(2*s.size, n+1, 64)
		s.block = reflect.MakeSlice(reflect.SliceOf(s.t.Go), s.size, s.size)
	}
	s.used += n
	return unsafe.Add(s.block.UnsafePointer(), uintptr(s.used-n)*s.t.Size)
}

func (s *slab) reset() {
	if s.used > 0 {
		s.block.Slice(0, s.used).Clear()
		s.used = 0
	}
}

// take returns n consecutive zero values of d's type.
func (d *decoder) take(n int) unsafe.Pointer {
	if d.slab == nil {
		d.slab = &slab{t: d.t}
		d.slabs = append(d.slabs, d.slab)
	}
	return d.slab.take(n)
}

func (d *decoder) element() *decoder {
	if d.elem == nil {
		d.elem = d.newDecoder(d.t.Elem, d.tag)
	}
	return d.elem
}

func (d *decoder) pointer(v value, dst unsafe.Pointer) error {
	elem := d.element()
	if elem.missing(v) {
		return errAbsent
	}
	target := elem.take(1)
	err := elem.decode(v, target)
	if err == nil {
		*(*unsafe.Pointer)(dst) = target
	}
	return err
}

// jsonValue describes the text of a valid JSON value.
func (b *Builder) jsonValue(text string) value {
	v := value{text: text, kind: Number, json: text}
	switch text[0] {
	case '"':
		v.text, v.kind = text[1:len(text)-1], Text
		if strings.IndexByte(v.text, '\\') >= 0 {
			v.text = b.unescaped(v.text, jsonlex.AppendUnescaped)
		}
	case '{', '[':
		v.kind = Composite
	case 't', 'f':
		v.kind = Boolean
	case 'n':
		v.kind = Absent
	}
	return v
}

// composite fills a struct, map, slice or array from JSON, which other formats may hold as text.
func (d *decoder) composite(v value, dst unsafe.Pointer) error {
	if v.kind == Text && d.t.Kind == column.Slice && d.t.Elem.Kind == column.Uint8 {
		return decodeBytes(v, (*[]byte)(dst))
	}
	if v.kind == Text && isNull(v.text) {
		return errAbsent
	}
	text, opener := strings.TrimSpace(v.text), byte('[')
	if d.t.Kind == column.Struct || d.t.Kind == column.Map {
		opener = '{'
	}
	if !jsonlex.Is(text, 0, opener) || v.kind != Composite && !jsonlex.Valid(text) {
		return d.misfit()
	}
	switch d.t.Kind {
	case column.Struct:
		return d.structure(text, dst)
	case column.Map:
		return d.mapping(text, dst)
	}
	return d.sequence(text, dst)
}

func decodeBytes(v value, dst *[]byte) (err error) {
	if v.json == "" {
		*dst = []byte(v.text)
	} else if *dst, err = base64.StdEncoding.DecodeString(v.text); err != nil {
		return errors.New("not base64")
	}
	return nil
}

// part decodes a part of a composite value, which may be null.
func (d *decoder) part(text string, dst unsafe.Pointer) error {
	if d.checking && d.surelyFits(text) {
		return nil
	}
	if err := d.decode(d.jsonValue(text), dst); err != nil && !errors.Is(err, errAbsent) {
		return err
	}
	return nil
}

// surelyFits tells the usual JSON values that need not be decoded to know that they fit.
func (d *decoder) surelyFits(text string) bool {
	const longestFloat = 300 // digits, with no exponent
	switch kind := d.t.Kind; {
	case d.hooks || d.t.IsDuration():
	case kind == column.String:
		return text[0] == '"'
	case kind == column.Int64 && len(text) <= IntegerBytes, kind == column.Float64 && len(text) <= longestFloat:
		for _, c := range []byte(text) {
			if c-'0' > 9 && (c != '.' || kind == column.Int64) {
				return false
			}
		}
		return true
	}
	return false
}

func (d *decoder) sequence(text string, dst unsafe.Pointer) error {
	base := len(d.parts)
	defer func() { d.parts = d.parts[:base] }()
	for _, part := range jsonlex.Members(text) {
		d.parts = append(d.parts, part)
	}
	elem, n, first := d.element(), len(d.parts)-base, dst
	if d.t.Kind == column.Slice {
		first = elem.take(n)
		header := (*struct {
			data     unsafe.Pointer
			len, cap int
		})(dst)
		header.data, header.len, header.cap = first, n, n
	} else if n > d.t.Go.Len() {
		return fmt.Errorf("%d elements do not fit in %s", n, d.t.Name)
	}
	for i := range n {
		if err := elem.part(d.parts[base+i], unsafe.Add(first, uintptr(i)*elem.t.Size)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) structure(text string, dst unsafe.Pointer) error {
	if d.members == nil {
		d.members = bind(d.t, cmp.Or(d.options.MemberTag, "json"))
		for _, f := range d.members.Fields {
			d.fields = append(d.fields, d.newDecoder(f.Type, f.Tag))
		}
	}
	// A type that contains itself has a decoder for each depth, so this is not in use.
	d.chosen = append(d.chosen[:0], make([]choice, len(d.fields))...)
	if err := d.choose(text, d.members.Root); err != nil {
		return err
	}
	for i, c := range d.chosen {
		f := &d.members.Fields[i]
		if c.text != "" && c.text != "null" {
			if err := d.fields[i].part(c.text, unsafe.Add(dst, f.Offset)); err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
		} else if d.gaps != nil && zeroSkews(f.Type) {
			d.gaps.add(f.Name, true)
		}
	}
	return nil
}

// choice is the last value of the best key so far for a field.
type choice struct {
	text string
	rank int
}

func (d *decoder) choose(text string, o *Object) error {
	for key, part := range jsonlex.Members(text) {
		switch m, ok := o.Match(key); {
		case !ok && d.gaps != nil:
			d.gaps.add(key, false)
		case !ok || part == "null" && m.Object != nil:
		case m.Object == nil:
			if c := &d.chosen[m.Field]; c.text == "" || m.Rank <= c.rank {
				*c = choice{part, m.Rank}
			}
		case part[0] != '{':
			return fmt.Errorf("%s: not an object", key)
		default:
			if err := d.choose(part, m.Object); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *decoder) mapping(text string, dst unsafe.Pointer) error {
	if d.t.Go == reflect.TypeFor[map[string]any]() && !unmarshals(d.t.Key) {
		if !d.checking {
			*(*map[string]any)(dst), _ = d.dynamicObject(text, 0)
		}
		return nil
	}
	if d.key == nil {
		d.key = d.newDecoder(d.t.Key, "")
	}
	elem, m := d.element(), reflect.NewAt(d.t.Go, dst).Elem()
	if !d.checking {
		m.Set(reflect.MakeMap(d.t.Go))
	}
	for name, part := range jsonlex.Members(text) {
		k, e := d.key.take(1), elem.take(1)
		err := d.key.decode(value{text: name, kind: Text}, k)
		if err == nil {
			err = elem.part(part, e)
		}
		if err != nil {
			return fmt.Errorf("key %q: %s", name, err.Error())
		}
		if !d.checking {
			m.SetMapIndex(reflect.NewAt(d.t.Key.Go, k).Elem(), reflect.NewAt(elem.t.Go, e).Elem())
		}
	}
	return nil
}
