package vm

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gospark/gospark/interp/kernel/op"
)

// sieve runs the comparisons of numbers with which a function starts, such as a > 1 || b < 2 && c == 3,
// on bitmaps. To compare a whole column costs less than to deal the rows that reach the comparison.
type sieve struct {
	tests []*block // the entry, and then blocks that only compare
	exits []*block // the other blocks that those lead to, unless they reject
	// reach has, by block, a bit for each lane that gets there.
	reach  [][]uint64
	passed []uint64
}

// fewestSifted rows fill a word of a bitmap.
const fewestSifted = 64

// compares reports whether a block ends by comparing a number that varies with others that do not, and goes straight on.
func (p *Program) compares(k int) bool {
	b := p.blocks[k]
	if b.branch == nil || !b.branch.op.Marks || slices.ContainsFunc(b.edges, func(e edgePlan) bool { return e.to <= k || len(e.copies) > 0 }) {
		return false
	}
	varying := slices.DeleteFunc(slices.Clone(b.branch.in), func(r int) bool { return !p.registers[r].varying })
	return len(varying) == 1
}

// newSieve returns nil unless the program starts with two or more comparisons.
func (p *Program) newSieve(f *Frame) *sieve {
	if len(f.all) < fewestSifted {
		return nil
	}
	entries := make([]int, len(p.blocks)) // by block, the edges to it that come from outside the sieve
	for _, b := range p.blocks {
		for _, e := range b.edges {
			entries[e.to]++
		}
	}
	s := &sieve{reach: make([][]uint64, len(p.blocks)), passed: make([]uint64, len(f.all)/64)}
	s.reach[0] = slices.Clone(s.passed)
	for k, b := range p.blocks {
		switch {
		case s.reach[k] == nil:
		case entries[k] == 0 && (k == 0 || len(b.steps) == 0) && p.compares(k):
			s.tests = append(s.tests, &f.blocks[k])
			for _, e := range b.edges {
				entries[e.to]--
				s.reach[e.to] = slices.Clone(s.passed)
			}
		case !p.rejects(edgePlan{to: k}):
			s.exits = append(s.exits, &f.blocks[k])
		}
	}
	if len(s.tests) < 2 {
		return nil
	}
	return s
}

// run takes all the lanes through the tests, and leaves them waiting at the exits, or at a test that few reach.
func (s *sieve) run(all []int32) {
	words := (len(all) + 63) / 64
	for _, lanes := range s.reach {
		clear(lanes)
	}
	for k := range words {
		s.reach[0][k] = math.MaxUint64
	}
	s.reach[0][words-1] >>= 64*words - len(all)
	for _, b := range s.tests {
		here := s.reach[b.index][:words]
		// The first word is a sample. Few rows are quicker dealt.
		if bits.OnesCount64(here[0]) < 64/8 {
			b.waiting = op.List(b.storage, here)
			continue
		}
		yes, no, passed := s.reach[b.edges[0].to.index][:words], s.reach[b.edges[1].to.index][:words], s.passed[:words]
		b.branch.Mark(passed, all)
		for k, lanes := range here {
			yes[k] |= lanes & passed[k]
			no[k] |= lanes &^ passed[k]
		}
	}
	for _, b := range s.exits {
		b.waiting = op.List(b.storage, s.reach[b.index][:words])
	}
}
