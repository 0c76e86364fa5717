package kernel_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// batchOf returns rows as a batch, whose strings are slices of one buffer or have dictionaries.
func batchOf[T any](rows []T, encoded bool) *column.Batch {
	t := column.TypeFor[T]()
	b := column.NewBatch(t, column.All(t))
	b.Load(t, reflect.ValueOf(slices.Clone(rows)).UnsafePointer(), len(rows))
	for _, v := range b.Vectors {
		if v.Type.Kind != column.String {
			continue
		}
		values := column.Values[string](v)
		if encoded {
			entries := append(slices.Compact(slices.Sorted(slices.Values(values))), "\xffunused")
			codes := make([]uint16, len(values))
			for k, s := range values {
				code, _ := slices.BinarySearch(entries, s)
				codes[k] = uint16(code)
			}
			d := &column.Dictionary{Entries: column.NewVector(v.Type)}
			column.Wrap(d.Entries, entries)
			v.WrapCodes(d, codes)
			continue
		}
		v.Text = strings.Join(values, "\n")
		for k, at := 0, 0; k < len(values); k++ {
			values[k] = v.Text[at:][:len(values[k])]
			at += len(values[k]) + 1
		}
	}
	return b
}

// only returns b without the vectors that a function has said it does not read.
func only(reads column.Mask, b *column.Batch) *column.Batch {
	kept := &column.Batch{Rows: b.Rows, Vectors: make([]*column.Vector, len(b.Vectors))}
	for k, v := range b.Vectors {
		if reads[k] {
			kept.Vectors[k] = v
		}
	}
	return kept
}

func after(b *column.Batch, rows int) *column.Batch {
	rest := &column.Batch{Rows: b.Rows - rows, Vectors: slices.Clone(b.Vectors)}
	for k, v := range b.Vectors {
		if v != nil && rows > 0 {
			rest.Vectors[k] = column.NewVector(v.Type)
			rest.Vectors[k].View(v, rows, b.Rows)
		}
	}
	return rest
}

func resultLeaves(f function.Func) (leaves []column.Leaf) {
	for _, t := range f.Info().Results {
		leaves = append(leaves, t.Leaves...)
	}
	return leaves
}

// useOf returns how the engine would most likely use f, and the mask of all its results.
func useOf(f function.Func) (function.Use, column.Mask) {
	switch results := f.Info().Results; {
	case len(results) == 1 && results[0].Kind == column.Bool:
		return function.Select, nil
	case len(results) == 1 && results[0].Kind == column.Slice:
		return function.Expand, column.All(results[0].Elem)
	}
	return function.Map, slices.Repeat(column.Mask{true}, len(resultLeaves(f)))
}

func valuesAt(types []*column.Type, vectors []*column.Vector, row int) (values []any) {
	for _, t := range types {
		v := reflect.New(t.Go)
		(&column.Batch{Vectors: vectors}).Store(t, v.UnsafePointer(), row, row+1)
		values, vectors = append(values, v.Elem().Interface()), vectors[len(t.Leaves):]
	}
	return values
}

// outcomes returns a line for each row, with f's results or its panic.
func outcomes(f function.Func, in *column.Batch) (lines []string) {
	use, need := useOf(f)
	in = only(f.Reads(use, need), in)
	runner := f.Start(&function.Env{}, use, need)
	if _, err := apply(f, runner, in); err != nil { // a runner that has run must give the same again
		runner = f.Start(&function.Env{}, use, need)
	}
	for len(lines) < in.Rows {
		rest := after(in, len(lines))
		results, err := apply(f, runner, rest)
		failure, failed := errors.AsType[*function.Panic](err)
		if failed {
			results = results[:failure.Row]
		}
		for _, values := range results {
			lines = append(lines, fmt.Sprintf("%q", fmt.Sprint(values)))
		}
		if failed {
			lines = append(lines, fmt.Sprintf("panic: %q", failure.Message))
		}
	}
	return lines
}

// apply returns the results of each row of in, of which those from a panic on mean nothing.
func apply(f function.Func, runner function.Runner, in *column.Batch) ([][]any, error) {
	results, types := make([][]any, in.Rows), f.Info().Results
	if f.Info().MutatesArguments {
		in = deepCopy(in)
	}
	switch use, _ := useOf(f); use {
	case function.Select:
		kept, err := runner.Select(in)
		for row := range results {
			_, found := slices.BinarySearch(kept, int32(row))
			results[row] = []any{found}
		}
		return results, err
	case function.Expand:
		out, parents, err := runner.Expand(in)
		lists := make([][]any, in.Rows)
		for k, row := range parents {
			lists[row] = append(lists[row], valuesAt([]*column.Type{types[0].Elem}, out.Vectors, k)...)
		}
		for row := range results {
			results[row] = []any{lists[row]}
		}
		return results, err
	}
	out, err := runner.Map(in)
	for row := range out.Rows {
		results[row] = valuesAt(types, out.Vectors, row)
	}
	return results, err
}

func deepCopy(in *column.Batch) *column.Batch {
	copied := &column.Batch{Rows: in.Rows, Vectors: slices.Clone(in.Vectors)}
	for k, v := range in.Vectors {
		if v != nil {
			buffer := column.NewBuffer(v.Type, column.Mask{true})
			buffer.Append(&column.Batch{Rows: in.Rows, Vectors: []*column.Vector{v}}, nil)
			copied.Vectors[k] = buffer.Vectors[0]
		}
	}
	return copied
}
