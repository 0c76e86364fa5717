package editor

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/gospark/gospark/interp/complete"
	"github.com/gospark/gospark/interp/render"
)

const maxMenuRows = 10

// menu is an open list of candidates, which Tab steps through.
type menu struct {
	typed      text // the entry before any candidate was put in
	start      int  // in runes
	candidates []complete.Candidate
	selected   int // -1 until the user picks one
}

// with returns the entry as it is with a candidate in place.
func (m *menu) with(c complete.Candidate) text {
	return m.typed.splice(m.start, m.typed.cursor, []rune(c.Text))
}

// step moves the selection, wrapping around, and returns the entry with it in place.
func (m *menu) step(by int) text {
	if m.selected < 0 && by < 0 {
		m.selected = 0
	}
	n := len(m.candidates)
	m.selected = (m.selected + by + n) % n
	return m.with(m.candidates[m.selected])
}

func (m *menu) commonPrefix() string {
	prefix := m.candidates[0].Text
	for _, c := range m.candidates[1:] {
		for !strings.HasPrefix(c.Text, prefix) {
			_, size := utf8.DecodeLastRuneInString(prefix)
			prefix = prefix[:len(prefix)-size]
		}
	}
	return prefix
}

// rows lists a few candidates with their details, or many in a grid, a page at a time.
func (m *menu) rows(screen render.Screen) []string {
	const gap = 2
	width, height := screen.Width-1, max(min(maxMenuRows, screen.Height-4), 1)
	labelWidth := 0
	for _, c := range m.candidates {
		labelWidth = max(labelWidth, render.Width(render.Excerpt(c.Label, width)))
	}
	label := func(i int) string {
		style := render.Plain
		if i == m.selected {
			style = render.Reverse
		}
		return screen.Paint(style, render.PadRight(render.Excerpt(m.candidates[i].Label, width), labelWidth))
	}
	var rows []string
	if len(m.candidates) <= height {
		for i, c := range m.candidates {
			row := label(i)
			if room := width - labelWidth - gap; room > 0 && c.Detail != "" {
				row += strings.Repeat(" ", gap) + screen.Paint(render.Dim, render.Excerpt(c.Detail, room))
			}
			rows = append(rows, row)
		}
		return rows
	}

	columns := max((width+gap)/(labelWidth+gap), 1)
	page := columns * height
	first := max(m.selected, 0) / page * page
	end := min(first+page, len(m.candidates))
	for i := first; i < end; i += columns {
		var labels []string
		for j := i; j < min(i+columns, end); j++ {
			labels = append(labels, label(j))
		}
		rows = append(rows, strings.Join(labels, strings.Repeat(" ", gap)))
	}
	switch {
	case m.selected >= 0:
		rows = append(rows, hint(screen, m.candidates[m.selected].Detail))
	case end < len(m.candidates):
		rows = append(rows, hint(screen, fmt.Sprintf("%d more: type a letter, or Tab through them", len(m.candidates)-end)))
	}
	return rows
}

// hint is a faint row under the entry.
func hint(screen render.Screen, s string) string {
	return screen.Paint(render.Dim, render.Excerpt(s, screen.Width-1))
}
