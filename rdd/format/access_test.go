package format

import (
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gospark/gospark/rdd/column"
)

var accessLines = format[AccessRecord](Access)

const (
	stamp   = `[04/Mar/2024:10:00:00 +0000]`
	stamped = `Time:2024-03-04T10:00:00Z`
	getA    = stamp + ` "GET /a HTTP/1.1" 200 5`
	gotA    = stamped + ` Request:"GET /a HTTP/1.1" Method:"GET" Path:"/a" Proto:"HTTP/1.1" Status:200 Bytes:5`
	client  = `192.0.2.1 - - `
	gotIP   = `{IP:"192.0.2.1" User:"-" `
)

var accessRows = []row{
	{client + getA + ` "https://a.example/" "curl/8"`, gotIP + gotA + ` Referer:"https://a.example/" UserAgent:"curl/8"}`},
	{client + stamp + ` "-" 400 0`, gotIP + stamped + ` Request:"-" Status:400}`},
	{client + stamp + ` "" 400 0`, gotIP + stamped + ` Status:400}`},
	{client + stamp + ` "GET /ping" 200 0`, gotIP + stamped + ` Request:"GET /ping" Method:"GET" Path:"/ping" Status:200}`},
	{client + stamp + ` "\x16\x03\x01" 400 0`, gotIP + stamped + ` Request:"\\x16\\x03\\x01" Status:400}`},
	{client + stamp + ` "GET /a HTTP/1.1" 304 -`, gotIP + stamped + ` Request:"GET /a HTTP/1.1" Method:"GET" Path:"/a" Proto:"HTTP/1.1" Status:304}`},
	{client + stamp + ` "GET /a "b" c HTTP/1.0" - 1`, gotIP + stamped + ` Request:"GET /a \"b\" c HTTP/1.0" Method:"GET" Path:"/a \"b\" c" Proto:"HTTP/1.0" Bytes:1}`},
	{client + stamp + ` "GET /\" 200 1 \"" 404 2`, gotIP + stamped + ` Request:"GET /\\\" 200 1 \\\"" Method:"GET" Path:"/\\\" 200 1 \\\"" Status:404 Bytes:2}`},
	{client + getA + ` "-" "Slate 8\" v2"`, gotIP + gotA + ` Referer:"-" UserAgent:"Slate 8\" v2"}`},
	{client + getA + ` "-" "Slate 8\x22 v2"`, gotIP + gotA + ` Referer:"-" UserAgent:"Slate 8\" v2"}`},
	{client + getA + ` "-" "Slate 8" v2" "10.0.0.1"`, gotIP + gotA + ` Referer:"-" UserAgent:"Slate 8\" v2" Extra:"\"10.0.0.1\""}`},
	{client + getA + ` "-" "Mozilla/5.0 (cut`, gotIP + gotA + ` Referer:"-" UserAgent:"Mozilla/5.0 (cut"}`},
	{client + getA + ` "/\xe4\xe5" "\xc3\xa9"`, gotIP + gotA + ` Referer:"/\\xe4\\xe5" UserAgent:"é"}`},
	{client + getA + ` 0.042 `, gotIP + gotA + ` Extra:"0.042"}`},
	{`2001:db8::7, 198.51.100.2 - - ` + getA, `{IP:"2001:db8::7" User:"-" ` + gotA + `}`},
	{`192.0.2.1,198.51.100.2 - - ` + getA, gotIP + gotA + `}`},
	{`::1 - - ` + getA, `{IP:"::1" User:"-" ` + gotA + `}`},
	{`[::1]:5000 - - ` + getA, `{IP:"::1" User:"-" ` + gotA + `}`},
	{`192.0.2.1:5000 - - ` + getA, gotIP + gotA + `}`},
	{`elm.example - Ann Lee ` + getA, `{IP:"elm.example" User:"Ann Lee" ` + gotA + `}`},
	{`shop.example:443 192.0.2.1 - t.quill ` + getA + ` "" "probe/1" 0.042`, `{IP:"192.0.2.1" User:"t.quill" Host:"shop.example" ` + gotA + ` UserAgent:"probe/1" Extra:"0.042"}`},
	{`shop.example ` + client + getA, gotIP + `Host:"shop.example" ` + gotA + `}`},
	{`192.0.2.1 shop.example - ` + getA, gotIP + `Host:"shop.example" ` + gotA + `}`},
	{`Mar  4 10:00:00 elm nginx: ` + client + getA, gotIP + gotA + `}`},
	{client + `[2024-03-04T12:00:00.5+03:00] "-" 400 0`, gotIP + `Time:2024-03-04T12:00:00.5+03:00 Request:"-" Status:400}`},
	{client + `[2024-03-04T10:00:00Z] "GET /a HTTP/1.1" 200 5`, gotIP + gotA + `}`},
	{client + `[2024-03-04T10:00:00Z "GET /a HTTP/1.1" 200 5`, `!no [time]`},
	{client + `[31/Feb/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 5`, `!no such date`},
	{client + stamp + ` "GET /a HTTP/1.1" 200 99999999999999999999`, `!out of the field's range`},
	{client + stamp + ` "GET /a HTTP/1.1" 2.5 -5`, `!no status and size`},
	{client + stamp + ` "GET /a HT`, `!no status and size`},
	{`starting up`, `!no [time]`},
}

