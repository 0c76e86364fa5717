package shape

import (
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/internal/swar"
	"github.com/gospark/gospark/rdd/format/jsonlex"
)

// matchLine is the portable twin of the assembly. It takes one line from a state to its end.
func (g *Graph) matchLine(line string, from State, position, row int, table *Table) bool {
	if len(line) > field.MaxLine {
		return false
	}
	for edges := g.states[from].edges; len(edges) > 0; {
		n := &edges[0]
		edges = edges[1:]
		start := position + int(n.length)
		// Most literals are settled by their first and last eight bytes.
		if position+8 <= len(line) && swar.Load(line[position:])&n.headMask != n.head() || start > len(line) {
			continue
		}
		if position+8 > len(line) || n.length > 16 {
			if line[position:start] != n.text() {
				continue
			}
		} else if n.length > 8 && swar.Load(line[start-8:]) != swar.Load(n.text()[n.length-8:]) {
			continue
		}
		end, slot := start, table.At(n.slot, row)
		taken := *slot != 0 && n.slot != Discard && n.value != Closing
		switch n.value {
		case Quoted:
			after, escaped, err := jsonlex.StringBody(line, start)
			if err != nil {
				return false
			}
			end, *slot = after, field.NewSpan(start, after-1, field.TextKind(escaped))
		case Word:
			if jsonlex.Is(line, start, '"') {
				continue
			}
			end = jsonlex.Plain(line, start, ' '+1)
			*slot = field.NewSpan(start-int(n.back), end, field.Text)
		case Number:
			after, integer, err := jsonlex.Number(line, start)
			if err != nil {
				continue
			}
			end, *slot = after, field.NewSpan(start, after, field.NumberKind(integer, after-start))
		case Suffix:
			*slot = n.span | field.Span(start-int(n.back))
		case End:
			if start == len(line) {
				return true
			}
			continue
		case Closing:
			*slot = field.NewSpan(slot.Start(), end, n.span.Kind())
		case Rest:
			end, *slot = len(line), field.NewSpan(start, len(line), field.Text)
		}
		if taken {
			return false
		}
		position, edges = end, g.states[n.to].edges
	}
	return false
}
