package interp

import (
	"strings"
	"testing"
)

// Each script defines d, whose first record must not change with the variable word.
func TestHiddenCodeIsFrozen(t *testing.T) {
	const declarations = `word := "old"
		type W int
		func (W) String() string { return word }
		type E struct{}
		func (E) Error() string { return word }
		type U string
		func (u *U) UnmarshalText([]byte) error { *u = U(word); return nil }
		type Counted int
		func (Counted) String() string { word += "!"; return "" }
		func (*Counted) UnmarshalJSON([]byte) error { word += "!"; return nil }
		show := func(v any) string { return fmt.Sprint(v) }
		one := sc.Range(0, 1)
		`
	for _, test := range [][2]string{
		{`d := sc.Parallelize([]any{W(1)}).Map(show)`, "old"},
		{`d := one.Map(func(n int) any { return []W{1}[n] }).Map(show)`, "old"},
		{`d := one.Map(func(int) error { return E{} }).Map(func(e error) string { return e.Error() })`, "old"},
		{`b := sc.Broadcast([]any{W(1)}); d := one.Map(func(n int) string { return show(b.Value()[n]) })`, "old"},
		{`b := sc.Broadcast(func() string { return word }); d := one.Map(func(int) string { return b.Value()() })`, "old"},
		{`own := "old"; b := sc.Broadcast(func() string { return own }); d := one.Map(func(int) string { return b.Value()() }); own = "new"`, "old"},
		{`d := sc.Parallelize([]string{"u=1"}).ParseLogfmt[struct{ U U }]().Map(func(r struct{ U U }) string { return string(r.U) })`, "old"},
		{`d := sc.Parallelize([]any{Counted(1)}).Map(show)`, "cannot change word"},
		{`b := sc.Broadcast(func() { word = "" }); d := one.Map(func(n int) int { b.Value()(); return n })`, "cannot change word"},
		{`d := sc.Parallelize([]string{"{}"}).ParseJSON[struct{ C Counted }]()`, "cannot change word"},
		{`sc.Parallelize([]Counted{1}).SaveAsTextFile(dir + "/out")`, "cannot change word"},
		{`s := []any{nil, W(1)}; s[0] = s; d := one.Map(func(int) string { return show(s[0].([]any)[1]) })`, "old"},
		{`d := sc.Parallelize([]any{show})`, "holds only data"},
		{`f := sync.OnceValue(func() string { return word }); d := one.Map(func(int) string { return f() })`, "has no copy of word"},
		{"type L int\nd := one.Map(func(n int) string { defer func() { recover() }(); return show(L(n)) })\nd.Count()\nfunc (L) String() string { return `` }", "define the dataset again"},
	} {
		for _, interpret := range []bool{false, true} {
			s := newTestSession(t, Options{Interpret: interpret})
			s.must(declarations + "dir := `" + t.TempDir() + "`")
			_, err := s.run(test[0] + "\nword = `new`\nfmt.Print(d.First())")
			got := s.out.String()
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, test[1]) {
				t.Errorf("%s: got %q, want %q", test[0], got, test[1])
			}
		}
	}
}
