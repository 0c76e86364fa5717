// Package native makes real Go types and functions while the program runs: what
// package reflect cannot make, namely named, recursive and interface types, and methods.
//
// With them a user's value needs no wrapper. fmt, encoding/json, errors.As, sort and the
// run time's own assertions, comparisons and maps treat it as they treat a compiled one.
//
// The price is that this package mirrors the run time's type descriptors (internal/abi).
// Its tests pin every assumption. Like the run time's, its descriptors are never freed.
package native

import (
	"encoding/binary"
	"go/token"
	"hash/fnv"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// descriptor is the part that all types share.
type descriptor struct {
	size, pointerBytes      uintptr
	hash                    uint32
	flags                   uint8
	align, fieldAlign, kind uint8
	equal                   func(p, q unsafe.Pointer) bool
	gcData                  *byte
	name, pointerTo         int32
}

const (
	flagUncommon = 1 << iota
	flagExtraStar
	flagNamed
	flagRegularMemory
	_
	flagDirect
)

type (
	pointerDescriptor struct {
		descriptor
		elem *descriptor
	}
	structDescriptor struct {
		descriptor
		pkgPath *byte
		fields  []fieldDescriptor
	}
	fieldDescriptor struct {
		name   *byte
		typ    *descriptor
		offset uintptr
	}
	interfaceDescriptor struct {
		descriptor
		pkgPath *byte
		methods []signatureDescriptor
	}
	signatureDescriptor struct{ name, typ int32 }

	// uncommon follows the descriptor of a type that has a name or methods.
	uncommon struct {
		pkgPath           int32
		methods, exported uint16
		methodsAt, _      uint32
	}
	methodDescriptor struct {
		signatureDescriptor
		viaInterface, direct int32
	}
)

const wordSize = unsafe.Sizeof(uintptr(0))

// pin keeps p alive for good, and returns the number by which a descriptor refers to it.
//
//go:linkname pin reflect.addReflectOff
func pin(p unsafe.Pointer) int32

// Word returns the type word of an empty interface that holds a t.
func Word(t reflect.Type) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&t))[1] }

// TypeAt is the reverse of Word.
func TypeAt(word unsafe.Pointer) reflect.Type {
	return reflect.TypeOf(*(*any)(unsafe.Pointer(&[2]unsafe.Pointer{word})))
}

// IsDirect reports whether an interface holds a t itself, rather than its address.
func IsDirect(t reflect.Type) bool { return describe(t).flags&flagDirect != 0 }

func describe(t reflect.Type) *descriptor { return (*descriptor)(Word(t)) }

// headerSize returns the size of the descriptor of a kind of type.
func headerSize(kind reflect.Kind) uintptr {
	switch kind {
	case reflect.Pointer, reflect.Slice, reflect.Func:
		return unsafe.Sizeof(descriptor{}) + wordSize
	case reflect.Chan:
		return unsafe.Sizeof(descriptor{}) + 2*wordSize
	case reflect.Array:
		return unsafe.Sizeof(descriptor{}) + 3*wordSize
	case reflect.Struct, reflect.Interface:
		return unsafe.Sizeof(structDescriptor{})
	case reflect.Map:
		return mapHeaderSize()
	}
	return unsafe.Sizeof(descriptor{})
}

type sampleMap map[int]int

func (sampleMap) Method() {}

// mapHeaderSize measures a compiled map type, because that descriptor changes between releases.
func mapHeaderSize() uintptr {
	for size := unsafe.Sizeof(descriptor{}); ; size += wordSize {
		if u := (*uncommon)(unsafe.Add(Word(reflect.TypeFor[sampleMap]()), size)); u.methods == 1 && u.exported == 1 {
			return size
		}
	}
}

// Draft is a type under construction. Other types may be built on it from the start.
type Draft struct {
	block   unsafe.Pointer
	tail    *uncommon
	pointer *Draft
}

