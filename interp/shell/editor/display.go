package editor

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/gospark/gospark/interp/render"
)

const tabWidth = 4

// frame is everything that the editor shows at one moment.
type frame struct {
	prompt, continuation string
	text                 text
	spans                []render.Span
	below                []string // finished rows, such as a menu, that fit the screen
}

// row is one row of the screen.
type row struct {
	text  []byte
	width int
	wraps bool // the terminal itself carries it over to the next row
}

// layout is a frame broken into rows.
type layout struct {
	screen                  render.Screen
	rows                    []row
	style                   render.Style // in force at the end of the last row
	cursorRow, cursorColumn int
}

func (f frame) layOut(screen render.Screen) layout {
	l := layout{screen: screen, rows: []row{{}}}
	l.write(f.prompt, render.Bold)
	spans, offset := f.spans, 0
	for i, r := range f.text.runes {
		for len(spans) > 0 && spans[0].End <= offset {
			spans = spans[1:]
		}
		style := render.Plain
		if len(spans) > 0 && spans[0].Start <= offset {
			style = spans[0].Style
		}
		offset += utf8.RuneLen(r)

		shown := render.Escape(string(r))
		if r == '\t' {
			shown = strings.Repeat(" ", tabWidth)
		}
		if i == f.text.cursor {
			first, _ := utf8.DecodeRuneInString(shown)
			l.placeCursor(render.Width(string(first)))
		}
		if r == '\n' {
			l.breakRow(false)
			l.write(f.continuation, render.Dim)
		} else {
			l.write(shown, style)
		}
	}
	if f.text.cursor == len(f.text.runes) {
		l.placeCursor(1)
	}
	l.setStyle(render.Plain)
	return l
}

func (l *layout) last() *row { return &l.rows[len(l.rows)-1] }

func (l *layout) write(s string, style render.Style) {
	for _, r := range s {
		width := render.Width(string(r))
		l.makeRoom(width)
		l.setStyle(style)
		l.last().text = utf8.AppendRune(l.last().text, r)
		l.last().width += width
	}
}

func (l *layout) placeCursor(width int) {
	l.makeRoom(max(width, 1))
	l.cursorRow, l.cursorColumn = len(l.rows)-1, l.last().width
}

// makeRoom moves to the next row unless width more cells fit on this one.
func (l *layout) makeRoom(width int) {
	if last := l.last(); last.width+width > l.screen.Width {
		last.text = append(last.text, strings.Repeat(" ", max(l.screen.Width-last.width, 0))...)
		l.breakRow(true)
	}
}

func (l *layout) breakRow(wraps bool) {
	l.setStyle(render.Plain)
	l.last().wraps = wraps
	l.rows = append(l.rows, row{})
}

func (l *layout) setStyle(style render.Style) {
	if l.screen.Color && style != l.style {
		l.last().text = fmt.Appendf(l.last().text, "\x1b[0;%sm", style)
		if style == render.Plain {
			l.last().text = append(l.last().text[:len(l.last().text)-2], 'm')
		}
		l.style = style
	}
}

// display draws frames over one another.
type display struct {
	out       io.Writer
	shown     frame
	top       int // the first row in view, when the entry is taller than the screen
	cursorRow int // rows between the cursor and the first row drawn
}

// draw replaces the previous frame. A screen of height 0 takes any number of rows.
func (d *display) draw(f frame, screen render.Screen) {
	l := f.layOut(screen)
	room := len(l.rows)
	if screen.Height > 0 {
		room = min(room, max(screen.Height-len(f.below), 1))
	}
	d.top = min(max(d.top, l.cursorRow-room+1), l.cursorRow, len(l.rows)-room)
	rows := l.rows[d.top : d.top+room]

	// Erasing starts at the second column: from a screen's corner, tmux would copy each frame to its scrollback.
	out := append(moveUp(nil, d.cursorRow), "\r \x1b[J\r"...)
	for i, r := range rows {
		if i > 0 && !rows[i-1].wraps {
			out = append(out, "\r\n"...)
		} else if i > 0 && r.width == 0 {
			out = append(out, " \b"...) // a terminal wraps only when the next character comes
		}
		out = append(out, r.text...)
	}
	for _, line := range f.below {
		out = append(append(out, "\r\n"...), line...)
	}
	d.shown, d.cursorRow = f, l.cursorRow-d.top
	if up := len(rows) + len(f.below) - 1 - d.cursorRow; up > 0 || l.cursorColumn != rows[d.cursorRow].width {
		out = append(moveUp(out, up), '\r')
		if l.cursorColumn > 0 {
			out = fmt.Appendf(out, "\x1b[%dC", l.cursorColumn)
		}
	}
	_, _ = d.out.Write(out) // a lost terminal shows as the end of input
}

func moveUp(out []byte, rows int) []byte {
	if rows == 0 {
		return out
	}
	return fmt.Appendf(out, "\x1b[%dA", rows)
}

// reflow finds the cursor again after the terminal has rewrapped its rows to a new width.
func (d *display) reflow(screen render.Screen) {
	d.cursorRow = max(d.shown.layOut(screen).cursorRow-d.top, 0)
}

// leave draws a frame in full, for good, and moves below it.
func (d *display) leave(f frame, screen render.Screen, mark string) {
	f.below, f.text.cursor, screen.Height = nil, len(f.text.runes), 0
	d.draw(f, screen)
	fmt.Fprint(d.out, mark, "\r\n")
	d.forget()
}

// forget starts the next frame where the cursor is.
func (d *display) forget() { d.shown, d.top, d.cursorRow = frame{}, 0, 0 }
