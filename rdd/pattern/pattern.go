// Package pattern matches regular expressions, with the results of package regexp.
package pattern

import "regexp"

// A Pattern is a compiled regular expression. It is immutable.
type Pattern struct{ re *regexp.Regexp }

// Compile parses a regular expression as regexp.Compile does.
func Compile(expr string) (*Pattern, error) {
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	return &Pattern{re: re}, nil
}

// Regexp returns the same expression as package regexp has it, for its groups' names and number.
func (p *Pattern) Regexp() *regexp.Regexp { return p.re }

// A Matcher runs a Pattern. It holds scratch space, so it serves one goroutine.
type Matcher struct{ re *regexp.Regexp }

// Matcher returns a new Matcher of p.
func (p *Pattern) Matcher() *Matcher { return &Matcher{re: p.re} }

// Match is regexp's MatchString.
func (m *Matcher) Match(s string) bool { return m.re.MatchString(s) }

// Submatch is regexp's FindStringSubmatchIndex, but the result lasts only until the Matcher's next use.
func (m *Matcher) Submatch(s string) []int { return m.re.FindStringSubmatchIndex(s) }

// AppendAll appends to dst the indexes of regexp's FindAllStringSubmatchIndex, one match after another.
func (m *Matcher) AppendAll(dst []int, s string, n int) []int {
	for _, match := range m.re.FindAllStringSubmatchIndex(s, n) {
		dst = append(dst, match...)
	}
	return dst
}

// Select appends to dst the indexes of the rows that match. If text is not
// empty, the rows must be ascending slices of it, and it is searched in one pass.
func (m *Matcher) Select(dst []int32, rows []string, text string) []int32 {
	for i, row := range rows {
		if m.Match(row) {
			dst = append(dst, int32(i))
		}
	}
	return dst
}

// SelectSubmatch is Select that also appends each matching row's Submatch to indexes.
func (m *Matcher) SelectSubmatch(dst []int32, indexes []int, rows []string, text string) ([]int32, []int) {
	for i, row := range rows {
		if match := m.Submatch(row); match != nil {
			dst, indexes = append(dst, int32(i)), append(indexes, match...)
		}
	}
	return dst, indexes
}
