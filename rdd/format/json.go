package format

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/jsonlex"
	"github.com/gospark/gospark/rdd/format/shape"
)

// learntDepth is how far into nested values a line's shape is learnt.
const learntDepth = 12

// Past namedKeys, the keys of an object that fills no struct are taken for data, and are not learnt.
const namedKeys = 32

var errNoObject = errors.New("not a JSON object")

// JSON returns a parser of lines that each hold one JSON object. t is a struct or a map.
func JSON(t *column.Type, o Options) (*Parser, error) {
	bind := field.Bind
	switch {
	case t.Kind == column.Map, t.Kind == column.Struct && t.Methods.UnmarshalJSON != nil && !embedsUnmarshaler(t):
		bind = field.Whole
	case t.Kind != column.Struct:
		return nil, fmt.Errorf("JSON lines are read into a struct or a map[string]any, not into %s", t.Name)
	}
	binding, err := bind(t, "json")
	if err != nil {
		return nil, err
	}
	p := newParser(binding, o, func(r *Reader) grammar { return newJSONGrammar(r) })
	p.options.JSON = true
	return p, nil
}

// embedsUnmarshaler reports whether t's UnmarshalJSON may be only an embedded time's, which cannot read an object.
func embedsUnmarshaler(t *column.Type) bool {
	for _, f := range t.Fields {
		if f.Embedded && f.Type.Kind == column.Time {
			return true
		}
	}
	return false
}

// A place is where a value can stand in a line: a path of keys and array elements.
// Each has states of its own, so that a state implies all that is open around it.
type place struct {
	slot   int
	object *field.Object // if the value fills a struct
	path   string        // of such a struct, for messages

	remembered bool
	after      shape.State    // just after the value
	opened     [2]shape.State // just after the "{" or "[" of a value that has a slot
	members    map[string]*place
	element    *place
	anyMember  *place      // stands for every member, once the keys are taken for data
	afterKey   shape.State // of anyMember
}

type jsonGrammar struct {
	keyed
	trail
	root *place
	row  int
	line string
	// repeated is set when a slot gets a second value.
	repeated bool
}

func newJSONGrammar(r *Reader) *jsonGrammar {
	g := &jsonGrammar{keyed: newKeyed(r), root: &place{object: r.binding.Root}}
	if r.binding.Fields[0].Name == "" {
		g.root = &place{slot: g.fieldSlot(field.Member{})}
	}
	g.remember(g.root)
	return g
}

func (g *jsonGrammar) remember(p *place) {
	graph := g.Reader.graph
	p.remembered, p.after = true, graph.NewState()
	if p.slot != shape.Discard {
		p.opened = [2]shape.State{graph.NewState(), graph.NewState()}
	}
}

func (g *jsonGrammar) read(row int, line string) error {
	i := jsonlex.Space(line, 0)
	if !jsonlex.Is(line, i, '{') {
		return errNoObject
	}
	g.row, g.line = row, line
	g.begin(g.Reader.graph)
	i, err := g.value(g.root, i, 0)
	if err == nil {
		if i = jsonlex.Space(line, i); i == len(line) {
			g.end(line)
			return nil
		}
		err = jsonlex.ErrSyntax
	}
	return jsonlex.Explain(line, i, err)
}

