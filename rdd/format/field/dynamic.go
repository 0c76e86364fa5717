package field

import (
	"encoding/json"
	"strconv"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/rdd/format/jsonlex"
)

// boxes holds the strings and maps of a batch's dynamic values, for the next batch to reuse.
type boxes struct {
	strings []string
	objects []map[string]any
	used    int // of objects
}

func (b *boxes) reset() { b.strings, b.used = b.strings[:0], 0 }

// string is any(s), without an allocation of its own.
func (b *boxes) string(s string) any {
	b.strings = append(b.strings, s)
	var boxed any = ""
	(*[2]unsafe.Pointer)(unsafe.Pointer(&boxed))[1] = unsafe.Pointer(&b.strings[len(b.strings)-1])
	return boxed
}

func (b *boxes) object() map[string]any {
	// Clearing a map costs as much as it has ever held.
	const largestReused = 64
	if b.used == len(b.objects) {
		b.objects = append(b.objects, nil)
	}
	if old := b.objects[b.used]; old == nil || len(old) > largestReused {
		b.objects[b.used] = map[string]any{}
	}
	b.used++
	clear(b.objects[b.used-1])
	return b.objects[b.used-1]
}

// dynamic returns v as encoding/json would put it in an interface, except that
// an integer too large to be exact in a float64 is an int64 or a json.Number.
func (b *Builder) dynamic(v value) any {
	switch v.kind {
	case Absent:
		return nil
	case Text:
		return b.boxes.string(v.text)
	case Boolean, Flag:
		return v.text == "true"
	case Composite:
		result, _ := b.dynamicAt(v.text, 0)
		return result
	}
	if f, ok := QuickFloat(v.text, '.'); ok {
		return f
	}
	if !strings.ContainsAny(v.text, ".eE") {
		n, err := strconv.ParseInt(v.text, 10, 64)
		if err != nil {
			return json.Number(v.text)
		}
		if n > 1<<53 || n < -1<<53 {
			return n
		}
	}
	if f, err := strconv.ParseFloat(v.text, 64); err == nil {
		return f
	}
	return json.Number(v.text)
}

// dynamicAt decodes the valid JSON value at i, and returns where it ends.
func (b *Builder) dynamicAt(s string, i int) (any, int) {
	switch s[i] {
	case '{':
		return b.dynamicObject(s, i)
	case '[':
		list := []any{}
		end, _ := jsonlex.Elements(s, i, func(_ string, at int) (int, error) {
			elem, end := b.dynamicAt(s, at)
			list = append(list, elem)
			return end, nil
		})
		return list, end
	}
	if s[i] == '"' {
		if end, escaped, _ := jsonlex.StringBody(s, i+1); !escaped {
			return b.boxes.string(s[i+1 : end-1]), end
		}
	}
	end, _ := jsonlex.Value(s, i, 0)
	return b.dynamic(b.jsonValue(s[i:end])), end
}

func (b *Builder) dynamicObject(s string, i int) (map[string]any, int) {
	object := b.boxes.object()
	end, _ := jsonlex.Elements(s, i, func(key string, at int) (end int, _ error) {
		object[jsonlex.Unescape(key)], end = b.dynamicAt(s, at)
		return end, nil
	})
	return object, end
}
