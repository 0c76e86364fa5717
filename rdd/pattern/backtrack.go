package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/gospark/gospark/rdd/scan"
)

type outcome uint8

const (
	failed outcome = iota
	matched
	gaveUp // over budget
)

const mostFrames = 1 << 16

// backtracker runs programs. Its work counts steps of about the time of one instruction.
type backtracker struct {
	slots        []int
	stack        []frame
	work, budget int
	// covered is where the leading run of the last attempt ended. A start
	// within that run could reach only the ends that have just failed.
	covered int
}

// A frame is a way to go on after a failure.
type frame struct {
	pc int // of the instruction that left it
	// at is the offset last tried. limit is how far a greedy run may shrink or how many more runes a lazy one may take.
	at, limit int
}

// allow sets the budget for a text of n bytes.
func (b *backtracker) allow(n int) { b.budget = b.work + 16*n + 1024 }

// search finds the leftmost match at or after from, and leaves its indexes in slots.
func (b *backtracker) search(p *program, s string, from int) outcome {
	if p.optional {
		for i := range b.slots {
			b.slots[i] = -1
		}
	}
	if p.anchored {
		if from > 0 {
			return failed
		}
		return b.attempt(p, s, 0)
	}
	first := &p.insts[0].first
	for last := -1; from <= len(s); { // starts up to last may reach the landmark that was last found
		if from > last {
			if last = len(s); p.landmark != nil {
				if from, last = p.landmark.next(s, from); from < 0 {
					return failed
				}
				b.work += 4
			}
		}
		if !first.hasAt(s, from) {
			if from++; from < last {
				from += p.starts.Index(s[from:last])
				b.work++
			}
			continue
		}
		if b.covered = from + 1; !insideRune(s, from) {
			if result := b.attempt(p, s, from); result != failed {
				return result
			}
		}
		from = max(from+1, b.covered)
	}
	return failed
}

// attempt looks for a match that starts at start.
func (b *backtracker) attempt(p *program, s string, start int) outcome {
	insts, slots := p.insts, b.slots
	b.stack = b.stack[:0]
	b.work += 2
	for pc, at := 0, start; ; {
		in := &insts[pc]
		b.work++
		switch in.op {
		case opByte:
			if uint(at) < uint(len(s)) && s[at] == in.text[0] {
				pc, at = pc+1, at+1
				continue
			}
		case opLiteral:
			if hasPrefix(s[at:], in) {
				pc, at = pc+1, at+len(in.text)
				continue
			}
		case opFolded:
			if scan.HasFoldedPrefix(s[at:], in.text) {
				pc, at = pc+1, at+len(in.text)
				continue
			}
		case opGreedy:
			least, end := at+in.min, at
			switch limit := min(len(s), at+in.max); {
			case in.byRune:
				least, end = b.takeRunes(in, s, at)
			default:
				near := min(limit, at+shortRun)
				for end < near && !in.stops.Has(s[end]) {
					end++
				}
				if end == near && end < limit {
					end += in.stops.Index(s[end:limit])
					b.work += 2 + (end-at)>>5
				}
				if in.min > 1 && !in.class.ascii {
					least = skipRunes(in, s, at)
				}
			}
			if in.leads {
				b.covered = end
			}
			if end < least {
				break
			}
			if !in.final && end > least {
				b.stack = append(b.stack, frame{pc, end, least})
			}
			slots[in.open], slots[in.close] = at, end
			pc, at = pc+1, end
			continue
		case opLazy:
			end, limit := skipRunes(in, s, at), in.max-in.min
			if end > len(s) {
				break
			}
			b.work += in.min >> 2
			b.stack = append(b.stack, frame{pc, end, limit})
			slots[in.open], slots[in.close] = at, end
			pc, at = pc+1, end
			continue
		case opSaveUndo:
			b.stack = append(b.stack, frame{pc, slots[in.open], 0})
			fallthrough
		case opSave:
			slots[in.open] = at
			pc++
			continue
		case opAssert:
			if holds(in.assert, s, at) {
				pc++
				continue
			}
		case opSplit:
			if b.work > b.budget || len(b.stack) > mostFrames {
				return gaveUp
			}
			if !insts[in.next].first.hasAt(s, at) {
				pc = in.other
				continue
			}
			if insts[in.other].first.hasAt(s, at) {
				b.stack = append(b.stack, frame{pc, at, 0})
			}
			pc = in.next
			continue
		case opJump:
			pc = in.next
			continue
		case opMatch:
			slots[0], slots[1] = start, at
			return matched
		}
		if b.work > b.budget {
			return gaveUp
		}
		if len(b.stack) == 0 {
			return failed
		}
		if pc, at = b.resume(insts, s); pc < 0 {
			return failed
		}
	}
}

