package render

import (
	"bufio"
	"context"
	"io"
	"strings"
)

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
