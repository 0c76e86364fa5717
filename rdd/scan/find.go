package scan

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Finder searches for one literal, or one run of bytes from given sets. It is immutable.
type Finder struct {
	literal string // in lower case, if fold
	fold    bool   // ASCII letters match in either case
	shape   []*Set // in place of a literal
	size    int
	rarity  float64
	probes  probes
	// Case mapping reaches outside ASCII (the Kelvin sign is a K), so a row is
	// decided by exact if it holds one of lookalikes, or if exactOnly.
	exact      func(row string) bool
	lookalikes []*Finder
	exactOnly  bool
}

// NewFinder returns a Finder of the rows for which strings.Contains(row, literal) holds.
func NewFinder(literal string) *Finder { return newFinder(literal, false) }

// NewLowerFinder returns a Finder of the rows for which strings.Contains(strings.ToLower(row), literal) holds.
func NewLowerFinder(literal string) *Finder { return newMappedFinder(literal, unicode.ToLower) }

// NewUpperFinder returns a Finder of the rows for which strings.Contains(strings.ToUpper(row), literal) holds.
func NewUpperFinder(literal string) *Finder { return newMappedFinder(literal, unicode.ToUpper) }

// NewFoldFinder returns a Finder of the rows that contain literal under Unicode case folding, as (?i) does in a regexp.
func NewFoldFinder(literal string) *Finder {
	return newMappedFinder(strings.Map(leastFold, literal), leastFold)
}

