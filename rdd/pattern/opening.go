package pattern

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gospark/gospark/rdd/scan"
)

// openingOf returns the literal of an expression such as ^ERROR, or "".
func openingOf(tree *syntax.Regexp) string {
	if tree.Op != syntax.OpConcat || len(tree.Sub) != 2 || tree.Sub[0].Op != syntax.OpBeginText {
		return ""
	}
	literal := tree.Sub[1]
	text := string(literal.Rune)
	// U+FFFD also matches bytes that are not UTF-8.
	if literal.Op != syntax.OpLiteral || literal.Flags&syntax.FoldCase != 0 || len(text) > scan.CellBytes || strings.ContainsRune(text, utf8.RuneError) {
		return ""
	}
	return text
}

// selectOpening appends the indexes of the rows that start with opening. It reads no more of them, and does not branch on what it finds.
func selectOpening(dst []int32, rows []string, opening string) []int32 {
	n, want := len(dst), scan.CopyCell(opening)
	dst = slices.Grow(dst, len(rows))[:n+len(rows)]
	for i, row := range rows {
		var got scan.Cell
		if head := row[:min(len(row), len(opening))]; scan.Readable(head) {
			got = scan.LoadCell(head)
		} else {
			got = scan.CopyCell(head)
		}
		if dst[n] = int32(i); (got.Lo^want.Lo)|(got.Hi^want.Hi) == 0 {
			n++
		}
	}
	return dst[:n]
}
