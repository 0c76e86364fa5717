// Package shape reads lines that are shaped like earlier ones.
//
// Most of a log line is the same as in the line before: its keys, punctuation
// and spacing. A Graph records that. Its states are places in a format's grammar,
// such as "after the value of the key status", and each edge is a literal followed
// by one kind of value. Matching a line takes a vector comparison and a vector scan
// for each value, and both checks the line and finds its values. Lines go through
// the graph in groups, an edge at a time, so that the CPU overlaps their scans.
//
// A parser gives the lines that do not match to its general code, which may add
// the edges that they took. So the graph decides how quickly a line is read, and
// never what it means.
package shape

import (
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
	maxEdges   = 4096
	maxChoices = 24
	maxLiteral = 8 * literalBytes

	none = -1
)

// node is an edge, laid out for the assembly.
type node struct {
	literal [literalBytes]byte
	mask    uint32 // a bit for each byte of the literal
	length  uint32
	span    field.Span
	value   Value
	back    uint8 // how far before the literal's end the value starts
	slot    int
	to      State
}

type state struct {
	edges []node
	// depth is roughly how far into a line the state comes.
	depth int
	// waiting lists the lines of the current group that have come this far.
	waiting []cursor
}

// Graph holds the shapes of lines. It belongs to one goroutine.
type Graph struct {
	states []state
	edges  int
	vector bool

	pending []State    // those with lines waiting
	spare   [][]cursor // empty lists
	fallen  []cursor
}

// NewGraph returns a graph with no edges.
func NewGraph() *Graph { return &Graph{states: make([]state, 1), vector: vectorized()} }

// NewState returns a state with no edges.
func (g *Graph) NewState() State {
	g.states = append(g.states, state{})
	return State(len(g.states) - 1)
}

// Full reports whether the graph has stopped growing.
func (g *Graph) Full() bool { return g.edges >= maxEdges }

// Add joins two states by e, unless the graph has that edge or has no room. The edges of a
// state are tried in the order in which they were added, and the first that fits is final.
func (g *Graph) Add(from State, e Edge, to State) {
	if g.Full() || len(e.Literal) > maxLiteral {
		return
	}
	for len(e.Literal) > literalBytes {
		if from = g.link(from, Edge{Literal: e.Literal[:literalBytes], Value: Suffix}, none); from == none {
			return
		}
		e.Literal = e.Literal[literalBytes:]
	}
	g.link(from, e, to)
}

// link returns where e leads from a state, adding it if there is room. If to is none, it leads to a new state.
func (g *Graph) link(from State, e Edge, to State) State {
	n := node{
		mask: uint32(uint64(1)<<len(e.Literal) - 1), length: uint32(len(e.Literal)),
		span: field.NewSpan(0, e.Length, e.Kind), value: e.Value, back: uint8(e.Length), slot: e.Slot, to: to,
	}
	copy(n.literal[:], e.Literal)
	edges := g.states[from].edges
	i := 0
	for i < len(edges) && (edges[i].length != n.length || edges[i].value != n.value || edges[i].span != n.span || edges[i].literal != n.literal) {
		i++
	}
	switch {
	case i < len(edges):
		n.to = edges[i].to
	case i == maxChoices:
		return none
	default:
		if to == none {
			n.to = g.NewState()
		}
		g.states[from].edges = append(edges, n)
		g.edges++
	}
	if n.value != End {
		g.states[n.to].depth = max(g.states[n.to].depth, g.states[from].depth+1)
	}
	return n.to
}
