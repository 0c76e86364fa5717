package rewrite

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
)

const (
	maxSought     = 8   // texts for which a split is searched
	maxWalkedPath = 256 // blocks visited, over all the paths through a loop
)

// skipIdleTurns finds the loops over a split that do nothing with a field unless it contains one of a few
// texts, as those that pick values out of key=value pairs. The split then leaves out the other fields.
func skipIdleTurns(f *ir.Func) {
	uses := f.Uses()
	for _, split := range f.Instrs() {
		name, isSplit := strings.CutPrefix(split.Op.Name, "split ")
		if !isSplit || name != "strings.Fields" && name != "strings.Split" && name != "strings.SplitN" {
			continue
		}
		l := &fieldLoop{f: f, uses: uses, split: split}
		if l.find() && l.idles() && len(l.sought) > 0 && len(l.sought) <= maxSought && !slices.Contains(l.sought, "") {
			split.Op = op.Split(name, l.sought...)
		}
	}
}

// fieldLoop is a loop that takes each field of a split in turn, and is all that reads the split.
type fieldLoop struct {
	countedLoop
	f            *ir.Func
	uses         [][]ir.Use
	split, index *ir.Instr

	sought []string
	budget int
}

func (l *fieldLoop) onlyUsedBy(v *ir.Value, users ...*ir.Instr) bool {
	return !slices.ContainsFunc(l.uses[v.ID], func(u ir.Use) bool { return !slices.Contains(users, u.Instr) })
}

// find reports whether there is such a loop, in which neither the number of fields nor a field's place shows.
func (l *fieldLoop) find() bool {
	fields := l.split.Outs[0]
	k := slices.IndexFunc(l.uses[fields.ID], func(u ir.Use) bool { return u.Instr.Is("index") })
	if k < 0 {
		return false
	}
	l.index = l.uses[fields.ID][k].Instr
	if l.Loop = l.index.Block.Loop; l.Loop == nil || l.Holds(l.split.Block) || l.index.Block == l.Header {
		return false
	}
	header, place := l.Header, l.index.Args[1]
	if header.Cond == nil || !header.Cond.Def.Is("<") || !l.Holds(header.Succs[0]) || l.Holds(header.Succs[1]) || len(l.uses[header.Cond.ID]) > 1 {
		return false
	}
	test := header.Cond.Def
	length := test.Args[1].Def
	if test.Args[0] != place || !length.Is("len") || length.Args[0] != fields || !l.onlyUsedBy(length.Outs[0], test) || !l.onlyUsedBy(fields, length, l.index) {
		return false
	}
	return slices.ContainsFunc(header.Phis, func(phi *ir.Instr) bool { return l.countsFields(phi, place, test) }) &&
		!slices.ContainsFunc(l.uses[l.index.Outs[0].ID], func(u ir.Use) bool { return !u.Instr.Is("load") })
}

// countsFields reports whether phi makes place go up from 0, and serves nothing else.
func (l *fieldLoop) countsFields(phi *ir.Instr, place *ir.Value, test *ir.Instr) bool {
	l.counter = phi
	lead, counted := l.ahead(place)
	values, users := []*ir.Value{place, phi.Outs[0]}, []*ir.Instr{phi, test, l.index, place.Def}
	for k, from := range l.Header.Preds {
		next := phi.Args[k]
		if step, steps := l.ahead(next); l.Holds(from) && steps && step == 1 {
			values, users = append(values, next), append(users, next.Def)
		} else if l.Holds(from) || next.Const != -lead {
			return false
		}
	}
	return counted && !slices.ContainsFunc(values, func(v *ir.Value) bool { return !l.onlyUsedBy(v, users...) })
}

// known holds what some values are on one path through the loop.
type known map[*ir.Value]*ir.Value

func (k known) of(v *ir.Value) *ir.Value {
	if is := k[v]; is != nil {
		return is
	}
	return v
}

// idles reports whether a turn on a field that contains none of sought leaves everything as it was.
func (l *fieldLoop) idles() bool {
	steady := known{}
	for p, phi := range l.Header.Phis {
		// Ranging over a function brings a state that is the same at the start of each turn.
		first := phi.Args[l.edge(false)]
		entersSo := !slices.ContainsFunc(l.Header.Preds, func(b *ir.Block) bool { return !l.Holds(b) && ir.EdgeArgs(b, l.Header)[p] != first })
		if first.Origin == ir.Constant && entersSo && l.walk(known{phi.Outs[0]: first}, false, func(next []*ir.Value) bool { return next[p] == first }) {
			steady[phi.Outs[0]] = first
		}
	}
	return l.walk(steady, true, func(next []*ir.Value) bool {
		for p, phi := range l.Header.Phis {
			if phi != l.counter && next[p] != steady.of(phi.Outs[0]) {
				return false
			}
		}
		return true
	})
}

