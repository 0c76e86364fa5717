package kernel

import (
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// Listing returns the optimised code of f for a use.
func Listing(f function.Func, use function.Use, need column.Mask) string {
	p := f.(*kernel).plan(use, need)
	return p.finish(p.f.Clone()).String()
}

// ShareCode reports whether two functions come from one compilation.
func ShareCode(f, g function.Func) bool { return f.(*kernel).code == g.(*kernel).code }
