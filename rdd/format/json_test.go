package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gospark/gospark/rdd/column"
)

type tree struct {
	Name string
	Kids []tree
}

type event struct {
	ID, N, Ms int
	Job, Lvl  string
	Small     int8
	Count     uint16
	Ratio     float64
	OK        bool
	At        time.Time     `json:"ts"`
	Day       time.Time     `layout:"02 Jan"`
	Took      time.Duration `unit:"ms"`
	Wait      time.Duration
	User      *string
	Code      *int
	HTTP      struct {
		Method     string
		StatusCode int
	}
	Tags   []string
	Pair   [2]float32
	Scores map[string]*int
	Extra  any
	Tree   *tree
	Level  slog.Level
	Raw    json.RawMessage
	Hidden string `json:"-"`
}

var jsonEvents = format[event](JSON)

var jsonRows = []row{
	{`{"ts":"2024-03-04T10:00:00.5Z","job":"a\n","ms":12,"ratio":-1.5,"ok":true,"user":"ann","code":7,"http":{"method":"GET","status_code":200},"x":[1,{"y":null}]}`,
		`{Ms:12 Job:"a\n" Ratio:-1.5 OK:true At:2024-03-04T10:00:00.5Z User:&"ann" Code:&7 HTTP:{Method:"GET" StatusCode:200}}`},
	{`{"id":7300000000000000001}`, `{ID:7300000000000000001}`},
	{`{"id":-9223372036854775808}`, `{ID:-9223372036854775808}`},
	{`{"id":9223372036854775808}`, `!out of the field's range`},
	{`{"n":1,"n":2,"job":"a","Job":"b"}`, `{N:2 Job:"b"}`},
	{`{"Job":"b","job":"a","_id":1,"id":2,"-id":3}`, `{ID:2 Job:"b"}`},
	{`{"ms":"12"}`, `{Ms:12}`},
	{`{"ms":12.0,"n":1.2e3}`, `{N:1200 Ms:12}`},
	{`{"ms":0.5}`, `!Ms is "0.5": not a whole number`},
	{`{"ms":null,"http":null,"code":null,"tags":null}`, `{}`},
	{`{"ms":true}`, `!not a number`},
	{`{"ms":"-"}`, `!make the field a pointer`},
	{`{"small":128}`, `!out of the field's range`},
	{`{"count":-1}`, `!out of the field's range`},
	{`{"ratio":1e999}`, `!out of the field's range`},
	{`{"user":"-","code":""}`, `{}`},
	{`{"job":404,"hidden":"x"}`, `{Job:"404"}`},
	{`{"job":{"a":1}}`, `!not a value of type string`},
	{`{"j\u006fb":"\ud83d\ude00\u00e9\/","lvl":"Ren` + "\xe9" + `"}`, `{Job:"😀é/" Lvl:"Ren\xe9"}`},
	{` { "ms" : 1 , "tags" : [ "a" , "b\"" ] } `, `{Ms:1 Tags:["a" "b\""]}`},
	{`{"tags":[],"pair":[1,2.5]}`, `{Tags:[] Pair:[2]float32{1, 2.5}}`},
	{`{"pair":[1,2,3]}`, `!3 elements do not fit`},
	{`{"scores":{"a":null,"b":1}}`, `{Scores:map["a":(*int)(nil) "b":&1]}`},
	{`{"scores":{"a":"b"}}`, `!key "a": not a number`},
	{`{"extra":{"a":[1,"b",7300000000000000002]}}`, `{Extra:map[string]any{"a":[]any{1, "b", 7300000000000000002}}}`},
	{`{"tree":{"name":"a","kids":[{"name":"b"}]}}`, `{Tree:&{Name:"a" Kids:[{Name:"b"}]}}`},
	{`{"tree":{"kids":[1]}}`, `!Kids: not a value of type`},
	{`{"http.method":"PUT"}`, `{HTTP:{Method:"PUT"}}`},
	{`{"http":7}`, `!http is "7": not an object`},
	{`{"ts":1709546400123,"day":"31 Dec"}`, `{At:2024-03-04T10:00:00.123Z Day:2023-12-31T00:00:00Z}`},
	{`{"ts":"2024-03-04 10:00:00,250"}`, `{At:2024-03-04T10:00:00.25Z}`},
	{`{"ts":"03/04/2024"}`, `!either way round`},
	{`{"took":1.5,"wait":1500}`, `{Took:1500000 Wait:1500}`},
	{`{"took":"2s","wait":"1d"}`, `{Took:2000000000 Wait:86400000000000}`},
	{`{"level":"WARN","raw":"a"}`, `{Level:4 Raw:[0x22 0x61 0x22]}`},
	{`{"level":"loud"}`, `!unknown name`},
	{`{"a very long key that takes several vectors to compare with a line":1,"ms":2}`, `{Ms:2}`},
	{`{"x":01}`, `!unexpected "1" at column 7`},
	{`{"x":"\q"}`, `!unexpected "q"`},
	{`{"x":1}}`, `!unexpected "}"`},
	{`{"x":[1,]}`, `!unexpected "]"`},
	{`{"x":"a`, `!ends too soon`},
	{`[1]`, `!not a JSON object`},
}

func TestJSON(t *testing.T) { jsonEvents.check(t, jsonRows) }

func TestJSONAmongOtherLines(t *testing.T) {
	o := jsonEvents.read(t, "booting", `{"lvl":"info"}`, "", `l":"warn"}`, `{"lvl":"error"`)
	want := `[{Lvl:"info"}] ["1: not a JSON object" "4: not a JSON object" "5: invalid JSON: the line ends too soon"]`
	if got := fmt.Sprintf("%s %q", show(o.records), o.rejects); got != want {
		t.Errorf("got %s", got)
	}
}

