package check

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/gospark/gospark/interp/stdlib"
)

func newChecker(t testing.TB, entries ...string) *Checker {
	t.Helper()
	c, err := New()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Declare("sc", "Context"); err != nil {
		t.Fatal(err)
	}
	for _, text := range entries {
		entry, err := c.Check(Source{Text: text})
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		c.Commit(entry, entry.Results)
	}
	return c
}

func TestTypeOf(t *testing.T) {
	c := newChecker(t,
		`lines := sc.TextFile("x")`,
		`type hit struct{ path string; n int }`,
		`func (h hit) twice() int { return 2 * h.n }`,
		`h := hit{"a", 1}; errors := 3`,
		`func Lengths[T any](r RDD[T], f func(T) string) RDD[int] { return r.Map(f).Map(func(s string) int { return len(s) }) }`,
		`strconv.Atoi("1")`,
		`import r2 "math/rand/v2"`,
	)
	for expr, want := range map[string]string{
		`lines.CountBy(strings.ToUpper).TopByValue(2)`: "[]Pair[string, int]",
		`lines.ParseJSON[hit]().Glom()`:                "RDD[[]hit]",
		`Lengths(lines, strings.ToLower)`:              "RDD[int]",
		`h.twice() + errors + res1`:                    "int",
		`slices.Sorted(maps.Keys(map[string]int{}))`:   "[]string",
		`rand.IntN(2) + r2.N(3)`:                       "int",
		`map[hit]time.Time`:                            "map[hit]time.Time",
	} {
		if got, err := c.TypeOf(expr); err != nil || TypeString(got.Type) != want {
			t.Errorf("%s: got %v, %v; want %s", expr, got.Type, err, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	c := newChecker(t, `type Hit struct{ N int }`, `func (Hit) Old() {}`, `type Set[T comparable] map[T]bool`, `s := Set[int]{}`)
	for _, test := range [][2]string{
		{"x := 1\nx = Hit{}", "2:5: cannot use Hit{} (value of struct type Hit) as int value"},
		{"func f() {}; y := nope", "1:19: undefined: nope"},
		{`sc.Range(0, 1).Nope()`, "1:16: sc.Range(0, 1).Nope undefined (type RDD[int] has"},
		{`import "net/http"`, "1:8: package net/http is not available"},
		{"x := (1 +", "1:10: syntax error: the entry ends before"},
		{"if true { return }", "1:11: return is not inside a function"},
		{"func f()", "1:6: missing function body"},
		{"1; 2", "1:1: 1 (untyped int constant) is not used"},
		{"1 << 100", "1:1: cannot use 1 << 100"},
		{"func (Hit) Old() {}", "1:12: method Hit.Old is already declared"},
		{"func (Hit) N() {}", "1:12: field and method with the same name N"},
		{"func (s Set[T]) Len() int { return 0 }", "1:17: generic type Set is already in use"},
		{"func (Hit) New() int { return nope }", "1:31: undefined: nope"},
		{"Hit{}.New()", "1:7: Hit{}.New undefined"},
		{"func (time.Time) M() {}", "1:7: cannot define new methods on non-local type"},
	} {
		if _, err := c.Check(Source{Text: test[0], File: "f"}); err == nil || !strings.HasPrefix(err.Error(), "f:"+test[1]) {
			t.Errorf("%s: got %v, want %s", test[0], err, test[1])
		}
	}
}

func TestEveryPackageLoads(t *testing.T) {
	c := newChecker(t)
	for _, path := range stdlib.Paths() {
		pkg, err := c.library(path, []string{"its generic functions"})
		if err != nil || pkg.Scope().Len() == 0 {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "x := 1": true, "f(1,": false, "a.": false, "a +": false, "`raw": false, `f("open`: true,
		"f(]": true, "/* more": false, "for {": false, "x // (": true, "x++": true,
	} {
		if Complete(text) != want {
			t.Errorf("Complete(%q) is not %v", text, want)
		}
	}
}

func TestSplit(t *testing.T) {
	script := "#!/bin/gospark\n// note\na := 1; b := 2 // two\n\n:open it's\nf(1,\n  2).\n  G()\nfor i := 0; i < 1; i++ {\n}\n" +
		"func even() { odd() }\nfunc odd() { even() }\nfunc odd() {}\nf(\"open)\nlast("
	var got []string
	for _, s := range Split("s", script) {
		got = append(got, fmt.Sprint(s.Line, " ", s.Text))
	}
	want := []string{"3 a := 1; b := 2 // two", "5 :open it's", "6 f(1,\n  2).\n  G()", "9 for i := 0; i < 1; i++ {\n}",
		"11 func even() { odd() }\nfunc odd() { even() }", "13 func odd() {}", `14 f("open)`, "15 last("}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAtCursor(t *testing.T) {
	c := newChecker(t)
	cursor := c.AtCursor(`sc.TextFile("x").ParseAccess().Filter(func(a Access) bool { return a.`)
	if cursor.Operand.Type == nil || TypeString(cursor.Operand.Type) != "Access" {
		t.Errorf("operand %v", cursor.Operand.Type)
	}
	if !slices.ContainsFunc(cursor.Locals, func(o types.Object) bool { return o.Name() == "a" }) {
		t.Errorf("locals %v", cursor.Locals)
	}
	if pkg := c.AtCursor("x := slices.").Package; pkg == nil || pkg.Scope().Lookup("Sort") == nil {
		t.Errorf("package %v", pkg)
	}
}

func TestDeclarations(t *testing.T) {
	list, err := Declarations()
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(list, func(d Declaration) bool { return d.Receiver == "RDD" && d.Name == "TryMap" })
	if i < 0 || !strings.HasPrefix(list[i].Source, "func (RDD[T]) TryMap[U any](") || list[i].Doc == "" {
		t.Errorf("TryMap is at %d of %v", i, list)
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		newChecker(b)
	}
}
