package format

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/pattern"
)

var errNoMatch = errors.New("the pattern does not match")

// Regexp returns a parser of lines that match expr. Its named groups fill the
// fields of the struct t by name, and its other groups fill the other fields in
// order. If t is no struct, it takes the first group, or else the whole match.
func Regexp(t *column.Type, expr string, o Options) (*Parser, error) {
	compiled, err := pattern.Compile(expr)
	if err != nil {
		return nil, err
	}
	names := compiled.Regexp().SubexpNames()
	var binding *field.Binding
	groups := [][]int{{min(1, len(names)-1)}}
	if t.Kind != column.Struct {
		binding, err = field.Whole(t, "regexp")
	} else if binding, err = field.Bind(t, "regexp"); err == nil {
		groups, err = assignGroups(binding, names)
	}
	if err != nil {
		return nil, err
	}
	return newParser(binding, o, func(r *Reader) grammar {
		return &regexpGrammar{Reader: r, matcher: compiled.Matcher(), groups: groups, width: 2 * len(names), slot: r.table.NewSlot()}
	}), nil
}

// assignGroups returns the groups of each field. Alternatives may give it several of one name.
func assignGroups(binding *field.Binding, names []string) ([][]int, error) {
	groups, chosen := make([][]int, len(binding.Fields)), binding.Assign(names)
	var unnamed []int
	for group, name := range names[1:] {
		if name == "" {
			unnamed = append(unnamed, group+1)
		}
		for f := range groups {
			if name != "" && chosen[f] >= 0 && names[chosen[f]] == name {
				groups[f] = append(groups[f], group+1)
			}
		}
	}
	if len(unnamed) == len(names)-1 && len(unnamed) > len(groups) {
		return nil, fmt.Errorf("the pattern has %d groups, but %s has only %d fields; write (?:...) for a group that fills none", len(unnamed), binding.Type.Name, len(groups))
	}
	for f := range groups {
		if groups[f] == nil && len(unnamed) > 0 {
			groups[f], unnamed = unnamed[:1], unnamed[1:]
		}
	}
	if !slices.ContainsFunc(groups, func(g []int) bool { return g != nil }) {
		return nil, fmt.Errorf("no group of the pattern fills a field of %s; write one as (?P<%s>...)", binding.Type.Name, binding.Fields[0].Name)
	}
	return groups, nil
}

type regexpGrammar struct {
	*Reader
	matcher *pattern.Matcher
	groups  [][]int
	width   int // indexes for each match
	slot    int
	matched []int32
	indexes []int
}

// read is reached only by lines that do not match.
func (g *regexpGrammar) read(int, string) error { return errNoMatch }

func (g *regexpGrammar) find() {
	g.matched, g.indexes = g.matcher.SelectSubmatch(g.matched[:0], g.indexes[:0], g.lines, g.text)
	next := g.matched
	for row, line := range g.lines {
		matched := len(next) > 0 && int(next[0]) == row
		if matched {
			next = next[1:]
		}
		if !matched || isBlank(line) || len(line) > field.MaxLine {
			g.readSlowly(row)
		}
	}
}

func (g *regexpGrammar) fill() {
	spans := g.table.Column(g.slot)
	for f, groups := range g.groups {
		clear(spans)
		for _, group := range slices.Backward(groups) {
			for i, row := range g.matched {
				if at := g.indexes[i*g.width+2*group:]; at[0] >= 0 && at[1] <= field.MaxLine {
					spans[row] = field.NewSpan(at[0], at[1], field.Text)
				}
			}
		}
		g.builder.Fill(f, spans)
	}
}
