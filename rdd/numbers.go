package rdd

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// CheckNumbers refuses a type that cannot be added up.
func CheckNumbers(t *column.Type) error {
	if t.Kind.Numeric() {
		return nil
	}
	return fmt.Errorf("it needs numbers, and these are of type %s: Map them to a number first", t.Name)
}

// Sum returns the total of the records, in their own type.
func (d *Dataset) Sum(call Action) (reflect.Value, error) {
	if err := CheckNumbers(d.Type); err != nil {
		return reflect.Value{}, fmt.Errorf("%s: %w", call.Name, err)
	}
	all := column.All(d.Type)
	// sum returns a slice of one number: the total of what read gives.
	sum := func(read func(column.Emit) error) (reflect.Value, error) {
		total := reflect.MakeSlice(reflect.SliceOf(d.Type.Go), 1, 1)
		return total, read(func(b *column.Batch) error {
			addUp(total.UnsafePointer(), b.Vectors[0])
			return nil
		})
	}
	return run(d, call, func(a *action) (reflect.Value, error) {
		partials, err := a.collect(a.step(d, d.Type, func(t *Task, _ column.Mask, emit column.Emit) error {
			total, err := sum(func(add column.Emit) error { return t.Read(d, t.Partition, all, add) })
			if err != nil {
				return err
			}
			return column.EmitSlice(d.Type, total, all, emit)
		}))
		if err != nil {
			return reflect.Value{}, err
		}
		return a.only(sum(func(add column.Emit) error { return column.EmitSlice(d.Type, partials, all, add) }))
	})
}

// addUp adds a vector of numbers, in order, to the number at total.
func addUp(total unsafe.Pointer, v *column.Vector) {
	switch {
	case v.Type.Kind == column.Float64:
		addUpAs[float64](total, v)
	case v.Type.Kind == column.Float32:
		addUpAs[float32](total, v)
	case v.Type.Size == 8:
		addUpAs[int64](total, v)
	case v.Type.Size == 4:
		addUpAs[int32](total, v)
	case v.Type.Size == 2:
		addUpAs[int16](total, v)
	default:
		addUpAs[int8](total, v)
	}
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func addUpAs[T number](total unsafe.Pointer, v *column.Vector) {
	sum := *(*T)(total)
	for _, x := range column.Values[T](v) {
		sum += x
	}
	*(*T)(total) = sum
}

// asFloats returns a vector of numbers as float64, using scratch if they are not that already.
func asFloats(v *column.Vector, scratch *[]float64) []float64 {
	if v.Type.Kind == column.Float64 {
		return column.Values[float64](v)
	}
	*scratch = slices.Grow((*scratch)[:0], v.Len())[:v.Len()]
	[...]func([]float64, *column.Vector){
		column.Int8: convert[int8], column.Int16: convert[int16], column.Int32: convert[int32], column.Int64: convert[int64],
		column.Uint8: convert[uint8], column.Uint16: convert[uint16], column.Uint32: convert[uint32], column.Uint64: convert[uint64],
		column.Float32: convert[float32],
	}[v.Type.Kind](*scratch, v)
	return *scratch
}

func convert[T number](out []float64, v *column.Vector) {
	for i, x := range column.Values[T](v) {
		out[i] = float64(x)
	}
}
