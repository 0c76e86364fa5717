package op

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/gospark/gospark/rdd/pattern"
)

// matchers finds the fast path of each *regexp.Regexp that one Site meets.
type matchers struct {
	patterns *sync.Map // by expression, shared by all tasks
	known    map[*regexp.Regexp]*pattern.Matcher
	last     *regexp.Regexp
	matcher  *pattern.Matcher
	indexes  []int
	arena    stringArena
	search
}

// maxMatchers bounds what is remembered for a function that compiles an expression for each row.
const maxMatchers = 256

// of returns nil if re has to do its own matching.
func (m *matchers) of(re *regexp.Regexp) *pattern.Matcher {
	if re == m.last {
		return m.matcher
	}
	matcher, ok := m.known[re]
	if !ok && len(m.known) < maxMatchers {
		matcher = m.newMatcher(re)
		m.known[re] = matcher
	}
	m.last, m.matcher = re, matcher
	return matcher
}

func (m *matchers) newMatcher(re *regexp.Regexp) *pattern.Matcher {
	if longest := reflect.ValueOf(re).Elem().FieldByName("longest"); !longest.IsValid() || longest.Bool() {
		return nil
	}
	p, ok := m.patterns.Load(re.String())
	if !ok {
		compiled, err := pattern.Compile(re.String())
		if err != nil {
			return nil
		}
		p, _ = m.patterns.LoadOrStore(re.String(), compiled)
	}
	return p.(*pattern.Pattern).Matcher()
}

func (m *matchers) submatch(re *regexp.Regexp, text string) []int {
	if matcher := m.of(re); matcher != nil {
		return matcher.Submatch(text)
	}
	return re.FindStringSubmatchIndex(text)
}

// all returns the indexes of up to n matches, one after another.
func (m *matchers) all(re *regexp.Regexp, text string, n int) []int {
	m.indexes = m.indexes[:0]
	if matcher := m.of(re); matcher != nil {
		m.indexes = matcher.AppendAll(m.indexes, text, n)
		return m.indexes
	}
	for _, match := range re.FindAllStringSubmatchIndex(text, n) {
		m.indexes = append(m.indexes, match...)
	}
	return m.indexes
}

// texts returns the text of every step-th pair of indexes, or nil if there are none.
func (m *matchers) texts(t *Task, text string, indexes []int, step int) []string {
	if len(indexes) == 0 {
		return nil
	}
	all := m.arena.open(t)
	start := len(all)
	for k := 0; k < len(indexes); k += 2 * step {
		all = append(all, text[max(indexes[k], 0):max(indexes[k+1], 0)])
	}
	m.arena.strings = all
	return all[start:len(all):len(all)]
}

//go:noinline
func matchString() *Op {
	patterns := new(sync.Map)
	return &Op{Name: "MatchString", Flags: Costly, Out: []Class{Bool}, StartTest: func(*Task) Test {
		m := &matchers{patterns: patterns, known: map[*regexp.Regexp]*pattern.Matcher{}}
		return func(s *Site, sel []int32, f Fork) (n int) {
			a, b := s.a.lanes(), s.b.lanes()
			if matcher := m.of(get[*regexp.Regexp](a, sel[0])); matcher != nil && a.stride == 0 && len(sel) > 1 {
				return m.deal(s, s.b, sel, f, matcher)
			}
			for k, i := range sel {
				re, text := get[*regexp.Regexp](a, i), get[string](b, i)
				matcher := m.of(re)
				n = f.deal(k, n, i, matcher != nil && matcher.Match(text) || matcher == nil && re.MatchString(text))
			}
			return n
		}
	}}
}

// onRegexp makes an operation of a method whose first argument is the text.
//
//go:noinline
func onRegexp[R any](name string, flags Flags, f func(s *Site, m *matchers, re *regexp.Regexp, text string, lane int32) R) *Op {
	patterns := new(sync.Map)
	return &Op{Name: name, Flags: flags | Costly, Out: []Class{classFor[R]()}, Start: func(*Task) Kernel {
		m := &matchers{patterns: patterns, known: map[*regexp.Regexp]*pattern.Matcher{}}
		return func(s *Site, sel []int32) {
			a, b, r := s.binary()
			for _, i := range sel {
				set(r, i, f(s, m, get[*regexp.Regexp](a, i), get[string](b, i), i))
			}
		}
	}}
}

