// Package logtext has the small text functions that log questions keep needing.
//
// Those that build a new string also have an Append form, for callers that keep their own buffer.
package logtext

import (
	"strings"

	"github.com/gospark/gospark/rdd/pattern"
	"github.com/gospark/gospark/rdd/scan"
)

// Field is awk's $n: the whole line for 0, and "" past the end. A negative n counts back from the end.
func Field(line string, n int) string {
	if n == 0 {
		return line
	}
	if n > 0 {
		n--
	}
	field, _ := scan.Blanks().Field(line, n)
	return field
}

// An Extractor keeps the expressions that it has compiled. The zero value is ready, and serves one goroutine.
type Extractor struct {
	expr     string
	matcher  *pattern.Matcher
	matchers map[string]*pattern.Matcher
}

// Extract returns what the first group of the regular expression expr matches in s, or the
// whole match if it has no group, or "" if it does not match. It panics if expr is malformed.
func (e *Extractor) Extract(s, expr string) string {
	if e.matcher == nil || expr != e.expr {
		e.use(strings.Clone(expr))
	}
	match := e.matcher.Submatch(s)
	if len(match) > 2 {
		match = match[2:]
	}
	if match == nil || match[0] < 0 {
		return ""
	}
	return s[match[0]:match[1]]
}

func (e *Extractor) use(expr string) {
	const mostKept = 32
	matcher := e.matchers[expr]
	if matcher == nil {
		compiled, err := pattern.Compile(expr)
		if err != nil {
			panic("Extract: " + err.Error())
		}
		if e.matchers == nil || len(e.matchers) == mostKept {
			e.matchers = make(map[string]*pattern.Matcher)
		}
		matcher = compiled.Matcher()
		e.matchers[expr] = matcher
	}
	e.expr, e.matcher = expr, matcher
}

// rewritten returns what rewrite appends for s, sharing s where that is a prefix of it.
func rewritten(s string, rewrite func(dst []byte, s string) []byte) string {
	result := rewrite(make([]byte, 0, 256), s)
	if len(result) <= len(s) && string(result) == s[:len(result)] {
		return s[:len(result)]
	}
	return string(result)
}

func isDigit(b byte) bool  { return b-'0' < 10 }
func isLetter(b byte) bool { return b|0x20-'a' < 26 }
func isAlnum(b byte) bool  { return isDigit(b) || isLetter(b) }
func isHex(b byte) bool    { return isDigit(b) || b|0x20-'a' < 6 }

// span returns the length of the longest prefix of s whose bytes all pass ok.
func span(s string, ok func(byte) bool) int {
	n := 0
	for n < len(s) && ok(s[n]) {
		n++
	}
	return n
}

// uuidLength is the length of a UUID in its usual spelling.
const uuidLength = 36

func startsWithUUID(s string) bool {
	if len(s) < uuidLength || s[8] != '-' || s[13] != '-' || s[18] != '-' || s[23] != '-' {
		return false
	}
	return span(s[:uuidLength], func(b byte) bool { return isHex(b) || b == '-' }) == uuidLength
}
