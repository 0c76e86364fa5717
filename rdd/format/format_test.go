package format

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gospark/gospark/rdd/column"
)

var inUTC = Options{Zone: time.UTC, Now: time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)}

type piece struct{ modified time.Time }

func (piece) File() string          { return "test.log" }
func (piece) FirstLine() int        { return 1 }
func (p piece) Modified() time.Time { return p.modified }

// batchOf lays lines out in one buffer, as a file's are.
func batchOf(lines ...string) *column.Batch {
	b := column.NewBatch(column.TypeFor[string](), column.Mask{true})
	text, values := strings.Join(lines, "\n"), column.Resize[string](b.Vectors[0], len(lines))
	for i, at := 0, 0; i < len(lines); i++ {
		values[i] = text[at : at+len(lines[i])]
		at += len(lines[i]) + 1
	}
	b.Rows, b.Vectors[0].Text, b.Origin = len(lines), text, &column.Lines{Piece: piece{}}
	return b
}

// format makes a parser of records of type T.
type format[T any] func(*column.Type, Options) (*Parser, error)

func (f format[T]) parser(t testing.TB) *Parser {
	t.Helper()
	p, err := f(column.TypeFor[T](), inUTC)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func collect[T any](r *Reader, lines *column.Batch, records *[]T) {
	r.Parse(lines).CopyOut(r.binding.Type, reflect.ValueOf(records).Elem(), &column.Copier{})
}

// outcome is all that comes of reading some lines.
type outcome[T any] struct {
	records []T
	rejects []string // with their line numbers
	report  column.Report
}

func (o *outcome[T]) start(p *Parser, need column.Mask) *Reader {
	o.report.OnReject = func(r column.Reject) {
		o.rejects = append(o.rejects, fmt.Sprintf("%d: %s", r.Place.Line+1, r.Reason))
	}
	return p.Start(need, &o.report)
}

// read parses lines, and checks the laws that hold of every parser: a line that is not blank is
// a record or a reject, and neither what was learnt nor what is needed changes what it is.
func (f format[T]) read(t testing.TB, lines ...string) *outcome[T] {
	t.Helper()
	p, batch := f.parser(t), batchOf(lines...)
	all, blanks := column.All(p.Type()), 0
	slow := &outcome[T]{}
	for i, line := range lines {
		one := batchOf(line)
		one.Origin = &column.Lines{Piece: piece{}, First: i}
		collect(slow.start(p, all), one, &slow.records)
		if strings.TrimSpace(line) == "" {
			blanks++
		}
	}
	if len(slow.records)+len(slow.rejects)+blanks != len(lines) {
		t.Fatalf("%d records, %d rejects and %d blanks from %q", len(slow.records), len(slow.rejects), blanks, lines)
	}
	for _, need := range []column.Mask{all, column.None(p.Type())} {
		quick := &outcome[T]{}
		reader := quick.start(p, need)
		for range 2 {
			quick.records, quick.rejects, quick.report.Fields = nil, nil, nil
			collect(reader, batch, &quick.records)
			if !reflect.DeepEqual(quick.rejects, slow.rejects) || !reflect.DeepEqual(quick.report.Fields, slow.report.Fields) {
				t.Fatalf("%q needing %v:\n got %q %v\nwant %q %v", lines, need, quick.rejects, quick.report.Fields, slow.rejects, slow.report.Fields)
			}
			if need[0] && show(quick.records) != show(slow.records) {
				t.Fatalf("%q:\n got %s\nwant %s", lines, show(quick.records), show(slow.records))
			}
		}
	}
	return slow
}

// show spells a value out, through its pointers.
func show(v any) string {
	var spell func(reflect.Value) string
	spell = func(v reflect.Value) string {
		var parts []string
		switch {
		case v.Type() == reflect.TypeFor[time.Time]():
			return v.Interface().(time.Time).Format(time.RFC3339Nano)
		case v.Kind() == reflect.Pointer && !v.IsNil():
			return "&" + spell(v.Elem())
		case v.Kind() == reflect.Slice && !v.IsNil():
			for i := range v.Len() {
				parts = append(parts, spell(v.Index(i)))
			}
			return "[" + strings.Join(parts, " ") + "]"
		case v.Kind() == reflect.Map && v.Type().Elem().Kind() == reflect.Pointer:
			for key, value := range v.Seq2() {
				parts = append(parts, spell(key)+":"+spell(value))
			}
			slices.Sort(parts)
			return "map[" + strings.Join(parts, " ") + "]"
		case v.Kind() == reflect.Struct:
			for f, value := range v.Fields() {
				if f.IsExported() && !value.IsZero() {
					parts = append(parts, f.Name+":"+spell(value))
				}
			}
			return "{" + strings.Join(parts, " ") + "}"
		}
		return strings.ReplaceAll(fmt.Sprintf("%#v", v.Interface()), "interface {}", "any")
	}
	return spell(reflect.ValueOf(v))
}

// A row is a line and its record, as show spells it, or "!" and a part of the reason for its rejection.
type row struct{ line, want string }

func (f format[T]) check(t *testing.T, rows []row) {
	t.Helper()
	for _, r := range rows {
		o := f.read(t, r.line)
		reason, rejected := strings.CutPrefix(r.want, "!")
		switch {
		case len(o.rejects) == 1 && (!rejected || !strings.Contains(o.rejects[0], reason)):
			t.Errorf("%s\n got %s\nwant %s", r.line, o.rejects[0], r.want)
		case len(o.records) == 1 && show(o.records[0]) != r.want:
			t.Errorf("%s\n got %s\nwant %s", r.line, show(o.records[0]), r.want)
		}
	}
}

func linesOf(rows []row) []string {
	var lines []string
	for _, r := range rows {
		lines = append(lines, r.line)
	}
	return lines
}

// damage returns the lines mixed with cut, spliced and misspelt copies of them, and blank ones.
func damage(rng *rand.Rand, lines []string) []string {
	const bytes = "\"\\ ,:{}[]=-.e0\t\x00\xffu"
	mixed := []string{"", " \t"}
	for range 40 {
		line, other := lines[rng.IntN(len(lines))], lines[rng.IntN(len(lines))]
		at, stray := rng.IntN(len(line)), string(bytes[rng.IntN(len(bytes))])
		mixed = append(mixed, line, [...]string{
			line[:at], line[:at] + line[at+1:], line[:at] + stray + line[at:], line[:at] + stray + line[at+1:],
			line[:at] + other[rng.IntN(len(other)):],
		}[rng.IntN(5)])
	}
	return mixed
}

func TestDamagedLinesObeyTheLaws(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		accessLines.read(t, damage(rng, linesOf(accessRows))...)
		syslogLines.read(t, damage(rng, linesOf(syslogRows))...)
		jsonEvents.read(t, damage(rng, linesOf(jsonRows))...)
		format[map[string]any](JSON).read(t, damage(rng, linesOf(jsonRows))...)
		logfmtEvents.read(t, damage(rng, linesOf(logfmtRows))...)
		regexpHits.read(t, damage(rng, linesOf(regexpRows))...)
	}
}