// findSubmatch lets the Matcher search a whole batch when all its rows use one expression.
//
//go:noinline
func findSubmatch() *Op {
	patterns := new(sync.Map)
	return &Op{Name: "FindStringSubmatch", Flags: Fresh | Costly, Out: []Class{Slice}, Start: func(*Task) Kernel {
		m := &matchers{patterns: patterns, known: map[*regexp.Regexp]*pattern.Matcher{}}
		return func(s *Site, sel []int32) {
			a, b, r := s.binary()
			re := get[*regexp.Regexp](a, sel[0])
			if a.stride != 0 || len(sel) == 1 || m.of(re) == nil {
				for _, i := range sel {
					text := get[string](b, i)
					set(r, i, m.texts(s.Task, text, m.submatch(get[*regexp.Regexp](a, i), text), 1))
				}
				return
			}
			values, text := m.rows.of(s, s.b, sel)
			m.found, m.indexes = m.of(re).SelectSubmatch(m.found[:0], m.indexes[:0], values, text)
			for _, i := range sel {
				set(r, i, Header{})
			}
			width := 2 * (re.NumSubexp() + 1)
			for n, k := range m.found {
				set(r, sel[k], m.texts(s.Task, values[k], m.indexes[n*width:][:width], 1))
			}
		}
	}}
}

// regexpMethod returns a method of *regexp.Regexp, for a receiver that is not nil.
func regexpMethod(name string) *Op {
	switch name {
	case "MatchString":
		return matchString()
	case "FindStringSubmatch":
		return findSubmatch()
	case "FindString":
		return onRegexp(name, 0, func(_ *Site, m *matchers, re *regexp.Regexp, text string, _ int32) string {
			if at := m.submatch(re, text); at != nil {
				return text[at[0]:at[1]]
			}
			return ""
		})
	case "FindStringIndex", "FindStringSubmatchIndex":
		o := onRegexp(name, Fresh, func(s *Site, m *matchers, re *regexp.Regexp, text string, _ int32) []int {
			at := m.submatch(re, text)
			if at == nil {
				return nil
			}
			if name == "FindStringIndex" {
				at = at[:2]
			}
			return append(unsafe.Slice((*int)(s.pool.alloc(len(at))), len(at))[:0], at...)
		})
		o.Type = reflect.TypeFor[int]()
		return o
	case "FindAllStringSubmatch":
		o := onRegexp(name, Fresh, func(s *Site, m *matchers, re *regexp.Regexp, text string, i int32) [][]string {
			groups, width := m.texts(s.Task, text, m.all(re, text, get[int](s.In[2].lanes(), i)), 1), re.NumSubexp()+1
			if groups == nil {
				return nil
			}
			n := len(groups) / width
			return slices.AppendSeq(unsafe.Slice((*[]string)(s.pool.alloc(n)), n)[:0], slices.Chunk(groups, width))
		})
		o.Type = reflect.TypeFor[[]string]()
		return o
	case "FindAllString":
		return onRegexp(name, Fresh, func(s *Site, m *matchers, re *regexp.Regexp, text string, i int32) []string {
			return m.texts(s.Task, text, m.all(re, text, get[int](s.In[2].lanes(), i)), re.NumSubexp()+1)
		})
	case "ReplaceAllString", "ReplaceAllLiteralString":
		return onRegexp(name, 0, func(s *Site, m *matchers, re *regexp.Regexp, text string, i int32) string {
			with := get[string](s.In[2].lanes(), i)
			return replaceAll(s.Task, re, text, m.all(re, text, -1), with, name == "ReplaceAllString" && strings.Contains(with, "$"))
		})
	}
	return nil
}

func replaceAll(t *Task, re *regexp.Regexp, text string, matches []int, with string, expand bool) string {
	if len(matches) == 0 {
		return text
	}
	width, done := 2*(re.NumSubexp()+1), 0
	buf := t.open(len(text) + len(matches)/width*len(with))
	for ; len(matches) > 0; matches = matches[width:] {
		buf = append(buf, text[done:matches[0]]...)
		if expand {
			buf = re.ExpandString(buf, with, text, matches[:width])
		} else {
			buf = append(buf, with...)
		}
		done = matches[1]
	}
	return t.close(append(buf, text[done:]...))
}
