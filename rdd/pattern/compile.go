package pattern

import (
	"encoding/binary"
	"math"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/gospark/gospark/rdd/scan"
)

const (
	unbounded = math.MaxInt / 4
	mostInsts = 4000
	shortRun  = 4 // how many bytes of a run are tried without vectors
)

type opcode uint8

const (
	opByte     opcode = iota // text, of one byte
	opLiteral                // text
	opFolded                 // text, in lower case, whose letters match only their two ASCII forms
	opGreedy                 // a run of a class, longest first
	opLazy                   // a run of a class, shortest first
	opSave                   // notes the offset in slot open
	opSaveUndo               // opSave on a path that a match may not take
	opAssert
	opSplit // goes on at next, or failing that at other
	opJump  // goes on at next
	opMatch
)

type inst struct {
	op     opcode
	assert syntax.EmptyOp
	// final says that a greedy run need never give anything back, since nothing that follows starts with a member.
	final bool
	// byRune says that a run must decode runes outside ASCII, to test or to count them.
	byRune      bool
	leads       bool // the run starts every match, and has no upper bound
	text        string
	min, max    int
	open, close int // the slots for where a run starts and ends
	next, other int
	class       *class
	stops       *scan.Set // where a run must look closer
	follow      *scan.Set // where a greedy run may end
	word, mask  uint64    // a literal's first eight bytes, and the bits of those that it has
	first       byteSet   // what can be at the offset where the instruction leads to a match
	firstKnown  bool
}

// A program is an expression compiled for the backtracker.
type program struct {
	insts    []inst
	slots    int       // a match's indexes; the slot after them takes what nobody wants
	optional bool      // some group may go unset
	anchored bool      // a match can start only at offset 0
	starts   *scan.Set // the bytes that can start a match
	landmark *landmark // nil if there is none
}

type compiler struct {
	*program
	choices     int // the alternations and repetitions around what is being compiled
	unsupported bool
}

// compile returns nil for an expression that is too large, or that repeats something that can match nothing.
func compile(tree *syntax.Regexp, groups int, landmark *landmark) *program {
	c := &compiler{program: &program{slots: 2 * (groups + 1), landmark: landmark}}
	c.expr(tree)
	if c.emit(inst{op: opMatch}); c.unsupported {
		return nil
	}
	for pc := len(c.insts) - 1; pc >= 0; pc-- {
		c.first(pc)
	}
	leading := true
	for pc := range c.insts {
		in := &c.insts[pc]
		switch in.op {
		case opSave:
			continue
		case opAssert:
			c.anchored = c.anchored || leading && in.assert == syntax.EmptyBeginText
			continue
		case opGreedy, opLazy:
			follow := c.insts[pc+1].first
			in.final = in.min == in.max || !in.class.bytes.overlaps(follow)
			in.leads = leading && in.max == unbounded && !c.isTarget(pc)
			in.byRune = !in.class.whole || !in.class.ascii && (in.max != unbounded || in.op == opLazy)
			if stops := in.class.stops(in.byRune); in.op == opLazy {
				in.stops = stops.union(follow).scanner()
			} else {
				in.stops, in.follow = stops.scanner(), follow.scanner()
			}
		}
		leading = false
	}
	c.starts = c.insts[0].first.scanner()
	return c.program
}

// isTarget reports whether a loop comes back to pc or to an instruction before it.
func (c *compiler) isTarget(pc int) bool {
	return slices.ContainsFunc(c.insts, func(in inst) bool { return in.op == opSplit && min(in.next, in.other) <= pc })
}

func (c *compiler) emit(in inst) int {
	c.unsupported = c.unsupported || len(c.insts) > mostInsts
	c.insts = append(c.insts, in)
	return len(c.insts) - 1
}

func (c *compiler) expr(re *syntax.Regexp) {
	if c.unsupported {
		return
	}
	if re.Op == syntax.OpLiteral {
		c.literal(re)
		return
	}
	if run, ok := c.run(re); ok {
		c.emit(run)
		return
	}
	switch re.Op {
	case syntax.OpEmptyMatch:
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			c.expr(sub)
		}
	case syntax.OpCapture:
		c.capture(re)
	case syntax.OpAlternate:
		c.alternate(re.Sub)
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		c.repeat(re)
	default:
		assert := assertionOf(re.Op)
		c.unsupported = c.unsupported || assert == 0
		c.emit(inst{op: opAssert, assert: assert})
	}
}

func assertionOf(op syntax.Op) syntax.EmptyOp {
	switch op {
	case syntax.OpBeginLine:
		return syntax.EmptyBeginLine
	case syntax.OpEndLine:
		return syntax.EmptyEndLine
	case syntax.OpBeginText:
		return syntax.EmptyBeginText
	case syntax.OpEndText:
		return syntax.EmptyEndText
	case syntax.OpWordBoundary:
		return syntax.EmptyWordBoundary
	case syntax.OpNoWordBoundary:
		return syntax.EmptyNoWordBoundary
	}
	return 0
}

// plainPrefix returns the longest start of a literal that a comparison of bytes matches, in lower case if folded, and its runes.
func plainPrefix(runes []rune, flags syntax.Flags) (text string, n int) {
	var bytes []byte
	for ; n < len(runes); n++ {
		r, forms := runes[n], runeRanges(runes[n], flags)
		if r == utf8.RuneError || !utf8.ValidRune(r) || flags&syntax.FoldCase != 0 && slices.Max(forms) >= utf8.RuneSelf {
			break
		}
		bytes = utf8.AppendRune(bytes, slices.Max(forms))
	}
	return string(bytes), n
}

