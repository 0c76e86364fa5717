package shuffle

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// CheckOrder returns an error unless t has a natural order: bools, numbers, strings
// and times, and structs, arrays and slices of them and pointers to them.
func CheckOrder(t *column.Type) error {
	unordered := func(t *column.Type) bool {
		return t.Kind == column.Map || t.Kind == column.Interface || t.Kind == column.Other
	}
	switch part := findPart(t, unordered); part {
	case nil:
		return nil
	case t:
		return fmt.Errorf("%s has no natural order; use a number, a string, a time or a struct of those", t.Name)
	default:
		return fmt.Errorf("%s has no natural order, because it holds %s", t.Name, part.Name)
	}
}

// Comparer compares keys of any type. It returns 0 exactly for equal keys, and follows
// the natural order where there is one, with NaN and nil first. The zero Comparer is
// ready for use by one goroutine.
type Comparer struct {
	canonical
	left, right []byte
}

// Rows compares row i of the leaves a with row j of the leaves b.
func (c *Comparer) Rows(a []*column.Vector, i int, b []*column.Vector, j int) int {
	for leaf, v := range a {
		if order := c.Values(v.Type, v.At(i), b[leaf].At(j)); order != 0 {
			return order
		}
	}
	return 0
}

// Values compares the values of type t at a and b.
func (c *Comparer) Values(t *column.Type, a, b unsafe.Pointer) int {
	switch k := t.Kind; {
	case k == column.Int64:
		return cmp.Compare(*(*int64)(a), *(*int64)(b))
	case k == column.String:
		return strings.Compare(*(*string)(a), *(*string)(b))
	case isWord(k):
		return cmp.Compare(wordAt(k, a), wordAt(k, b))
	case k == column.Time:
		// Time.Compare would prefer the monotonic clock, which encoded times have lost.
		x, y := (*time.Time)(a), (*time.Time)(b)
		return cmp.Or(cmp.Compare(x.Unix(), y.Unix()), cmp.Compare(x.Nanosecond(), y.Nanosecond()))
	default:
		c.left, c.right = c.append(c.left[:0], t, a), c.append(c.right[:0], t, b)
		return bytes.Compare(c.left, c.right)
	}
}
