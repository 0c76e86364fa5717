package render

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// This file fits a table to a screen.

const (
	// readableWidth is the least that a text column is cut to before columns are left out instead.
	readableWidth = 15
	// mostLines is how many lines of the screen one cell may take.
	mostLines = 6
)

func (s Screen) fittedTable(out *bufio.Writer, g Grid) error {
	shown := g.Rows
	if s.Height > 0 && !g.AllRows {
		shown = min(shown, s.BodyRows())
	}
	all := make([]fitted, len(g.Columns))
	for c, header := range headerWidths(g.Columns) {
		f := fitted{Column: g.Columns[c], natural: header, blank: shown > 0}
		for r := range shown {
			f.cells = append(f.cells, Excerpt(g.Cell(r, c), s.Width))
		}
		if f.Float {
			alignDecimals(f.cells)
		}
		for _, cell := range f.cells {
			f.natural, f.blank = max(f.natural, Width(cell)), f.blank && (cell == "" || cell == "-")
		}
		all[c] = f
	}
	fit(all, s.Width)

	var columns []Column
	var widths []int
	var hidden []string
	var cut []int
	rows := make([][]string, shown)
	for c, f := range all {
		if f.width == 0 {
			hidden = append(hidden, f.Name)
			continue
		}
		if f.width < f.natural {
			cut = append(cut, c)
		}
		columns, widths = append(columns, f.Column), append(widths, f.width)
		for r, cell := range f.cells {
			rows[r] = append(rows[r], Clip(cell, f.width))
		}
	}
	if len(cut) == 1 && len(hidden) == 0 && widths[cut[0]] >= readableWidth {
		rows = s.continued(g, rows, cut[0], widths[cut[0]])
	}
	if err := s.box(out, columns, widths, rows); err != nil {
		return err
	}

	var notes []string
	if g.Rows == 0 {
		notes = append(notes, "0 rows")
	} else if shown < g.Rows {
		notes = append(notes, leftOut(shown, g.Rows))
	}
	if len(hidden) > 0 {
		notes = append(notes, Count(len(hidden), "more column")+": "+strings.Join(hidden, ", "))
	}
	for _, note := range Wrap(notes, " · ", s.Width-2) {
		fmt.Fprintln(out, s.Paint(Dim, Excerpt("  "+note, s.Width)))
	}
	return nil
}

// fitted is a column on its way to the screen.
type fitted struct {
	Column
	cells   []string
	blank   bool // no cell says anything
	natural int  // the width that would cut nothing
	width   int  // 0 if it is left out
}

// least is the width below which the column is not worth showing.
func (f *fitted) least() int {
	if f.Whole {
		return f.natural
	}
	return min(f.natural, readableWidth)
}

// variety is how well the column, at its least width, tells rows apart: its entropy for each cell of the screen.
func (f *fitted) variety() (bits float64) {
	counts := map[string]int{}
	for _, cell := range f.cells {
		counts[Clip(cell, f.least())]++
	}
	for _, n := range slices.Sorted(maps.Values(counts)) { // so that equal columns round alike
		share := float64(n) / float64(len(f.cells))
		bits -= share * math.Log2(share)
	}
	return bits / float64(f.least()+cellFrame)
}

// byWorth orders columns from the most telling. First come those that differ from row to row: the leading one
// and the figures, then text by its variety. Then come the constant and the repeated, and last the blank.
func byWorth(columns []fitted) []*fitted {
	const essential, dull, blank = math.MaxFloat64, 0, -1
	worth, ordered, led := map[*fitted]float64{}, make([]*fitted, len(columns)), false
	for c := range columns {
		f := &columns[c]
		constant := len(f.cells) > 1 && !slices.ContainsFunc(f.cells, func(cell string) bool { return cell != f.cells[0] })
		switch ordered[c] = f; {
		case f.blank:
			worth[f] = blank
		case constant, len(f.cells) > 1 && slices.ContainsFunc(columns[:c], func(earlier fitted) bool { return slices.Equal(earlier.cells, f.cells) }):
			worth[f] = dull
		case f.Whole || !led:
			worth[f], led = essential, true
		default:
			// Of two that are as varied, the one that loses less by the cut is the easier to read.
			worth[f] = f.variety() * (1 + float64(f.least())/float64(f.natural))
		}
	}
	slices.SortStableFunc(ordered, func(a, b *fitted) int { return cmp.Compare(worth[b], worth[a]) })
	return ordered
}

