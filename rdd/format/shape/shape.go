// Package shape reads lines that are shaped like earlier ones.
//
// Most of a log line is the same as in the line before: its keys, punctuation
// and spacing. A Graph records that. Its states are places in a format's grammar,
// such as "after the value of the key status", and each edge is a literal followed
// by one kind of value. Matching a line takes a vector comparison and a vector scan
// for each value, and both checks the line and finds its values.
//
// A parser gives the lines that do not match to its general code, which may add
// the edges that they took. So the graph decides how quickly a line is read, and
// never what it means.
package shape

import (
	"slices"

	"github.com/gospark/gospark/rdd/format/field"
)

// Value is what follows an edge's literal.
type Value uint8

// The values. Each is stored in its edge's slot as a field.Span.
const (
	// Quoted is the rest of a JSON string, with its closing quote.
	Quoted Value = iota
	// Word runs up to a space, control character, quote or backslash. It may be empty, unless a quote follows.
	Word
	// Number is a JSON number.
	Number
	// Suffix is no more text. Its span is the end of the literal, as the edge's Kind and Length say.
	Suffix
	// End is the end of the line, which completes a match. It stores nothing.
	End
	// Closing is no more text. It extends the span in its slot to the end of the literal.
	Closing
	// Rest is all that is left of the line.
	Rest
)

// State is a place in a line. Lines begin at Start.
type State int32

// Start is the state at the beginning of a line.
const Start State = 0

// Edge is one step through a line.
type Edge struct {
	Literal string
	Value   Value
	// Slot is the column of a Table that gets the value.
	Slot int
	// Kind is that of a Suffix or a Closing.
	Kind field.Kind
	// Length is how many of the literal's last bytes belong to a Suffix or a Word.
	Length int
}

const (
	// literalBytes is the width of a vector. Longer literals take several steps.
	literalBytes = 32

	// Past these, a shape is too various to be worth learning.
	maxNodes   = 4096
	maxChoices = 24
	maxLiteral = 8 * literalBytes

	nodeBytes = 64
	noNode    = -1
)

// node is an edge, laid out for the assembly. Nodes are found by their offsets in bytes.
type node struct {
	literal [literalBytes]byte
	mask    uint32 // a bit for each byte of the literal
	length  uint32
	next    int32 // the first edge of the state that this one leads to
	other   int32 // the edge to try if this one fails
	span    field.Span
	slot    uint32
	value   Value
	back    uint8 // how far before the literal's end the value starts
}

// Graph holds the shapes of lines. It belongs to one goroutine.
type Graph struct {
	nodes  []node
	first  []int32 // by state
	ends   []State // by node, the state that it leads to
	vector bool
}

// NewGraph returns a graph with no edges.
func NewGraph() *Graph { return &Graph{first: []int32{noNode}, vector: vectorized()} }

// NewState returns a state with no edges.
func (g *Graph) NewState() State {
	g.first = append(g.first, noNode)
	return State(len(g.first) - 1)
}

// Full reports whether the graph has stopped growing.
func (g *Graph) Full() bool { return len(g.nodes) >= maxNodes || len(g.first) >= maxNodes }

// Add joins two states by e, unless the graph has that edge or has no room. The edges of a
// state are tried in the order in which they were added, and the first that fits is final.
func (g *Graph) Add(from State, e Edge, to State) {
	if g.Full() || len(e.Literal) > maxLiteral {
		return
	}
	for len(e.Literal) > literalBytes {
		part := g.link(from, newNode(Edge{Literal: e.Literal[:literalBytes], Value: Suffix}), noNode)
		if part == noNode {
			return
		}
		from, e.Literal = g.ends[part/nodeBytes], e.Literal[literalBytes:]
	}
	g.link(from, newNode(e), to)
}

func newNode(e Edge) node {
	n := node{
		mask: uint32(uint64(1)<<len(e.Literal) - 1), length: uint32(len(e.Literal)), other: noNode,
		span: field.NewSpan(0, e.Length, e.Kind), slot: uint32(e.Slot), value: e.Value, back: uint8(e.Length),
	}
	copy(n.literal[:], e.Literal)
	return n
}

// link returns the offset of the edge n from a state, adding it if it can. If to is noNode, it leads to a new state.
func (g *Graph) link(from State, n node, to State) int32 {
	last, choices := int32(noNode), 0
	for at := g.first[from]; at != noNode; at = g.at(at).other {
		if old := g.at(at); old.literal == n.literal && old.length == n.length && old.value == n.value && old.span == n.span {
			return at
		}
		last, choices = at, choices+1
	}
	if choices >= maxChoices {
		return noNode
	}
	if to == noNode {
		to = g.NewState()
	}
	at := int32(len(g.nodes) * nodeBytes)
	n.next = g.first[to]
	g.nodes, g.ends = append(g.nodes, n), append(g.ends, to)
	if last != noNode {
		g.at(last).other = at
		return at
	}
	g.first[from] = at
	for i, end := range g.ends {
		if end == from {
			g.nodes[i].next = at
		}
	}
	return at
}

func (g *Graph) at(offset int32) *node { return &g.nodes[offset/nodeBytes] }

// Match reads lines, from the given row on, into the table. It returns the first row that it
// could not read, whose spans it leaves absent, or len(lines). If text is not empty, the
// lines are slices of it.
func (g *Graph) Match(lines []string, text string, row int, table *Table) int {
	for row < len(lines) {
		if g.vector && g.first[Start] != noNode {
			var unreadable bool
			if row, unreadable = g.matchVector(lines, text, row, table); row == len(lines) {
				break
			}
			if !unreadable {
				table.Clear(row)
				break
			}
		}
		if !g.matchLine(lines[row], row, table) {
			table.Clear(row)
			break
		}
		row++
	}
	return row
}

// Discard is the slot for values that nobody wants.
const Discard = 0

// Table holds a column of spans for each slot. Its zero value has only Discard.
type Table struct {
	spans        []field.Span
	rows, stride int
	extra        int // slots besides Discard
}

// Reset makes the table the given number of rows, all absent.
func (t *Table) Reset(rows int) {
	// The padding keeps a row's spans from competing for one set of the CPU's cache.
	t.rows, t.stride = rows, rows+8
	size := (t.extra + 1) * t.stride
	t.spans = slices.Grow(t.spans[:0], size)[:size]
	clear(t.spans[t.stride:])
}

// NewSlot adds a column, all absent.
func (t *Table) NewSlot() int {
	t.extra++
	t.spans = append(t.spans, make([]field.Span, t.stride)...)
	return t.extra
}

// Column returns a slot's spans, which stay valid until NewSlot or Reset.
func (t *Table) Column(slot int) []field.Span { return t.spans[slot*t.stride:][:t.rows] }

// At returns one span.
func (t *Table) At(slot, row int) *field.Span { return &t.spans[slot*t.stride+row] }

// Clear makes a row absent.
func (t *Table) Clear(row int) {
	for i := row; i < len(t.spans); i += t.stride {
		t.spans[i] = 0
	}
}
