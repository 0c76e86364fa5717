package pattern

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/gospark/gospark/rdd/scan"
)

// sequence returns the expressions that re matches one after another, looking through groups.
func sequence(re *syntax.Regexp) []*syntax.Regexp {
	if re.Op != syntax.OpConcat && re.Op != syntax.OpCapture {
		return []*syntax.Regexp{re}
	}
	var parts []*syntax.Regexp
	for _, sub := range re.Sub {
		parts = append(parts, sequence(sub)...)
	}
	return parts
}

// lengthOf returns bounds on the bytes that re matches.
func lengthOf(re *syntax.Regexp) (shortest, longest int) {
	if re.Op == syntax.OpLiteral && len(re.Rune) > 1 {
		for _, r := range re.Rune {
			shortest, longest = shortest+1, longest+widest(runeRanges(r, re.Flags))
		}
		return shortest, longest
	}
	if ranges, ok := rangesOf(re); ok {
		return 1, widest(ranges)
	}
	for i, sub := range re.Sub {
		low, high := lengthOf(sub)
		if re.Op == syntax.OpAlternate && i > 0 {
			shortest, longest = min(shortest, low), max(longest, high)
		} else {
			shortest, longest = shortest+low, min(longest+high, unbounded)
		}
	}
	if least, most, ok := bounds(re); ok {
		if longest > 0 && most > unbounded/longest {
			return shortest * least, unbounded
		}
		return shortest * least, longest * most
	}
	return shortest, longest
}

func widest(ranges []rune) int {
	if len(ranges) > 0 && ranges[len(ranges)-1] >= utf8.RuneSelf {
		return utf8.UTFMax
	}
	return 1
}

// bytesOf returns the bytes that a match of re may hold.
func bytesOf(re *syntax.Regexp) (set byteSet) {
	if re.Op == syntax.OpLiteral {
		for _, r := range re.Rune {
			set = set.union(newClass(runeRanges(r, re.Flags)).bytes)
		}
	} else if ranges, ok := rangesOf(re); ok {
		set = newClass(ranges).bytes
	}
	for _, sub := range re.Sub {
		set = set.union(bytesOf(sub))
	}
	return set
}

// worth estimates how well finding a literal narrows a search, in about the bits of surprise that it holds.
func worth(literal string) int {
	bits := 0
	for i := range len(literal) {
		bits += 3 + scan.Rarity(literal[i])/12
	}
	return min(bits, 40)
}

func newFinder(literal string, fold bool) *scan.Finder {
	if fold {
		return scan.NewFoldFinder(literal)
	}
	return scan.NewFinder(literal)
}

// A landmark is a literal that every match passes through, with what is known of the way to it from the match's start.
type landmark struct {
	finder            *scan.Finder
	nearest, farthest int
	between           byteSet
}

func findLandmark(tree *syntax.Regexp) *landmark {
	var best *landmark
	var way landmark
	bestWorth := 0
	pass := func(re *syntax.Regexp) {
		shortest, longest := lengthOf(re)
		way.nearest, way.farthest = way.nearest+shortest, min(way.farthest+longest, unbounded)
		way.between = way.between.union(bytesOf(re))
	}
	for _, part := range sequence(tree) {
		if part.Op != syntax.OpLiteral {
			pass(part)
			continue
		}
		for runes := part.Rune; len(runes) > 0; {
			text, n := plainPrefix(runes, part.Flags)
			value := worth(text)
			if way.farthest == unbounded && way.between.has('a') && way.between.has(' ') {
				value /= 4 // it says little of where the match starts
			}
			if value > bestWorth+bestWorth/2 {
				found := way
				found.finder = newFinder(text, part.Flags&syntax.FoldCase != 0)
				best, bestWorth = &found, value
			}
			n = max(n, 1)
			pass(&syntax.Regexp{Op: syntax.OpLiteral, Rune: runes[:n], Flags: part.Flags})
			runes = runes[n:]
		}
	}
	return best
}

// next returns the range of starts, from from on, that can reach the next landmark. No
// match starts before it, and if first is negative none starts at all.
func (l *landmark) next(s string, from int) (first, last int) {
	if from+l.nearest > len(s) {
		return -1, -1
	}
	skipped := l.finder.Index(s[from+l.nearest:])
	if skipped < 0 {
		return -1, -1
	}
	last = from + skipped
	first = last + l.nearest
	if l.farthest == l.nearest {
		return last, last
	}
	for limit := max(from, first-l.farthest); first > limit && l.between.has(int(s[first-1])); {
		first--
	}
	return first, last
}

// mostLiterals bounds the passes over a buffer.
const mostLiterals = 8

// choice is a set of literals, of which a match holds one.
type choice struct {
	literals    []string
	fold, plain bool // whether any part ignores case, and whether any does not
}

