package shape

import (
	"unsafe"

	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/jsonlex"
)

// matchLine is the portable twin of the assembly.
func (g *Graph) matchLine(line string, row int, table *Table) bool {
	if len(line) > field.MaxLine {
		return false
	}
	position := 0
	for edges := g.states[Start].edges; len(edges) > 0; {
		n := &edges[0]
		edges = edges[1:]
		start := position + int(n.length)
		if start > len(line) || line[position:start] != unsafe.String(&n.literal[0], n.length) {
			continue
		}
		end, slot := start, table.At(n.slot, row)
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
		position, edges = end, g.states[n.to].edges
	}
	return false
}
