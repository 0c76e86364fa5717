package infer

import (
	"slices"
	"strings"

	"github.com/gospark/gospark/rdd/format"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/jsonlex"
)

type pair struct{ key, value string }

// logfmtPairs returns a line's keys and values. A bare key is true, unless it is more likely a stray word.
func logfmtPairs(line string) (pairs []pair, ok bool) {
	var flags []pair
	err := format.Pairs(line, func(key string, value field.Span) {
		switch value.Kind() {
		case field.Flag:
			flags = append(flags, pair{key, "true"})
		case field.Escaped:
			pairs = append(pairs, pair{key, jsonlex.Unescape(value.In(line))})
		default:
			pairs = append(pairs, pair{key, value.In(line)})
		}
	})
	if len(flags) <= 2 && len(flags) < len(pairs) {
		pairs = append(pairs, slices.DeleteFunc(flags, func(p pair) bool { return strings.Trim(p.key, "abcdefghijklmnopqrstuvwxyz_") != "" })...)
	}
	return pairs, err == nil
}

// isLogfmt is stricter than the parser: the line starts with a pair, and pairs are most of it.
func isLogfmt(line string) bool {
	pairs, words := 0, 0
	err := format.Pairs(line, func(key string, value field.Span) {
		switch {
		case value.Kind() != field.Flag && !strings.ContainsAny(key, ",;?"):
			pairs++
		case pairs == 0:
			words = len(line)
		default:
			words++
		}
	})
	return err == nil && pairs >= words
}

func (o *opening) logfmt() ([]string, error) {
	s := o.newSurvey("")
	for _, line := range o.lines {
		if pairs, ok := logfmtPairs(line); ok {
			s.records++
			for _, p := range pairs {
				s.scalar(s.root.member(p.key), p.value)
			}
		}
	}
	return o.entries("logfmt", allKeys, s.members(&s.root, "logfmt"), o.textFile()+".ParseLogfmt", "")
}
