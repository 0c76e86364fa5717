package format

import (
	"encoding/json"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

type plain struct {
	ID, N, Ms int
	Job, Lvl  string
	Small     int8
	Count     uint16
	Ratio     float64
	Took      float32
	OK        bool
	At        time.Time `json:"ts,omitempty"`
	Wait      time.Duration
	User      *string
	Code      *int
	HTTP      struct {
		Method string
		Status int `json:"status_code"`
	}
	Tags   []string
	Extra  any
	Level  slog.Level
	Raw    json.Number
	Hidden string `json:"-"`
	x      int
}

// compareUnmarshal returns how many of the lines were not declined.
func compareUnmarshal(t *testing.T, lines ...string) (taken int) {
	t.Helper()
	u, ok := NewUnmarshaler(column.TypeFor[plain]())
	if !ok {
		t.Fatal("the type is declined")
	}
	for pass := range 3 {
		u.Load(lines, "")
		for row, line := range lines {
			before := func() plain { return plain{N: 9, Lvl: "old", x: 1, Code: [...]*int{nil, new(3), nil}[pass]} }
			got, want := before(), before()
			if pass < 2 {
				ok = u.Store(row, unsafe.Pointer(&got))
			} else {
				u.Load([]string{line}, "")
				ok = u.Store(0, unsafe.Pointer(&got))
			}
			var err error
			if ok {
				err = json.Unmarshal([]byte(line), &want)
				taken++
			}
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q:\n got %s\nwant %s, %v", line, show(got), show(want), err)
			}
		}
	}
	return taken / 3
}

var unmarshalRows = append([]row{
	{line: `{"n":1.5,"n":2}`}, {line: `{"n":1,"N":null}`}, {line: `{"count":-0}`}, {line: `{"took":0.1,"ratio":-0,"count":7,"small":-128}`},
	{line: `{"tag\u017f":["a","\ud800"],"o\u212a":false,"J_ob":"a"}`}, {line: `{"tags":["a",null]}`}, {line: `{"tags":{}}`}, {line: `{"raw":"a"}`},
	{line: `{"http":{"method":"a"},"http":{"status_code":1},"x":2}`}, {line: `{"ts":"2024-03-04T12:00:00+03:00","wait":5}`}, {line: `null`},
}, jsonRows...)

func TestUnmarshalerEqualsTheLibrary(t *testing.T) {
	if compareUnmarshal(t, jsonRows[0].line, `{"tags":["a"],"user":null,"small":1}`) < 1 {
		t.Error("usual lines are declined")
	}
	rng := rand.New(rand.NewPCG(7, 8))
	for range 100 {
		compareUnmarshal(t, damage(rng, linesOf(unmarshalRows))...)
	}
}

func TestUnmarshalerDeclinesFinerRules(t *testing.T) {
	for _, declined := range []*column.Type{
		column.TypeFor[struct{ tree }](),
		column.TypeFor[struct{ Job, JOB string }](),
		column.TypeFor[struct {
			N int `json:",string"`
		}](),
		column.TypeFor[shouted](),
		column.TypeFor[map[string]any](),
	} {
		if _, ok := NewUnmarshaler(declined); ok {
			t.Errorf("%s is taken", declined.Name)
		}
	}
}

func FuzzUnmarshaler(f *testing.F) {
	for _, r := range unmarshalRows {
		f.Add(r.line, r.line)
	}
	f.Fuzz(func(t *testing.T, known, line string) { compareUnmarshal(t, known, line) })
}
