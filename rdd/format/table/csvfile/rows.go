package csvfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gospark/gospark/rdd/format/field"
)

// row is a row that is not blank.
type row struct {
	start, end int
	cells      []string
	padded     bool
}

// split returns up to limit of the complete rows of text.
func split(x *index, text string, separator byte, trim bool, limit int) []row {
	x.build(text, separator)
	var rows []row
	var cells []string
	start, first := 0, uint32(0)
	for _, after := range x.rowEnds {
		if len(rows) == limit {
			break
		}
		r, from := row{start: start}, len(cells)
		for _, end := range x.cellEnds[first:after] {
			r.end = int(end)
			r.padded = r.padded || start > r.start && text[start] == ' '
			cells, start = append(cells, cellText(text, cellSpan(text, start, r.end, trim))), r.end+1
		}
		if r.cells, first = slices.Clip(cells[from:]), after; filled(r.cells) > 0 {
			rows = append(rows, r)
		}
	}
	return rows
}

func filled(cells []string) int {
	n := 0
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// usualWidth returns the commonest number of cells, and how many rows have it.
func usualWidth(rows []row) (width, count int) {
	counts := map[int]int{}
	for _, r := range rows {
		n := len(r.cells)
		if counts[n]++; cmp.Or(counts[n]-count, n-width) > 0 {
			width, count = n, counts[n]
		}
	}
	return width, count
}

// isHeader reports whether a row of text reads as a header, going by the cells alone. It is not sure if a record could look the same.
func isHeader(x *index, r row, text string, separator byte) (header, sure bool) {
	below := split(x, text[r.end:], separator, true, headRows)
	if looksLikeData(r.cells) {
		header = headsPeriods(r.cells, below)
		return header, true
	}
	below = slices.DeleteFunc(below, func(b row) bool { return len(b.cells) != len(r.cells) || slices.Equal(b.cells, r.cells) })
	// A hash or UUID, an email address, a URL or a path.
	identifier := regexp.MustCompile(`^([0-9a-f][0-9a-f-]{6,}|\S+@\S+|\w+://\S+|/\S+)$`)
	alike := false
	for c, top := range r.cells {
		count := func(fits func(cell string) bool) (n int) {
			for _, b := range below {
				if fits(b.cells[c]) {
					n++
				}
			}
			return n
		}
		switch {
		case field.IsPlaceholder(top):
		case identifier.MatchString(top):
			alike = alike || 2*count(identifier.MatchString) > len(below)
		case 2*count(isFigure) > len(below):
			return true, true
		case len(r.cells) > 1:
			// A heading may turn up among its values by chance, or as the tick of a column that is otherwise empty.
			same, empty := count(func(cell string) bool { return cell == top }), count(func(cell string) bool { return cell == "" })
			alike = alike || (same > 1 || 2*same > len(below)) && (empty == 0 || same+empty < len(below))
		}
	}
	return !alike, alike
}

// looksLikeData reports whether a row has a number, a date or an address in it, as a header seldom does.
func looksLikeData(cells []string) bool { return slices.ContainsFunc(cells, isFigure) }

func isFigure(cell string) bool {
	return strings.ContainsAny(cell, "0123456789") && strings.Trim(cell, "0123456789+-.,:/ TZ") == ""
}

// headsPeriods reports whether the figures in a row are years, months or days in order, which head columns of something else.
func headsPeriods(cells []string, below []row) bool {
	period := regexp.MustCompile(`^(19|20)\d\d([-/]\d\d){0,2}$`)
	var periods []string
	figures, periodsBelow := 0, 0
	for c, cell := range cells {
		if !isFigure(cell) {
			continue
		} else if !period.MatchString(cell) || slices.Contains(periods, cell) {
			return false
		}
		periods = append(periods, cell)
		for _, r := range below {
			if figures++; c < len(r.cells) && period.MatchString(r.cells[c]) {
				periodsBelow++
			}
		}
	}
	descending := slices.IsSortedFunc(periods, func(a, b string) int { return cmp.Compare(b, a) })
	return len(periods) > 1 && (slices.IsSorted(periods) || descending) && periodsBelow*4 < figures
}

// fills reports whether a row has the given width, and is not a title padded with empty cells.
func (r row) fills(width int) bool {
	return len(r.cells) == width && (filled(r.cells) > width/2 || filled(r.cells) > 2)
}

// tableStart returns the first row that fills the usual width.
func tableStart(rows []row, width int) row {
	for _, r := range rows {
		if r.fills(width) {
			return r
		}
	}
	return rows[0]
}
