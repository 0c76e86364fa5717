package format

import (
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-logfmt/logfmt"

	"github.com/gospark/gospark/rdd/column"
)

type entry struct {
	Who, Msg, URL string
	Code          int
	Cost          float64 `unit:"$"`
	Debug         bool
	At            time.Time `logfmt:"ts"`
	Took          time.Duration
	Size          *float64 `json:"bytes"`
	Peer          struct{ Port int }
}

var logfmtEvents = format[entry](Logfmt)

var logfmtRows = []row{
	{`who= code=7 msg="a \"b\"" url=/x?a=1 debug`, `{Msg:"a \"b\"" URL:"/x?a=1" Code:7 Debug:true}`},
	{`ts=2024-03-04T12:00:00+03:00 took=1.5s bytes=2.5 peer.port=80`, `{At:2024-03-04T12:00:00+03:00 Took:1500000000 Size:&2.5 Peer:{Port:80}}`},
	{"user=a\twho=Ren\xe9  code=010 ", `{Who:"Ren\xe9" Code:10}`},
	{`2024/03/04 started code="1" bytes=- debug=false`, `{Code:1}`},
	{`msg="\x1b[0m\q" url=C:\new`, `{Msg:"\x1b[0m\\q" URL:"C:\\new"}`},
	{`debug code=1 code=2`, `{Code:2 Debug:true}`},
	{`code=seven`, `!Code is "seven": not a number`},
	{`cost=-$1,200.50`, `{Cost:-1200.5}`},
	{`cost=€5`, `!not a number`},
	{`code=12%`, "!tag the field `unit:\"%\"`"},
	{`took=12`, `!needs a unit`},
	{`msg="cut`, `!never closed`},
	{`msg="a "b" c"`, `!unexpected "b" at column 9`},
	{`{"code":1}`, `!not logfmt`},
	{`debug`, `!no key=value`},
}

func TestLogfmt(t *testing.T) {
	logfmtEvents.check(t, logfmtRows)
	format[map[string]any](Logfmt).check(t, []row{{`a=1 b="\"" c`, `map[string]any{"a":"1", "b":"\"", "c":true}`}})
}

func FuzzLogfmt(f *testing.F) {
	gluedToQuote := regexp.MustCompile(`"[^ ]`)
	logfmtEvents.fuzz(f, logfmtRows, func(t *testing.T, line string) {
		o := format[map[string]any](Logfmt).read(t, line)
		twin, want, pairs := logfmt.NewDecoder(strings.NewReader(line)), map[string]any{}, false
		for ok := twin.ScanRecord(); ok && twin.ScanKeyval(); {
			want[string(twin.Key())] = string(twin.Value())
			pairs = pairs || twin.Value() != nil
		}
		if twin.Err() != nil || !pairs || !utf8.ValidString(line) || strings.ContainsAny(line, "\n") || strings.Contains(line, `\'`) {
			return
		}
		if len(o.records) == 0 {
			// The twin lets a key follow a closing quote at once, which misreads unescaped quotes.
			if !strings.Contains(o.rejects[0], "unexpected") || !gluedToQuote.MatchString(line) {
				t.Fatalf("%q: %s", line, o.rejects[0])
			}
			return
		}
		if !maps.EqualFunc(o.records[0], want, func(got, want any) bool { return got == want || got == true && want == "" }) {
			t.Fatalf("%q: got %q, want %q", line, o.records[0], want)
		}
	})
}

type hit struct {
	Verb  string
	Bytes *int
	At    time.Time
}

const hitPattern = `^(\w+) (?:(?P<bytes>\d+)B|size (?P<bytes>\S+)|none)(?: at (.*))?`

var regexpHits = format[hit](func(t *column.Type, o Options) (*Parser, error) { return Regexp(t, hitPattern, o) })

var regexpRows = []row{
	{`get 12B at 2024-03-04 10:00`, `{Verb:"get" Bytes:&12 ` + `At:2024-03-04T10:00:00Z}`},
	{`put size 1,234,567`, `{Verb:"put" Bytes:&1234567}`},
	{`put size -`, `{Verb:"put"}`},
	{`put none`, `{Verb:"put"}`},
	{`put size big`, `!not a number`},
	{`put`, `!does not match`},
}

func TestRegexp(t *testing.T) {
	regexpHits.check(t, regexpRows)
	format[int](func(t *column.Type, o Options) (*Parser, error) { return Regexp(t, `took (\d+)`, o) }).check(t, []row{{`it took 5 ms`, `5`}})
}

func FuzzRegexp(f *testing.F) {
	twin := regexp.MustCompile(hitPattern)
	regexpHits.fuzz(f, regexpRows, func(t *testing.T, line string) {
		o, groups := regexpHits.read(t, line), twin.FindStringSubmatch(line)
		if len(o.records) == 1 && (groups == nil || groups[1] != o.records[0].Verb) ||
			len(o.rejects) == 1 && strings.Contains(o.rejects[0], "1: the pattern does not match") != (groups == nil) {
			t.Fatalf("%q: got %v %q, and regexp %q", line, o.records, o.rejects, groups)
		}
	})
}
