package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The parts of the patterns that read a program's own log. They are printed, so they stay simple.
const (
	gapPattern = `[\s:|\]-]+`
	// A word of a source, which is a thread, a service or a logger, never has half of a pair of brackets.
	wordPattern   = `(?:[^\s\[\]]+?|(?:[^\s\[\]]*\[[^\]]*\])+?)`
	sourcePattern = `\[??(?P<source>` + wordPattern + `)`
	// The gap before a message leaves it any minus sign.
	messagePattern = `[:,]?\s*(?:[|:-] )?(?P<message>.*\S)?`

	// The log of glog, and so of Kubernetes.
	glogLevel, glogStamp, glogSource = `(?P<level>[IWEF])`, `\d{4} \d\d:\d\d:\d\d\.\d+`, ` +\d+ (?P<source>\S+)\]`
	glogLayout                       = "0102 15:04:05"
	epochStamp                       = `1\d{9}\.\d{3,}`
	// otherStamp finds a line that seems to start with a time of any form.
	otherStamp = `^\S.{0,24}\d\d:\d\d:\d\d`

	gitStart = `commit [0-9a-f]{7}`
	gitHead  = `^commit (?P<commit>\w+).*?\nAuthor: +(?P<author>[^\n]*) <(?P<email>[^\n]*)>\n\w*Date: +(?P<time>[^\n]*)(?:\n\w[^\n]*)*`

	// headBytes is how far into a line its message surely starts.
	headBytes = 120
)

// A textLayout reads lines that have a time, perhaps a level, and a message.
type textLayout struct {
	stamp   string // matches the date and clock
	head    string // matches up to the end of the time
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
		heads[i] = headOf(line)
	}
	for _, date := range clockedDates() {
		if countMatches(date, heads) <= best.matched {
			continue
		}
		weekday, zone := aroundClock(date, heads)
		stamp := weekday + date + zone
		timed := `\[?(?P<time>` + stamp + `)\]?`
		// consider counts the lines that start as tried does. Those that start as before does will be read.
		consider := func(tried, before string) {
			if best.matched == len(heads) {
				return
			}
			// A later layout says less, so it must read clearly more.
			if n := countMatches("^"+tried+timed, heads); n > best.matched+best.matched/50 {
				best = textLayout{date, "^" + before + timed, withoutGroups("^" + before + `\[?` + weekday + date), n}
			}
		}
		consider("", "")
		for _, rest := range []string{gapPattern, gapPattern + sourcePattern + gapPattern} {
			// Any word in the place of these levels is one too, and must not join the record before it.
			consider(`(?:\[ *)?`+levelGroup(levelWords(strings.ToUpper, everyFamily))+rest, `(?:\[ *)?(?P<level>[A-Z]+\d?)`+rest)
			consider(`(?:\[ *)?`+levelGroup(levelWords(anyCase, everyFamily))+rest, `(?:\[ *)?(?P<level>[A-Za-z]+\d?)`+rest)
		}
		consider(sourcePattern+gapPattern, sourcePattern+gapPattern)
	}
	for _, known := range [][3]string{{glogLevel, glogStamp, glogSource}, {"", epochStamp, " "}} {
		head := "^" + known[0] + "(?P<time>" + known[1] + ")" + known[2]
		if n := countMatches(head, heads); n > best.matched {
			best = textLayout{stamp: known[1], head: head, start: withoutGroups("^" + known[0] + known[1]), matched: n}
		}
	}
	return best
}

func withoutGroups(expr string) string {
	return regexp.MustCompile(`\(\?P<\w+>`).ReplaceAllString(expr, "(?:")
}

func headOf(line string) string { return line[:min(len(line), headBytes)] }

func countMatches(expr string, lines []string) (n int) {
	re := regexp.MustCompile(expr)
	for _, line := range lines {
		if re.MatchString(line) {
			n++
		}
	}
	return n
}

func (o *opening) text() ([]string, error) {
	if isGitLog(o.lines) {
		return o.gitLog()
	}
	layout := o.textLayout()
	if layout.matched == 0 {
		return nil, fmt.Errorf("found no lines that start with a date and a time in %s", strings.Join(o.Paths, ", "))
	}
	timed := regexp.MustCompile(layout.head)
	untimed := slices.DeleteFunc(slices.Clone(o.lines), func(line string) bool { return timed.MatchString(headOf(line)) })
	if i := slices.IndexFunc(untimed, regexp.MustCompile(otherStamp).MatchString); i >= 0 {
		o.remark = fmt.Sprintf("A line with a time of another form joins the record before it, as does %.50q.", untimed[i])
	}
	if !strings.Contains(layout.head, "<level>") {
		layout.head = strings.TrimSuffix(layout.head, " ")
		layout.head += levelAfter(layout.head, o.lines)
	}
	members := o.groupMembers(regexp.MustCompile(layout.head), o.probes)
	if layout.stamp == glogStamp {
		members[1] = member{key: "time", typ: "time.Time", layout: glogLayout}
	}
	if len(untimed) > 0 {
		// Lines with no time, such as a stack trace's, join the record before them.
		start := layout.start
		if o.coloured {
			start = `^(?:\S.{0,80}?)?` + layout.stamp
		}
		return o.entries("", "", members, o.multilineFile(start)+".ParseRegexp", literal("(?s)"+layout.head+messagePattern))
	}
	return o.entries("", "", members, o.textFile()+".ParseRegexp", literal(layout.head+messagePattern))
}

// groupMembers returns a field for each group of head, which has the records' time, and one for the message.
func (o *opening) groupMembers(head *regexp.Regexp, records []string) (members []member) {
	var stamps []string
	for _, record := range records {
		if groups := head.FindStringSubmatch(record[:min(len(record), 8*headBytes)]); groups != nil {
			stamps = append(stamps, groups[head.SubexpIndex("time")])
		}
	}
	for _, name := range slices.Concat(head.SubexpNames()[1:], []string{"message"}) {
		if members = append(members, member{key: name, typ: "string"}); name == "time" {
			members[len(members)-1] = o.chooseTime(stamps)
		}
	}
	return members
}

func isGitLog(lines []string) bool {
	return len(lines) > 0 && strings.HasPrefix(lines[0], "commit ") && countMatches("(?s)"+gitHead, []string{firstCommit(lines)}) > 0
}

// firstCommit joins enough lines to hold a commit's headers.
func firstCommit(lines []string) string { return strings.Join(lines[:min(len(lines), 8)], "\n") }

// gitLog reads the output of git log, whose records start some lines before their time.
func (o *opening) gitLog() ([]string, error) {
	start := "^" + gitStart
	if o.coloured {
		start = `^(?:\x1b\[[\d;]*m)?` + gitStart
	}
	members := o.groupMembers(regexp.MustCompile("(?s)"+gitHead), []string{firstCommit(o.lines)})
	return o.entries("", "", members, o.multilineFile(start)+".ParseRegexp", literal("(?s)"+gitHead+`\s*(?P<message>.*\S)?`))
}

func (o *opening) multilineFile(start string) string {
	return o.plain("sc.MultilineFile(" + literal(start) + ", " + o.arguments() + ")")
}