func TestLargeIntegersStayExactInMaps(t *testing.T) {
	o := format[map[string]any](JSON).read(t, `{"a":7300000000000000001,"b":7300000000000000002,"c":12,"d":123456789012345678901}`)
	want := map[string]any{"a": int64(7300000000000000001), "b": int64(7300000000000000002), "c": 12.0, "d": json.Number("123456789012345678901")}
	if !maps.Equal(o.records[0], want) {
		t.Errorf("got %#v", o.records[0])
	}
}

func TestAbsentValuesAndStrayKeysAreCounted(t *testing.T) {
	type record struct {
		_          struct{} `keys:"all"`
		Ms         int
		Job, Never string
	}
	o := format[record](JSON).read(t, `{"ms":1,"job":""}`, `{"ms":null,"late":1}`, `{"late":2,"ms":0.5}`)
	want := map[string]column.FieldCount{"Ms": {Present: 1, Absent: 1, Skews: true}, "Job": {Present: 1, Absent: 1}, "Never": {Absent: 2}}
	if !maps.Equal(o.report.Fields, want) {
		t.Errorf("fields %v", o.report.Fields)
	}
	if len(o.report.Notes) != 1 || !strings.HasSuffix(fmt.Sprint(o.report.Notes), `has no field for the key "late":1]`) {
		t.Errorf("notes %v", o.report.Notes)
	}
}

func TestGapsInsideArraysAreCounted(t *testing.T) {
	type record struct {
		_     struct{} `keys:"all"`
		Items []struct{ N int }
	}
	o := format[record](JSON).read(t, `{"items":[{"n":1,"late":1},{"late":2}]}`, `{"items":[{"n":2,"late":1}]}`, `{"items":[{"late":1,"n":0.5}]}`)
	want := map[string]int{`format.record has no field inside Items for the key "late"`: 2, "field N inside Items is absent, and so zero,": 1}
	if !maps.Equal(o.report.Notes, want) {
		t.Errorf("notes %v", o.report.Notes)
	}
}

type shouted struct{ Text string }

func (s *shouted) UnmarshalJSON(data []byte) error {
	if s.Text = strings.ToUpper(string(data)); len(data) > 8 {
		return errors.New("too long")
	}
	return nil
}

func TestTypesThatUnmarshalThemselves(t *testing.T) {
	format[shouted](JSON).check(t, []row{{`{"a":1}`, `{Text:"{\"A\":1}"}`}, {`{"a":1234}`, `!too long`}})
	type record struct {
		Addr netip.Addr
		Word *shouted
	}
	for line, f := range map[string]format[record]{`{"addr":"::1","word":"a"}`: JSON, `addr=::1 word=a`: Logfmt} {
		if got := f.read(t, line).records[0]; got.Addr != netip.IPv6Loopback() || got.Word.Text != `"A"` {
			t.Errorf("%s gave %v", line, got)
		}
	}
}

func TestDeepJSONIsRejected(t *testing.T) {
	for _, opener := range []string{"[", `{"extra":`} {
		jsonEvents.check(t, []row{{`{"extra":` + strings.Repeat(opener, 100_000), `!nested more than 1000 deep`}})
	}
}

func TestKeysThatAreData(t *testing.T) {
	var lines []string
	for i := range 3 * maxKeys {
		lines = append(lines, fmt.Sprintf(`{"k%d":{"k%d":[%d]},"ms":%d}`, i%7, i, i, i))
	}
	for i, r := range format[struct{ Ms int }](JSON).read(t, lines...).records {
		if r.Ms != i {
			t.Fatalf("record %d is %v", i, r)
		}
	}
	jsonEvents.read(t, append(lines[:400:400], damage(rand.New(rand.NewPCG(3, 4)), lines)...)...)
}

func TestKeysInAnyOrder(t *testing.T) {
	rng, lines := rand.New(rand.NewPCG(5, 6)), []string{}
	members := []string{`"ms":1`, `"job":"a"`, `"Job":"b"`, `"ok":true`, `"code":null`, `"code":2`, `"tags":["a"]`, `"http":{"method":"GET"}`, `"x":[{}]`, `"n":0.5`}
	for range 1000 {
		rng.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		lines = append(lines, "{"+strings.Join(members[:rng.IntN(len(members))], ",")+"}")
	}
	jsonEvents.read(t, append(lines, damage(rng, lines)...)...)
}

// rounded turns exact integers into the float64s that encoding/json gives.
func rounded(v any) any {
	switch v := v.(type) {
	case int64:
		return float64(v)
	case json.Number:
		f, _ := v.Float64()
		return f
	case []any:
		for i := range v {
			v[i] = rounded(v[i])
		}
	case map[string]any:
		for k := range v {
			v[k] = rounded(v[k])
		}
	}
	return v
}

func FuzzJSON(f *testing.F) {
	jsonEvents.fuzz(f, jsonRows, func(t *testing.T, line string) {
		o := format[map[string]any](JSON).read(t, jsonRows[0].line, line)
		valid := json.Valid([]byte(line)) && strings.TrimSpace(line)[0] == '{'
		if valid != (len(o.records) == 2) && !strings.Contains(fmt.Sprint(o.rejects), "nested") {
			t.Fatalf("%q: encoding/json says %v, and we %q", line, valid, o.rejects)
		}
		var want map[string]any
		if len(o.records) == 2 && utf8.ValidString(line) && json.Unmarshal([]byte(line), &want) == nil {
			if got := rounded(o.records[1]); !reflect.DeepEqual(got, any(want)) {
				t.Fatalf("%q: got %#v, want %#v", line, got, want)
			}
		}
	})
}
