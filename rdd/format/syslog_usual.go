package format

import (
	"slices"

	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/internal/swar"
	"github.com/gospark/gospark/rdd/scan"
)

// headers measures the usual syslog line, "time host app[pid]: message", a word at a time
// for a whole batch. Tags vary too much from line to line for package shape to help.
type headers struct {
	space, bracket *scan.Finder
	rests          []string
	// For each row, the lengths of its time, host, tag and app, or -1. A tag without a pid has no length of app.
	times, hosts, tags, apps []int
}

func newHeaders() headers { return headers{space: scan.NewFinder(" "), bracket: scan.NewFinder("[")} }

func resized[T any](values []T, n int) []T { return slices.Grow(values[:0], n)[:n] }

func (h *headers) measure(lines []string) {
	n := len(lines)
	h.rests, h.times, h.hosts, h.tags, h.apps = resized(h.rests, n), resized(h.times, n), resized(h.hosts, n), resized(h.tags, n), resized(h.apps, n)
	rests := h.rests
	for row, line := range lines {
		end := -1
		if line != "" && line[0] != ' ' && line[0] != '<' && line[len(line)-1] != ' ' && len(line) <= field.MaxLine {
			end = stampEnd(line, 0)
		}
		h.times[row], rests[row] = end, line[min(end+1, len(line)):]
	}
	h.space.IndexEach(h.hosts, rests)
	for row, host := range h.hosts {
		rests[row] = rests[row][host+1:]
	}
	h.space.IndexEach(h.tags, rests)
	for row, tag := range h.tags {
		rests[row] = rests[row][:tag+1]
	}
	h.bracket.IndexEach(h.apps, rests)
}

func (g *syslogGrammar) find() {
	g.severities = resized(g.severities, len(g.lines))
	clear(g.severities)
	h, t := &g.headers, &g.table
	h.measure(g.lines)
	stamps, hosts, apps, pids, messages := t.Column(syslogTime), t.Column(syslogHost), t.Column(syslogApp), t.Column(syslogPID), t.Column(syslogMessage)
	for row, line := range g.lines {
		host := h.times[row] + 1
		tag := host + h.hosts[row] + 1
		colon := tag + h.tags[row] - 1
		if host <= 0 || tag <= host+1 || colon <= tag || colon-tag >= maxTagBytes || line[tag-2] == ':' || line[colon] != ':' {
			g.readSlowly(row)
			continue
		}
		appEnd := colon
		if h.apps[row] >= 0 {
			if appEnd = tag + h.apps[row]; appEnd == tag || line[colon-1] != ']' || !endsInDigits(line[:colon-1], colon-appEnd-2) {
				g.readSlowly(row)
				continue
			}
			pids[row] = field.NewSpan(appEnd+1, colon-1, field.Integer)
		}
		stamps[row], hosts[row] = field.NewSpan(0, host-1, field.Text), field.NewSpan(host, tag-1, field.Text)
		apps[row], messages[row] = field.NewSpan(tag, appEnd, field.Text), field.NewSpan(colon+2, len(line), field.Text)
	}
}

// endsInDigits reports whether the last n bytes of s are digits, and n is from 1 to 8.
func endsInDigits(s string, n int) bool {
	if len(s) < 8 || uint(n-1) >= 8 {
		return false
	}
	w := (swar.Load(s[len(s)-8:]) ^ '0'*swar.Ones) >> (uint(64-8*n) & 63)
	return (w|(w+0x76*swar.Ones))&swar.Highs == 0
}
