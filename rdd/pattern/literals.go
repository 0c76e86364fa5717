package pattern

import (
	"math"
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

func newFinder(literal string, fold bool) *scan.Finder {
	if fold {
		return scan.NewFoldFinder(literal)
	}
	return scan.NewFinder(literal)
}

// mostLiterals bounds the passes over a buffer.
const mostLiterals = 8

// choice is a set of literals, of which a match holds one.
type choice struct {
	literals    []string
	fold, plain bool // whether any part ignores case, and whether any does not
}

// worth is that of the commonest literal, less something for each further pass.
func (c choice) worth() float64 {
	if len(c.literals) == 0 {
		return 0
	}
	least := math.Inf(1)
	for _, literal := range c.literals {
		least = min(least, worth(scan.NewFinder(literal)))
	}
	return least - 3*float64(len(c.literals)-1)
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
	bestWorth := 0.0
	consider := func(c choice) {
		if value := c.worth(); value > bestWorth {
			best, bestWorth = c, value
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

// A prefilter finds the rows that hold a shape, or any of some literals.
type prefilter struct {
	finders []*scan.Finder
	exact   bool // those rows all match
}

// newPrefilter chooses between the literals of tree and its rarest shape, which may be nil.
func newPrefilter(tree *syntax.Regexp, rarest *scan.Finder) *prefilter {
	if s, whole := shapeOf(tree); whole && isOnlyShape(tree) {
		const leastProbed = 8
		finder := s.finder()
		if probed, _ := finder.Rarity(); probed >= leastProbed {
			return &prefilter{[]*scan.Finder{finder}, true}
		}
	}
	c, ok := spell(tree)
	exact := ok && (!c.fold || !c.plain)
	if !exact {
		if c = required(tree); c.worth() <= worth(rarest) {
			if rarest == nil {
				return nil
			}
			return &prefilter{finders: []*scan.Finder{rarest}}
		}
	}
	p := c.prefilter()
	p.exact = exact
	return p
}

func (c choice) prefilter() *prefilter {
	p := new(prefilter)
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
