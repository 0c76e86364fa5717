package times

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	z, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

var written = time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)

// spellings are read in Paris. A result that starts with "!" is a part of an error.
var spellings = []struct{ layout, text, want string }{
	{"", "2024-03-04T10:00:00Z", "2024-03-04T10:00:00Z"},
	{"", "2024-03-04T12:00:00.123456789+03:00", "2024-03-04T12:00:00.123456789+03:00"},
	{"", "2024-03-04 10:00:00,250", "2024-03-04T10:00:00.25+01:00"},
	{"", "2024/07/04 10:00:00", "2024-07-04T10:00:00+02:00"},
	{"", "2024-03-04 10:00:00+05", "2024-03-04T10:00:00+05:00"},
	{"", "2024-03-04 10:00:00 -0330", "2024-03-04T10:00:00-03:30"},
	{"", "2024-03-04 10:00:00.5 +0000 UTC m=+0.001", "2024-03-04T10:00:00.5Z"},
	{"", "2024-03-04T10:00:00+01:00[Europe/Paris]", "2024-03-04T10:00:00+01:00"},
	{"", "2024-03-04  9:05", "2024-03-04T09:05:00+01:00"},
	{"", "[2024.3.4]", "2024-03-04T00:00:00+01:00"},
	{"", "20240304", "2024-03-04T00:00:00+01:00"},
	{"", "20240304T100000Z", "2024-03-04T10:00:00Z"},
	{"", "20240304100001", "2024-03-04T10:00:01+01:00"},
	{"", "2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"},
	{"", "04/Mar/2024:10:00:00 +0000", "2024-03-04T10:00:00Z"},
	{"", "04-Mar-24 10:00", "2024-03-04T10:00:00+01:00"},
	{"", "Mon, 04 Mar 2024 10:00:00 GMT", "2024-03-04T10:00:00Z"},
	{"", "Mon Mar  4 10:00:00 PST 2024", "2024-03-04T10:00:00-08:00"},
	{"", "Mon Mar 04 10:00:00.5 2024", "2024-03-04T10:00:00.5+01:00"},
	{"", "Mon Mar 04 2024 10:00:00 GMT+0200 (EET)", "2024-03-04T10:00:00+02:00"},
	{"", "March 4th, 2024 at 12:30 AM", "2024-03-04T00:30:00+01:00"},
	{"", "4 March 2024 1:30:00 pm", "2024-03-04T13:30:00+01:00"},
	{"", "Mar  4 10:00:00", "2024-03-04T10:00:00+01:00"},
	{"", "Dec 31 10:00:00.5", "2023-12-31T10:00:00.5+01:00"},
	{"", "2024-10-27 02:30:00 CEST", "2024-10-27T02:30:00+02:00"},
	{"", "2024-10-27 02:30:00 CET", "2024-10-27T02:30:00+01:00"},
	{"", "04.03.2024 10:00", "2024-03-04T10:00:00+01:00"},
	{"", "25/03/2024", "2024-03-25T00:00:00+01:00"},
	{"", "3/25/24 1:00 PM", "2024-03-25T13:00:00+01:00"},
	{"", "1709546400", "2024-03-04T11:00:00+01:00"},
	{"", "1709546400.123456789", "2024-03-04T11:00:00.123456789+01:00"},
	{"", "1709546400123", "2024-03-04T11:00:00.123+01:00"},
	{"", "1709546400123456", "2024-03-04T11:00:00.123456+01:00"},
	{"", "1709546400123456789", "2024-03-04T11:00:00.123456789+01:00"},
	{"", "1.7095464e+09", "2024-03-04T11:00:00+01:00"},
	{"", "03/04/2024", "!either way round"},
	{"", "24/03/04 10:00:00", "!known spelling"},
	{"", "45355", "!spreadsheet"},
	{"", "2023-02-29T10:00:00Z", "!no such date"},
	{"", "2024-03-04T24:00:00Z", "!no such date"},
	{"", "2024-03-04 10:00:00 IST", "!several meanings"},
	{"", "2024-03-04 10:00:00 +0100 and more", "!known spelling"},
	{"", "soon", "!known spelling"},
	{DayFirst, "03/04/2024", "2024-04-03T00:00:00+02:00"},
	{DayFirst, "03/25/2024", "!no such date"},
	{MonthFirst, "03/04/2024", "2024-03-04T00:00:00+01:00"},
	{"0102 15:04:05", "1231 10:00:00.5", "2023-12-31T10:00:00.5+01:00"},
	{"06/01/02 15:04 MST", "24/03/04 10:00 EST", "2024-03-04T10:00:00-05:00"},
	{"15:04", "10:60", "!in the layout"},
}

func TestSpellings(t *testing.T) {
	parsers := map[string]*Parser{}
	for _, c := range spellings {
		if parsers[c.layout] == nil {
			parsers[c.layout] = NewParser(c.layout, zone(t, "Europe/Paris"))
			parsers[c.layout].Written = written
		}
		parsed, err := parsers[c.layout].Parse(c.text)
		if reason, fails := strings.CutPrefix(c.want, "!"); fails && (err == nil || !strings.Contains(err.Error(), reason)) ||
			!fails && (err != nil || parsed.Format(time.RFC3339Nano) != c.want) {
			t.Errorf("%q is %v, %v; want %s", c.text, parsed, err, c.want)
		}
	}
}

