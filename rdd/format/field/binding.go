// Package field matches keys, columns and groups to the fields of a struct, and
// turns their text into columns.
//
// A Binding is made once for a dataset. Each task starts a Builder from it, and
// for each batch calls Begin, then Fill for each field with the Spans at which a
// parser found its values, then Finish. A value that does not fit rejects its
// row whether or not anyone reads the field.
package field

import (
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode"

	"github.com/gospark/gospark/rdd/column"
)

// Binding lists the fields of a record type. It is immutable.
type Binding struct {
	Type *column.Type
	// Fields are those that take a value, in order, nested structs flattened.
	Fields []Field
	// Root finds them by key.
	Root *Object
	// Complete says that the struct means to have a field for every key, so that
	// a key with none is worth a note. It declares so with a blank field tagged `keys:"all"`.
	Complete bool

	tag string
}

// Field is a part of a record that takes one value.
type Field struct {
	// Name and Key are the field's names in Go and in the data, with those of the structs around it, joined by dots.
	Name, Key string
	// Type is a struct only if that unmarshals itself.
	Type *column.Type
	Tag  reflect.StructTag
	// Leaf is the index of the first of its leaves among the record's.
	Leaf int
	// Offset is where it lies in the record.
	Offset uintptr
}

// Object is a struct whose members are found by key. A nested struct's are also found by a dotted key.
type Object struct {
	members [Ranks]map[string]Member
	folds   bool // keys match as in encoding/json, all at the first rank
}

// Member is what a key names: a nested struct if Object is not nil, and otherwise a field.
type Member struct {
	Field  int
	Object *Object
	// Rank is how loosely the key matched. Of two keys for one field, the lower rank wins.
	Rank int
}

// Ranks counts the ways to match: exactly, but for case, and but for case and separators.
const Ranks = 3

// Bind returns the binding of the struct type t, whose fields may be renamed
// by the given tag, such as "csv". It fails if a field could hold no value.
func Bind(t *column.Type, tag string) (*Binding, error) {
	if t.Kind != column.Struct {
		return nil, fmt.Errorf("records must be structs, not %s", t.Name)
	}
	b := bind(t, tag)
	if len(b.Fields) == 0 {
		return nil, fmt.Errorf("%s has no fields to fill", t.Name)
	}
	return b, b.check(map[*column.Type]bool{})
}

// Whole returns a binding with one field, which is the whole record.
func Whole(t *column.Type, tag string) (*Binding, error) {
	b := &Binding{Type: t, Fields: []Field{{Type: t}}, Root: &Object{}, tag: tag}
	return b, b.check(map[*column.Type]bool{})
}

func bind(t *column.Type, tag string) *Binding {
	b := &Binding{Type: t, tag: tag}
	b.Root = b.object(Field{Type: t})
	return b
}

// object adds the fields of the struct parent.
func (b *Binding) object(parent Field) *Object {
	o := &Object{}
	var weaker []func() // names that yield to every field's own key
	for i, f := range parent.Type.Fields {
		if f.Name == "_" && f.Tag.Get("keys") == "all" {
			b.Complete = true
		}
		keys := keysOf(f, b.tag)
		if len(keys) == 0 {
			continue
		}
		leaf, _ := parent.Type.FieldLeaves(i)
		child := Field{join(parent.Name, f.Name), join(parent.Key, keys[0]), f.Type, f.Tag, parent.Leaf + leaf, parent.Offset + f.Offset}
		member := Member{Field: len(b.Fields)}
		switch {
		case f.Type.Kind != column.Struct || unmarshals(f.Type):
			b.Fields = append(b.Fields, child)
		case f.Embedded && keys[0] == f.Name:
			child.Key = parent.Key
			member.Object = b.object(child)
			weaker = append(weaker, func() { o.adopt("", member.Object) })
		default:
			member.Object = b.object(child)
		}
		o.add(keys[0], member)
		weaker = append(weaker, func() {
			for _, key := range keys {
				if o.add(key, member); member.Object != nil {
					o.adopt(key+".", member.Object)
				}
			}
		})
	}
	for _, add := range weaker {
		add()
	}
	return o
}

