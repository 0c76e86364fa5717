package format

import (
	"errors"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/internal/swar"
	"github.com/gospark/gospark/rdd/format/jsonlex"
	"github.com/gospark/gospark/rdd/format/shape"
)

// AccessRecord has the layout of the API's Access.
type AccessRecord struct {
	IP, User, Host               string
	Time                         time.Time
	Request, Method, Path, Proto string
	Status, Bytes                int
	Referer, UserAgent, Extra    string
}

// The slots of an access line: first those of its fields, in order.
const (
	accessIP = iota + 1
	accessUser
	accessHost
	accessTime
	accessRequest
	accessMethod
	accessPath
	accessProto
	accessStatus
	accessBytes
	accessReferer
	accessAgent
	accessExtra
	accessCut // present if the line ends inside quotes
)

var (
	errAccessTime   = errors.New(`not an access log line: no [time] before a "request"`)
	errAccessClient = errors.New("not an access log line: no client before the [time]")
	errAccessStatus = errors.New(`not an access log line: no status and size after the "request"`)
)

// Access returns a parser of web servers' common and combined log formats. t is the API's Access.
func Access(t *column.Type, o Options) (*Parser, error) {
	p, err := bindFixed[AccessRecord](t, o, startAccess)
	if err == nil {
		p.options.Unescape = unescapeHeader
	}
	return p, err
}

// unescapeHeader leaves text as it was logged if its escapes stand for bytes that are not UTF-8.
func unescapeHeader(dst []byte, logged string) []byte {
	start := len(dst)
	if dst = jsonlex.AppendUnescaped(dst, logged); !utf8.Valid(dst[start:]) {
		return append(dst[:start], logged...)
	}
	return dst
}

type accessGrammar struct {
	*Reader
	dated, zoned shape.State // before and after the time's offset, which is learnt
	words        []field.Span
}

func startAccess(r *Reader) grammar {
	r.table.NewSlot()
	graph := r.graph
	add := func(from shape.State, literal string, value shape.Value, slot int) shape.State {
		to := graph.NewState()
		graph.Add(from, shape.Edge{Literal: literal, Value: value, Slot: slot}, to)
		return to
	}
	client := add(shape.Start, "", shape.Word, accessIP)
	user := add(client, " - ", shape.Word, accessUser)
	graph.Add(add(client, " ", shape.Word, accessHost), shape.Edge{Literal: " - ", Value: shape.Word, Slot: accessUser}, user)
	g := &accessGrammar{Reader: r, dated: add(user, " [", shape.Word, accessTime), zoned: graph.NewState()}

	method := add(g.zoned, `] "`, shape.Word, accessMethod)
	graph.Add(g.dated, shape.Edge{Literal: ` "`, Value: shape.Word, Slot: accessMethod}, method)
	path, proto := add(method, " ", shape.Word, accessPath), graph.NewState()
	graph.Add(path, shape.Edge{Literal: " HTTP/", Value: shape.Word, Slot: accessProto, Length: len("HTTP/")}, proto)
	status := add(proto, `" `, shape.Number, accessStatus)
	size := add(status, " ", shape.Number, accessBytes)
	graph.Add(status, shape.Edge{Literal: " -", Value: shape.Suffix}, size)
	agent := add(add(size, ` "`, shape.Quoted, accessReferer), ` "`, shape.Quoted, accessAgent)
	for _, last := range []shape.State{agent, size} {
		add(last, "", shape.End, shape.Discard)
		add(add(last, " ", shape.Rest, accessExtra), "", shape.End, shape.Discard)
	}
	return g
}

// find checks what the graph cannot of the lines that it matched, and completes them.
func (g *accessGrammar) find() {
	g.Reader.find()
	t, lines := &g.table, g.lines
	ips, users, seconds := t.Column(accessIP), t.Column(accessUser), t.Column(accessHost)
	requests, methods, paths, protos := t.Column(accessRequest), t.Column(accessMethod), t.Column(accessPath), t.Column(accessProto)
	statuses, sizes, extras := t.Column(accessStatus), t.Column(accessBytes), t.Column(accessExtra)
	stamps, needIP := t.Column(accessTime), g.need[accessIP-1]
	for row, line := range lines {
		if requests[row] != 0 || methods[row] == 0 {
			continue // it was read slowly
		}
		requests[row] = field.NewSpan(methods[row].Start(), protos[row].End(), field.Text)
		ip, status, size := ips[row], statuses[row], sizes[row]
		usual := isWord(line, ip) && users[row].Len() > 0 && methods[row].Len() > 0 && paths[row].Len() > 0 &&
			status.Kind() == field.Integer && status.Len() == 3 && line[status.Start()] != '-' &&
			(size == 0 || size.Kind() == field.Integer && line[size.Start()] != '-') &&
			(extras[row] == 0 || isExtra(extras[row].In(line)))
		if stamp := stamps[row]; line[stamp.End()] != ']' {
			// A time of one word has swallowed its bracket.
			usual = usual && line[stamp.End()-1] == ']'
			stamps[row] = field.NewSpan(stamp.Start(), max(stamp.End()-1, stamp.Start()), field.Text)
		}
		switch second := seconds[row]; {
		case !usual || second != 0 && !isWord(line, second):
			t.Clear(row)
			g.readSlowly(row)
		case second != 0:
			ips[row], seconds[row] = clientAndHost(line, ip, second)
		case needIP:
			ips[row] = firstClient(line, ip)
		}
	}
}

