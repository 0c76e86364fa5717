package infer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The parts of the patterns that read a program's own log. They are printed, so they stay simple.
const (
	clockPattern = `\d\d:\d\d:\d\d(?:[.,]\d+)?`
	zonePattern  = `(?:Z| ?[+-]\d\d:?\d\d| UTC)?`
	gapPattern   = `[\s:|-]+`
	// A thread, a service or a logger may stand between the time and the level.
	sourcePattern = `(?P<source>\[[^\]]*\]|\S+)`
	// The gap before a message leaves it any minus sign.
	messagePattern = `:?\s*(?:[|:-] )?(?P<message>.*\S)?`

	levelWords = " trace trc debug dbg fine finer finest config verbose info inf information notice log warn warning wrn error err severe fatal ftl crit critical alert emerg panic "

	// headBytes is how far into a line its message surely starts.
	headBytes = 120
)

// A textLayout reads lines that have a time, perhaps a level, and a message.
type textLayout struct {
	stamp   string // matches the time
	head    string // matches up to the message
	start   string // matches up to the time, and has no groups
	matched int    // how many of the probes
}

func (o *opening) textLayout() textLayout {
	if o.layout == nil {
		o.layout = new(findTextLayout(o.probes))
	}
	return *o.layout
}

// findTextLayout returns the layout that tells most about the most lines.
func findTextLayout(lines []string) (best textLayout) {
	heads := make([]string, len(lines))
	for i, line := range lines {
		heads[i] = line[:min(len(line), headBytes)]
	}
	for _, stamp := range []string{
		`\d{4}[-/.]\d\d[-/.]\d\d[T ]` + clockPattern + zonePattern,
		`\d\d?[-/ ][A-Z][a-z]{2}[-/ ]\d{4}[: ]` + clockPattern + zonePattern,
		`(?:[A-Z][a-z]{2} )?[A-Z][a-z]{2} +\d\d? ` + clockPattern + `(?: \d{4})?`,
		`\d\d?[-/.]\d\d?[-/.]\d{2,4},? \d?` + strings.TrimPrefix(clockPattern, `\d`) + `(?: [AP]M)?`,
	} {
		if countMatches(stamp, heads) <= best.matched {
			continue
		}
		timed, level := `\[?(?P<time>`+stamp+`)\]?`, levelPattern(heads)
		consider := func(before, after string) {
			head := "^" + before + timed + after
			// A later layout says less, so it must read clearly more.
			if n := countMatches(head, heads); n > best.matched+best.matched/50 {
				start := regexp.MustCompile(`\(\?P<\w+>`).ReplaceAllString("^"+before+`\[?`+stamp, "(?:")
				best = textLayout{stamp, head, start, n}
			}
		}
		consider("", gapPattern+level)
		consider(level+gapPattern, "")
		consider("", gapPattern+sourcePattern+gapPattern+level)
		consider(level+gapPattern+sourcePattern+gapPattern, "")
		if strings.HasSuffix(best.head, timed+gapPattern+level) {
			consider("", "(?:"+gapPattern+level+")?")
		}
		consider("", "")
		consider(sourcePattern+gapPattern, "")
	}
	return best
}

// levelPattern matches the usual levels and those that the lines use, spelt as they spell them.
func levelPattern(lines []string) string {
	var levels []string
	spell := strings.ToUpper
	for _, line := range lines {
		all := strings.FieldsFunc(line, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' })
		if i := slices.IndexFunc(all, isLevel); i >= 0 {
			if levels = append(levels, all[i]); len(levels) == 1 && all[i] == strings.ToLower(all[i]) {
				spell = strings.ToLower
			}
		}
	}
	for _, usual := range []string{"debug", "info", "warn", "warning", "error", "fatal"} {
		levels = append(levels, spell(usual))
	}
	slices.SortFunc(levels, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return `\[?(?P<level>` + strings.Join(slices.Compact(levels), "|") + `)\b(?: *\])?`
}

func countMatches(expr string, lines []string) (n int) {
	re := regexp.MustCompile(expr)
	for _, line := range lines {
		if re.MatchString(line) {
			n++
		}
	}
	return n
}

func isLevel(word string) bool {
	return word != "" && strings.Contains(levelWords, " "+strings.ToLower(word)+" ")
}

func (o *opening) text() ([]string, error) {
	layout := o.textLayout()
	if layout.matched == 0 {
		return nil, fmt.Errorf("found no lines that start with a time in %s", strings.Join(o.Paths, ", "))
	}
	s, head, continued := newSurvey(""), regexp.MustCompile(layout.head), false
	for _, line := range o.lines[:min(len(o.lines), 10*probeLines)] {
		continued = continued || !head.MatchString(line[:min(len(line), headBytes)])
	}
	for _, line := range o.probes {
		if groups := head.FindStringSubmatch(line[:min(len(line), headBytes)]); groups != nil {
			s.records++
			s.scalar(s.root.member("time"), groups[head.SubexpIndex("time")])
		}
	}
	var members []member
	for _, name := range append(head.SubexpNames()[1:], "message") {
		if members = append(members, member{key: name, typ: "string"}); name == "time" {
			members[len(members)-1] = chooseScalar(s.root.member(name), false)
		}
	}
	if continued || layout.matched < len(o.probes) {
		// Lines with no time, such as a stack trace's, join the record before them.
		start := layout.start
		if o.coloured {
			start = `^(?:\S.{0,80}?)?` + layout.stamp
		}
		lines := o.plain("sc.MultilineFile(" + literal(start) + ", " + o.arguments() + ")")
		return o.entries("", members, lines+".ParseRegexp", literal("(?s)"+layout.head+messagePattern))
	}
	return o.entries("", members, o.textFile()+".ParseRegexp", literal(layout.head+messagePattern))
}