func (c *compiler) literal(re *syntax.Regexp) {
	for runes := re.Rune; len(runes) > 0 && !c.unsupported; {
		text, n := plainPrefix(runes, re.Flags)
		switch {
		case n == 0:
			c.emit(c.newRun(runeRanges(runes[0], re.Flags), 1, 1, 0))
		case re.Flags&syntax.FoldCase != 0:
			c.emit(inst{op: opFolded, text: text})
		case len(text) == 1:
			c.emit(inst{op: opByte, text: text})
		default:
			var word [8]byte
			n := copy(word[:], text)
			c.emit(inst{op: opLiteral, text: text, word: binary.LittleEndian.Uint64(word[:]), mask: math.MaxUint64 >> (64 - 8*n)})
		}
		runes = runes[max(n, 1):]
	}
}

// bounds returns how often re repeats its subexpression, if it is a repetition.
func bounds(re *syntax.Regexp) (least, most int, ok bool) {
	switch re.Op {
	case syntax.OpStar:
		return 0, unbounded, true
	case syntax.OpPlus:
		return 1, unbounded, true
	case syntax.OpQuest:
		return 0, 1, true
	case syntax.OpRepeat:
		if re.Max < 0 {
			return re.Min, unbounded, true
		}
		return re.Min, re.Max, true
	}
	return 0, 0, false
}

// run returns the instruction for re, if that is a class or a repetition of one.
func (c *compiler) run(re *syntax.Regexp) (inst, bool) {
	single := re
	least, most, repeats := bounds(re)
	if repeats {
		single = re.Sub[0]
	} else {
		least, most = 1, 1
	}
	ranges, ok := rangesOf(single)
	if !ok {
		return inst{}, false
	}
	return c.newRun(ranges, least, most, re.Flags), true
}

func (c *compiler) newRun(ranges []rune, least, most int, flags syntax.Flags) inst {
	run := inst{op: opGreedy, class: newClass(ranges), min: least, max: most, open: c.slots, close: c.slots}
	if flags&syntax.NonGreedy != 0 && least != most {
		run.op = opLazy
	}
	return run
}

func (c *compiler) capture(re *syntax.Regexp) {
	save := opSave
	if c.choices > 0 {
		save, c.optional = opSaveUndo, true
	} else if run, ok := c.run(re.Sub[0]); ok {
		run.open, run.close = 2*re.Cap, 2*re.Cap+1
		c.emit(run)
		return
	}
	c.emit(inst{op: save, open: 2 * re.Cap})
	c.expr(re.Sub[0])
	c.emit(inst{op: save, open: 2*re.Cap + 1})
}

func (c *compiler) alternate(subs []*syntax.Regexp) {
	c.choices++
	var exits []int
	for _, sub := range subs[:len(subs)-1] {
		split := c.emit(inst{op: opSplit, next: len(c.insts) + 1})
		c.expr(sub)
		exits = append(exits, c.emit(inst{op: opJump}))
		c.insts[split].other = len(c.insts)
	}
	c.expr(subs[len(subs)-1])
	for _, exit := range exits {
		c.insts[exit].next = len(c.insts)
	}
	c.choices--
}

func (c *compiler) repeat(re *syntax.Regexp) {
	least, most, _ := bounds(re)
	// Package regexp has rules of its own for a turn of a loop that takes nothing.
	if shortest, _ := lengthOf(re.Sub[0]); shortest == 0 && most > 1 {
		c.unsupported = true
	}
	c.choices++
	c.optional = c.optional || re.MaxCap() > 0 // x{0} compiles no group
	body := len(c.insts)
	for range least {
		body = len(c.insts)
		c.expr(re.Sub[0])
	}
	var splits []int
	for n := least; n < most && !c.unsupported && (most != unbounded || n == 0); n++ {
		splits = append(splits, c.emit(inst{op: opSplit, next: len(c.insts) + 1}))
		body = len(c.insts)
		c.expr(re.Sub[0])
	}
	if most == unbounded {
		splits = append(splits, c.emit(inst{op: opSplit, next: body}))
	}
	for _, pc := range splits {
		split := &c.insts[pc]
		if split.other = len(c.insts); re.Flags&syntax.NonGreedy != 0 {
			split.next, split.other = split.other, split.next
		}
	}
	c.choices--
}

// first works out an instruction's first set. It ends because every loop takes at least a byte.
func (c *compiler) first(pc int) byteSet {
	in := &c.insts[pc]
	if in.firstKnown {
		return in.first
	}
	switch in.op {
	case opByte, opLiteral, opFolded:
		b := int(in.text[0])
		if in.first.add(b, b); in.op == opFolded && 'a' <= b && b <= 'z' {
			in.first.add(b-'a'+'A', b-'a'+'A')
		}
	case opGreedy, opLazy:
		if in.first = in.class.bytes; in.min == 0 {
			in.first = in.first.union(c.first(pc + 1))
		}
	case opSplit:
		in.first = c.first(in.next).union(c.first(in.other))
	case opJump:
		in.first = c.first(in.next)
	case opMatch:
		in.first.add(0, endOfText)
	default:
		if in.assert == syntax.EmptyEndText {
			in.first.add(endOfText, endOfText)
		} else {
			in.first = c.first(pc + 1)
		}
	}
	in.firstKnown = true
	return in.first
}
