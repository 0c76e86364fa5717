package format

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/jsonlex"
	"github.com/gospark/gospark/rdd/format/times"
	"github.com/gospark/gospark/rdd/scan"
)

// SyslogRecord has the layout of the API's Syslog.
type SyslogRecord struct {
	Time              time.Time
	Host, App         string
	PID               int
	Severity, Message string
}

// The slots of a syslog line: first those of its fields, in order.
const (
	syslogTime = iota + 1
	syslogHost
	syslogApp
	syslogPID
	syslogSeverity
	syslogMessage
	syslogUntimed // present if the line has a dash for its time
)

// A tag may have spaces in it, but past these limits a colon belongs to the message.
const (
	maxTagBytes  = 128
	maxTagSpaces = 3
)

var (
	errSyslogTime   = errors.New("not a syslog line: it does not start with a time")
	errSyslogHeader = errors.New("not a syslog line: its header is incomplete")
)

// Syslog returns a parser of syslog files and messages, in the manner of RFC 3164 or 5424. t is the API's Syslog.
func Syslog(t *column.Type, o Options) (*Parser, error) {
	return bindFixed[SyslogRecord](t, o, func(r *Reader) grammar {
		r.table.NewSlot()
		return &syslogGrammar{Reader: r, names: []string{"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"}}
	})
}

type syslogGrammar struct {
	*Reader
	rests      []string    // by row, what follows the time
	heads      []scan.Head // of those
	names      []string    // of the severities
	severities []string    // by row
	row        int
}

// fill leaves out what is not needed, but for the time, which alone can still reject a line.
func (g *syslogGrammar) fill() {
	for f := range g.binding.Fields {
		switch slot := f + 1; {
		case slot != syslogTime && !g.need[f]:
		case slot == syslogSeverity:
			g.builder.FillText(f, g.severities)
		default:
			g.builder.Fill(f, g.table.Column(slot))
		}
	}
}

func (g *syslogGrammar) note() { g.noteRecords("Time is absent", syslogUntimed) }

func (g *syslogGrammar) set(slot, start, end int) {
	*g.table.At(slot, g.row) = field.NewSpan(start, end, field.Text)
}

// wordEnd returns the index of the first space from i on, or the line's length.
func wordEnd(line string, i int) int {
	if n := strings.IndexByte(line[i:], ' '); n >= 0 {
		return i + n
	}
	return len(line)
}

func skipSpaces(line string, i int) int {
	for i < len(line) && line[i] == ' ' {
		i++
	}
	return i
}

func (g *syslogGrammar) read(row int, line string) error {
	g.row, line = row, strings.TrimRight(line, " ")
	i := skipSpaces(line, 0)
	if line[i] == '<' {
		digits, _, found := strings.Cut(line[i+1:min(i+5, len(line))], ">")
		priority, err := field.ParseInt(digits, 0)
		if !found || !isDigits(digits) || err != nil || priority > 191 {
			return errSyslogTime
		}
		g.severities[row] = g.names[priority%8]
		if i += len(digits) + 2; strings.HasPrefix(line[i:], "1 ") {
			return g.readModern(line, i+2)
		}
		i = skipSpaces(line, i)
	}
	end := stampEnd(line, i)
	if end < 0 {
		return errSyslogTime
	}
	g.set(syslogTime, i, end)
	if i = skipSpaces(line, end); i == len(line) {
		return errSyslogHeader
	}
	// A local message has a tag where the host would be.
	if end = wordEnd(line, i); line[end-1] != ':' || end-i > 1 && line[end-2] == ':' {
		g.set(syslogHost, i, end)
		i = skipSpaces(line, end)
	}
	g.set(syslogMessage, g.readTag(line, i), len(line))
	return nil
}

// stampEnd returns where the time that starts at i ends, or -1.
func stampEnd(line string, i int) int {
	end := i + len("Jan _2 15:04:05")
	if end >= len(line) || line[end] != ' ' || line[i+3] != ' ' || line[i+9] != ':' {
		colon := strings.IndexByte(line[i:min(len(line), i+len("Mon Jan _2 2006 15:"))], ':')
		if colon < 0 {
			return -1
		}
		end = wordEnd(line, i+colon)
		if line[i] > '9' || colon == len("2006-01-02 15") && line[i+len(time.DateOnly)] == ' ' {
			return zonedEnd(line, end, line[i] > '9')
		}
	}
	if end+5 < len(line) && line[end+1] <= '9' {
		next := line[end+1 : wordEnd(line, end+1)]
		isYear := len(next) == 4 && isDigits(next) && line[i] > '9'
		isOffset := len(next) == 5 && (next[0] == '+' || next[0] == '-') && isDigits(next[1:])
		if isYear || isOffset {
			end += 1 + len(next)
		}
	}
	return end
}