func join(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

// keysOf lists the keys that f answers to, its own first. With no tag for this format, one for another will do.
func keysOf(f column.Field, tag string) []string {
	if f.Name == "_" || f.Tag.Get(tag) == "-" {
		return nil
	}
	// What follows a comma is either options or more of a heading.
	whole := f.Tag.Get(tag)
	switch key, rest, _ := strings.Cut(whole, ","); {
	case key == "":
	case rest == "" || rest == "string" || strings.HasPrefix(rest, "omit"):
		return []string{key}
	default:
		return []string{whole, key}
	}
	var keys []string
	for _, other := range []string{"json", "csv", "logfmt"} {
		if key, _, _ := strings.Cut(f.Tag.Get(other), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return append(keys, f.Name)
}

func (o *Object) add(key string, m Member) {
	for m.Rank = range Ranks {
		o.put(spell(key, m.Rank), m)
	}
}

func (o *Object) adopt(prefix string, nested *Object) {
	for rank, members := range nested.members {
		for key, m := range members {
			o.put(spell(prefix, rank)+key, m)
		}
	}
}

func (o *Object) put(key string, m Member) {
	if o.members[m.Rank] == nil {
		o.members[m.Rank] = map[string]Member{}
	}
	if _, taken := o.members[m.Rank][key]; !taken && (key != "" || m.Rank == 0) {
		o.members[m.Rank][key] = m
	}
}

// spell returns what is compared of a key at a rank.
func spell(key string, rank int) string {
	if rank == 0 {
		return key
	}
	return strings.Map(func(r rune) rune {
		if rank > 1 && (unicode.IsSpace(r) || strings.ContainsRune("_-.@", r)) {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

// Match returns the member that key names.
func (o *Object) Match(key string) (Member, bool) {
	if o.folds {
		m, ok := o.members[0][fold(key)]
		return m, ok
	}
	for rank, members := range o.members {
		if m, ok := members[spell(key, rank)]; ok {
			return m, true
		}
	}
	return Member{}, false
}

// Assign returns, for each field, the index of the heading that names it best, or -1.
func (b *Binding) Assign(headings []string) []int {
	chosen, ranks := make([]int, len(b.Fields)), make([]int, len(b.Fields))
	for f := range chosen {
		chosen[f], ranks[f] = -1, Ranks
	}
	for i, heading := range headings {
		if m, ok := b.Root.Match(heading); ok && m.Object == nil && m.Rank < ranks[m.Field] {
			chosen[m.Field], ranks[m.Field] = i, m.Rank
		}
	}
	return chosen
}

func (b *Binding) check(seen map[*column.Type]bool) error {
	owners := map[string]string{}
	for _, f := range b.Fields {
		if err := checkType(f.Type, b.tag, seen); err != nil {
			return fmt.Errorf("%s: %w", join(b.Type.Name, f.Name), err)
		}
		if unit, ok := f.Tag.Lookup("unit"); ok && unitOf(f.Tag) == 0 && (f.Type.IsDuration() || f.Type.Elem != nil && f.Type.Elem.IsDuration()) {
			return fmt.Errorf("%s: unit %q is none of ns, us, ms, s, m and h", join(b.Type.Name, f.Name), unit)
		}
		if other, ok := owners[f.Key]; ok && !strings.Contains(other+f.Name, ".") {
			return fmt.Errorf("%s: fields %s and %s both take the key %q", b.Type.Name, other, f.Name, f.Key)
		}
		owners[f.Key] = f.Name
	}
	return nil
}

func checkType(t *column.Type, tag string, seen map[*column.Type]bool) error {
	if seen[t] || unmarshals(t) {
		return nil
	}
	seen[t] = true
	switch t.Kind {
	case column.Other:
	case column.Interface:
		if t.Go.NumMethod() == 0 && (t.Name == "any" || strings.HasPrefix(t.Name, "interface")) {
			return nil
		}
	case column.Struct:
		return bind(t, tag).check(seen)
	case column.Map:
		if t.Key.Kind == column.String || t.Key.Kind.Numeric() || t.Key.Kind == column.Time || unmarshals(t.Key) {
			return checkType(t.Elem, tag, seen)
		}
	case column.Pointer, column.Slice, column.Array:
		return checkType(t.Elem, tag, seen)
	default:
		return nil
	}
	return fmt.Errorf("text cannot be read into the type %s", t.Name)
}

// unmarshals reports whether t reads its own text. We read time.Time's more widely than it does.
func unmarshals(t *column.Type) bool {
	return (t.Methods.UnmarshalJSON != nil || t.Methods.UnmarshalText != nil) && t.Name != "time.Time" && t.Kind != column.Pointer
}

// unitOf is what a bare number counts in a duration field, or 0.
func unitOf(tag reflect.StructTag) time.Duration {
	unit, err := time.ParseDuration("1" + tag.Get("unit"))
	if err != nil {
		return 0
	}
	return unit
}
