//go:build !amd64 || purego

package shape

import "github.com/gospark/gospark/rdd/format/field"

func vectorized() bool { return false }

func step(*node, []cursor, []string, *field.Span, *cursor, *cursor) (passed, failed, fell int) {
	panic("shape: no vector code for this processor")
}
