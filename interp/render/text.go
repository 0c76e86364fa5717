// Package render turns values and reports into text for people: tables,
// trees, bars, plots, progress and coloured Go.
//
// Log text is written by strangers, so everything that comes from data passes
// through Escape before it can reach a terminal.
package render

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// Escape spells out, as a Go string literal would, whatever could move the
// cursor, change the terminal's state or hide text: control and formatting
// characters and invalid UTF-8. The result is one line.
func Escape(s string) string { return escape(s, false) }

// EscapeLines is Escape for text that may span lines: newlines and tabs stay.
func EscapeLines(s string) string { return escape(s, true) }

func escape(s string, keepLayout bool) string {
	if isPlain(s) {
		return s
	}
	out := make([]byte, 0, len(s)+8)
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		invalid := r == utf8.RuneError && size == 1
		if !invalid && isVisible(r) || keepLayout && (r == '\n' || r == '\t') {
			out = append(out, s[i:i+size]...)
		} else {
			quoted := strconv.QuoteToASCII(s[i : i+size])
			out = append(out, quoted[1:len(quoted)-1]...)
		}
		i += size
	}
	return string(out)
}

// isPlain reports whether s is printable ASCII, where a byte is a cell.
func isPlain(s string) bool {
	for i := range len(s) {
		if s[i]-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

// isVisible rules out variation selectors too: terminals disagree on the width of what they modify.
func isVisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r >= ' ' && r <= '~'
	}
	return unicode.IsGraphic(r) && !unicode.Is(unicode.Variation_Selector, r)
}

// runeWidth measures as tablewriter does. Characters of ambiguous width are narrow in every locale, so that output repeats.
func runeWidth(r rune) int {
	if r >= ' ' && r <= '~' {
		return 1
	}
	return twwidth.WidthWithOptions(string(r), twwidth.Options{})
}

// Width is the number of terminal cells that escaped text takes.
func Width(s string) int {
	if isPlain(s) {
		return len(s)
	}
	width := 0
	for _, r := range s {
		width += runeWidth(r)
	}
	return width
}

// Clip shortens escaped text to at most width cells, ending it with an ellipsis if it was cut.
func Clip(s string, width int) string {
	used, fits := 0, 0
	for i, r := range s {
		if used < width {
			fits = i
		}
		if used += runeWidth(r); used > width {
			if width < 1 {
				return ""
			}
			return s[:fits] + "…"
		}
	}
	return s
}

// Excerpt escapes and clips raw text, in time that does not depend on its length.
func Excerpt(s string, width int) string {
	// A cell takes a few bytes, unless combining marks are piled on it.
	if limit := 16 * (width + 1); len(s) > limit {
		return Clip(Escape(s[:runeStart(s, limit)])+"…", width)
	}
	return Clip(Escape(s), width)
}

// runeStart returns where the character that holds byte i begins.
func runeStart(s string, i int) int {
	for back := i; back > max(i-utf8.UTFMax, -1); back-- {
		if utf8.RuneStart(s[back]) {
			return back
		}
	}
	return i
}

// PadRight extends escaped text with spaces to width cells.
func PadRight(s string, width int) string { return s + spaces(width-Width(s)) }

func padLeft(s string, width int) string { return spaces(width-Width(s)) + s }

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Wrap joins items with a separator into lines of at most width cells,
// breaking only between items. A width of 0 gives one line.
func Wrap(items []string, separator string, width int) []string {
	var lines []string
	for _, item := range items {
		last := len(lines) - 1
		if last < 0 || width > 0 && Width(lines[last])+Width(separator)+Width(item) > width {
			lines = append(lines, item)
		} else {
			lines[last] += separator + item
		}
	}
	return lines
}

// oneLine puts source text on one line.
func oneLine(code string) string {
	var lines []string
	for line := range strings.Lines(code) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, " ")
}
