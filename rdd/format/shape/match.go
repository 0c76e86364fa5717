package shape

import (
	"slices"
	"unsafe"

	"github.com/gospark/gospark/rdd/format/field"
)

const (
	// groupLines is how many lines go through the graph together: few enough to stay in the CPU's first cache.
	groupLines = 128
	// maxTries is how many of a state's edges are surely worth trying on a list of lines.
	maxTries = 4

	// The assembly may load this many bytes from the end of a line.
	overreach = 64
	pageBytes = 4096
)

// cursor is a place in a line, which the caller of Match keeps alive.
type cursor struct {
	at        uintptr
	left, row uint32
}

// Match reads lines into the table. For each line that it cannot read it calls
// unread, which may add edges and slots, with the row's spans all absent. If text
// is not empty, the lines are slices of it.
func (g *Graph) Match(lines []string, text string, table *Table, unread func(row int)) {
	textEnd := uintptr(unsafe.Pointer(unsafe.StringData(text))) + uintptr(len(text))
	if text == "" {
		textEnd = 0
	}
	if !g.vector || len(lines) == 1 { // a lone line has no other to overlap with
		for row, line := range lines {
			if !g.matchLine(line, Start, 0, row, table) {
				table.Clear(row)
				unread(row)
			}
		}
		return
	}
	for from := 0; from < len(lines); from += groupLines {
		group, fallen := g.newList()[:groupLines], g.fallen[:0]
		n := 0
		for i, line := range lines[from:min(from+groupLines, len(lines))] {
			c := cursor{uintptr(unsafe.Pointer(unsafe.StringData(line))), uint32(len(line)), uint32(from + i)}
			end := c.at + uintptr(len(line))
			loadable := end+overreach <= textEnd || (end-1)%pageBytes < pageBytes-overreach
			if loadable && uint(len(line)-1) < field.MaxLine {
				group[n] = c
				n++
			} else {
				fallen = append(fallen, c)
			}
		}
		g.fallen = slices.Grow(fallen, groupLines+1)
		g.matchGroup(group[:n], lines, table)
		known := g.edges
		for i, c := range append(g.fallen, g.stuck...) {
			// The twin takes what the assembly left as awkward, and what has been learnt since.
			row, retry := int(c.row), i < len(g.fallen) || g.edges != known
			if table.Clear(row); !retry || !g.matchLine(lines[row], Start, 0, row, table) {
				table.Clear(row)
				unread(row)
			}
		}
	}
}

func (g *Graph) newList() []cursor {
	if len(g.spare) == 0 {
		return make([]cursor, 0, groupLines)
	}
	list := g.spare[len(g.spare)-1]
	g.spare = g.spare[:len(g.spare)-1]
	return list[:0]
}

// matchGroup takes lines from Start as far as they go, and adds those that reach no End to g.fallen or g.stuck.
func (g *Graph) matchGroup(group []cursor, lines []string, table *Table) {
	g.states[Start].waiting, g.pending, g.stuck = group, append(g.pending[:0], Start), g.stuck[:0]
	for len(g.pending) > 0 {
		at := g.takeShallowest()
		from := &g.states[at]
		list := from.waiting
		from.waiting = nil
		for i := 0; i < len(from.edges) && len(list) > 0; i++ {
			if i == maxTries && len(list) < maxTries*(len(from.edges)-i) {
				// These lines are scattering, and are quicker taken one at a time.
				list = slices.DeleteFunc(list, func(c cursor) bool {
					line := lines[c.row]
					return g.matchLine(line, at, len(line)-int(c.left), int(c.row), table)
				})
				break
			}
			n := &from.edges[i]
			to := &g.states[n.to]
			onward := to.waiting
			if onward == nil || n.value == End {
				onward = g.newList()
			}
			var column *field.Span
			if n.slot != Discard {
				column = table.At(n.slot, 0)
			}
			passed, failed, fell := step(n, list, lines, column, after(onward), after(g.fallen))
			list, g.fallen = list[:failed], g.fallen[:len(g.fallen)+fell]
			if n.value == End || len(onward)+passed == 0 {
				g.spare = append(g.spare, onward)
				continue
			}
			if to.waiting == nil {
				g.pending = append(g.pending, n.to)
			}
			to.waiting = onward[:len(onward)+passed]
		}
		g.stuck, g.spare = append(g.stuck, list...), append(g.spare, list)
	}
}

// takeShallowest lets the lines that are furthest behind catch up, so that those parted by an optional key meet again.
func (g *Graph) takeShallowest() State {
	best := 0
	for i, s := range g.pending {
		if g.states[s].depth < g.states[g.pending[best]].depth {
			best = i
		}
	}
	taken, last := g.pending[best], len(g.pending)-1
	g.pending[best] = g.pending[last]
	g.pending = g.pending[:last]
	return taken
}

// after returns the address of a list's spare capacity.
func after(list []cursor) *cursor { return unsafe.SliceData(list[len(list):]) }
