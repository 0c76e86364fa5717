package field

import (
	"go/token"
	"strings"

	"github.com/gospark/gospark/rdd/column"
)

// BindAsLibrary returns a binding of the struct t that matches keys exactly as
// encoding/json does, or false if t calls on that package's finer rules.
func BindAsLibrary(t *column.Type) (*Binding, bool) {
	if t.Kind != column.Struct || unmarshals(t) {
		return nil, false
	}
	b := &Binding{Type: t}
	b.Root = b.libraryObject(t, 0)
	return b, b.Root != nil && len(b.Fields) > 0
}

func (b *Binding) libraryObject(t *column.Type, offset uintptr) *Object {
	const keyBytes = "abcdefghijklmnopqrstuvwxyz0123456789_-.@$:/ "
	o := &Object{folds: true}
	for _, f := range t.Fields {
		tag := f.Tag.Get("json")
		if f.Embedded {
			return nil
		}
		if !token.IsExported(f.Name) || tag == "-" {
			continue
		}
		key, options, _ := strings.Cut(tag, ",")
		if key == "" {
			key = f.Name
		}
		if _, taken := o.Match(key); taken || strings.Trim(strings.ToLower(key), keyBytes) != "" || strings.Contains(options, "string") {
			return nil
		}
		member := Member{Field: len(b.Fields)}
		if f.Type.Kind != column.Struct || unmarshals(f.Type) {
			b.Fields = append(b.Fields, Field{Name: f.Name, Key: key, Type: f.Type, Offset: offset + f.Offset})
		} else if member.Object = b.libraryObject(f.Type, offset+f.Offset); member.Object == nil {
			return nil
		}
		o.put(fold(key), member)
	}
	return o
}

// fold maps to lower case every rune that strings.EqualFold equates with an ASCII letter.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'A' <= r && r <= 'Z':
			return r + 'a' - 'A'
		case r == 'ſ':
			return 's'
		case r == '\u212a': // the kelvin sign
			return 'k'
		}
		return r
	}, key)
}
