package column

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

// Arena hands out copies of strings from large blocks. The zero Arena is ready for use.
type Arena struct {
	block []byte
}

const (
	firstArenaBlock = 256
	maxArenaBlock   = 64 << 10
)

// Clone returns a copy of s, which lives until Reset is called.
func (a *Arena) Clone(s string) string {
	if s == "" {
		return ""
	}
	if len(s) > cap(a.block)-len(a.block) {
		if len(s) > maxArenaBlock/4 {
			return strings.Clone(s)
		}
		a.block = make([]byte, 0, max(len(s), min(max(2*cap(a.block), firstArenaBlock), maxArenaBlock)))
	}
	start := len(a.block)
	a.block = append(a.block, s...)
	return unsafe.String(&a.block[start], len(s))
}

// Reset lets the arena reuse its newest block.
func (a *Arena) Reset() { a.block = a.block[:0] }

// Copier makes deep copies. It leaves Shared values, functions, channels and the
// library's immutable or identity-bearing values (see isShared) as they are. Copied
// slices have no spare capacity. The zero Copier is ready for use by one goroutine.
type Copier struct {
	// KeepStrings says that the strings are not borrowed, and need no copy.
	KeepStrings bool
	// KeepAliases keeps pointers and maps that were equal equal across calls of
	// Own. Otherwise that holds only within a value, and only where its type could hold a cycle.
	KeepAliases bool
	// Visit, if set, is shown each non-nil function, channel and shared pointer, and may set it.
	Visit func(reflect.Value)
	// Allocated counts the bytes of the copies made.
	Allocated int64

	strings Arena
	words   []uint64
	plans   map[reflect.Type]*plan
	copies  map[alias]unsafe.Pointer
	// pending holds the targets of pointers that are still shallow copies. Taking them in turn keeps a long list off the stack.
	pending []alias
	depth   int
}

// maxNesting bounds the slices, maps, interfaces and closures that lie one inside another with no pointer
// between, which are followed on the stack, here and by package graph.
const maxNesting = 100_000

// ErrTooDeep is what a Copier panics with past maxNesting.
var ErrTooDeep = fmt.Errorf("cannot copy a value that is nested over %d deep; link its parts with pointers", maxNesting)

type alias struct {
	address unsafe.Pointer
	plan    *plan
	length  int // of a slice, or else -1
}

// plan lists the references inside a value of one type.
type plan struct {
	size       uintptr
	references []reference
	cyclic     bool
}

type reference struct {
	offset uintptr
	kind   reflect.Kind // Func stands for all that is shared
	typ    reflect.Type
	// flatSize is the size of a slice's elements, if they hold no pointers.
	flatSize uintptr
}

// mapEntryOverhead estimates what a Go map spends on an entry, beyond its key and value.
const mapEntryOverhead = 16

// Own turns n consecutive shallow copies of type t into deep ones, in place.
func (c *Copier) Own(t reflect.Type, values unsafe.Pointer, n int) {
	p := c.plan(t)
	if !p.cyclic {
		c.ownAll(p, values, n)
		return
	}
	outer := len(c.pending) // of the call whose Visit has made this one
	for i := range uintptr(n) {
		c.own(p, unsafe.Add(values, i*p.size))
		for len(c.pending) > outer {
			last := len(c.pending) - 1
			target := c.pending[last]
			c.pending[last], c.pending = alias{}, c.pending[:last]
			c.own(target.plan, target.address)
		}
		if len(c.copies) > 0 && !c.KeepAliases {
			c.copies = nil
		}
	}
}

// Copy returns an addressable deep copy of v.
func (c *Copier) Copy(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type())
	copied.Elem().Set(v)
	c.Own(v.Type(), copied.UnsafePointer(), 1)
	return copied.Elem()
}

func (c *Copier) plan(t reflect.Type) *plan {
	p, ok := c.plans[t]
	if !ok {
		p = &plan{size: t.Size(), references: appendReferences(nil, t, 0), cyclic: mayCycle(t, true)}
		if c.plans == nil {
			c.plans = map[reflect.Type]*plan{}
		}
		c.plans[t] = p
	}
	return p
}

