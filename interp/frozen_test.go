package interp

import (
	"runtime/debug"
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
		{`f := sync.OnceValue(func() string { return word }); d := one.Map(func(int) string { return f() })`, "old"},
		{`f := sync.OnceValue(func() []string { return []string{"old"} }); f(); d := one.Map(func(int) string { return f()[0] }); f()[0] = "new"`, "old"},
		{`f := sync.OnceValue(func() []string { return []string{"old"} }); d := one.Map(func(int) string { return f()[0] }); d.First(); f()[0] = "new"`, "old"},
		{`f := sync.OnceValues(func() (map[int]string, error) { word += ""; return map[int]string{0: "old"}, nil }); m, _ := f()
			d := one.Map(func(n int) string { m, _ := f(); return m[n] }); m[0] = "new"`, "old"},
		{`f := sync.OnceValue(func() string { word = ""; return word }); d := one.Map(func(int) string { return f() })`, "cannot change word"},
		{`f := sync.OnceValue(func() string { panic(word) }); d := one.Map(func(int) (s string) {
			func() { defer func() { recover() }(); f() }(); defer func() { s = fmt.Sprint(recover()) }(); return f() })`, "old"},
		{`f := sync.OnceFunc(func() { _ = word + "" }); d := one.Map(func(int) string { f(); return "" })`, "has no copy of word"},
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

func TestLongChainsAreCapturedOffTheStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(128 << 20))
	s := newTestSession(t, Options{})
	s.must(`type Node struct { N any; Next *Node }
		func build(n int) (head *Node) { for i := range n { head = &Node{i, head} }; return head }
		func length(n *Node) (total int) { for ; n != nil; n = n.Next { total++ }; return total }
		head := sc.Range(500_000, 500_001).Map(build).First()
		d := sc.Range(0, 1).Map(func(int) int { return length(head) })
		head.Next = nil
		fmt.Print(d.First())`)
	if got := s.out.String(); got != "500000" {
		t.Errorf("got %q", got)
	}
	s.must("var nested any\nfor range 60_000 { nested = []any{nested} }")
	s.refuse(`sc.Range(0, 1).Filter(func(int) bool { return nested == nil })`, "nested over 100000 deep")
	s.refuse(`sc.Range(0, 1).Map(func(int) (v any) { for range 60_000 { v = []any{v} }; return v }).Collect()`, "nested over 100000 deep")
	s.refuse(`sc.Parallelize([]any{nested})`, "nested over 100000 deep")
}
