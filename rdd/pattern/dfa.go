package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
	"unsafe"
)

// A state is the offset of its row in a dfa's table. The first four lead only to themselves.
type state = uint32

const (
	stateRow = 256

	unknown   state = 0 * stateRow // the transition has not been worked out
	undecided state = 1 * stateRow // a byte outside ASCII was met, or there are too many states
	rejected  state = 2 * stateRow
	accepted  state = 3 * stateRow
	initial   state = 4 * stateRow

	mostStates = 4096
)

// A dfa says whether rows of ASCII match. It makes each state when a row first reaches it.
type dfa struct {
	prog     *syntax.Prog
	anchored bool
	alike    [utf8.RuneSelf]byte // the least byte that no instruction tells from each
	table    []state
	states   []stateInfo
	byKey    map[string]state

	seen     []bool
	reached  []uint32
	verdicts []state
}

type stateInfo struct {
	threads []uint32 // the instructions that come next, before any empty step
	before  rune     // stands for the last byte read, as far as assertions care; -1 at the start
	atEnd   state    // accepted or rejected: what the end of the row leads to
}

func newDFA(tree *syntax.Regexp) *dfa {
	prog, _ := syntax.Compile(tree.Simplify()) // its error is always nil
	d := &dfa{prog: prog, anchored: prog.StartCond()&syntax.EmptyBeginText != 0, byKey: map[string]state{}, seen: make([]bool, len(prog.Inst))}
	firstWith := map[string]byte{}
	for b := range rune(utf8.RuneSelf) {
		signature := []byte{byte(contextOf(b))}
		for pc := range prog.Inst {
			if takes(&prog.Inst[pc], b) {
				signature = binary.AppendUvarint(signature, uint64(pc))
			}
		}
		if _, ok := firstWith[string(signature)]; !ok {
			firstWith[string(signature)] = byte(b)
		}
		d.alike[b] = firstWith[string(signature)]
	}
	for s := unknown; s < initial; s += stateRow {
		d.table, d.states = append(d.table, slices.Repeat([]state{s}, stateRow)...), append(d.states, stateInfo{atEnd: s})
	}
	d.intern(nil, -1)
	return d
}

func contextOf(b rune) rune {
	switch {
	case b == '\n':
		return b
	case syntax.IsWordChar(b):
		return 'a'
	}
	return ' '
}

func takes(in *syntax.Inst, b rune) bool {
	switch in.Op {
	case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
		return in.MatchRune(b)
	}
	return false
}

func (d *dfa) intern(threads []uint32, before rune) state {
	key := []byte{byte(before)}
	for _, pc := range threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	if s, ok := d.byKey[string(key)]; ok {
		return s
	}
	if len(d.states) == mostStates {
		return undecided
	}
	s, info := state(len(d.table)), stateInfo{threads: threads, before: before, atEnd: rejected}
	if d.spread(info, -1) {
		info.atEnd = accepted
	}
	d.byKey[string(key)], d.states = s, append(d.states, info)
	for b := range stateRow {
		d.table = append(d.table, []state{unknown, undecided}[b/utf8.RuneSelf])
	}
	return s
}

// spread fills reached with what the threads, and a new one, reach by empty steps before next. It reports whether that includes a match.
func (d *dfa) spread(info stateInfo, next rune) (match bool) {
	context := syntax.EmptyOpContext(info.before, next)
	for _, pc := range d.reached {
		d.seen[pc] = false
	}
	d.reached = d.reached[:0]
	reach := func(pc uint32) {
		if !d.seen[pc] {
			d.seen[pc], d.reached = true, append(d.reached, pc)
		}
	}
	reach(uint32(d.prog.Start))
	for _, pc := range info.threads {
		reach(pc)
	}
	for i := 0; i < len(d.reached); i++ {
		switch in := &d.prog.Inst[d.reached[i]]; in.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstAlt, syntax.InstAltMatch:
			reach(in.Out)
			reach(in.Arg)
		case syntax.InstCapture, syntax.InstNop:
			reach(in.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(in.Arg)&^context == 0 {
				reach(in.Out)
			}
		}
	}
	return false
}

// learn works out where b, and every byte like it, leads from s.
func (d *dfa) learn(s state, b byte) {
	next := accepted
	if !d.spread(d.states[s/stateRow], rune(b)) {
		var threads []uint32
		for _, pc := range d.reached {
			if in := &d.prog.Inst[pc]; takes(in, rune(b)) {
				threads = append(threads, in.Out)
			}
		}
		slices.Sort(threads)
		if next = rejected; len(threads) > 0 || !d.anchored {
			next = d.intern(slices.Compact(threads), contextOf(rune(b)))
		}
	}
	for other, like := range d.alike {
		if like == d.alike[b] {
			d.table[int(s)+other] = next
		}
	}
}

// walk runs one row, learning as it goes.
func (d *dfa) walk(row string) state {
	s := initial
	for i := 0; i < len(row) && s >= initial; i++ {
		if d.table[s+state(row[i])] == unknown {
			d.learn(s, row[i])
		}
		s = d.table[s+state(row[i])]
	}
	return d.states[s/stateRow].atEnd
}

// A lane is a row on its way through the table.
type lane struct {
	state state
	rest  string
	index int // in candidates
}

// keep filters candidates, in place, to the rows that match. It asks decide about those that it cannot tell.
func (d *dfa) keep(candidates []int32, rows []string, decide func(string) bool) []int32 {
	d.verdicts = append(d.verdicts[:0], make([]state, len(candidates))...)
	// A step waits for the load before it, so four rows at once cost little more than one.
	var lanes [4]lane
	for i := range min(len(lanes), len(candidates)) {
		lanes[i] = lane{initial, rows[candidates[i]], i}
	}
	for next := len(lanes); next+len(lanes) <= len(candidates); {
		advance(&d.table[0], &lanes)
		for i := range lanes {
			if l := &lanes[i]; l.rest == "" || l.state < initial {
				if d.verdicts[l.index] = d.states[l.state/stateRow].atEnd; l.state == unknown {
					d.verdicts[l.index] = d.walk(rows[candidates[l.index]])
				}
				*l = lane{initial, rows[candidates[next]], next}
				next++
			}
		}
	}
	kept := candidates[:0]
	for i, row := range candidates {
		verdict := d.verdicts[i]
		if verdict == unknown {
			verdict = d.walk(rows[row])
		}
		if verdict == accepted || verdict == undecided && decide(rows[row]) {
			kept = append(kept, row)
		}
	}
	return kept
}

// advance moves all the lanes on, until one ends or it is time to see whether any is settled.
func advance(table *state, lanes *[4]lane) {
	const stride = 48
	n := min(stride, len(lanes[0].rest), len(lanes[1].rest), len(lanes[2].rest), len(lanes[3].rest))
	a, b, c, d := lanes[0].rest[:n], lanes[1].rest[:n], lanes[2].rest[:n], lanes[3].rest[:n]
	sa, sb, sc, sd := lanes[0].state, lanes[1].state, lanes[2].state, lanes[3].state
	// Every entry of the table is the start of a whole row of it, so the bounds need no check.
	step := func(s state, b byte) state {
		return *(*state)(unsafe.Add(unsafe.Pointer(table), uintptr(s+state(b))*unsafe.Sizeof(s)))
	}
	for i := range n {
		sa, sb, sc, sd = step(sa, a[i]), step(sb, b[i]), step(sc, c[i]), step(sd, d[i])
	}
	lanes[0].state, lanes[1].state, lanes[2].state, lanes[3].state = sa, sb, sc, sd
	for i := range lanes {
		lanes[i].rest = lanes[i].rest[n:]
	}
}
