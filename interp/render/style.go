package render

import (
	"go/scanner"
	"go/token"
	"go/types"
	"strings"
)

// Style is the parameter of an ANSI "select graphic rendition" sequence.
type Style string

// The styles use the terminal's own palette, so they suit light and dark themes.
const (
	Plain    Style = ""
	Bold     Style = "1"
	Dim      Style = "2"
	Reverse  Style = "7"
	Red      Style = "31"
	Green    Style = "32"
	Yellow   Style = "33"
	Blue     Style = "34"
	Magenta  Style = "35"
	Cyan     Style = "36"
	BoldRed  Style = "1;31"
	BoldCyan Style = "1;36"
)

// Screen describes where text is going. The zero Screen is a file or a pipe:
// no colour, and nothing is cut.
type Screen struct {
	Width, Height int
	Color         bool
}

// Paint wraps text in a style, if the screen shows colour.
func (s Screen) Paint(style Style, text string) string {
	if !s.Color || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// clip fits one escaped line to the screen.
func (s Screen) clip(line string) string {
	if s.Width == 0 {
		return line
	}
	return Clip(line, s.Width)
}

// Span styles the bytes [Start, End) of a text.
type Span struct {
	Start, End int
	Style      Style
}

// Highlight gives the syntax colours of Go source, which may be unfinished or
// begin with a colon command. The spans are in order and do not overlap.
func Highlight(source string) []Span {
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, []byte(source), nil, scanner.ScanComments)
	var spans []Span
	previous, previousStart := token.ILLEGAL, 0
	for {
		pos, tok, literal := s.Scan()
		if tok == token.EOF {
			return spans
		}
		start := file.Offset(pos)
		span := Span{start, min(start+len(literal), len(source)), tokenStyle(tok, literal, previous)}
		if (tok == token.IDENT || tok.IsKeyword()) && previous == token.COLON && previousStart == start-1 && (start == 1 || source[start-2] == '\n') {
			span.Start, span.Style = previousStart, BoldCyan
		}
		if span.Style != Plain {
			spans = append(spans, span)
		}
		previous, previousStart = tok, start
	}
}

func tokenStyle(tok token.Token, literal string, previous token.Token) Style {
	switch {
	case tok.IsKeyword():
		return Magenta
	case tok == token.STRING, tok == token.CHAR:
		return Green
	case tok == token.INT, tok == token.FLOAT, tok == token.IMAG:
		return Yellow
	case tok == token.COMMENT:
		return Dim
	case tok == token.IDENT && previous != token.PERIOD && types.Universe.Lookup(literal) != nil:
		return Cyan
	}
	return Plain
}

// Code escapes and colours Go source.
func (s Screen) Code(source string) string {
	source = EscapeLines(source)
	if !s.Color {
		return source
	}
	var out strings.Builder
	done := 0
	for _, span := range Highlight(source) {
		out.WriteString(source[done:span.Start])
		out.WriteString(s.Paint(span.Style, source[span.Start:span.End]))
		done = span.End
	}
	return out.String() + source[done:]
}

// CodeLine puts source on one line, which fits the screen after used cells.
func (s Screen) CodeLine(source string, used int) string {
	line := Escape(oneLine(source))
	if s.Width > 0 {
		line = Clip(line, s.Width-used)
	}
	return s.Code(line)
}