// zonedEnd returns the end of any zone and year that follow a clock, as date(1) and journalctl write them.
func zonedEnd(line string, end int, needsYear bool) int {
	for end+3 < len(line) && line[end+1] <= 'Z' {
		next := line[end+1 : wordEnd(line, end+1)]
		isYear := needsYear && len(next) == 4 && isDigits(next)
		isOffset := len(next) > 2 && (next[0] == '+' || next[0] == '-') && isDigits(next[1:3])
		if !isYear && !isOffset && !times.IsZone(next) && next != "AM" && next != "PM" {
			break
		}
		end, needsYear = end+1+len(next), needsYear && !isYear
	}
	return end
}

// readTag reads any "app[pid]: " at start, and returns where the message starts.
func (g *syslogGrammar) readTag(line string, start int) int {
	spaces := 0
	for i := start; i < min(len(line), start+maxTagBytes); i++ {
		switch c := line[i]; {
		case c > '[':
		case c == ' ':
			if spaces == 0 && g.readSeverity(line[start:i]) {
				start = i + 1
			} else if spaces++; spaces > maxTagSpaces {
				return start
			}
		case c == ':' && (i+1 == len(line) || line[i+1] == ' '):
			g.set(syslogApp, start, i)
			return min(i+2, len(line))
		case c == '[' && i > start && line[i-1] != ' ':
			end := i + 1
			for end < len(line) && line[end]-'0' < 10 {
				end++
			}
			if end == i+1 || end-i > field.IntegerBytes || !jsonlex.Is(line, end, ']') {
				continue
			}
			g.set(syslogApp, start, i)
			g.set(syslogPID, i+1, end)
			if end++; jsonlex.Is(line, end, ':') {
				end++
			}
			if jsonlex.Is(line, end, ' ') {
				end++
			}
			return end
		}
	}
	return start
}

// readSeverity takes the "daemon.info" that BusyBox puts before the tag.
func (g *syslogGrammar) readSeverity(word string) bool {
	_, name, _ := strings.Cut(word, ".")
	if name == "warn" {
		name = "warning"
	}
	known := slices.Index(g.names, name)
	if known >= 0 {
		g.severities[g.row] = g.names[known]
	}
	return known >= 0
}

// readModern reads what follows the version in RFC 5424.
func (g *syslogGrammar) readModern(line string, i int) error {
	const messageID = 0
	for _, slot := range [...]int{syslogTime, syslogHost, syslogApp, syslogPID, messageID} {
		end := wordEnd(line, i)
		switch word := line[i:end]; {
		case end == len(line) || word == "":
			return errSyslogHeader
		case word == "-" && slot == syslogTime:
			g.set(syslogUntimed, i, end)
		case word != "-" && (slot != syslogPID || isDigits(word) && len(word) <= field.IntegerBytes):
			g.set(slot, i, end)
		}
		i = end + 1
	}
	end := structuredDataEnd(line, i)
	switch {
	case end < 0:
		g.set(syslogMessage, i, len(line))
	case end+1 < len(line):
		g.set(syslogMessage, len(line)-len(strings.TrimPrefix(line[end+1:], "\ufeff")), len(line))
	case line[i] != '-':
		g.set(syslogMessage, i, end) // the structured data is all that there is to say
	}
	return nil
}

// structuredDataEnd returns the end of the dash or the [elements] at i, or -1 if there are none.
func structuredDataEnd(line string, i int) int {
	end := i
	if jsonlex.Is(line, i, '-') {
		end++
	}
	for jsonlex.Is(line, end, '[') && line[i] != '-' {
		for ; !jsonlex.Is(line, end, ']'); end++ {
			if end == len(line) {
				return -1
			}
			if line[end] == '"' {
				if end = closingQuote(line, end+1); end < 0 {
					return -1
				}
			}
		}
		end++
	}
	if end == i || end < len(line) && line[end] != ' ' {
		return -1
	}
	return end
}
