// Package pattern matches regular expressions with the results of package
// regexp, in linear time as that does, but faster and without allocating.
//
// Three tools share the work. A prefilter searches a batch's whole buffer for
// literals or shapes that every match holds. A backtracker, which takes runs of a class
// in one step, finds matches and their groups; it has a budget in proportion to
// its input, past which package regexp takes over. Where backtracking proves
// slow, a lazily built DFA first says which rows match at all.
package pattern

import (
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// A Pattern is a compiled regular expression. It is immutable.
type Pattern struct {
	re        *regexp.Regexp
	tree      *syntax.Regexp
	program   *program   // nil if the backtracker cannot run the expression
	prefilter *prefilter // nil if nothing is worth searching for
	opening   string     // the short text that rows start with, if the expression asks no more than that
}

// Compile parses a regular expression as regexp.Compile does.
func Compile(expr string) (*Pattern, error) {
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	landmark, rarest := findLandmarks(tree)
	return &Pattern{
		re: re, tree: tree, program: compile(tree, re.NumSubexp(), landmark), prefilter: newPrefilter(tree, rarest), opening: openingOf(tree),
	}, nil
}

// Regexp returns the same expression as package regexp has it, for its groups' names and number.
func (p *Pattern) Regexp() *regexp.Regexp { return p.re }

// A Matcher runs a Pattern. It holds scratch space, so it serves one goroutine.
type Matcher struct {
	*Pattern
	backtracker
	dfa        *dfa       // nil until backtracking has proved slower
	chosen     *prefilter // the Pattern's, or a rival that has kept fewer rows
	rivalled   bool       // the rivals have been tried
	unfiltered int        // how many more batches go without the prefilter, which was keeping most rows
	candidates []int32
	marks      []bool
}

// Matcher returns a new Matcher of p.
func (p *Pattern) Matcher() *Matcher {
	m := &Matcher{Pattern: p, chosen: p.prefilter}
	if p.program != nil {
		m.slots = make([]int, p.program.slots+1)
	}
	return m
}

// Match is regexp's MatchString.
func (m *Matcher) Match(s string) bool {
	if m.program != nil {
		m.allow(len(s))
		if outcome := m.search(m.program, s, 0); outcome != gaveUp {
			return outcome == matched
		}
	}
	return m.re.MatchString(s)
}

// Submatch is regexp's FindStringSubmatchIndex, but the result lasts only until the Matcher's next use.
func (m *Matcher) Submatch(s string) []int {
	if m.program != nil {
		m.allow(len(s))
		switch m.search(m.program, s, 0) {
		case matched:
			return m.slots[:m.program.slots]
		case failed:
			return nil
		}
	}
	return m.re.FindStringSubmatchIndex(s)
}

// AppendAll appends to dst the indexes of regexp's FindAllStringSubmatchIndex, one match after another.
func (m *Matcher) AppendAll(dst []int, s string, n int) []int {
	if m.program != nil {
		if all, ok := m.appendAll(dst, s, n); ok {
			return all
		}
	}
	for _, match := range m.re.FindAllStringSubmatchIndex(s, n) {
		dst = append(dst, match...)
	}
	return dst
}

func (m *Matcher) appendAll(dst []int, s string, n int) ([]int, bool) {
	m.allow(len(s))
	for from, lastEnd := 0, -1; n != 0 && from <= len(s); {
		if outcome := m.search(m.program, s, from); outcome != matched {
			return dst, outcome == failed
		}
		start, end := m.slots[0], m.slots[1]
		if end > start || start != lastEnd { // an empty match right after another does not count
			dst = append(dst, m.slots[:m.program.slots]...)
			n--
		}
		if end == from {
			_, size := utf8.DecodeRuneInString(s[from:])
			from += max(size, 1)
		} else {
			from = end
		}
		lastEnd = end
	}
	return dst, true
}

// Select appends to dst the indexes of the rows that match. If text is not
// empty, the rows must be ascending slices of it, and it is searched in one pass.
func (m *Matcher) Select(dst []int32, rows []string, text string) []int32 {
	if m.opening != "" {
		return selectOpening(dst, rows, m.opening)
	}
	if m.prefilter != nil && m.prefilter.exact {
		return m.prefilter.appendRows(dst, rows, text, &m.marks)
	}
	candidates := m.narrow(rows, text)
	if m.dfa != nil {
		return append(dst, m.dfa.keep(candidates, rows, m.Match)...)
	}
	before, bytes := m.work, 0
	for _, i := range candidates {
		if bytes += len(rows[i]); m.Match(rows[i]) {
			dst = append(dst, i)
		}
	}
	m.weigh(m.work-before, bytes, len(candidates))
	return dst
}

// SelectSubmatch is Select that also appends each matching row's Submatch to indexes.
func (m *Matcher) SelectSubmatch(dst []int32, indexes []int, rows []string, text string) ([]int32, []int) {
	candidates := m.narrow(rows, text)
	if m.dfa != nil {
		candidates = m.dfa.keep(candidates, rows, func(string) bool { return true })
	}
	wasted, bytes := 0, 0
	for _, i := range candidates {
		before := m.work
		if match := m.Submatch(rows[i]); match != nil {
			dst, indexes = append(dst, i), append(indexes, match...)
		} else {
			wasted += m.work - before
		}
		bytes += len(rows[i])
	}
	m.weigh(wasted, bytes, len(candidates))
	return dst, indexes
}

// narrow returns the rows that may match.
func (m *Matcher) narrow(rows []string, text string) []int32 {
	m.candidates = m.candidates[:0]
	if m.prefilter == nil || m.unfiltered > 0 {
		m.unfiltered--
		for i := range rows {
			m.candidates = append(m.candidates, int32(i))
		}
		return m.candidates
	}
	m.candidates = m.chosen.appendRows(m.candidates, rows, text, &m.marks)
	if !m.rivalled && len(rows) >= fairSample && len(m.candidates) > len(rows)/16 {
		m.tryRivals(rows, text)
	}
	if len(m.candidates) > len(rows)*3/4 {
		m.unfiltered = 32
	}
	return m.candidates
}

// fairSample is how many rows tell which of two literals is the rarer.
const fairSample = 128

// tryRivals changes to another literal that every match holds, if far fewer of the rows have it. What looks rare may be in every line of this log.
func (m *Matcher) tryRivals(rows []string, text string) {
	m.rivalled = true
	parts := sequence(m.tree)
	for _, part := range parts[:min(len(parts), 4*mostLiterals)] {
		if c, ok := spell(part); ok && c.worth() > 0 {
			rival := c.prefilter()
			if held := rival.appendRows(nil, rows, text, &m.marks); len(held) < len(m.candidates)/3*2 {
				m.chosen, m.candidates = rival, held
			}
		}
	}
}

// weigh brings in the DFA if it would have saved more than it cost: backtracking took work over rows holding bytes.
func (m *Matcher) weigh(work, bytes, rows int) {
	const bytesPerWork, workPerRow, leastWork = 5, 4, 2000
	if m.dfa == nil && (m.program == nil || work > leastWork+bytes/bytesPerWork+rows*workPerRow) {
		m.dfa = newDFA(m.tree)
	}
}