func appendReferences(refs []reference, t reflect.Type, offset uintptr) []reference {
	switch {
	case isFlat(t) || kindOf(t) == Time:
	case isShared(t):
		refs = append(refs, reference{offset, reflect.Func, t, 0})
	case t.Kind() == reflect.Slice && isFlat(t.Elem()):
		refs = append(refs, reference{offset, reflect.Slice, t, t.Elem().Size()})
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			refs = appendReferences(refs, t.Field(i).Type, offset+t.Field(i).Offset)
		}
	case t.Kind() == reflect.Array:
		for i := range uintptr(t.Len()) {
			refs = appendReferences(refs, t.Elem(), offset+i*t.Elem().Size())
		}
	default:
		refs = append(refs, reference{offset, t.Kind(), t, 0})
	}
	return refs
}

// isShared reports whether values of t are kept by reference rather than copied.
func isShared(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return true
	case reflect.Struct:
		return t.PkgPath() == "unique" || t.PkgPath() == "weak" || t == reflect.TypeFor[reflect.Value]()
	case reflect.Pointer:
		switch t.Elem().PkgPath() {
		case "errors": // sentinels are compared by address
			return t.Elem().Name() == "errorString"
		case "time":
			return t.Elem().Name() == "Location" || t.Elem().Name() == "Timer" || t.Elem().Name() == "Ticker"
		case "strings":
			return t.Elem().Name() == "Replacer"
		case "regexp", "reflect", "internal/abi", "os", "context", "unicode", "log", "text/template":
			return true
		}
		return t.Implements(reflect.TypeFor[Shared]())
	}
	return false
}

// mayCycle reports whether t refers to a recursive type or, if interfaces count, to an interface.
func mayCycle(t reflect.Type, interfaces bool) bool {
	const open, done = 1, 2
	state := map[reflect.Type]int{}
	var visit func(reflect.Type) bool
	visit = func(t reflect.Type) (found bool) {
		if state[t] != 0 || kindOf(t) == Time || isShared(t) {
			return state[t] == open
		}
		state[t] = open
		switch t.Kind() {
		case reflect.Interface:
			found = interfaces
		case reflect.Struct:
			for i := 0; i < t.NumField() && !found; i++ {
				found = visit(t.Field(i).Type)
			}
		case reflect.Map:
			found = visit(t.Key()) || visit(t.Elem())
		case reflect.Array, reflect.Slice, reflect.Pointer:
			found = visit(t.Elem())
		}
		state[t] = done
		return found
	}
	return visit(t)
}

func (c *Copier) ownAll(p *plan, values unsafe.Pointer, n int) {
	if len(p.references) == 0 {
		return
	}
	for i := range uintptr(n) {
		c.own(p, unsafe.Add(values, i*p.size))
	}
}

func (c *Copier) own(p *plan, value unsafe.Pointer) {
	for _, ref := range p.references {
		at := unsafe.Add(value, ref.offset)
		if ref.kind == reflect.String {
			if s := (*string)(at); !c.KeepStrings {
				*s = c.strings.Clone(*s)
				c.Allocated += int64(len(*s))
			}
			continue
		}
		if *(*unsafe.Pointer)(at) == nil {
			continue
		}
		if ref.flatSize > 0 {
			c.ownFlat(ref, at)
			continue
		}
		if c.depth++; c.depth > maxNesting {
			c.depth, c.pending, c.copies = 0, nil, nil
			panic(ErrTooDeep)
		}
		switch v := reflect.NewAt(ref.typ, at).Elem(); ref.kind {
		case reflect.Slice:
			c.ownSlice(v)
		case reflect.Pointer:
			c.ownPointer(v, (*unsafe.Pointer)(at))
		case reflect.Map:
			c.ownMap(v, (*unsafe.Pointer)(at))
		case reflect.Interface:
			v.Set(c.copyWithin(v.Elem()))
		default:
			if c.Visit != nil {
				c.Visit(v)
			}
		}
		c.depth--
	}
}