// Spec says what must be known of a type before its parts exist.
type Spec struct {
	// String is what %T prints.
	String string
	// PkgPath is empty for a type that has methods but no name.
	PkgPath string
	// Layout has the kind, size, pointers and equality of the finished type.
	Layout reflect.Type
	// Operands counts the parameters and results of a function type.
	Operands                int
	Methods, PointerMethods int
}

// NewDraft starts a type. Finish it with SetUnderlying and, if it has methods, SetMethods.
func NewDraft(spec Spec) *Draft {
	d := newDraft(spec)
	if spec.PointerMethods > 0 {
		d.pointer = newDraft(Spec{String: "*" + spec.String, Layout: reflect.TypeFor[*byte](), Methods: spec.PointerMethods})
		(*pointerDescriptor)(d.pointer.block).elem = (*descriptor)(d.block)
		(*descriptor)(d.block).pointerTo = pin(d.pointer.block)
	}
	return d
}

func newDraft(spec Spec) *Draft {
	header := headerSize(spec.Layout.Kind())
	methodsAt := unsafe.Sizeof(uncommon{}) + uintptr(spec.Operands)*wordSize
	// The collector does not look inside the block, so all that it points to is pinned.
	words := make([]uintptr, (header+methodsAt+uintptr(spec.Methods+1)*unsafe.Sizeof(methodDescriptor{}))/wordSize)
	d := &Draft{block: unsafe.Pointer(&words[0])}
	d.tail = (*uncommon)(unsafe.Add(d.block, header))
	d.tail.methodsAt = uint32(methodsAt)
	d.tail.pkgPath = pinName(spec.PkgPath, "")
	hash := fnv.New32a()
	hash.Write(binary.AppendVarint([]byte(spec.String), int64(pin(d.block))))
	head := descriptor{hash: hash.Sum32(), name: pinName(spec.String, "")}
	if spec.PkgPath != "" {
		head.flags = flagNamed
	}
	*(*descriptor)(d.block) = head
	d.SetUnderlying(spec.Layout)
	return d
}

// Type returns the type, finished or not.
func (d *Draft) Type() reflect.Type { return TypeAt(d.block) }

// SetUnderlying gives the type the structure of t.
func (d *Draft) SetUnderlying(t reflect.Type) {
	pin(Word(t))
	head := (*descriptor)(d.block)
	own := *head
	n := headerSize(t.Kind()) / wordSize
	copy(unsafe.Slice((*uintptr)(d.block), n), unsafe.Slice((*uintptr)(Word(t)), n))
	head.hash, head.name, head.pointerTo = own.hash, own.name, own.pointerTo
	head.flags = head.flags&^(flagExtraStar|flagNamed) | own.flags&flagNamed | flagUncommon
	if t.Kind() == reflect.Func {
		operands := slices.Concat(slices.Collect(t.Ins()), slices.Collect(t.Outs()))
		for i, operand := range operands {
			*(*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(d.tail), unsafe.Sizeof(uncommon{})+uintptr(i)*wordSize)) = Word(operand)
		}
	}
}

// Method is a method of a concrete type or of an interface.
type Method struct {
	Name    string
	PkgPath string       // of an unexported name
	Type    reflect.Type // without the receiver
	// Direct takes the receiver itself. ViaInterface takes the word that an interface holds.
	Direct, ViaInterface Entry
}

func sortMethods(methods []Method) {
	slices.SortFunc(methods, func(a, b Method) int {
		switch exported := token.IsExported(a.Name); {
		case exported == token.IsExported(b.Name):
			return strings.Compare(a.Name+" "+a.PkgPath, b.Name+" "+b.PkgPath)
		case exported:
			return -1
		}
		return 1
	})
}

func (m Method) signature() signatureDescriptor {
	return signatureDescriptor{pinName(m.Name, m.PkgPath), pin(Word(m.Type))}
}

