package shuffle

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// canonical encodes values as bytes that are equal for equal keys, and that sort in
// the keys' natural order. No encoding is a prefix of another of the same type.
type canonical struct {
	dynamic map[reflect.Type]*column.Type
	path    []visit // the references being followed, to notice cycles
}

type visit struct {
	address unsafe.Pointer
	typ     *column.Type
}

// Markers that precede what a reference holds.
const (
	markEnd   = 0 // also a nil pointer or interface
	markMore  = 1
	markCycle = 2
)

func (c *canonical) append(dst []byte, t *column.Type, p unsafe.Pointer) []byte {
	switch k := t.Kind; {
	case k == column.String:
		return appendEscaped(dst, *(*string)(p))
	case k.Signed():
		return appendInteger(dst, int64(wordAt(k, p)^signBit))
	case isWord(k):
		return binary.BigEndian.AppendUint64(dst, wordAt(k, p))
	case k == column.Time:
		at := (*time.Time)(p)
		return binary.BigEndian.AppendUint32(appendInteger(dst, at.Unix()), uint32(at.Nanosecond()))
	case k == column.Struct:
		for _, leaf := range t.Leaves {
			dst = c.append(dst, leaf.Type, unsafe.Add(p, leaf.Offset))
		}
		return dst
	case k == column.Array:
		for i := range uintptr(t.Go.Len()) {
			dst = c.append(dst, t.Elem, unsafe.Add(p, i*t.Elem.Size))
		}
		return dst
	case k == column.Interface:
		return c.appendDynamic(dst, reflect.NewAt(t.Go, p).Elem().Elem())
	case k == column.Other:
		return c.appendOther(dst, t, p)
	default:
		return c.appendReference(dst, t, p)
	}
}

// appendEscaped writes each zero byte as 0 1, and ends with 0 0.
func appendEscaped(dst []byte, s string) []byte {
	for {
		i := strings.IndexByte(s, 0)
		if i < 0 {
			return append(append(dst, s...), 0, 0)
		}
		dst, s = append(append(dst, s[:i]...), 0, 1), s[i+1:]
	}
}

// appendInteger writes a byte for the sign and length, and then only the significant bytes.
func appendInteger(dst []byte, x int64) []byte {
	sign := x >> 63
	n := (bits.Len64(uint64(x^sign)) + 7) / 8
	dst = append(dst, byte((0x80+int64(n))^sign))
	return binary.BigEndian.AppendUint64(dst, uint64(x)<<(64-8*n))[:len(dst)+n]
}

// appendOther encodes a complex number, an interned value, or something that has only an identity.
func (c *canonical) appendOther(dst []byte, t *column.Type, p unsafe.Pointer) []byte {
	switch v := reflect.NewAt(t.Go, p).Elem(); {
	case v.CanComplex():
		dst = binary.BigEndian.AppendUint64(dst, floatWord(real(v.Complex())))
		return binary.BigEndian.AppendUint64(dst, floatWord(imag(v.Complex())))
	case t.Go.PkgPath() == "unique":
		// A handle's address differs from run to run, and what it points to does not.
		held := t.Go.Field(0)
		return c.append(dst, c.describe(held.Type), unsafe.Add(p, held.Offset))
	default:
		return append(dst, unsafe.Slice((*byte)(p), t.Size)...)
	}
}

func (c *canonical) describe(t reflect.Type) *column.Type {
	if c.dynamic[t] == nil {
		if c.dynamic == nil {
			c.dynamic = map[reflect.Type]*column.Type{}
		}
		c.dynamic[t] = column.TypeOf(t)
	}
	return c.dynamic[t]
}

// appendReference encodes a pointer, slice or map. A nil slice or map equals an empty one.
func (c *canonical) appendReference(dst []byte, t *column.Type, p unsafe.Pointer) []byte {
	here := visit{*(*unsafe.Pointer)(p), t}
	if here.address == nil {
		return append(dst, markEnd)
	}
	if depth := slices.Index(c.path, here); depth >= 0 {
		return appendInteger(append(dst, markCycle), int64(depth))
	}
	c.path = append(c.path, here)
	switch {
	case t.Kind == column.Slice:
		for i := range uintptr(len(*(*[]byte)(p))) {
			dst = c.append(append(dst, markMore), t.Elem, unsafe.Add(here.address, i*t.Elem.Size))
		}
		dst = append(dst, markEnd)
	case t.Kind == column.Map:
		dst = c.appendMap(dst, t, reflect.NewAt(t.Go, p).Elem())
	case t.Go.NumMethod() > 0 && t.Go.Implements(reflect.TypeFor[column.Shared]()):
		dst = c.appendOther(append(dst, markMore), t, p)
	default:
		dst = c.append(append(dst, markMore), t.Elem, here.address)
	}
	c.path = c.path[:len(c.path)-1]
	return dst
}

func (c *canonical) appendMap(dst []byte, t *column.Type, m reflect.Value) []byte {
	key, elem := reflect.New(t.Go.Key()), reflect.New(t.Go.Elem())
	entries := make([][]byte, 0, m.Len())
	for it := m.MapRange(); it.Next(); {
		key.Elem().SetIterKey(it)
		elem.Elem().SetIterValue(it)
		entries = append(entries, c.append(c.append(nil, t.Key, key.UnsafePointer()), t.Elem, elem.UnsafePointer()))
	}
	slices.SortFunc(entries, bytes.Compare)
	for _, entry := range entries {
		dst = append(append(dst, markMore), entry...)
	}
	return append(dst, markEnd)
}

// appendDynamic encodes what an interface holds: its type's name, then its value.
func (c *canonical) appendDynamic(dst []byte, v reflect.Value) []byte {
	if !v.IsValid() {
		return append(dst, markEnd)
	}
	t := c.describe(v.Type())
	held := reflect.New(v.Type())
	held.Elem().Set(v)
	return c.append(appendEscaped(append(dst, markMore), t.Name), t, held.UnsafePointer())
}
