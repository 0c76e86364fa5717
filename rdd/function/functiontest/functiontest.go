// Package functiontest offers compiled Go functions as function.Func, through reflection.
// It is slow and plain: the tests of operators use it, and need no interpreter.
package functiontest

import (
	"fmt"
	"reflect"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// Func wraps a Go function. A reducer may be given its Reduction, as a compiler would recognise it.
func Func[F any](f F, reduction ...function.Reduce) function.Func {
	v := reflect.ValueOf(f)
	info := function.Info{Backend: "row", MutatesArguments: true, Reduction: reduction}
	for param := range v.Type().Ins() {
		info.Params = append(info.Params, column.TypeOf(param))
	}
	for result := range v.Type().Outs() {
		info.Results = append(info.Results, column.TypeOf(result))
	}
	return &reflected{v, info}
}

type reflected struct {
	call reflect.Value
	info function.Info
}

func (f *reflected) Info() *function.Info { return &f.info }

func (f *reflected) Reads(function.Use, column.Mask) (reads column.Mask) {
	for _, param := range f.info.Params {
		reads = append(reads, column.All(param)...)
	}
	return reads
}

func (f *reflected) Start(*function.Env, function.Use, column.Mask) function.Runner { return f }

// load reads one row of vectors as values of the given types.
func load(types []*column.Type, vectors []*column.Vector, row int) (values []reflect.Value) {
	for _, t := range types {
		v := reflect.New(t.Go)
		(&column.Batch{Vectors: vectors}).Store(t, v.UnsafePointer(), row, row+1)
		values, vectors = append(values, v.Elem()), vectors[len(t.Leaves):]
	}
	return values
}

func (f *reflected) apply(row int, args []reflect.Value) (results []reflect.Value, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = &function.Panic{Row: row, Message: fmt.Sprint(p)}
		}
	}()
	return f.call.Call(args), nil
}

func (f *reflected) each(in *column.Batch, take func(row int, results []reflect.Value)) error {
	for row := range in.Rows {
		results, err := f.apply(row, load(f.info.Params, in.Vectors, row))
		if err != nil {
			return err
		}
		take(row, results)
	}
	return nil
}

func columns(t *column.Type, slice reflect.Value) *column.Batch {
	b := column.NewBatch(t, column.All(t))
	b.Load(t, slice.UnsafePointer(), slice.Len())
	return b
}

func (f *reflected) Map(in *column.Batch) (*column.Batch, error) {
	var slices []reflect.Value
	for _, t := range f.info.Results {
		slices = append(slices, reflect.Zero(reflect.SliceOf(t.Go)))
	}
	out := &column.Batch{}
	err := f.each(in, func(_ int, results []reflect.Value) {
		out.Rows++
		for i, result := range results {
			slices[i] = reflect.Append(slices[i], result)
		}
	})
	for i, t := range f.info.Results {
		out.Vectors = append(out.Vectors, columns(t, slices[i]).Vectors...)
	}
	return out, err
}

func (f *reflected) Select(in *column.Batch) (rows []int32, err error) {
	err = f.each(in, func(row int, results []reflect.Value) {
		if results[0].Bool() {
			rows = append(rows, int32(row))
		}
	})
	return rows, err
}

func (f *reflected) Expand(in *column.Batch) (out *column.Batch, parents []int32, err error) {
	elements := reflect.Zero(f.info.Results[0].Go)
	err = f.each(in, func(row int, results []reflect.Value) {
		elements = reflect.AppendSlice(elements, results[0])
		for len(parents) < elements.Len() {
			parents = append(parents, int32(row))
		}
	})
	return columns(f.info.Results[0].Elem, elements), parents, err
}

func (f *reflected) Fold(acc *column.Batch, groups []int32, in *column.Batch) error {
	accType := f.info.Params[0]
	for row, group := range groups[:in.Rows] {
		if group < 0 {
			continue
		}
		results, err := f.apply(row, append(load(f.info.Params[:1], acc.Vectors, int(group)), load(f.info.Params[1:], in.Vectors, row)...))
		if err != nil {
			return err
		}
		folded := columns(accType, reflect.Append(reflect.Zero(reflect.SliceOf(accType.Go)), results[0]))
		for i, v := range acc.Vectors {
			column.Move(v.Type, v.At(int(group)), folded.Vectors[i].Data(), 1)
		}
	}
	return nil
}
