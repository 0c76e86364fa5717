package render

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
)

// Format is a way to print results.
type Format string

// The formats.
const (
	Table    Format = "table"
	Text     Format = "text"
	JSON     Format = "json"
	CSV      Format = "csv"
	TSV      Format = "tsv"
	Markdown Format = "markdown"
)

// Formats lists every format.
func Formats() []Format { return []Format{Table, Text, JSON, CSV, TSV, Markdown} }

// ParseFormat returns the format with a name.
func ParseFormat(name string) (Format, error) {
	if f := Format(strings.ToLower(name)); slices.Contains(Formats(), f) {
		return f, nil
	}
	return "", fmt.Errorf("unknown format %q; use table, text, json, csv, tsv or markdown", name)
}

// Output is somewhere that results are printed.
type Output struct {
	Writer io.Writer
	Screen Screen
	Format Format
	// AllRows keeps a screen's height from cutting a table.
	AllRows bool
	// MaxRows, if not 0, makes it an error to print more rows.
	MaxRows int
	// Cores is how many goroutines may encode a long result.
	Cores int
}

// Write prints text that is ready for the screen.
func (o Output) Write(text string) error {
	_, err := io.WriteString(o.Writer, text)
	return err
}

// Summary is a value as one line of at most width cells: itself, or its size if it is a collection.
func Summary(t *column.Type, v reflect.Value, width int) string {
	t, p := locate(t, v)
	if t == nil {
		return "nil"
	}
	const few = 20
	n := -1
	if s := shapeOf(t); s == sequence || s == mapping {
		n = reflect.NewAt(t.Go, p).Elem().Len()
	}
	var text string
	if n <= few {
		text = string(new(table.Printer).AppendText(nil, t, p))
	}
	if n > few || n > 1 && len(text) > width {
		return Count(n, "row")
	}
	if t.Kind == column.String && t.Methods.String == nil {
		text = `"` + text + `"`
	}
	return Excerpt(text, width)
}

// Print writes a value in the output's format. Slices, maps and structs are rows.
func (o Output) Print(ctx context.Context, t *column.Type, v reflect.Value) error {
	t, p := locate(t, v)
	switch {
	case t == nil:
		return o.text(map[Format]string{Table: "nil", Markdown: "nil", JSON: "null"}[o.Format])
	case o.Format == JSON && shapeOf(t) != sequence:
		return o.encode(ctx, rows{scalar, t, p, 1}, false)
	}
	r := rowsOf(t, p)
	switch {
	case o.MaxRows > 0 && r.n > o.MaxRows:
		return fmt.Errorf("%s are too many to print", Count(r.n, "row"))
	case o.Format == JSON, o.Format == Text:
		return o.encode(ctx, r, false)
	}
	r, err := r.spread()
	switch {
	case err != nil:
		return err
	case o.Format == CSV, o.Format == TSV:
		return o.encode(ctx, r, r.shape != scalar)
	case isNanoseconds(t):
		return o.text(duration(*(*float64)(p)))
	case r.shape == scalar:
		text := string(new(table.Printer).AppendText(nil, t, p))
		if o.Format == Markdown {
			text = escapeMarkdown(text)
		}
		return o.text(text)
	case o.Format == Markdown:
		return markdownTable(ctx, o.Writer, r.grid())
	case r.shape == sequence && r.n > 0 && isBucket(r.t):
		return o.Write(o.Screen.bars(bucketBars(r)))
	case r.shape == record:
		return o.Screen.Table(ctx, o.Writer, o.Screen.upright(r.grid()))
	}
	g := r.grid()
	g.AllRows = o.AllRows
	return o.Screen.Table(ctx, o.Writer, g)
}

// Print is Output.Print for a value of a compiled type.
func Print[T any](ctx context.Context, o Output, value T) error {
	return o.Print(ctx, column.TypeFor[T](), reflect.ValueOf(value))
}

// text prints a lone value. A screen gets no more than it can hold.
func (o Output) text(text string) error {
	note := ""
	if s := o.Screen; s.Height > 0 {
		limit, lines := min(len(text), s.Width*s.BodyRows()), 0
		for i := range limit {
			if text[i] == '\n' {
				if lines++; lines == s.BodyRows() && i+1 < len(text) {
					limit = i
					break
				}
			}
		}
		if limit < len(text) {
			kept := text[:runeStart(text, limit)]
			note = s.Paint(Dim, s.clip("  "+Count(len(text)-len(kept), "more byte")+" left out; fmt.Println prints them all")) + "\n"
			text = kept + "…"
		}
	}
	return o.Write(strings.TrimSuffix(EscapeLines(text), "\n") + "\n" + note)
}
