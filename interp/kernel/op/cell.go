package op

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

const wordSize = int(unsafe.Sizeof(uintptr(0)))

// Cell is a part of a value in memory that one register holds.
type Cell struct {
	Type   reflect.Type
	Offset int
	Class  Class

	kind reflect.Kind
	size int
	flat bool // it holds no pointer
}

// CellsOf flattens t through nested structs, in the order of column.Type's leaves.
func CellsOf(t reflect.Type) []Cell { return appendCells(nil, t, 0) }

func appendCells(cells []Cell, t reflect.Type, offset int) []Cell {
	class := Pointer
	switch k := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		class = Time
	case k == reflect.Struct:
		for i := range t.NumField() {
			f := t.Field(i)
			cells = appendCells(cells, f.Type, offset+int(f.Offset))
		}
		return cells
	case k == reflect.Bool:
		class = Bool
	case k <= reflect.Uintptr:
		class = Int
	case k <= reflect.Float64:
		class = Float
	case k == reflect.String:
		class = String
	case k == reflect.Slice:
		class = Slice
	case k == reflect.Interface:
		class = Interface
	}
	return append(cells, Cell{t, offset, class, t.Kind(), int(t.Size()), isFlat(t)})
}

// Indirect reports whether the register points to an unchanging copy of the
// cell, as it does for arrays and complex numbers.
func (c Cell) Indirect() bool {
	return c.kind == reflect.Array || c.kind == reflect.Complex64 || c.kind == reflect.Complex128
}

// Narrow reports whether the cell is a number that is smaller than its register.
func (c Cell) Narrow() bool {
	return (c.Class == Int || c.Class == Float) && c.size < 8
}

// Exact reports whether the cell is laid out as a lane of its register is.
func (c Cell) Exact() bool { return !c.Indirect() && !c.Narrow() }

// Zero returns the register value of the cell's zero value.
func (c Cell) Zero() any {
	if c.Indirect() {
		return reflect.New(c.Type).UnsafePointer()
	}
	return c.Class.Zero()
}

// Read sets a lane from the cell at p. An Indirect cell is not copied.
func (c *Cell) Read(lane, p unsafe.Pointer) {
	switch {
	case c.Indirect():
		*(*unsafe.Pointer)(lane) = p
	case !c.Narrow():
		c.Class.Move(lane, p)
	case c.Class == Float:
		*(*float64)(lane) = float64(*(*float32)(p))
	default:
		*(*int)(lane) = widen(c.kind, p)
	}
}

func widen(kind reflect.Kind, p unsafe.Pointer) int {
	switch kind {
	case reflect.Int8:
		return int(*(*int8)(p))
	case reflect.Int16:
		return int(*(*int16)(p))
	case reflect.Int32:
		return int(*(*int32)(p))
	case reflect.Uint8:
		return int(*(*uint8)(p))
	case reflect.Uint16:
		return int(*(*uint16)(p))
	}
	return int(*(*uint32)(p))
}

// Write sets the cell at p from a lane.
func (c *Cell) Write(p, lane unsafe.Pointer) {
	switch {
	case c.Indirect() && c.flat:
		copy(unsafe.Slice((*byte)(p), c.size), unsafe.Slice(*(**byte)(lane), c.size))
	case c.Indirect():
		reflect.NewAt(c.Type, p).Elem().Set(reflect.NewAt(c.Type, *(*unsafe.Pointer)(lane)).Elem())
	case !c.Narrow():
		c.Class.Move(p, lane)
	case c.Class == Float:
		*(*float32)(p) = float32(*(*float64)(lane))
	case c.size == 4:
		*(*int32)(p) = int32(*(*int)(lane))
	case c.size == 2:
		*(*int16)(p) = int16(*(*int)(lane))
	default:
		*(*int8)(p) = int8(*(*int)(lane))
	}
}

