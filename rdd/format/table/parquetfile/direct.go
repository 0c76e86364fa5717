package parquetfile

import (
	"bytes"
	"errors"
	"math"
	"sync"
	"time"
	"unsafe"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
)

// fits reports whether every value of a column is a value of the field, so that it can be
// read straight into a vector, and not at all if nobody needs it.
func (l leaf) fits(f field.Field) bool {
	t := f.Type
	if t.Kind == column.Pointer {
		t = t.Elem
	}
	bits, whole := 8*int(t.Size), l.physical == parquet.Int32 || l.physical == parquet.Int64
	switch {
	case t.Kind == column.Bool:
		return l.meaning == boolean
	case t.IsDuration():
		return l.meaning == signed && f.Tag.Get("unit") == ""
	case t.Kind.Signed():
		return l.meaning == signed && l.bits <= bits || l.meaning == unsigned && l.bits < bits
	case t.Kind.Unsigned():
		return l.meaning == unsigned && l.bits <= bits
	case t.Kind == column.Float32:
		return l.meaning == float && l.bits == 32
	case t.Kind == column.Float64:
		return l.meaning == float || l.meaning == signed || l.meaning == decimal && whole && l.scale >= 0
	case t.Kind == column.String:
		return (l.meaning == text || l.meaning == document) && l.physical == parquet.ByteArray && t.Methods.UnmarshalText == nil && t.Methods.UnmarshalJSON == nil
	}
	return t.Kind == column.Time && l.meaning == instant
}

var errOutsideDictionary = errors.New("a value lies outside its dictionary")

// directReader reads a column that is not repeated into the vector of a field that it fits.
type directReader struct {
	*scratch
	pages   parquet.Pages
	leaf    leaf
	defined byte // the definition level of a value that is not null
	out     *column.Vector
	nulls   int

	page       parquet.Page
	levels     []byte // of the page's rows that are left, if any of them may be null
	left, next int    // rows left in the page, and the index of its next value
	data       encoding.Values
	indexed    bool
	dictionary *column.Dictionary
}

// scratch is the memory that the readers of one field hand on, from one row group to another.
type scratch struct {
	// Converted values have one more at the end, the zero that stands for null.
	plain, entries *column.Vector
	indexes        [column.BatchRows]int32
	pool           *sync.Pool
}

func newDirectReader(pages parquet.Pages, c *parquet.Column, l leaf, out *column.Vector, pool *sync.Pool) *directReader {
	t := out.Type
	if t.Kind == column.Pointer {
		t = t.Elem
	}
	s, ok := pool.Get().(*scratch)
	if !ok {
		s = &scratch{plain: column.NewVector(t), entries: column.NewVector(t), pool: pool}
	}
	return &directReader{scratch: s, pages: pages, leaf: l, defined: byte(c.MaxDefinitionLevel()), out: out}
}

// available returns how many rows can be read at once. The last batch dies.
func (r *directReader) available() (int, error) {
	for r.left == 0 {
		parquet.Release(r.page)
		r.page = nil
		page, err := r.pages.ReadPage()
		if err != nil {
			return 0, cutShort(err)
		}
		r.page, r.left, r.next, r.data, r.levels = page, int(page.NumValues()), 0, page.Data(), page.DefinitionLevels()
		if bytes.Count(r.levels, []byte{r.defined}) == len(r.levels) {
			r.levels = nil
		}
		dictionary := page.Dictionary()
		if r.indexed = dictionary != nil; r.indexed && r.dictionary == nil {
			r.dictionary = &column.Dictionary{Entries: r.entries}
			r.leaf.convert(r.dictionary.Entries, dictionary.Page().Data(), 0, dictionary.Len())
		}
	}
	return r.left, nil
}