func TestOffsetsOrderByInstant(t *testing.T) {
	p := NewParser("", time.UTC)
	first, _ := p.Parse("2024-03-04T12:00:00+03:00")
	second, _ := p.Parse("2024-03-04T10:00:00Z")
	if second.Sub(first) != time.Hour {
		t.Errorf("%v is not an hour before %v", first, second)
	}
}

var layouts = []string{
	time.RFC3339, time.RFC3339Nano, time.DateTime, time.DateOnly, time.TimeOnly, time.Stamp, time.StampMilli, time.RFC1123, time.Kitchen,
	"[2006-01-02T15:04:05.000Z]", "02 Jan 2006 15:04:05 GMT", `"2006-01-02|15:04"`, "(15:04:05 -0700 UTC) ",
	"02/Jan/2006:15:04:05 -0700", "[02/Jan/2006:15:04:05 -0700]", "2006-01-02 15:04:05,000", "2006-01-02T15:04:05.000Z", "20060102T150405Z0700", "2006.01.02 15:04",
}

func compare(t *testing.T, l *Layout, text string, home *time.Location) {
	t.Helper()
	describe := func(parsed time.Time, err error) string {
		return fmt.Sprint(parsed, parsed.Location() == home, parsed.Location() == time.Local, parsed.Location() == time.UTC, err)
	}
	if got, want := describe(l.Parse(text)), describe(time.Parse(l.text, text)); got != want {
		t.Fatalf("%q in %q is %s, want %s", text, l.text, got, want)
	}
	if got, want := describe(l.ParseInLocation(text, home)), describe(time.ParseInLocation(l.text, text, home)); got != want {
		t.Fatalf("%q in %q at home is %s, want %s", text, l.text, got, want)
	}
}

func TestLayoutsEqualPackageTime(t *testing.T) {
	rng, home := rand.New(rand.NewPCG(3, 4)), zone(t, "America/New_York")
	zones := []*time.Location{time.UTC, home, time.FixedZone("", 19800)}
	for _, layout := range layouts {
		l, at := NewLayout(layout), written
		for range 1500 {
			// A walk in small steps meets the remembered zone, and the changes of offset.
			at = at.Add(time.Duration(rng.Int64N(int64(40 * time.Hour))))
			text := []byte(at.In(zones[rng.IntN(len(zones))]).Format(layout))
			if rng.IntN(3) == 0 {
				text[rng.IntN(len(text))] = "0123456789 .,Z+"[rng.IntN(15)]
			}
			compare(t, l, string(text), home)
		}
	}
}

func FuzzTimes(f *testing.F) {
	for _, layout := range layouts {
		f.Add(layout, written.Format(layout))
	}
	for _, c := range spellings {
		f.Add(time.RFC3339, c.text)
	}
	home := zone(f, "Europe/Paris")
	f.Fuzz(func(t *testing.T, layout, text string) {
		compare(t, NewLayout(layout), text, home)
		p := NewParser("", home)
		p.Written = written
		quick, err := p.Parse(text)
		slow, slowErr := p.parseSpelling(text)
		if (err == nil) != (slowErr == nil) || (err == nil) != p.Valid(text) || quick.String() != slow.String() {
			t.Fatalf("%q is quickly %v, %v, and slowly %v, %v", text, quick, err, slow, slowErr)
		}
	})
}

func TestBounds(t *testing.T) {
	paris := zone(t, "Europe/Paris")
	for text, want := range map[string]string{
		"2024-03-04 10:00":     "2024-03-04T10:00:00+01:00",
		"2024-03-04":           "2024-03-04T00:00:00+01:00",
		"2024-03":              "2024-03-01T00:00:00+01:00",
		"2024-03-04T10:00:00Z": "2024-03-04T10:00:00Z",
		"-1h":                  "2024-06-01T01:00:00+02:00",
		"-1w2d":                "2024-05-23T02:00:00+02:00",
		"now":                  "2024-06-01T02:00:00+02:00",
		"2024":                 "is not a time",
		"10:00":                "is not a time",
		"1h":                   "is not a time",
		"2024-13-01":           "no such date",
		"03/04/2024":           "write the year first",
	} {
		bound, err := Bound(text, written, paris)
		if got := fmt.Sprint(bound.Format(time.RFC3339), err); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]string{
		"1.5s": "1.5s", "12 ms": "12ms", "2d 3h": "51h0m0s", "-1:02:03.5": "-1h2m3.5s", "3µs": "3µs",
		"12": "", "ms": "", "1y": "", "999999999w": "", "1::": "",
	} {
		if d, err := Duration(text); (err != nil) != (want == "") || err == nil && d.String() != want {
			t.Errorf("%q is %v, %v", text, d, err)
		}
	}
}

func BenchmarkLayout(b *testing.B) {
	l := NewLayout("02/Jan/2006:15:04:05 -0700")
	for b.Loop() {
		if _, err := l.Parse("04/Mar/2024:10:00:00 +0100"); err != nil {
			b.Fatal(err)
		}
	}
}
