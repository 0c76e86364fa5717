package pattern

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/gospark/gospark/rdd/scan"
)

// A shape is what some consecutive bytes of a match can be: ` 5\d\d` has one of four bytes.
type shape []byteSet

const longestShape = 32

// shapeOf returns the shape with which every match of re starts, and whether all are as long as it and no longer.
func shapeOf(re *syntax.Regexp) (s shape, whole bool) {
	if ranges, ok := rangesOf(re); ok {
		if r := re.Rune; len(ranges) == 2 && ranges[0] == ranges[1] && r[0] != utf8.RuneError && utf8.ValidRune(r[0]) {
			for _, b := range []byte(string(r[0])) {
				var only byteSet
				only.add(int(b), int(b))
				s = append(s, only)
			}
			return s, true
		}
		c := newClass(ranges)
		return shape{c.bytes}, c.ascii
	}
	if least, most, ok := bounds(re); ok {
		if s, whole = shapeOf(re.Sub[0]); whole || least == 0 {
			s = slices.Repeat(s, min(least, longestShape))
		}
		return s[:min(len(s), longestShape)], whole && least == most && least <= longestShape && len(s) <= longestShape
	}
	switch re.Op {
	case syntax.OpAlternate:
		s, whole = shapeOf(re.Sub[0])
		for _, sub := range re.Sub[1:] {
			other, otherWhole := shapeOf(sub)
			s, whole = s[:min(len(s), len(other))], whole && otherWhole && len(s) == len(other)
			for i := range s {
				s[i] = s[i].union(other[i])
			}
		}
		return s, whole
	case syntax.OpConcat, syntax.OpCapture, syntax.OpLiteral:
		return shapeOfAll(atoms(re))
	}
	return nil, re.Op != syntax.OpNoMatch
}

func shapeOfAll(parts []*syntax.Regexp) (s shape, whole bool) {
	for _, part := range parts {
		next, whole := shapeOf(part)
		if s = append(s, next...); !whole || len(s) > longestShape {
			return s[:min(len(s), longestShape)], false
		}
	}
	return s, true
}

// atoms is sequence with each rune of a literal on its own.
func atoms(re *syntax.Regexp) (parts []*syntax.Regexp) {
	for _, part := range sequence(re) {
		if part.Op != syntax.OpLiteral {
			parts = append(parts, part)
			continue
		}
		for i := range part.Rune {
			parts = append(parts, &syntax.Regexp{Op: syntax.OpLiteral, Rune: part.Rune[i : i+1], Flags: part.Flags})
		}
	}
	return parts
}

// isOnlyShape reports whether whatever has the whole shape of re matches it.
func isOnlyShape(re *syntax.Regexp) bool {
	return re.Op != syntax.OpAlternate && assertionOf(re.Op) == 0 && !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !isOnlyShape(sub) })
}

func (s shape) finder() *scan.Finder {
	sets := make([]*scan.Set, len(s))
	for i := range s {
		sets[i] = s[i].scanner()
	}
	return scan.NewShapeFinder(sets)
}

// A landmark is a shape that every match passes through, with what is known of the way to it from the match's start.
type landmark struct {
	finder            *scan.Finder
	nearest, farthest int
	between           byteSet
}

// findLandmarks returns the landmark that best says where a match starts, and the finder of the rarest of all. Either may be nil.
func findLandmarks(tree *syntax.Regexp) (best *landmark, rarest *scan.Finder) {
	const mostTried = 16
	var way landmark
	var bestValue float64
	var lead shape // how the part before ends
	parts, tried, fresh := atoms(tree), 0, true
	for i, part := range parts {
		if fresh && tried < mostTried {
			tried++
			s, _ := shapeOfAll(parts[i:])
			found := landmark{append(lead, s...).finder(), way.nearest - len(lead), way.farthest - len(lead), way.between}
			value := worth(found.finder)
			if value > worth(rarest) {
				rarest = found.finder
			}
			if way.farthest == unbounded && way.between.has('a') && way.between.has(' ') {
				value /= 4 // it says little of where the match starts
			}
			if value > bestValue*1.5 {
				best, bestValue = &found, value
			}
		}
		_, whole := shapeOf(part)
		lead, fresh = nil, !whole
		if least, _, ok := bounds(part); ok {
			if unit, whole := shapeOf(part.Sub[0]); whole {
				lead = slices.Repeat(unit, min(least, 4))
			}
		}
		shortest, longest := lengthOf(part)
		way.nearest, way.farthest = way.nearest+shortest, min(way.farthest+longest, unbounded)
		way.between = way.between.union(bytesOf(part))
	}
	return best, rarest
}

// worth says how well a finder narrows a search: in bits, up to what is plenty, and 0 if it would stop too often to help.
func worth(f *scan.Finder) float64 {
	const leastProbed, plenty = 4, 36
	if f == nil {
		return 0
	}
	probed, all := f.Rarity()
	if probed < leastProbed {
		return 0
	}
	return min(all, 3*probed, plenty)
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