// value reads the value at start, which stands at p inside depth others.
func (g *jsonGrammar) value(p *place, start, depth int) (end int, err error) {
	line := g.line
	g.learning = g.learning && p.remembered && depth <= learntDepth
	if p.object != nil && line[start] != '{' && line[start] != 'n' {
		if end, err = jsonlex.Value(line, start, depth); err != nil {
			return end, err
		}
		return end, fmt.Errorf("%s is %.60q: not an object", strings.TrimSuffix(p.path, "."), line[start:end])
	}
	var span field.Span
	switch line[start] {
	case '"':
		var escaped bool
		if end, escaped, err = jsonlex.StringBody(line, start+1); err != nil {
			return end, err
		}
		span = field.NewSpan(start+1, end-1, field.TextKind(escaped))
		g.step(line, start+1, end, shape.Edge{Value: shape.Quoted, Slot: p.slot}, p.after)
	case 't', 'f', 'n':
		if end, err = jsonlex.Keyword(line, start); err != nil {
			return end, err
		}
		if span = field.NewSpan(start, end, field.Boolean); line[start] == 'n' {
			span = field.NewSpan(end, end, field.Absent)
		}
		g.step(line, end, end, shape.Edge{Value: shape.Suffix, Slot: p.slot, Kind: span.Kind(), Length: span.Len()}, p.after)
	case '{', '[':
		if end, err = g.composite(p, start, depth); err != nil {
			return end, err
		}
		span = field.NewSpan(start, end, field.Composite)
	default:
		var integer bool
		if end, integer, err = jsonlex.Number(line, start); err != nil {
			return end, err
		}
		span = field.NewSpan(start, end, field.NumberKind(integer, end-start))
		g.step(line, start, end, shape.Edge{Value: shape.Number, Slot: p.slot}, p.after)
	}
	slot := g.table.At(p.slot, g.row)
	g.repeated, *slot = g.repeated || *slot != 0 && p.slot != shape.Discard, span
	return end, nil
}

// composite reads an object or array. Unless it has a slot, its brackets are
// only parts of the literals before and after.
func (g *jsonGrammar) composite(p *place, start, depth int) (int, error) {
	line := g.line
	if !g.learning && p.object == nil {
		return jsonlex.Value(line, start, depth)
	}
	isArray, opened := line[start] == '[', p.opened[0]
	if isArray {
		opened = p.opened[1]
	}
	if p.slot != shape.Discard {
		g.step(line, start+1, start+1, shape.Edge{Value: shape.Suffix, Slot: p.slot, Kind: field.Composite, Length: 1}, opened)
	}
	end, err := jsonlex.Elements(line, start, func(key string, at int) (int, error) {
		switch {
		case !g.learning && p.object == nil:
			return jsonlex.Value(line, at, depth+1)
		case isArray:
			return g.value(g.elementOf(p), at, depth+1)
		case p.anyMember != nil:
			closed := strings.LastIndexByte(line[:at], '"')
			g.step(line, closed-len(key), closed+1, shape.Edge{Value: shape.Quoted}, p.afterKey)
			return g.value(p.anyMember, at, depth+1)
		}
		return g.value(g.memberOf(p, key), at, depth+1)
	})
	if err == nil && p.slot != shape.Discard {
		g.step(line, end, end, shape.Edge{Value: shape.Closing, Slot: p.slot, Kind: field.Composite}, p.after)
	}
	return end, err
}

func (g *jsonGrammar) elementOf(p *place) *place {
	if p.element == nil {
		if p.element = (&place{}); g.mayRemember("") {
			g.remember(p.element)
		}
	}
	return p.element
}

// memberOf returns the place of a key, given with its escapes, in the object at p.
func (g *jsonGrammar) memberOf(p *place, key string) *place {
	member := p.members[key]
	if member != nil {
		return member
	}
	member = &place{}
	if p.object == nil && len(p.members) == namedKeys {
		// The edges of the named keys would lead lines away from the new ones.
		g.Reader.graph.Forget()
		p.anyMember, p.afterKey, g.learning = member, g.Reader.graph.NewState(), false
		g.remember(member)
		return member
	}
	if p.object != nil {
		name := jsonlex.Unescape(key)
		if member.slot, member.object = g.resolve(p.object, p.path, name); member.object != nil {
			member.path = p.path + name + "."
		}
	}
	if p.remembered && g.mayRemember(key) {
		if p.members == nil {
			p.members = map[string]*place{}
		}
		p.members[strings.Clone(key)] = member
		g.remember(member)
	}
	return member
}
