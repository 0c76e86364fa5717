package infer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gospark/gospark/rdd/format/times"
)

const (
	clockPattern  = `\d?\d:\d\d:\d\d(?:[.,]\d+)?`
	offsetPattern = `(?:Z| ?[+-]\d\d:?\d\d| UTC)`
	yearPattern   = ` (?:19|20)\d\d\b`
	// namePattern stands for any word that times.IsZone.
	namePattern = ` [A-Z]{3,4}\b`
)

// clockedDates are the patterns of a date and a clock, to which more may belong.
func clockedDates() []string {
	twoDigitClock := strings.Replace(clockPattern, "?", "", 1)
	return []string{
		`\d{4}[-/.]\d\d[-/.]\d\d[T ]` + twoDigitClock,
		`\d\d?[-/ ][A-Z][a-z]{2}[-/ ]\d{4}[: ]` + clockPattern,
		`[A-Z][a-z]{2} +\d\d?,? \d{4},? ` + clockPattern,
		`[A-Z][a-z]{2} +\d\d? ` + twoDigitClock,
		`\d\d? [A-Z][a-z]{2} ` + twoDigitClock,
		`\d\d?[-/.]\d\d?[-/.]\d{2,4},? ` + clockPattern,
	}
}

// aroundClock returns patterns for the weekday that the lines give before a date, and the zone, year and so on after its clock.
// What they all give is required, so that no part of a time can be matched as the text after it.
func aroundClock(date string, lines []string) (before, after string) {
	bare, clock := regexp.MustCompile(date), times.NewParser("", time.UTC)
	type cut struct {
		line       string
		start, end int
	}
	var cuts []cut
	weekdays := 0
	weekday := regexp.MustCompile(`\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +$`)
	for _, line := range lines {
		if at := bare.FindStringIndex(line); at != nil {
			if cuts = append(cuts, cut{line, at[0], at[1]}); weekday.MatchString(line[:at[0]]) {
				weekdays++
			}
		}
	}
	occurring := func(pattern string, n int) string {
		if n == len(cuts) {
			return pattern
		}
		return "(?:" + pattern + ")?"
	}
	if weekdays > 0 {
		before = occurring(`[A-Z][a-z]{2},? +`, weekdays)
	}
	for _, part := range []struct {
		pattern string
		// mistakable says that a message could start so, unless most lines do.
		mistakable bool
	}{
		{` [AP]M\b`, false}, {yearPattern, true}, {namePattern, false}, {offsetPattern, false},
		{`[+-]\d\d?\b`, false}, {` [+-][01]\d\b`, true}, {yearPattern, true},
		// Go, Java and JavaScript go on to name the zone.
		{` [+-]\d+\b`, true}, {namePattern, false}, {` m=\+[\d.]+`, false}, {`\[\w+/[\w/]+\]`, false}, {` \([\w ]+ Time\)`, false},
	} {
		pattern, longer := part.pattern, slices.Clone(cuts)
		var found []string
		impossible := false
		re := regexp.MustCompile("^" + pattern)
		for i, c := range cuts {
			more := re.FindString(c.line[c.end:])
			if more == "" || pattern == namePattern && !times.IsZone(more[1:]) {
				continue
			}
			if _, err := clock.Parse(c.line[c.start : c.end+len(more)]); err == nil || errors.Is(err, times.ErrZone) || errors.Is(err, times.ErrAmbiguous) {
				longer[i].end, found = c.end+len(more), append(found, more)
			} else {
				impossible = true
			}
		}
		n := len(found)
		switch {
		case impossible && pattern == offsetPattern && 10*n < 9*len(cuts): // they are messages that start with a signed number
		case n == 0 && pattern == offsetPattern && !strings.Contains(after, namePattern):
			after += pattern + "?" // for the lines that were not sampled
		case n == 0, part.mistakable && 10*n < 9*len(cuts):
		case pattern == namePattern && n < len(cuts):
			slices.Sort(found)
			after, cuts = after+occurring("(?:"+strings.Join(slices.Compact(found), "|")+`)\b`, n), longer
		default:
			after, cuts = after+occurring(pattern, n), longer
		}
	}
	return before, after
}

// isPartOfTime reports whether a word after a clock says more about the time.
func isPartOfTime(word string) bool {
	word = strings.TrimSuffix(word, ":")
	return times.IsZone(word) || word == "AM" || word == "PM" || len(word) > 2 && word[0] == '-' && word[1]-'0' < 10
}

// chooseTime picks the type of a log's times, which are in the order of its lines.
func (o *opening) chooseTime(stamps []string) member {
	s := o.newSurvey("")
	t := s.root.member("time")
	for _, stamp := range stamps {
		s.records++
		s.scalar(t, stamp)
	}
	m := chooseScalar(t, false)
	if len(stamps) == 0 {
		return m
	}
	first, last := stamps[0], stamps[len(stamps)-1]
	if _, err := s.clocks[0].Parse(first); errors.Is(err, times.ErrZone) {
		m.comment = "its zone's abbreviation could mean several: name the zone with --tz, and this can be a time.Time"
	}
	// Spark and Hadoop put a short year first. The day is the end that changes.
	const yearFirst = "06/01/02 15:04:05"
	_, firstErr := time.Parse(yearFirst, first)
	_, lastErr := time.Parse(yearFirst, last)
	switch {
	case firstErr != nil || lastErr != nil || first[:2] != last[:2]:
	case first[6:8] != last[6:8]:
		m = member{key: m.key, typ: "time.Time", layout: yearFirst}
	default:
		m = member{key: m.key, typ: "string", comment: fmt.Sprintf("%q may start with its year: use time.Time `layout:%q`, or else %q or %q",
			first[:8], yearFirst, times.DayFirst, times.MonthFirst)}
	}
	return m
}
