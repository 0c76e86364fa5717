package infer

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format"
)

// recognise names the sample's format. Logs are often half broken, so a format need not read every line.
func (o *opening) recognise() string {
	if len(o.probes) == 0 {
		return "lines"
	}
	most := func(n int) bool { return 2*n >= len(o.probes) }
	objects, pairs := o.count(isJSON), o.count(isLogfmt)
	switch {
	case isGitLog(o.lines):
		return "text"
	case most(objects), isJSONDocument(o.lines):
		return "json"
	case most(countRecords(format.Access, o.probes, func(format.AccessRecord) bool { return true })):
		return "access"
	case most(countRecords(format.Syslog, o.probes, isSyslog)):
		return "syslog"
	case most(pairs):
		return "logfmt"
	}
	timed := o.textLayout().matched
	switch {
	case o.isTable(most(timed)):
		return "csv"
	case objects > 0 && objects >= max(timed, pairs, len(o.probes)/10):
		return "json"
	case pairs > 0 && pairs >= max(timed, len(o.probes)/5):
		return "logfmt"
	case !most(timed) && o.hasTimeInsideStanzas():
		return "lines"
	case timed > 0 && timed >= o.count(func(line string) bool { return line[0] > ' ' })/4:
		return "text"
	}
	return "lines"
}

// stanzaStart returns a pattern for the first line's first word, if that seems to start each of several records of many lines.
func (o *opening) stanzaStart() string {
	lines := o.lines[:min(len(o.lines), 10*probeLines)]
	word, _, _ := strings.Cut(lines[0], " ")
	start := "^" + regexp.QuoteMeta(strings.ToValidUTF8(word, ""))
	if label, _, _ := strings.Cut(word, ":"); len(word) < 3 || len(word) > 40 || isLevel(label) {
		return ""
	}
	if n := countMatches(start, lines); n < 2 || 2*n > len(lines) {
		return ""
	}
	return start
}

// hasTimeInsideStanzas reports whether the time is on a labelled line of records that start with another.
func (o *opening) hasTimeInsideStanzas() bool {
	head := o.textLayout().head
	return strings.HasPrefix(head, "^"+sourcePattern) && countMatches(head, o.lines[:1]) == 0 && o.stanzaStart() != ""
}

// adviceOnLines says what can be done with text of no known format.
func (o *opening) adviceOnLines() string {
	if len(o.lines) == 0 {
		return ""
	}
	advice := "No format was recognised, so each line is a record; ParseRegexp can give it fields.\n"
	if start := o.stanzaStart(); start != "" {
		return advice + "Its records may span lines: try sc.MultilineFile(" + literal(start) + ", " + o.arguments() + ")."
	}
	return advice + "If records span lines, sc.MultilineFile joins them."
}

func (o *opening) count(fits func(line string) bool) (n int) {
	for _, line := range o.probes {
		if fits(line) {
			n++
		}
	}
	return n
}

// countRecords counts the lines that a parser reads as a convincing record.
func countRecords[T any](newParser func(*column.Type, format.Options) (*format.Parser, error), lines []string, convincing func(T) bool) (n int) {
	t := column.TypeFor[T]()
	parser, err := newParser(t, format.Options{Zone: time.UTC})
	if err != nil {
		return 0
	}
	batch := column.NewBatch(column.TypeFor[string](), column.Mask{true})
	column.Wrap(batch.Vectors[0], lines)
	batch.Rows = len(lines)
	var records []T
	parser.Start(column.All(t), &column.Report{}).Parse(batch).CopyOut(t, reflect.ValueOf(&records).Elem(), &column.Copier{KeepStrings: true})
	return len(slices.DeleteFunc(records, func(r T) bool { return !convincing(r) }))
}

// isSyslog tells a host and a tag from a level and a logger, which stand in the same places.
func isSyslog(r format.SyslogRecord) bool {
	if r.Severity != "" {
		return true
	}
	plainHost := r.Host != "" && strings.Trim(strings.ToLower(r.Host), "abcdefghijklmnopqrstuvwxyz0123456789.-_:") == "" && r.Host != "-"
	firstWord, _, _ := strings.Cut(r.App, " ")
	return plainHost && !isLevel(r.Host) && !isPartOfTime(r.Host) && r.App != "" && !isLevel(firstWord) && (r.PID != 0 || firstWord == r.App)
}