// leastFold returns the smallest rune that folds to r.
func leastFold(r rune) rune {
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

func newMappedFinder(literal string, mapping func(rune) rune) *Finder {
	f := newFinder(strings.ToLower(literal), true)
	f.exact = func(row string) bool { return strings.Contains(strings.Map(mapping, row), literal) }
	f.exactOnly = strings.ContainsFunc(literal, func(r rune) bool { return r >= utf8.RuneSelf || mapping(r) != r })
	for _, r := range "\u0130\u0131\u017f\u212a" { // all the runes outside ASCII that any case mapping takes into it
		if mapped := mapping(r); mapped < utf8.RuneSelf && strings.ContainsRune(literal, mapped) {
			f.lookalikes = append(f.lookalikes, NewFinder(string(r)))
		}
	}
	return f
}

func newFinder(literal string, fold bool) *Finder {
	f := &Finder{literal: literal, fold: fold, size: len(literal)}
	for i := range min(len(literal), 256) {
		var ignored byte
		if fold && literal[i]-'a' < 26 {
			ignored = 'a' - 'A'
		}
		f.rarity += f.probes.offer(i, literal[i], ignored)
	}
	return f
}

// NewShapeFinder returns a Finder of the rows that hold a byte of each set, one right after another.
func NewShapeFinder(sets []*Set) *Finder {
	f := &Finder{shape: sets, size: len(sets)}
	literal, isLiteral := make([]byte, len(sets)), true
	for i, set := range sets {
		anyHas, allHave, share := byte(0), byte(0xff), 0.0
		for b, has := range set.has {
			if has {
				anyHas, allHave, share = anyHas|byte(b), allHave&byte(b), share+shares[b]
			}
		}
		f.probes.offer(i, anyHas|allHave, anyHas^allHave)
		f.rarity -= math.Log2(share)
		literal[i], isLiteral = anyHas, isLiteral && anyHas == allHave
	}
	if isLiteral {
		f.literal, f.shape = string(literal), nil
	}
	return f
}

// Rarity estimates how seldom an offset of a log passes the Finder's quick test, and its whole test: n means one in 2ⁿ.
func (f *Finder) Rarity() (probed, all float64) {
	return f.probes.rarity[0] + f.probes.rarity[1] + f.probes.rarity[2], f.rarity
}

// longestSearch bounds the offsets tried in one call, so that they fit in 32 bits and the call is short.
const longestSearch = 1 << 20

// fits reports whether what is sought starts s, which is long enough for it.
func (f *Finder) fits(s string) bool {
	if f.shape != nil {
		for i, set := range f.shape {
			if !set.has[s[i]] {
				return false
			}
		}
		return true
	}
	if f.fold {
		return HasFoldedPrefix(s, f.literal)
	}
	return strings.HasPrefix(s, f.literal)
}

// HasFoldedPrefix reports whether s starts with lower, a string in lower case, ignoring the case of ASCII letters.
func HasFoldedPrefix(s, lower string) bool {
	if len(s) < len(lower) {
		return false
	}
	for i := range len(lower) {
		if b := lower[i]; s[i] != b && (s[i]|0x20 != b || b-'a' >= 26) {
			return false
		}
	}
	return true
}

// Index returns the offset of the first occurrence of the literal in s, or -1.
// A Finder that ignores case here ignores only that of ASCII letters.
func (f *Finder) Index(s string) int {
	if f.size == 0 {
		return 0
	}
	if len(f.literal) == 1 && f.probes.fold[0] == 0 {
		return strings.IndexByte(s, f.literal[0])
	}
	for at := 0; at <= len(s)-f.size; at++ {
		starts := len(s) - f.size - at + 1
		skipped := f.probes.first(s[at:], starts)
		if at += skipped; skipped < starts && f.fits(s[at:]) {
			return at
		}
	}
	return -1
}

// IndexEach sets offsets[i] to Index(rows[i]).
func (f *Finder) IndexEach(offsets []int, rows []string) {
	quick := vectorized && f.size > 0
	for i := 0; i < len(rows); i++ {
		if quick {
			i += firstCandidatesAVX2(&offsets[i:len(rows)][0], &rows[i], len(rows)-i, f.size, &f.probes)
		}
		if i < len(rows) {
			offsets[i] = f.Index(rows[i])
		}
	}
	if probedWhole := f.size <= len(f.probes.offset) && f.shape == nil; !quick || probedWhole {
		return
	}
	for i, row := range rows {
		if at := offsets[i]; at >= 0 && !f.fits(row[at:]) {
			offsets[i] = f.Index(row)
		}
	}
}

// Contains reports whether row holds the literal.
func (f *Finder) Contains(row string) bool {
	if f.exactOnly {
		return f.exact(row)
	}
	if f.Index(row) >= 0 {
		return true
	}
	for _, lookalike := range f.lookalikes {
		if lookalike.Index(row) >= 0 {
			return f.exact(row)
		}
	}
	return false
}

// Select appends to dst the indexes of the rows that hold the literal. If text
// is not empty, the rows that are not empty must be ascending slices of it that
// do not overlap, and it is searched in one pass.
func (f *Finder) Select(dst []int32, rows []string, text string) []int32 {
	if span := spanOf(rows, text); span != "" && f.size > 0 && !f.exactOnly && !f.anyLookalike(span) {
		return f.selectInSpan(dst, rows, span)
	}
	if !f.exactOnly && f.lookalikes == nil {
		return f.selectByRow(dst, rows)
	}
	for i, row := range rows {
		if f.Contains(row) {
			dst = append(dst, int32(i))
		}
	}
	return dst
}

func (f *Finder) selectByRow(dst []int32, rows []string) []int32 {
	var offsets [128]int
	n := len(dst)
	dst = slices.Grow(dst, len(rows))[:n+len(rows)]
	for base := 0; base < len(rows); base += len(offsets) {
		part := rows[base:min(len(rows), base+len(offsets))]
		f.IndexEach(offsets[:], part)
		for i, at := range offsets[:len(part)] {
			dst[n] = int32(base + i)
			if at >= 0 {
				n++
			}
		}
	}
	return dst[:n]
}

func (f *Finder) anyLookalike(text string) bool {
	for _, lookalike := range f.lookalikes {
		// Its first byte alone is found faster, and is seldom there.
		if at := strings.IndexByte(text, lookalike.literal[0]); at >= 0 && lookalike.Index(text[at:]) >= 0 {
			return true
		}
	}
	return false
}

// spanOf returns the part of text from the first row to the last, or "" if searching the rows one by one is cheaper.
func spanOf(rows []string, text string) string {
	for len(rows) > 0 && rows[0] == "" {
		rows = rows[1:]
	}
	for len(rows) > 0 && rows[len(rows)-1] == "" {
		rows = rows[:len(rows)-1]
	}
	if len(rows) == 0 {
		return ""
	}
	last := rows[len(rows)-1]
	start, end := address(rows[0])-address(text), address(last)+uintptr(len(last))-address(text)
	if start >= end || end > uintptr(len(text)) {
		return ""
	}
	const callCost = 96 // the bytes that could be searched in the time that starting on a row takes
	if int(end-start) > len(rows)*(callCost+len(rows[len(rows)/2])) {
		return ""
	}
	return text[start:end]
}

func (f *Finder) selectInSpan(dst []int32, rows []string, span string) []int32 {
	var offsets [8 * blockSize]uint32
	origin, size := address(span), f.size
	row, settled := 0, 0 // the span up to settled belongs to rows already chosen
	for base := 0; base <= len(span)-size; {
		found, tried := f.probes.candidates(offsets[:], span[base:], min(len(span)-size-base+1, longestSearch))
		for _, offset := range offsets[:found] {
			at := base + int(offset)
			if at < settled || !f.fits(span[at:]) {
				continue
			}
			if row = firstReaching(rows, row, origin+uintptr(at+size)); row == len(rows) {
				return dst
			}
			if address(rows[row]) <= origin+uintptr(at) {
				dst = append(dst, int32(row))
				settled = int(address(rows[row])-origin) + len(rows[row])
				row++
			}
		}
		base += tried
	}
	return dst
}

// firstReaching returns the first of the rows, from the given one on, that is not empty and reaches the address end.
func firstReaching(rows []string, row int, end uintptr) int {
	const stride = 16
	for row+stride < len(rows) && rows[row+stride] != "" && address(rows[row+stride]) < end {
		row += stride
	}
	for row < len(rows) && (rows[row] == "" || address(rows[row])+uintptr(len(rows[row])) < end) {
		row++
	}
	return row
}
