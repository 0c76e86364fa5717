package format

import (
	"math/bits"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/internal/swar"
	"github.com/gospark/gospark/rdd/scan"
)

// markHeaders finds the spaces and brackets that come just after each line's time. A line that starts or ends oddly gets none.
func (g *syslogGrammar) markHeaders() {
	g.rests, g.heads = column.Scratch(g.rests, len(g.lines)), column.Scratch(g.heads, len(g.lines))
	rests := g.rests[:len(g.lines)]
	for row, line := range g.lines {
		rest := ""
		if line != "" && line[0] != ' ' && line[0] != '<' && line[len(line)-1] != ' ' && len(line) <= field.MaxLine {
			if end := stampEnd(line, 0); uint(end) < uint(len(line)) {
				rest = line[end+1:]
			}
		}
		rests[row] = rest
	}
	scan.Heads(g.heads, rests, ' ', '[')
}

// find reads the usual line, "time host app[pid]: message", with no loop over its bytes, and others slowly.
// Tags vary too much from line to line for package shape to help.
func (g *syslogGrammar) find() {
	g.severities = column.Scratch(g.severities, len(g.lines))
	clear(g.severities)
	g.markHeaders()
	t := &g.table
	stamps, hosts, apps, pids, messages := t.Column(syslogTime), t.Column(syslogHost), t.Column(syslogApp), t.Column(syslogPID), t.Column(syslogMessage)
	for row, line := range g.lines {
		spaces, brackets := g.heads[row].A, g.heads[row].B
		later := spaces & (spaces - 1)
		host := len(line) - len(g.rests[row])
		tag, colon := host+bits.TrailingZeros64(spaces)+1, host+bits.TrailingZeros64(later)-1
		if later == 0 || tag == host+1 || colon <= tag || line[tag-2] == ':' || line[colon] != ':' {
			g.readSlowly(row)
			continue
		}
		appEnd := min(colon, host+bits.TrailingZeros64(brackets|later))
		if appEnd < colon {
			if appEnd <= tag || line[colon-1] != ']' || !endsInDigits(line[:colon-1], colon-appEnd-2) {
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
	_, ok := swar.Digits((swar.Load(s[len(s)-8:]) ^ '0'*swar.Ones) >> (uint(64-8*n) & 63))
	return ok
}
