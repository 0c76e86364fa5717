package render

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"
)

// Column heads one column of a Grid.
type Column struct {
	Name  string
	Right bool // aligned right, as numbers are
	Whole bool // useless when cut short, as numbers and times are
	Float bool // on a screen, rounded and lined up on the decimal point
}

// Grid is a table whose cells are made on demand, as raw text.
type Grid struct {
	Columns []Column
	Rows    int
	Cell    func(row, column int) string
	AllRows bool // a screen shows every row, however few it has room for
}

// GridOf returns the grid of rows that are already text.
func GridOf(columns []Column, rows [][]string) Grid {
	return Grid{Columns: columns, Rows: len(rows), Cell: func(row, column int) string { return rows[row][column] }}
}

const (
	// libraryRows is how many rows tablewriter lays out. It holds them all and
	// is slow, so the rows of a longer table are streamed into its frame.
	libraryRows = 200
	// alignedWidth bounds a column's padding off the screen, so that one huge cell does not inflate every row.
	alignedWidth = 1000
	// readableWidth is the least that a text column is cut to before columns are left out instead.
	readableWidth = 15
	// mostLines is how many lines of the screen one cell may take.
	mostLines = 6
	// frameRows are the screen rows around a table's body: the entry, borders, header, note, status and prompt.
	frameRows = 9
	cellFrame = 3 // "│ " before a cell and " " after it
)

// BodyRows is how many rows of a result the screen has room for.
func (s Screen) BodyRows() int { return max(s.Height-frameRows, 10) }

// Table draws a grid in a box. On a screen, it is fitted and says what it left out; elsewhere nothing is cut.
func (s Screen) Table(ctx context.Context, w io.Writer, g Grid) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var err error
	if s.Width == 0 {
		err = s.fullTable(ctx, out, g)
	} else {
		err = s.fittedTable(out, g)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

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

func leftOut(shown, rows int) string {
	return fmt.Sprintf("%s of %s rows; %s more left out", Number(shown), Number(rows), Number(rows-shown))
}

func headerWidths(columns []Column) []int {
	widths := make([]int, len(columns))
	for c, column := range columns {
		widths[c] = max(Width(Escape(column.Name)), 1)
	}
	return widths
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

// fitted is a column on its way to the screen.
type fitted struct {
	Column
	cells   []string
	blank   bool // no cell says anything
	natural int  // the width that would cut nothing
	width   int  // 0 if it is left out
}

// fit gives places, while there is room, to the leading column and the figures, then to
// other text, then to blank columns. What is left goes to the narrowest that are cut.
func fit(columns []fitted, screenWidth int) {
	room, placed := screenWidth-1, 0
	leading := slices.IndexFunc(columns, func(f fitted) bool { return !f.blank })
	for round := range 3 {
		for c := range columns {
			f := &columns[c]
			width, turn := f.natural, 0
			if !f.Whole {
				width = min(width, readableWidth)
			}
			if f.blank {
				turn = 2
			} else if !f.Whole && c != leading {
				turn = 1
			}
			if placed == 0 {
				width = max(min(width, room-cellFrame), 1)
			}
			if turn == round && (placed == 0 || width+cellFrame <= room) {
				f.width, room, placed = width, room-width-cellFrame, placed+1
			}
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

func (s Screen) fullTable(ctx context.Context, out *bufio.Writer, g Grid) error {
	widths, head := headerWidths(g.Columns), min(g.Rows, libraryRows)
	var rows [][]string
	row := make([]string, len(g.Columns))
	for r := range g.Rows {
		if r%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		for c := range row {
			row[c] = Escape(g.Cell(r, c))
			if width := Width(row[c]); width <= alignedWidth {
				widths[c] = max(widths[c], width)
			} else {
				head = min(head, r)
			}
		}
		if r < head {
			rows = append(rows, slices.Clone(row))
		}
	}
	if head == g.Rows {
		return s.box(out, g.Columns, widths, rows)
	}

	var frame bytes.Buffer
	if err := s.box(&frame, g.Columns, widths, append(rows, make([]string, len(widths)))); err != nil {
		return err
	}
	lines := bytes.SplitAfter(frame.Bytes(), []byte("\n"))
	blank := len(lines) - 3 // the row that the others replace; then the bottom border and nothing
	out.Write(bytes.Join(lines[:blank], nil))
	err := streamRows(ctx, out, g, head, "│", func(cell string, c int) string { return align(Escape(cell), g.Columns[c], widths[c]) })
	out.Write(lines[blank+1])
	return err
}

func align(cell string, column Column, width int) string {
	if column.Right {
		return padLeft(cell, width)
	}
	return PadRight(cell, width)
}

func streamRows(ctx context.Context, out *bufio.Writer, g Grid, from int, border string, finish func(cell string, column int) string) error {
	for r := from; r < g.Rows; r++ {
		if r%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		for c := range g.Columns {
			out.WriteString(border)
			out.WriteByte(' ')
			out.WriteString(finish(g.Cell(r, c), c))
			out.WriteByte(' ')
		}
		out.WriteString(border)
		if err := out.WriteByte('\n'); err != nil {
			return err
		}
	}
	return nil
}

// box hands tablewriter finished cells, with its own rewriting of them turned off.
func (s Screen) box(w io.Writer, columns []Column, widths []int, rows [][]string) error {
	header := make([]string, len(widths))
	alignment := make([]tw.Align, len(widths))
	for c, width := range widths {
		header[c] = s.Paint(Bold, align(Clip(Escape(columns[c].Name), width), columns[c], width))
		if alignment[c] = tw.AlignLeft; columns[c].Right {
			alignment[c] = tw.AlignRight
		}
	}
	table := tablewriter.NewTable(w,
		tablewriter.WithEastAsian(tw.Off),
		tablewriter.WithAlignment(alignment),
		tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithTrimTab(tw.Off),
		tablewriter.WithTrimLine(tw.Off),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithHeaderAutoFormat(tw.Off),
	)
	table.Header(header)
	for _, row := range rows {
		if err := table.Append(row); err != nil {
			return err
		}
	}
	return table.Render()
}

// markdownTable streams a grid as a GitHub table, in which no cell is taken for markup.
func markdownTable(ctx context.Context, w io.Writer, g Grid) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var rule string
	for _, column := range g.Columns {
		out.WriteString("| " + escapeMarkdown(column.Name) + " ")
		if column.Right {
			rule += "|--:"
		} else {
			rule += "|---"
		}
	}
	out.WriteString("|\n" + rule + "|\n")
	if err := streamRows(ctx, out, g, 0, "|", func(cell string, _ int) string { return escapeMarkdown(cell) }); err != nil {
		return err
	}
	return out.Flush()
}

func escapeMarkdown(s string) string {
	const markup = "\\|`*_~[]<&"
	if s = Escape(s); !strings.ContainsAny(s, markup) {
		return s
	}
	var out strings.Builder
	for i := range len(s) {
		withinWord := s[i] == '_' && i > 0 && i < len(s)-1 && isAlphanumeric(s[i-1]) && isAlphanumeric(s[i+1])
		if strings.IndexByte(markup, s[i]) >= 0 && !withinWord {
			out.WriteByte('\\')
		}
		out.WriteByte(s[i])
	}
	return out.String()
}

func isAlphanumeric(b byte) bool { return b-'0' < 10 || (b|0x20)-'a' < 26 }