// resume unwinds the stack to the next way to go on, or returns a negative pc.
func (b *backtracker) resume(insts []inst, s string) (pc, at int) {
	for ; len(b.stack) > 0; b.stack = b.stack[:len(b.stack)-1] {
		f := &b.stack[len(b.stack)-1]
		switch in := &insts[f.pc]; in.op {
		case opSplit:
			b.stack = b.stack[:len(b.stack)-1]
			return in.other, f.at
		case opSaveUndo:
			b.slots[in.open] = f.at
		case opLazy:
			if b.extend(in, &insts[f.pc+1].first, s, f) {
				b.slots[in.close] = f.at
				return f.pc + 1, f.at
			}
			if in.leads {
				b.covered = f.at
			}
		default:
			at := f.at
			for again := true; again; again = at >= f.limit && insideRune(s, at) {
				at = f.limit + in.follow.LastIndex(s[f.limit:at])
				b.work += 2
			}
			b.work += (f.at - at) >> 5
			if at >= f.limit {
				f.at, b.slots[in.close] = at, at
				return f.pc + 1, at
			}
		}
	}
	return -1, 0
}

// extend makes a lazy run longer, up to the next offset at which what follows may start.
func (b *backtracker) extend(in *inst, follow *byteSet, s string, f *frame) bool {
	for f.limit > 0 {
		width := in.class.width(s, f.at)
		if width == 0 {
			return false
		}
		f.at, f.limit = f.at+width, f.limit-1
		skipped := in.stops.Index(s[f.at:min(len(s), f.at+f.limit)])
		f.at, f.limit = f.at+skipped, f.limit-skipped
		if b.work += 2 + skipped>>5; follow.hasAt(s, f.at) {
			return true
		}
	}
	return false
}

// takeRunes returns the shortest and the longest end of a run that starts at s[at].
func (b *backtracker) takeRunes(in *inst, s string, at int) (least, end int) {
	end = at
	for left := in.max; left > 0; left-- {
		if end < len(s) && s[end] < utf8.RuneSelf {
			plain := 0
			if !in.stops.Has(s[end]) {
				if plain = 1; left > 1 {
					plain = in.stops.Index(s[end:min(len(s), end+left)])
				}
			}
			b.work += plain >> 5
			if end, left = end+plain, left-plain; left == 0 {
				break
			}
		}
		width := in.class.width(s, end)
		if b.work++; width == 0 {
			break
		}
		end += width
	}
	if in.min <= 1 { // giving back stops at a rune's start in any case
		return at + in.min, end
	}
	return skipRunes(in, s, at), end
}

// skipRunes returns the shortest end of a run that starts at s[at], or an offset past the end of s.
func skipRunes(in *inst, s string, at int) int {
	for range in.min {
		width := in.class.width(s, at)
		if width == 0 {
			return len(s) + 1
		}
		at += width
	}
	return at
}

func hasPrefix(s string, in *inst) bool {
	if len(s) >= 8 && len(in.text) <= 8 {
		return binary.LittleEndian.Uint64([]byte(s[:8]))&in.mask == in.word
	}
	return strings.HasPrefix(s, in.text)
}

func holds(assert syntax.EmptyOp, s string, at int) bool {
	switch assert {
	case syntax.EmptyBeginText:
		return at == 0
	case syntax.EmptyEndText:
		return at == len(s)
	case syntax.EmptyBeginLine:
		return at == 0 || s[at-1] == '\n'
	case syntax.EmptyEndLine:
		return at == len(s) || s[at] == '\n'
	}
	before, after := at > 0 && syntax.IsWordChar(rune(s[at-1])), at < len(s) && syntax.IsWordChar(rune(s[at]))
	return before != after == (assert == syntax.EmptyWordBoundary)
}
