package csvfile

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// longestTotals bounds the line that is looked at as a row of totals.
const longestTotals = 16 << 10

// isTotalsLabel reports whether text is what a spreadsheet writes beside its sums.
func isTotalsLabel(text string) bool {
	text = strings.Trim(text, `": `)
	labels := []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale", "合計", "合计", "итого"}
	return slices.ContainsFunc(labels, func(label string) bool { return strings.EqualFold(label, text) })
}

// totalsLabel returns the column of a row's first filled cell if that is the label of totals, or else -1.
func totalsLabel(cells []string) int {
	if c := slices.IndexFunc(cells, func(cell string) bool { return cell != "" }); c >= 0 && isTotalsLabel(cells[c]) {
		return c
	}
	return -1
}

// labelledLast returns where the last line of text that is not blank starts, if it is labelled as totals, or else -1.
func labelledLast(text string, separator byte) int {
	blank := " \t\r\n" + string(rune(separator))
	text = strings.TrimRight(text, blank)
	from := max(len(text)-longestTotals, 0)
	start := from + strings.LastIndexAny(text[from:], "\r\n") + 1
	if label, _, _ := strings.Cut(strings.TrimLeft(text[start:], blank+`"`), string(rune(separator))); !isTotalsLabel(label) {
		return -1
	}
	return start
}

// addsUp reports whether a file's labelled last line sums a column. The label alone may be a name, so the
// figures decide: one must be the sum of the rows in head or, if head is not the whole file, exceed it.
func (l *layout) addsUp(last, head string) bool {
	x := new(index)
	rows, parsed := split(x, head[l.dataStart:], l.Separator, true, -1), split(x, last, l.Separator, true, 1)
	if len(rows) < 3 || len(parsed) == 0 {
		return false
	}
	totals := parsed[0].cells
	label, whole := totalsLabel(totals), slices.Equal(rows[len(rows)-1].cells, totals)
	if whole {
		rows = rows[:len(rows)-1]
	}
	if label < 0 || slices.ContainsFunc(rows, func(r row) bool { return label < len(r.cells) && r.cells[label] == totals[label] }) {
		return false
	}
	for c, cell := range totals {
		for _, mark := range ".," {
			sum := 0.0
			for _, r := range rows {
				if c < len(r.cells) {
					sum += amount(r.cells[c], mark)
				}
			}
			const rounding = 0.001 // a sheet adds up its values before it rounds them
			if ratio := amount(cell, mark) / sum; sum != 0 && (math.Abs(ratio-1) <= rounding || !whole && ratio > 1) {
				return true
			}
		}
	}
	return false
}

// amount reads a number with a decimal mark, passing over its grouping, currency or unit. What is no number is 0.
func amount(cell string, mark rune) float64 {
	x, _ := strconv.ParseFloat(strings.Map(func(r rune) rune {
		switch {
		case r == mark:
			return '.'
		case r == '-', '0' <= r && r <= '9':
			return r
		}
		return -1
	}, cell), 64)
	return x
}