// copyWithin copies a part of the value that is being copied.
func (c *Copier) copyWithin(v reflect.Value) reflect.Value {
	p := c.plan(v.Type())
	c.Allocated += int64(p.size)
	if len(p.references) == 0 {
		return v
	}
	copied := reflect.New(v.Type())
	copied.Elem().Set(v)
	c.own(p, copied.UnsafePointer())
	return copied.Elem()
}

// ownFlat copies a slice without pointers into an arena of 8-byte words.
func (c *Copier) ownFlat(ref reference, at unsafe.Pointer) {
	slice := (*SliceHeader)(at)
	size := slice.Len * int(ref.flatSize)
	words := max(align(size)/8, 1)
	if words > len(c.words) {
		c.words = make([]uint64, max(words, min(int(c.Allocated), maxArenaBlock)/8))
	}
	copied := unsafe.Pointer(&c.words[0])
	c.words = c.words[words:]
	moveAs[byte](copied, slice.Data, size)
	*slice = SliceHeader{copied, slice.Len, slice.Len}
	c.Allocated += int64(8 * words)
}

func (c *Copier) ownSlice(v reflect.Value) {
	elem, n := c.plan(v.Type().Elem()), v.Len()
	original := alias{v.UnsafePointer(), elem, n}
	if earlier, ok := c.copies[original]; ok {
		*(*SliceHeader)(v.Addr().UnsafePointer()) = SliceHeader{earlier, n, n}
		return
	}
	copied := reflect.MakeSlice(v.Type(), n, n)
	reflect.Copy(copied, v)
	if elem.cyclic { // it may hold itself
		c.remember(original, copied.UnsafePointer())
		defer delete(c.copies, original)
	}
	v.Set(copied)
	c.Allocated += int64(n) * int64(elem.size)
	c.ownAll(elem, copied.UnsafePointer(), n)
}

func (c *Copier) ownPointer(v reflect.Value, slot *unsafe.Pointer) {
	elem := c.plan(v.Type().Elem())
	if earlier, ok := c.copies[alias{*slot, elem, -1}]; ok {
		*slot = earlier
		return
	}
	copied := reflect.New(v.Type().Elem())
	copied.Elem().Set(v.Elem())
	c.replace(slot, elem, copied.UnsafePointer())
	c.Allocated += int64(elem.size)
	if elem.cyclic {
		c.pending = append(c.pending, alias{address: *slot, plan: elem})
	} else {
		c.own(elem, *slot)
	}
}

func (c *Copier) ownMap(v reflect.Value, slot *unsafe.Pointer) {
	p := c.plan(v.Type())
	if earlier, ok := c.copies[alias{*slot, p, -1}]; ok {
		*slot = earlier
		return
	}
	entries := reflect.ValueOf(v.Interface()).MapRange()
	copied := reflect.MakeMapWithSize(v.Type(), v.Len())
	c.replace(slot, p, copied.UnsafePointer())
	keyPlan, elemPlan := c.plan(v.Type().Key()), c.plan(v.Type().Elem())
	key, elem := reflect.New(v.Type().Key()), reflect.New(v.Type().Elem())
	for entries.Next() {
		key.Elem().SetIterKey(entries)
		elem.Elem().SetIterValue(entries)
		c.own(keyPlan, key.UnsafePointer())
		c.own(elemPlan, elem.UnsafePointer())
		copied.SetMapIndex(key.Elem(), elem.Elem())
		c.Allocated += int64(keyPlan.size+elemPlan.size) + mapEntryOverhead
	}
}

// replace points slot at its copy, and remembers the copy where it could be met again.
func (c *Copier) replace(slot *unsafe.Pointer, p *plan, copied unsafe.Pointer) {
	if p.cyclic || c.KeepAliases {
		c.remember(alias{*slot, p, -1}, copied)
	}
	*slot = copied
}

func (c *Copier) remember(original alias, copied unsafe.Pointer) {
	if c.copies == nil {
		c.copies = map[alias]unsafe.Pointer{}
	}
	c.copies[original] = copied
}
