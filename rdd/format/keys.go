package format

import (
	"fmt"

	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/shape"
)

const (
	// maxKeys bounds what a task remembers of logs whose keys are really data.
	maxKeys = 2048
	// maxKeyBytes is the length of the longest key that is remembered.
	maxKeyBytes = 200
	// maxStrays is how many keys with no field are reported by name.
	maxStrays = 20
)

// keyed gives slots to the keys of JSON and logfmt.
type keyed struct {
	*Reader
	slots  [][field.Ranks]int // by field and rank; Discard until a key needs one
	strays map[string]int     // the slots of keys with no field, by the remark that reports them
	keys   int                // how many are remembered
}

func newKeyed(r *Reader) keyed {
	return keyed{Reader: r, slots: make([][field.Ranks]int, len(r.binding.Fields)), strays: map[string]int{}}
}

// resolve returns the slot for the value of a key of object, or else the nested
// struct that the key names. The path leads to the object, and ends in a dot.
func (k *keyed) resolve(object *field.Object, path, key string) (slot int, nested *field.Object) {
	member, ok := object.Match(key)
	switch {
	case !ok && k.binding.Complete:
		return k.straySlot(path + key), nil
	case !ok || member.Object != nil:
		return shape.Discard, member.Object
	}
	return k.fieldSlot(member), nil
}

func (k *keyed) fieldSlot(member field.Member) int {
	slot := &k.slots[member.Field][member.Rank]
	if *slot == shape.Discard {
		*slot = k.table.NewSlot()
	}
	return *slot
}

func (k *keyed) straySlot(key string) int {
	remark := fmt.Sprintf("%s has no field for the key %.80q", k.binding.Type.Name, key)
	if _, known := k.strays[remark]; !known && len(k.strays) >= maxStrays {
		remark = k.binding.Type.Name + " has no field for yet other keys"
	}
	if _, known := k.strays[remark]; !known {
		k.strays[remark] = k.table.NewSlot()
	}
	return k.strays[remark]
}

// mayRemember takes room for one more key, if there is any.
func (k *keyed) mayRemember(key string) bool {
	if k.keys >= maxKeys || len(key) > maxKeyBytes {
		return false
	}
	k.keys++
	return true
}

func (k *keyed) fill() {
	for f, slots := range k.slots {
		var best []field.Span
		for _, slot := range slots {
			switch {
			case slot == shape.Discard:
			case best == nil:
				best = k.table.Column(slot)
			default:
				for row, span := range k.table.Column(slot) {
					if best[row].Kind() == field.Absent {
						best[row] = span
					}
				}
			}
		}
		if best != nil {
			k.builder.Fill(f, best)
		}
	}
}

func (k *keyed) note() {
	for remark, slot := range k.strays {
		k.noteRecords(remark, slot)
	}
}

// trail adds to the graph the edges that one line takes.
type trail struct {
	graph    *shape.Graph
	learning bool // false once the line has gone where the graph cannot follow
	state    shape.State
	cut      int // where the next edge's literal starts
}

func (t *trail) begin(g *shape.Graph) { *t = trail{graph: g, learning: !g.Full()} }

// step adds an edge whose literal ends at literalEnd and whose value ends at end.
func (t *trail) step(line string, literalEnd, end int, e shape.Edge, to shape.State) {
	if t.learning {
		e.Literal = line[t.cut:literalEnd]
		t.learning, t.state, t.cut = t.graph.Add(t.state, e, to), to, end
	}
}

func (t *trail) end(line string) {
	t.step(line, len(line), len(line), shape.Edge{Value: shape.End}, shape.Start)
}
