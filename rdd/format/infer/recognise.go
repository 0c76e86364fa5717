package infer

import (
	"reflect"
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
	case timed > 0 && timed >= o.count(func(line string) bool { return line[0] > ' ' })/4:
		return "text"
	}
	return "lines"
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
	return plainHost && !isLevel(r.Host) && r.App != "" && !isLevel(firstWord) && (r.PID != 0 || firstWord == r.App)
}