func TestAccess(t *testing.T) { accessLines.check(t, accessRows) }

func FuzzAccess(f *testing.F) { accessLines.fuzz(f, accessRows, nil) }

func TestRealAccessLog(t *testing.T) {
	text, err := os.ReadFile("../../../shared/data/elastic-examples/apache_logs")
	if err != nil {
		t.Skip("the public sample is not here")
	}
	var o outcome[AccessRecord]
	p := accessLines.parser(t)
	collect(o.start(p, column.All(p.Type())), batchOf(strings.Split(string(text), "\n")...), &o.records)
	clients, statuses, bytes := map[string]bool{}, map[int]int{}, 0
	for _, r := range o.records {
		clients[r.IP] = true
		statuses[r.Status]++
		bytes += r.Bytes
	}
	want := map[int]int{200: 9126, 304: 445, 404: 213, 301: 164, 206: 45, 500: 3, 403: 2, 416: 2}
	if len(clients) != 1753 || bytes != 2747282740 || !maps.Equal(statuses, want) || len(o.report.Notes) != 1 {
		t.Errorf("%d clients, %d bytes, statuses %v, notes %v, rejects %q", len(clients), bytes, statuses, o.report.Notes, o.rejects)
	}
}

var syslogLines = format[SyslogRecord](Syslog)

var syslogRows = []row{
	{`Mar  4 10:00:00 elm app[12]: up: yes`, `{` + stamped + ` Host:"elm" App:"app" PID:12 Message:"up: yes"}`},
	{`Mar  4 10:00:00 elm kernel: [12.5] up`, `{` + stamped + ` Host:"elm" App:"kernel" Message:"[12.5] up"}`},
	{`<14>1 - elm app - - - hi`, `{Host:"elm" App:"app" Severity:"info" Message:"hi"}`},
	{`<163>1 2024-03-04T10:00:00Z elm app 7 ID [a b="\"]"][c] ` + "\ufeffhi", `{` + stamped + ` Host:"elm" App:"app" PID:7 Severity:"err" Message:"hi"}`},
	{`<14>1 2024-03-04T10:00:00Z - - worker - [a b="c"]`, `{` + stamped + ` Severity:"info" Message:"[a b=\"c\"]"}`},
	{`2024-03-04T12:00:00.123456+03:00 elm app[1]: a`, `{Time:2024-03-04T12:00:00.123456+03:00 Host:"elm" App:"app" PID:1 Message:"a"}`},
	{`2024-03-04 10:00:00 elm app: a`, `{` + stamped + ` Host:"elm" App:"app" Message:"a"}`},
	{`Mar 4 10:00:00 elm Web Helper[3]: a`, `{` + stamped + ` Host:"elm" App:"Web Helper" PID:3 Message:"a"}`},
	{`Mar 04 10:00:00 elm Web Helper: a`, `{` + stamped + ` Host:"elm" App:"Web Helper" Message:"a"}`},
	{`<13>Mar  4 10:00:00 app[1]: a`, `{` + stamped + ` App:"app" PID:1 Severity:"notice" Message:"a"}`},
	{`Mar  4 10:00:00 elm daemon.warn app: a`, `{` + stamped + ` Host:"elm" App:"app" Severity:"warning" Message:"a"}`},
	{`Mar  4 10:00:00 elm last message repeated 2 times: a`, `{` + stamped + ` Host:"elm" Message:"last message repeated 2 times: a"}`},
	{`Mar  4 10:00:00 2019 elm a:`, `{Time:2019-03-04T10:00:00Z Host:"elm" App:"a"}`},
	{`Feb 29 10:00:00 elm a: b`, `{Time:2024-02-29T10:00:00Z Host:"elm" App:"a" Message:"b"}`},
	{`Feb 30 10:00:00 elm a: b`, `!no such date`},
	{`error: no such file`, `!not a time`},
	{`starting up`, `!does not start with a time`},
	{`<14>1 - elm`, `!header is incomplete`},
}

func TestSyslog(t *testing.T) { syslogLines.check(t, syslogRows) }

// An indented line is always read slowly.
func checkIndentedSyslog(t *testing.T, line string) {
	if quick, slow := syslogLines.read(t, line), syslogLines.read(t, " "+line); show(quick.records) != show(slow.records) {
		t.Fatalf("%q:\n got %s\nwant %s", line, show(quick.records), show(slow.records))
	}
}

func TestUsualSyslogLinesAreReadAsOthersAre(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		for _, line := range damage(rng, linesOf(syslogRows)) {
			checkIndentedSyslog(t, line)
		}
	}
}

func FuzzSyslog(f *testing.F) { syslogLines.fuzz(f, syslogRows, checkIndentedSyslog) }

func TestSyslogYearsComeFromTheFile(t *testing.T) {
	batch := batchOf("Dec 31 23:59:58 elm app[1]: a", "Jan  1 00:00:02 elm app[1]: b", "Feb 29 00:00:00 elm app[1]: c")
	batch.Origin = &column.Lines{Piece: piece{time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC)}}
	var o outcome[SyslogRecord]
	p := syslogLines.parser(t)
	collect(o.start(p, column.All(p.Type())), batch, &o.records)
	for i, want := range []int{2023, 2024, 2020} {
		if got := o.records[i].Time.Year(); got != want {
			t.Errorf("line %d is in %d, want %d", i+1, got, want)
		}
	}
}
