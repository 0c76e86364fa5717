package editor

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/gospark/gospark/interp/complete"
	"github.com/gospark/gospark/interp/render"
)

const (
	maxMenuRows = 15
	// maxListed candidates are shown one to a row, with their details.
	maxListed = 10
	gap       = "  "
)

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

// rows lists a few candidates with their details, or many in columns, a page at a time.
func (m *menu) rows(screen render.Screen) []string {
	width, height := screen.Width-1, max(min(maxMenuRows, screen.Height-4), 1)
	labels := make([]string, len(m.candidates))
	for i, c := range m.candidates {
		labels[i] = render.Excerpt(c.Label, width)
	}
	if len(labels) <= min(height, maxListed) {
		rows, _ := m.page(screen, labels, 0, len(labels))
		room := width - widest(labels) - len(gap)
		for i, c := range m.candidates {
			if room > 0 && c.Detail != "" {
				rows[i] += gap + screen.Paint(render.Dim, render.Excerpt(c.Detail, room))
			}
		}
		return rows
	}

	rows, end := m.page(screen, labels, 0, 1)
	for h := 2; h <= height && end < len(labels); h++ {
		rows, end = m.page(screen, labels, 0, h)
	}
	for m.selected >= end {
		rows, end = m.page(screen, labels, end, height)
	}
	switch {
	case m.selected >= 0:
		rows = append(rows, hint(screen, m.candidates[m.selected].Detail))
	case end < len(labels):
		rows = append(rows, hint(screen, fmt.Sprintf("%d more: type a letter, or Tab through them", len(labels)-end)))
	}
	return rows
}

// page lays labels out from the first, down columns of a height, and says where the screen's width ran out.
func (m *menu) page(screen render.Screen, labels []string, first, height int) (rows []string, end int) {
	rows, end = make([]string, min(height, len(labels)-first)), first
	for used := 0; end < len(labels); used += len(gap) {
		column := labels[end:min(end+height, len(labels))]
		if used += widest(column); used >= screen.Width && end > first {
			break
		}
		for i, label := range column {
			style := render.Plain
			if end+i == m.selected {
				style = render.Reverse
			}
			if end > first {
				rows[i] += gap
			}
			rows[i] += screen.Paint(style, render.PadRight(label, widest(column)))
		}
		end += len(column)
	}
	return rows, end
}

func widest(labels []string) (width int) {
	for _, label := range labels {
		width = max(width, render.Width(label))
	}
	return width
}

// hint is a faint row under the entry.
func hint(screen render.Screen, s string) string {
	return screen.Paint(render.Dim, render.Excerpt(s, screen.Width-1))
}