// isWord reports whether a span is neither empty nor continued by a list.
func isWord(line string, span field.Span) bool { return span.Len() > 0 && line[span.End()-1] != ',' }

func isExtra(s string) bool {
	return s != "" && s[0] != ' ' && s[len(s)-1] != ' ' && countQuotes(s)%2 == 0
}

// countQuotes counts the quotes that no backslash escapes.
func countQuotes(s string) (n int) {
	for i := closingQuote(s, 0); i >= 0; i = closingQuote(s, i+1) {
		n++
	}
	return n
}

func (g *accessGrammar) fill() {
	for f := range g.binding.Fields {
		g.builder.Fill(f, g.table.Column(f+1))
	}
}

func (g *accessGrammar) note() {
	g.noteRecords("the line is cut short inside its referer or user agent", accessCut)
}

func (g *accessGrammar) read(row int, line string) error {
	line = strings.TrimRight(line, " ")
	closed := strings.Index(line, `] "`)
	opened := strings.LastIndex(line[:max(closed, 0)], " [")
	if opened < 0 {
		return errAccessTime
	}
	*g.table.At(accessTime, row) = field.NewSpan(opened+2, closed, field.Text)
	if err := g.readClient(row, line[:opened]); err != nil {
		return err
	}
	end, status, size := requestEnd(line, closed+3)
	if end < 0 {
		return errAccessStatus
	}
	g.readRequest(row, line[:end], closed+3)
	*g.table.At(accessStatus, row), *g.table.At(accessBytes, row) = status, size
	g.readTail(row, line, size.End())
	g.learnOffset(line[opened+2 : closed])
	return nil
}

func (g *accessGrammar) learnOffset(stamp string) {
	if _, offset, _ := strings.Cut(stamp, " "); len(offset) == len("+0000") && strings.Trim(offset, "+-0123456789") == "" {
		g.graph.Add(g.dated, shape.Edge{Literal: " " + offset, Value: shape.Closing, Slot: accessTime, Kind: field.Text}, g.zoned)
	}
}

// readClient reads what comes before the time: [host] client[, proxy...] ident user.
func (g *accessGrammar) readClient(row int, head string) error {
	words, ident := g.words[:0], 0
	for i := 0; i < len(head); i++ {
		if head[i] == ' ' {
			continue
		}
		start := i
		for i < len(head) && (head[i] != ' ' || head[i-1] == ',') {
			i++
		}
		if ident == 0 && head[start:i] == "-" {
			ident = len(words)
		}
		words = append(words, field.NewSpan(start, i, field.Text))
	}
	if g.words = words; ident == 0 || ident == len(words)-1 {
		ident = max(len(words)-2, 1)
	}
	var ip, host field.Span
	switch {
	case len(words) == 0:
		return errAccessClient
	case ident == 1:
		// In place of the ident, lighttpd logs the host.
		if ip = firstClient(head, words[0]); len(words) == 3 && strings.Contains(words[1].In(head), ".") {
			ip, host = clientAndHost(head, words[0], words[1])
		}
	case ident == 2:
		ip, host = clientAndHost(head, words[0], words[1])
	default:
		// Syslog or a container runtime has put its own words first.
		if ip = firstClient(head, words[ident-1]); !isAddress(ip.In(head)) {
			return errAccessClient
		}
	}
	*g.table.At(accessIP, row), *g.table.At(accessHost, row) = ip, host
	if last := len(words) - 1; last > 0 {
		*g.table.At(accessUser, row) = field.NewSpan(words[min(ident+1, last)].Start(), words[last].End(), field.Text)
	}
	return nil
}

// clientAndHost tells apart the two words before the ident. The host comes first unless only the first is an address.
func clientAndHost(line string, first, second field.Span) (client, host field.Span) {
	leader, _, _ := strings.Cut(first.In(line), ",")
	if !isAddress(leader) {
		return firstClient(line, second), withoutPort(line, first)
	}
	if next := firstClient(line, second); !isAddress(next.In(line)) {
		host = next
	}
	return firstClient(line, first), host
}

