//go:build !purego

package shape

import (
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/scan"
)

// Package field's constants, as the assembly needs them.
//
//nolint:unused // the linter does not read assembly
const (
	textSpan     = uint64(field.Text) << field.KindShift
	escapedSpan  = uint64(field.Escaped) << field.KindShift
	integerSpan  = uint64(field.Integer) << field.KindShift
	numberSpan   = uint64(field.Number) << field.KindShift
	integerBytes = field.IntegerBytes
)

func vectorized() bool { return scan.Vectorized() }

// step tries one edge on each of a list of lines, which must not be empty. The
// lines that pass go to onward, moved past the value, and their spans to the
// column, unless that is nil. Those that should try another edge are kept at the start of list. Those
// that are malformed, or just awkward, go to fallen. It returns how many did each.
//
//go:noescape
func step(n *node, list []cursor, lines []string, column *field.Span, onward, fallen *cursor) (passed, failed, fell int)