// Move copies one lane.
func (c Class) Move(dst, src unsafe.Pointer) {
	switch c {
	case Bool:
		*(*bool)(dst) = *(*bool)(src)
	case Int, Float:
		*(*uint64)(dst) = *(*uint64)(src)
	case String:
		*(*string)(dst) = *(*string)(src)
	case Pointer:
		*(*unsafe.Pointer)(dst) = *(*unsafe.Pointer)(src)
	case Slice:
		*(*Header)(dst) = *(*Header)(src)
	case Interface:
		*(*Words)(dst) = *(*Words)(src)
	case Time:
		*(*time.Time)(dst) = *(*time.Time)(src)
	}
}

// Lanes returns the register values of v, one for each of its cells.
func Lanes(v reflect.Value) []any {
	p := addressOf(v)
	var values []any
	for _, c := range CellsOf(v.Type()) {
		lane := reflect.New(c.Class.Type())
		c.Read(lane.UnsafePointer(), unsafe.Add(p, c.Offset))
		values = append(values, lane.Elem().Interface())
	}
	return values
}

// addressOf returns the address of a copy of v.
func addressOf(v reflect.Value) unsafe.Pointer {
	copied := reflect.New(v.Type())
	copied.Elem().Set(v)
	return copied.UnsafePointer()
}

// Layout is a type with its cells, for moving whole values between memory and registers.
type Layout struct {
	Type  reflect.Type
	Cells []Cell
}

// LayoutOf returns the Layout of t.
func LayoutOf(t reflect.Type) Layout { return Layout{t, CellsOf(t)} }

// Write sets the value at p from a lane of the first of regs, and returns the other registers.
func (l Layout) Write(p unsafe.Pointer, regs []*Reg, lane int32) []*Reg {
	for k := range l.Cells {
		l.Cells[k].Write(unsafe.Add(p, l.Cells[k].Offset), regs[k].At(lane))
	}
	return regs[len(l.Cells):]
}

// Read is the reverse of Write. The value at p must not change afterwards if it holds an array.
func (l Layout) Read(regs []*Reg, lane int32, p unsafe.Pointer) []*Reg {
	for k := range l.Cells {
		l.Cells[k].Read(regs[k].At(lane), unsafe.Add(p, l.Cells[k].Offset))
	}
	return regs[len(l.Cells):]
}

// Get returns the value in a lane of the first of regs, and the other registers.
func (l Layout) Get(regs []*Reg, lane int32) (reflect.Value, []*Reg) {
	v := reflect.New(l.Type)
	return v.Elem(), l.Write(v.UnsafePointer(), regs, lane)
}

// Put is the reverse of Get. An invalid v stands for the zero value.
func (l Layout) Put(regs []*Reg, lane int32, v reflect.Value) []*Reg {
	copied := reflect.New(l.Type)
	if v.IsValid() {
		copied.Elem().Set(v)
	}
	return l.Read(regs, lane, copied.UnsafePointer())
}

// Classes returns the classes of the cells of values of the given types.
func Classes(types ...reflect.Type) []Class {
	var classes []Class
	for _, t := range types {
		for _, c := range CellsOf(t) {
			classes = append(classes, c.Class)
		}
	}
	return classes
}

// pointerWords says which words of a t hold pointers, and returns nil if none does.
func pointerWords(t reflect.Type) []bool {
	if isFlat(t) {
		return nil
	}
	words := make([]bool, int(t.Size())/wordSize)
	markPointers(words, t, 0)
	return words
}

func isFlat(t reflect.Type) bool { return column.NewType("", t).Flat }

func markPointers(words []bool, t reflect.Type, offset int) {
	switch k := t.Kind(); {
	case k <= reflect.Complex128:
	case k == reflect.Struct:
		for i := range t.NumField() {
			markPointers(words, t.Field(i).Type, offset+int(t.Field(i).Offset))
		}
	case k == reflect.Array:
		for i := range t.Len() {
			markPointers(words, t.Elem(), offset+i*int(t.Elem().Size()))
		}
	case k == reflect.Interface:
		words[offset/wordSize], words[offset/wordSize+1] = true, true
	default:
		words[offset/wordSize] = true
	}
}
