package render

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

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