// read makes the vector the next n rows, which must be available.
func (r *directReader) read(n int) error {
	var levels []byte
	present := n
	if r.levels != nil {
		levels, r.levels = r.levels[:n], r.levels[n:]
		present = bytes.Count(levels, []byte{r.defined})
	}
	from := r.next
	r.left, r.next, r.nulls = r.left-n, r.next+present, r.nulls+n-present
	pointers := r.out.Type.Kind == column.Pointer

	values, indexes := r.plain, r.indexes[:present]
	if r.indexed {
		values, indexes = r.dictionary.Entries, r.data.Int32()[from:r.next]
	} else {
		r.leaf.convert(values, r.data, from, r.next)
		if present == n && !pointers {
			r.out.View(values, 0, n)
			return nil
		}
		for i := range indexes {
			indexes[i] = int32(i)
		}
	}
	zero := int32(values.Len() - 1)
	if present < n {
		indexes = r.spread(indexes, levels, zero)
	}
	switch {
	case pointers:
		out := column.Resize[unsafe.Pointer](r.out, n)
		for row, i := range indexes {
			if uint32(i) > uint32(zero) {
				return errOutsideDictionary
			}
			if out[row] = nil; i != zero {
				out[row] = values.At(int(i))
			}
		}
	case !r.indexed:
		r.out.Gather(values, indexes)
	case !r.out.Encode(r.dictionary, indexes):
		return errOutsideDictionary
	}
	return nil
}

// spread returns an index for each row: the next of those given, or zero if the row is null.
func (r *directReader) spread(present []int32, levels []byte, zero int32) []int32 {
	all, next := r.indexes[:len(levels)], len(present)
	for row := len(levels) - 1; row >= 0; row-- { // backwards, since the two may share memory
		i := zero
		if levels[row] == r.defined {
			next--
			i = present[next]
		}
		all[row] = i
	}
	return all
}

func (r *directReader) close() error {
	parquet.Release(r.page)
	r.pool.Put(r.scratch)
	return r.pages.Close()
}

// convert makes dst the values from to to of data, and then a zero.
func (l leaf) convert(dst *column.Vector, data encoding.Values, from, to int) {
	switch l.physical {
	case parquet.Boolean:
		out, packed := resize[bool](dst, to-from), data.Boolean()
		for i := range out {
			out[i] = packed[(from+i)/8]>>((from+i)%8)&1 != 0
		}
	case parquet.ByteArray:
		all, offsets := data.ByteArray()
		out, s := resize[string](dst, to-from), asString(all)
		for i := range out {
			out[i] = s[offsets[from+i]:offsets[from+i+1]]
		}
	case parquet.Int96:
		out := resize[time.Time](dst, to-from)
		for i, v := range data.Int96()[from:to] {
			out[i] = julianTime(v)
		}
	case parquet.Float:
		convertNumbers(l, dst, data.Float()[from:to])
	case parquet.Double:
		convertNumbers(l, dst, data.Double()[from:to])
	case parquet.Int64:
		convertNumbers(l, dst, data.Int64()[from:to])
	case parquet.Int32:
		if l.meaning == unsigned {
			convertNumbers(l, dst, data.Uint32()[from:to])
		} else {
			convertNumbers(l, dst, data.Int32()[from:to])
		}
	}
}

// resize gives v n rows, which it returns, and a zero after them.
func resize[T any](v *column.Vector, n int) []T {
	out := column.Resize[T](v, n+1)
	clear(out[n:])
	return out[:n]
}

type number interface {
	int8 | int16 | int32 | int64 | uint32 | float32 | float64
}

func convertNumbers[From number](l leaf, dst *column.Vector, values []From) {
	switch t := dst.Type; {
	case t.Kind == column.Time:
		out := resize[time.Time](dst, len(values))
		for i, v := range values {
			out[i] = l.time(int64(v))
		}
	case l.meaning == decimal:
		out, scale := resize[float64](dst, len(values)), math.Pow10(l.scale)
		for i, v := range values {
			out[i] = float64(v) / scale
		}
	case t.Kind == column.Float64:
		cast[float64](dst, values)
	case t.Kind == column.Float32:
		cast[float32](dst, values)
	case t.Size == 8:
		cast[int64](dst, values)
	case t.Size == 4:
		cast[int32](dst, values)
	case t.Size == 2:
		cast[int16](dst, values)
	default:
		cast[int8](dst, values)
	}
}

func cast[To, From number](dst *column.Vector, values []From) {
	out := resize[To](dst, len(values))
	if same, ok := any(&values).(*[]To); ok {
		copy(out, *same)
		return
	}
	for i, v := range values {
		out[i] = To(v)
	}
}
