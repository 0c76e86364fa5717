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
	// Doubtful says that the headings could as well be a record.
	Doubtful bool
}

// Sniff reads the first lines of a file as a table, perhaps one that is known to have no header.
// It reports whether they clearly are one, of several columns.
func Sniff(head []string, headerless bool) (*Sample, bool) {
	x, text := new(index), strings.Join(head, "\n")+"\n"
	d, first, found := guess(x, text)
	if !found {
		d.Separator, first = firstRow(x, text)
		d.padded, d.width = first.padded, len(first.cells)
	}
	s := &Sample{Dialect: d}
	header, sure := isHeader(x, first, text, d.Separator)
	if header && !headerless {
		s.Headings, s.Doubtful, text = first.cells, !sure, text[first.end:]
	} else {
		text = text[first.start:]
	}
	s.add(text)
	switch {
	case !header && looksLikeData(first.cells):
		return s, found && d.width > 2
	case !header && d.Separator == '\t':
		return s, found
	}
	// The separators may be those of prose or of JSON.
	return s, found && !slices.ContainsFunc(first.cells, func(cell string) bool {
		return len(cell) > 100 || strings.ContainsAny(cell, "{}") || d.Separator != '\t' && strings.Count(cell, " ") > 3
	})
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
