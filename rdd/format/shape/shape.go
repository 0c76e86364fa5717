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
	"encoding/binary"
	"slices"
	"strings"
	"unsafe"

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
	// Slot is the column of a Table that gets the value. A line that would fill one twice does not match.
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
	maxChoices = 64
	maxLiteral = 8 * literalBytes

	none = -1
)

// node is an edge, laid out for the assembly.
type node struct {
	literal  [literalBytes]byte
	mask     uint32 // a bit for each byte of the literal
	length   uint32
	headMask uint64 // the bits of its first eight bytes
	span     field.Span
	value    Value
	back     uint8 // how far before the literal's end the value starts
	slot     int
	to       State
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
	fallen  []cursor   // lines for the twin to try from their start
	stuck   []cursor   // lines that no edge fits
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

// Forget drops every edge, and keeps the states.
func (g *Graph) Forget() {
	clear(g.states)
	g.edges = 0
}

// Add joins two states by e, and reports whether the graph had that edge or room for it.
// The edges of a state are tried in the order in which they were added, and the first that
// fits is final; but a Suffix, which always fits, yields to the longer literals that it starts.
func (g *Graph) Add(from State, e Edge, to State) bool {
	if len(e.Literal) > maxLiteral {
		return false
	}
	for len(e.Literal) > literalBytes {
		if from = g.link(from, Edge{Literal: e.Literal[:literalBytes], Value: Suffix}, none); from == none {
			return false
		}
		e.Literal = e.Literal[literalBytes:]
	}
	return g.link(from, e, to) != none
}

// link returns where e leads from a state, adding it if there is room. If to is none, it leads to a new state.
func (g *Graph) link(from State, e Edge, to State) State {
	n := node{
		mask: uint32(uint64(1)<<len(e.Literal) - 1), length: uint32(len(e.Literal)),
		span: field.NewSpan(0, e.Length, e.Kind), value: e.Value, back: uint8(e.Length), slot: e.Slot, to: to,
	}
	copy(n.literal[:], e.Literal)
	n.headMask = 1<<(8*min(n.length, 8)) - 1
	edges := g.states[from].edges
	i := 0
	for i < len(edges) && !edges[i].sameAs(&n) {
		i++
	}
	switch {
	case i < len(edges):
		n.to = edges[i].to
	case i == maxChoices || g.Full():
		return none
	default:
		if to == none {
			n.to = g.NewState()
		}
		if short := slices.IndexFunc(edges, func(old node) bool { return old.value == Suffix && strings.HasPrefix(e.Literal, old.text()) }); short >= 0 {
			i = short
		}
		g.states[from].edges = slices.Insert(edges, i, n)
		g.edges++
	}
	if n.value != End {
		g.states[n.to].depth = max(g.states[n.to].depth, g.states[from].depth+1)
	}
	return n.to
}

func (n *node) head() uint64 { return binary.LittleEndian.Uint64(n.literal[:]) }

func (n *node) text() string { return unsafe.String(&n.literal[0], n.length) }

func (n *node) sameAs(other *node) bool {
	return n.head() == other.head() && n.value == other.value && n.span == other.span && n.text() == other.text()
}