// fit gives places to the most telling columns, while there is room. What is left goes to the narrowest that are cut.
func fit(columns []fitted, screenWidth int) {
	room := screenWidth - 1
	for i, f := range byWorth(columns) {
		width := f.least()
		if i == 0 {
			width = max(min(width, room-cellFrame), 1)
		}
		if i == 0 || width+cellFrame <= room {
			f.width, room = width, room-width-cellFrame
		}
	}
	for ; room > 0; room-- {
		var narrowest *fitted
		for c := range columns {
			if f := &columns[c]; 0 < f.width && f.width < f.natural && (narrowest == nil || f.width < narrowest.width) {
				narrowest = f
			}
		}
		if narrowest == nil {
			return
		}
		narrowest.width++
	}
}

// continued carries the cells of column c on over further lines, as far as the screen has room.
func (s Screen) continued(g Grid, rows [][]string, c, width int) [][]string {
	room := s.BodyRows()
	if g.AllRows {
		room = max(room, 2*len(rows))
	}
	var lines [][]string
	for most := mostLines; most > 0; most-- {
		lines = lines[:0]
		for r, row := range rows {
			for _, piece := range breakCell(Excerpt(g.Cell(r, c), most*width), width, most) {
				row[c] = piece
				lines, row = append(lines, slices.Clone(row)), make([]string, len(row))
			}
		}
		if len(lines) <= room {
			break
		}
	}
	return lines
}

// breakCell breaks escaped text into at most so many lines of a width, marking those that continue it.
func breakCell(text string, width, most int) []string {
	var lines []string
	for ; most > 1 && Width(text) > width; most-- {
		line := strings.TrimSuffix(Clip(text, width), "…")
		lines, text = append(lines, line), "↳ "+text[len(line):]
	}
	return append(lines, Clip(text, width))
}

// alignDecimals rounds numbers to two decimals or six significant digits, whichever shows more, and pads them to line up.
func alignDecimals(cells []string) {
	fraction := func(cell string) int { // its length, with the point
		whole, _, _ := strings.Cut(cell, ".")
		return len(cell) - len(whole)
	}
	longest := 0
	for i, cell := range cells {
		if x, err := strconv.ParseFloat(cell, 64); err == nil && fraction(cell) > 0 && !strings.Contains(cell, "e") {
			if decimals := max(5-int(math.Floor(math.Log10(math.Abs(x)))), 2); fraction(cell) > 1+decimals {
				cells[i] = strconv.FormatFloat(x, 'f', decimals, 64)
			}
		}
		longest = max(longest, fraction(cells[i]))
	}
	for i, cell := range cells {
		if cell != "" {
			cells[i] += spaces(longest - fraction(cell))
		}
	}
}

// upright turns a table of one row on its side if it is too wide for the screen.
func (s Screen) upright(g Grid) Grid {
	width := 1
	var fields [][]string
	for c, header := range headerWidths(g.Columns) {
		fields = append(fields, []string{g.Columns[c].Name, g.Cell(0, c)})
		width += max(header, Width(Excerpt(fields[c][1], s.Width))) + cellFrame
	}
	if s.Width == 0 || width <= s.Width {
		return g
	}
	turned := GridOf([]Column{{Name: "Field", Whole: true}, {Name: "Value"}}, fields)
	turned.AllRows = true
	return turned
}