// fuzz offers a line together with a well-formed one, whose shape the reader then knows.
func (f format[T]) fuzz(z *testing.F, rows []row, twin func(t *testing.T, line string)) {
	for _, r := range rows {
		z.Add(r.line, r.line)
	}
	z.Fuzz(func(t *testing.T, known, line string) {
		f.read(t, known, line, rows[0].line)
		if twin != nil {
			twin(t, line)
		}
	})
}

func TestUsualLinesAllocateNothing(t *testing.T) {
	for name, c := range map[string]struct {
		parser *Parser
		line   string
	}{
		"access": {accessLines.parser(t), accessRows[0].line},
		"syslog": {syslogLines.parser(t), syslogRows[0].line},
		"JSON":   {jsonEvents.parser(t), jsonRows[0].line},
		"logfmt": {logfmtEvents.parser(t), logfmtRows[0].line},
	} {
		reader := c.parser.Start(column.All(c.parser.Type()), &column.Report{})
		batch := batchOf(strings.Split(strings.Repeat(c.line+"\n", 200), "\n")[:200]...)
		if n := testing.AllocsPerRun(5, func() { reader.Parse(batch) }); n > 20 {
			t.Errorf("%s: %v allocations for 200 lines", name, n)
		}
	}
}

func TestUnfitTypesAreRefused(t *testing.T) {
	type twice struct {
		A int `json:"B"`
		B int
	}
	pair := column.TypeFor[struct{ A, B string }]()
	second := func(_ *Parser, err error) error { return err }
	for want, err := range map[string]error{
		"not into int":                        second(JSON(column.TypeFor[int](), inUTC)),
		"must be structs":                     second(Logfmt(column.TypeFor[string](), inUTC)),
		"cannot be read into the type func()": second(JSON(column.TypeFor[struct{ F []func() }](), inUTC)),
		"cannot be read into the type error":  second(JSON(column.TypeFor[struct{ E error }](), inUTC)),
		`both take the key "B"`:               second(JSON(column.TypeFor[twice](), inUTC)),
		"has 3 groups":                        second(Regexp(pair, `(a)(b)(c)`, inUTC)),
		"no group of the pattern fills":       second(Regexp(pair, `(?P<c>a)`, inUTC)),
		"missing closing )":                   second(Regexp(pair, `(a`, inUTC)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