// SetMethods fills the method tables of the type and of the pointer to it. It
// must be called before a value of either type is put in an interface.
func (d *Draft) SetMethods(methods, pointerMethods []Method) {
	sortMethods(methods)
	table := unsafe.Slice((*methodDescriptor)(unsafe.Add(unsafe.Pointer(d.tail), d.tail.methodsAt)), len(methods))
	for i, m := range methods {
		table[i] = methodDescriptor{m.signature(), int32(m.ViaInterface), int32(m.Direct)}
		if token.IsExported(m.Name) {
			d.tail.exported++
		}
	}
	d.tail.methods = uint16(len(methods))
	if d.pointer != nil {
		d.pointer.SetMethods(pointerMethods, nil)
	}
}

// InterfaceOf returns a new unnamed interface type.
func InterfaceOf(methods []Method) reflect.Type {
	if len(methods) == 0 {
		return reflect.TypeFor[any]()
	}
	sortMethods(methods)
	var signatures []signatureDescriptor
	var texts []string
	for _, m := range methods {
		signatures = append(signatures, m.signature())
		text := m.Name + strings.TrimPrefix(m.Type.String(), "func")
		if m.PkgPath != "" {
			text = m.PkgPath + "." + text
		}
		texts = append(texts, text)
	}
	pin(unsafe.Pointer(&signatures[0]))
	d := newDraft(Spec{String: "interface { " + strings.Join(texts, "; ") + " }", Layout: reflect.TypeFor[error]()})
	(*interfaceDescriptor)(d.block).methods = signatures
	return d.Type()
}

// StructOf is reflect.StructOf for any fields at all. Embedded ones promote no methods, and blank ones are never compared.
func StructOf(fields []reflect.StructField) reflect.Type {
	plain := slices.Clone(fields)
	for i := range plain {
		plain[i].Anonymous = false
	}
	t := reflect.StructOf(plain)
	if !slices.ContainsFunc(fields, func(f reflect.StructField) bool { return f.Anonymous || f.Name == "_" }) {
		return t
	}
	text := t.String()
	patched := slices.Clone((*structDescriptor)(Word(t)).fields)
	pin(unsafe.Pointer(&patched[0]))
	var compared []fieldDescriptor
	for i, f := range fields {
		if f.Anonymous {
			patched[i].name = encodeName(f.Name, string(f.Tag), "", nameEmbedded)
			text = strings.Replace(text, " "+f.Name+" "+f.Type.String(), " "+f.Type.String(), 1)
		}
		if f.Name != "_" {
			compared = append(compared, patched[i])
		}
	}
	d := newDraft(Spec{String: text, Layout: t})
	head := (*structDescriptor)(d.block)
	head.fields = patched
	if head.equal != nil && len(compared) < len(fields) {
		equal := func(p, q unsafe.Pointer) bool {
			return !slices.ContainsFunc(compared, func(f fieldDescriptor) bool {
				return !f.typ.equal(unsafe.Add(p, f.offset), unsafe.Add(q, f.offset))
			})
		}
		pin(unsafe.Pointer(&equal))
		head.equal = equal
		head.flags &^= flagRegularMemory
	}
	return d.Type()
}

const (
	nameExported = 1 << iota
	nameTagged
	nameQualified
	nameEmbedded
)

func pinName(name, pkgPath string) int32 {
	return pin(unsafe.Pointer(encodeName(name, "", pkgPath, 0)))
}

func encodeName(name, tag, pkgPath string, flags byte) *byte {
	out := append(binary.AppendUvarint([]byte{flags}, uint64(len(name))), name...)
	if token.IsExported(name) {
		out[0] |= nameExported
	}
	if tag != "" {
		out[0] |= nameTagged
		out = append(binary.AppendUvarint(out, uint64(len(tag))), tag...)
	}
	if pkgPath != "" {
		out[0] |= nameQualified
		out = binary.NativeEndian.AppendUint32(out, uint32(pinName(pkgPath, "")))
	}
	out = append(out, 0) // so that the address of an empty name is inside the block
	return &out[0]
}