func (c choice) worth() int {
	if len(c.literals) == 0 {
		return 0
	}
	least := worth(slices.MinFunc(c.literals, func(a, b string) int { return worth(a) - worth(b) }))
	return least - 2*(len(c.literals)-1)
}

func (c choice) or(other choice) (choice, bool) {
	return choice{slices.Concat(c.literals, other.literals), c.fold || other.fold, c.plain || other.plain},
		len(c.literals)+len(other.literals) <= mostLiterals
}

func (c choice) then(other choice) (choice, bool) {
	joined := choice{nil, c.fold || other.fold, c.plain || other.plain}
	for _, a := range c.literals {
		for _, b := range other.literals {
			joined.literals = append(joined.literals, a+b)
		}
	}
	return joined, len(joined.literals) <= mostLiterals
}

// spell returns all the strings that re matches, if they are few.
func spell(re *syntax.Regexp) (all choice, ok bool) {
	switch re.Op {
	case syntax.OpEmptyMatch:
		return choice{literals: []string{""}}, true
	case syntax.OpLiteral:
		text, fold := string(re.Rune), re.Flags&syntax.FoldCase != 0
		cased := slices.ContainsFunc(re.Rune, func(r rune) bool { return len(runeRanges(r, syntax.FoldCase)) > 2 })
		wide := len(text) > len(re.Rune) // folding those is slow
		return choice{[]string{text}, fold && cased, !fold && cased}, !slices.Contains([]rune(text), utf8.RuneError) && (!fold || !wide)
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			for r := re.Rune[i]; r <= re.Rune[i+1]; r++ {
				one, valid := spell(&syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune{r}})
				if all, ok = all.or(one); !ok || !valid {
					return all, false
				}
			}
		}
	case syntax.OpCapture, syntax.OpConcat, syntax.OpAlternate, syntax.OpQuest:
		join := choice.or
		if re.Op != syntax.OpAlternate {
			all.literals = []string{""}
		}
		if re.Op == syntax.OpCapture || re.Op == syntax.OpConcat {
			join = choice.then
		}
		for _, sub := range re.Sub {
			part, spelt := spell(sub)
			if all, ok = join(all, part); !ok || !spelt {
				return all, false
			}
		}
	}
	return all, ok
}

// required returns the most telling choice that every match of re holds one of; it may be empty.
func required(re *syntax.Regexp) (best choice) {
	consider := func(c choice) {
		if c.worth() > best.worth() {
			best = c
		}
	}
	if least, _, ok := bounds(re); ok && least > 0 {
		return required(re.Sub[0])
	}
	if re.Op == syntax.OpAlternate {
		for _, sub := range re.Sub {
			part, ok := required(sub), false
			if best, ok = best.or(part); !ok || len(part.literals) == 0 {
				return choice{}
			}
		}
		return best
	}
	parts := sequence(re)
	spelt := make([]choice, len(parts))
	for i, part := range parts {
		if c, ok := spell(part); ok {
			spelt[i] = c
		}
		if part != re {
			consider(required(part))
		}
	}
	const longestWindow = 8
	for i := range parts {
		window := choice{literals: []string{""}}
		for _, c := range spelt[i:min(len(spelt), i+longestWindow)] {
			var ok bool
			if window, ok = window.then(c); !ok {
				break
			}
			consider(window)
		}
	}
	return best
}

// A prefilter finds the rows that hold any of some literals.
type prefilter struct {
	finders []*scan.Finder
	exact   bool // those rows all match
}

func newPrefilter(tree *syntax.Regexp) *prefilter {
	p := new(prefilter)
	c, ok := spell(tree)
	if p.exact = ok && (!c.fold || !c.plain); !p.exact {
		if c = required(tree); len(c.literals) == 0 {
			return nil
		}
	}
	for _, literal := range c.literals {
		p.finders = append(p.finders, newFinder(literal, c.fold))
	}
	return p
}

// appendRows appends the rows that hold a literal to dst, using marks as scratch space.
func (p *prefilter) appendRows(dst []int32, rows []string, text string, marks *[]bool) []int32 {
	if len(p.finders) == 1 {
		return p.finders[0].Select(dst, rows, text)
	}
	*marks = append((*marks)[:0], make([]bool, len(rows))...)
	held, kept := *marks, len(dst)
	for _, finder := range p.finders {
		dst = finder.Select(dst[:kept], rows, text)
		for _, row := range dst[kept:] {
			held[row] = true
		}
	}
	dst = slices.Grow(dst[:kept], len(rows))[:kept+len(rows)]
	for row, holds := range held {
		if dst[kept] = int32(row); holds {
			kept++
		}
	}
	return dst[:kept]
}
