package csvfile

import (
	"slices"
	"strings"
)

// guess finds a table of several columns with no help from a record type, and returns its first row.
func guess(x *index, head string) (d Dialect, first row, found bool) {
	var bestScore float64
	for _, separator := range []byte(separators) {
		if strings.IndexByte(head, separator) < 0 {
			continue
		}
		rows := split(x, head, separator, true, headRows)
		width, _ := usualWidth(rows)
		if width < 2 {
			continue
		}
		top := tableStart(rows, width)
		body := rows[slices.IndexFunc(rows, func(r row) bool { return r.start == top.start }):]
		usual, count := usualWidth(body)
		regularity := float64(count) / float64(len(body))
		if usual != width || regularity < 0.7 || len(body)*4 < len(rows) {
			continue
		}
		// A header counts for most, since decimal commas make regular rows too.
		score := regularity + float64(min(width, 20))/100
		if !looksLikeData(top.cells) && top.start == rows[0].start {
			score++
		} else if !looksLikeData(top.cells) {
			score += 0.5
		}
		if score > bestScore {
			d, first, found, bestScore = Dialect{Separator: separator, padded: top.padded, width: width}, top, true, score
		}
	}
	return d, first, found
}

// Sample is what the start of a file shows of its table.
type Sample struct {
	Dialect
	// Rows are those that have a cell for each column.
	Rows [][]string
}

// Sniff reports whether the first lines of a file are a table of several columns, with a header or clearly without one.
func Sniff(head []string) (*Sample, bool) {
	text := strings.Join(head, "\n") + "\n"
	d, first, found := guess(new(index), text)
	if !found {
		return nil, false
	}
	s := &Sample{Dialect: d}
	if !isHeader(new(index), first, text, d.Separator) {
		found, text = d.width > 2, text[first.start:]
	} else {
		found = !slices.ContainsFunc(first.cells, func(cell string) bool { return len(cell) > 100 || strings.ContainsAny(cell, "{}") })
		s.Headings, text = first.cells, text[first.end:]
	}
	s.add(text)
	return s, found
}

// Add takes in more lines, from anywhere in the file.
func (s *Sample) Add(lines []string) { s.add(strings.Join(lines, "\n") + "\n") }

func (s *Sample) add(text string) {
	rows := split(new(index), text, s.Separator, s.padded, -1)
	if last := len(rows) - 1; last >= 2 && totalsLabel(rows[last].cells) >= 0 {
		rows = rows[:last] // it says nothing of the columns' types
	}
	for _, r := range rows {
		if len(r.cells) == s.width && !slices.Equal(r.cells, s.Headings) {
			s.Rows = append(s.Rows, r.cells)
		}
	}
}

// Spelling returns what the rows so far show of how numbers and dates are written.
func (s *Sample) Spelling() Spelling {
	var seen evidence
	for _, cells := range s.Rows {
		for _, cell := range cells {
			seen.addNumber(cell)
			seen.addDate(cell)
		}
	}
	return seen.verdict()
}
