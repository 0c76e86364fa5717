package render

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"
)

// Column heads one column of a Grid.
type Column struct {
	Name  string
	Right bool // aligned right, as numbers are
	Whole bool // useless when cut short, as numbers and times are
}

// Grid is a table whose cells are made on demand, as raw text.
type Grid struct {
	Columns []Column
	Rows    int
	Cell    func(row, column int) string
}

// GridOf returns the grid of rows that are already text.
func GridOf(columns []Column, rows [][]string) Grid {
	return Grid{columns, len(rows), func(row, column int) string { return rows[row][column] }}
}

const (
	// libraryRows is how many rows tablewriter lays out. It holds them all and
	// is slow, so the rows of a longer table are streamed into its frame.
	libraryRows = 200
	// alignedWidth bounds a column's padding off the screen, so that one huge cell does not inflate every row.
	alignedWidth = 1000
	// readableWidth is the least that a text column is cut to before columns are left out instead.
	readableWidth = 12
	// frameRows are the screen rows around a table's body: the entry, borders, header, note, status and prompt.
	frameRows = 9
	cellFrame = 3 // "│ " before a cell and " " after it
)

// bodyRows is how many rows of a result the screen has room for.
func (s Screen) bodyRows() int { return max(s.Height-frameRows, 10) }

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
	if s.Height > 0 {
		shown = min(shown, s.bodyRows())
	}
	rows := make([][]string, shown)
	widths := headerWidths(g.Columns)
	for r := range rows {
		for c := range g.Columns {
			cell := Excerpt(g.Cell(r, c), s.Width)
			rows[r], widths[c] = append(rows[r], cell), max(widths[c], Width(cell))
		}
	}
	widths = fit(g.Columns, widths, s.Width)
	for r := range rows {
		rows[r] = rows[r][:len(widths)]
		for c, width := range widths {
			rows[r][c] = Clip(rows[r][c], width)
		}
	}
	if err := s.box(out, g.Columns, widths, rows); err != nil {
		return err
	}

	var notes []string
	if shown < g.Rows {
		notes = append(notes, fmt.Sprintf("%s of %s rows; %s left out", Number(shown), Number(g.Rows), Number(g.Rows-shown)))
	}
	if hidden := g.Columns[len(widths):]; len(hidden) > 0 {
		names := make([]string, len(hidden))
		for i, c := range hidden {
			names[i] = c.Name
		}
		notes = append(notes, Count(len(hidden), "more column")+": "+strings.Join(names, ", "))
	}
	for _, note := range Wrap(notes, " · ", s.Width-2) {
		fmt.Fprintln(out, s.Paint(Dim, Excerpt("  "+note, s.Width)))
	}
	return nil
}

func headerWidths(columns []Column) []int {
	widths := make([]int, len(columns))
	for c, column := range columns {
		widths[c] = max(Width(Escape(column.Name)), 1)
	}
	return widths
}

// fit returns the widths of as many leading columns as fit a screen, narrowing the widest text first.
func fit(columns []Column, natural []int, screenWidth int) []int {
	room := screenWidth - 1
	var widths []int
	for c, width := range natural {
		if !columns[c].Whole {
			width = min(width, readableWidth)
		}
		if c == 0 {
			width = max(min(width, room-cellFrame), 1)
		} else if width+cellFrame > room {
			break
		}
		widths, room = append(widths, width), room-width-cellFrame
	}
	for ; room > 0; room-- {
		narrowest := -1
		for c, width := range widths {
			if width < natural[c] && (narrowest < 0 || width < widths[narrowest]) {
				narrowest = c
			}
		}
		if narrowest < 0 {
			break
		}
		widths[narrowest]++
	}
	return widths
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