// walk reports whether every path to the next turn gives the header's phis values that pass a test. If idle is set,
// the field is taken to hold nothing that is looked for in it, and no path may leave the loop or have an effect.
func (l *fieldLoop) walk(start known, idle bool, passes func(next []*ir.Value) bool) bool {
	l.budget = maxWalkedPath
	var follow func(from, to *ir.Block, k known) bool
	follow = func(from, to *ir.Block, k known) bool {
		args := ir.EdgeArgs(from, to)
		for p, arg := range args {
			args[p] = k.of(arg)
		}
		switch l.budget--; {
		case to == l.Header:
			return passes(args)
		case !l.Holds(to):
			return !idle
		case l.budget < 0 || to.Loop != l.Loop:
			return false
		}
		k = maps.Clone(k)
		for p, phi := range to.Phis {
			k[phi.Outs[0]] = args[p]
		}
		if !l.run(to, k, idle) {
			return false
		}
		for s, succ := range to.Succs {
			if ruledOut := to.Cond != nil && k.of(to.Cond).Const == (s == 1); !ruledOut && !follow(to, succ, k) {
				return false
			}
		}
		return true
	}
	start = maps.Clone(start)
	return l.run(l.Header, start, idle) && follow(l.Header, l.Header.Succs[0], start)
}

// run adds to k what a block's instructions give, and reports false if one of them spoils an idle turn.
func (l *fieldLoop) run(b *ir.Block, k known, idle bool) bool {
	for _, in := range b.Instrs {
		switch {
		case in.Is("==") && k.of(in.Args[0]).Origin == ir.Constant && k.of(in.Args[1]).Origin == ir.Constant:
			k[in.Outs[0]] = l.f.Const(k.of(in.Args[0]) == k.of(in.Args[1]))
		case in.Is("not") && k.of(in.Args[0]).Origin == ir.Constant:
			k[in.Outs[0]] = l.f.Const(k.of(in.Args[0]).Const == false)
		case !idle, in == l.index, in.Is("update map") && l.storesUnread(in):
		case in.Op.Is(op.Panics | op.Writes | op.Impure):
			return false
		default:
			if text, found := l.looksFor(in); found != nil {
				l.seek(text)
				k[found] = l.f.Const(false)
			}
		}
	}
	return true
}

func (l *fieldLoop) seek(text string) {
	if !slices.Contains(l.sought, text) {
		l.sought = append(l.sought, text)
	}
}

// looksFor returns a result of in that is true only if the field contains a text, or nil.
func (l *fieldLoop) looksFor(in *ir.Instr) (text string, found *ir.Value) {
	tests := []string{"==s", "contains", "strings.HasPrefix", "strings.HasSuffix", "strings.CutPrefix", "strings.CutSuffix"}
	if !slices.ContainsFunc(tests, in.Is) {
		return "", nil
	}
	subject, constant := in.Args[0], in.Args[1]
	if in.Is("==s") && subject.Origin == ir.Constant {
		subject, constant = constant, subject
	}
	if text, ok := constant.Const.(string); ok && l.withinField(subject) {
		return text, in.Outs[len(in.Outs)-1]
	}
	return "", nil
}

// withinField reports whether v is always a substring of the turn's field.
func (l *fieldLoop) withinField(v *ir.Value) bool {
	parts := []string{
		"strings.Cut", "strings.CutPrefix", "strings.CutSuffix", "strings.TrimPrefix", "strings.TrimSuffix",
		"strings.TrimSpace", "strings.Trim", "strings.TrimLeft", "strings.TrimRight",
	}
	if v.Def.Is("load") {
		return v.Def.Args[0] == l.index.Outs[0]
	}
	return (slices.ContainsFunc(parts, v.Def.Is) || v.Def.IsKind("pick")) && l.withinField(v.Def.Args[0])
}

// storesUnread reports whether update's key is part of the field, and its map one of the function's own
// of which only constant keys are read. It seeks those keys.
func (l *fieldLoop) storesUnread(update *ir.Instr) bool {
	table := update.Args[0]
	if !table.Def.Is("make map") || update.Op.Type.Key().Kind() != reflect.String || !l.withinField(update.Args[1]) {
		return false
	}
	for _, u := range l.uses[table.ID] {
		if in := u.Instr; in.Is("lookup map") && u.Value == &in.Args[0] && in.Args[1].Origin == ir.Constant {
			key, _ := in.Args[1].Const.(string)
			l.seek(key)
		} else if !in.Is("update map") || u.Value != &in.Args[0] {
			return false
		}
	}
	return true
}