func isAddress(s string) bool {
	if s == "" || s[0]-'0' > 9 && strings.Count(s, ":") < 2 {
		return false // ParseAddr would allocate an error
	}
	_, err := netip.ParseAddr(s)
	return err == nil
}

// firstClient returns the first of a list of forwarded clients, without any port.
func firstClient(line string, list field.Span) field.Span {
	text := list.In(line)
	if n := len(text); n >= 8 && n <= 16 && dotsAndDigits(text[:8]) && dotsAndDigits(text[n-8:]) {
		return list
	}
	if comma := strings.IndexByte(text, ','); comma >= 0 {
		list = field.NewSpan(list.Start(), list.Start()+comma, field.Text)
	}
	return withoutPort(line, list)
}

// dotsAndDigits reports whether all of eight bytes lie from '.' to '9'.
func dotsAndDigits(s string) bool {
	w := swar.Load(s)
	return (w|(w-swar.Ones*'.')|(w+swar.Ones*(0x7f-'9')))&swar.Highs == 0
}

func withoutPort(line string, span field.Span) field.Span {
	text, start := span.In(line), span.Start()
	colon := strings.LastIndexByte(text, ':')
	switch {
	case colon < 1 || !isDigits(text[colon+1:]):
		return span
	case text[0] == '[' && text[colon-1] == ']':
		return field.NewSpan(start+1, start+colon-1, field.Text)
	case strings.IndexByte(text, ':') == colon:
		return field.NewSpan(start, start+colon, field.Text)
	}
	return span
}

func isDigits(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return false
		}
	}
	return s != ""
}

// requestEnd finds the quote that a status and a size follow, or returns -1. It
// turns to escaped quotes last, for servers that log a final backslash as it is.
func requestEnd(line string, start int) (end int, status, size field.Span) {
	anyQuote := func(line string, i int) int {
		if at := strings.IndexByte(line[i:], '"'); at >= 0 {
			return i + at
		}
		return -1
	}
	for _, next := range [...]func(string, int) int{closingQuote, anyQuote} {
		for end = next(line, start); end >= 0; end = next(line, end+1) {
			var ok bool
			if status, ok = countAfter(line, end+1); ok && (status.Len() == 3 || status.Kind() == field.Absent) {
				if size, ok = countAfter(line, status.End()); ok {
					return end, status, size
				}
			}
		}
	}
	return -1, 0, 0
}

// countAfter reads a space and a word of digits, or a dash, which is absent.
func countAfter(line string, i int) (field.Span, bool) {
	if !jsonlex.Is(line, i, ' ') {
		return 0, false
	}
	start, kind := i+1, field.Text
	for i++; i < len(line) && line[i]-'0' < 10; {
		i++
	}
	if i == start && jsonlex.Is(line, i, '-') {
		i, kind = i+1, field.Absent
	}
	return field.NewSpan(start, i, kind), i > start && (i == len(line) || line[i] == ' ')
}

// readRequest reads the request from start to the end of line.
func (g *accessGrammar) readRequest(row int, line string, start int) {
	*g.table.At(accessRequest, row) = field.NewSpan(start, len(line), field.Text)
	method, end := jsonlex.Plain(line, start, ' '+1), len(line)
	if method == start || !jsonlex.Is(line, method, ' ') {
		return
	}
	if last := strings.LastIndexByte(line, ' '); last > method && strings.HasPrefix(line[last:], " HTTP/") {
		*g.table.At(accessProto, row), end = field.NewSpan(last+1, end, field.Text), last
	}
	*g.table.At(accessMethod, row) = field.NewSpan(start, method, field.Text)
	*g.table.At(accessPath, row) = field.NewSpan(method+1, end, field.Text)
}

// readTail reads what follows the size.
func (g *accessGrammar) readTail(row int, line string, i int) {
	quotes := countQuotes(line[i:]) // that are yet to come
	for slot := accessReferer; slot <= accessAgent && strings.HasPrefix(line[i:], ` "`); slot++ {
		start, end := i+2, i+1
		// Not every server escapes quotes, so the closing one is the first that leaves the rest paired.
		for quotes--; ; {
			if end = closingQuote(line, end+1); end < 0 {
				*g.table.At(slot, row) = quotedSpan(line, start, len(line))
				*g.table.At(accessCut, row) = field.NewSpan(0, 0, field.Flag)
				return
			}
			quotes--
			rest := line[end+1:]
			if rest == "" || slot == accessReferer && strings.HasPrefix(rest, ` "`) || rest[0] == ' ' && quotes%2 == 0 {
				break
			}
		}
		*g.table.At(slot, row), i = quotedSpan(line, start, end), end+1
	}
	if extra := strings.TrimLeft(line[i:], " "); extra != "" {
		*g.table.At(accessExtra, row) = field.NewSpan(len(line)-len(extra), len(line), field.Text)
	}
}
