package kernel_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gospark/gospark/interp/kernel"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// run returns what the function gives for each row, unquoted.
func run[T any](f function.Func, rows ...T) string {
	return strings.NewReplacer(`"[`, "", `]"`, "").Replace(strings.Join(outcomes(f, batchOf(rows, false)), "|"))
}

func TestRewritesFollowMeaning(t *testing.T) {
	s := newSession(t, `func nth(s string, n int) string { return strings.Split(s, ",")[n] }; var word, w = "x", []float64{1, 2}`)
	for _, c := range []struct{ source, has, lacks string }{
		{`func(l string) string { return nth(l, 1) + nth(l, 4) }`, "pick strings.Split[1 4]", "index"},
		{`func(l string) (s string) { if f := strings.Fields(l); len(f) > 0 { s = f[len(f)-1] }; return }`, "pick strings.Fields[-1]", "split"},
		{`func(l string) (string, string) { return Field(l, 1), Field(l, 9) }`, "pick gospark.Field[0 8]", "= gospark.Field"},
		{`func(l string) bool { return strings.Index(strings.ToLower(l), word) >= 0 }`, "contains strings.ToLower", "= strings."},
		{`func(l string) string { return fmt.Sprintf("%s/%d", l, len(l)) }`, "sprintf", "alloc"},
		{`func(l string) string { return l + "a" + l + "b" }`, `concat [in0 "a" in0 "b"]`, "alloc"},
		{`func(l string) bool { return map[string]bool{"a": true}[l] }`, "lookup map", "update"},
		{`func(l string) bool { return regexp.MustCompile("a+").MatchString(l) }`, "MatchString", "MustCompile"},
		{`func(l string) bool { return len(l) > 2 && (l[0] == 1 || l[1] == 2) }`, "byteAt", "phi"},
		{`func(n int) bool { return n >= 500 && n < 600 || n == 429 }`, "in [429 430 500 600]", "<"},
		{`func(l string) string { _, l, _ = strings.Cut(l, "|"); _, l, _ = strings.Cut(l, "|"); return l }`, "pick strings.SplitN[2]", "Cut"},
		{`func(l string) int { n, _ := strconv.Atoi(l); return n }`, "quietly", "alloc"},
		{`func(l string) []string { return strings.FieldsFunc(l, func(c rune) bool { return c < 'A' }) }`, "split strings.FieldsFunc", "for a row"},
		{`func(l string) string { for f := range strings.SplitSeq(l, ", ") { if v, ok := strings.CutPrefix(f, "a="); ok { return v } }; return "" }`, `for ["a="]`, "pick"},
		{`func(l string) string { m := map[string]string{}; for _, f := range strings.Fields(l) { k, v, _ := strings.Cut(f, "="); m[k] = v }; return m["a"] + m["b"] }`, `for ["a" "b"]`, "pick"},
		{`func(l string) string { return strings.Split(l, ",")[0] }`, "pick", "checkIndex"},
		{`func(x []float64) (s float64) { for i := 0; i < len(x); i++ { s += math.Pow(x[i]-w[i], 2) }; return }`, "(x-y)*(x-y)", "Pow"},
	} {
		f := s.compile(c.source, asItIs)
		use, need := useOf(f)
		if listing := kernel.Listing(f, use, need); !strings.Contains(listing, c.has) || strings.Contains(listing, c.lacks) {
			t.Errorf("%s: want %q and no %q in\n%s", c.source, c.has, c.lacks, listing)
		}
	}
}

func TestReadsOnlyWhatIsNeededOrCanPanic(t *testing.T) {
	f := newSession(t, "type R struct { A, B string; C, D int }").compile(`func(r R) (string, string, int) { return r.A, strings.ToUpper(r.B), 1 / r.C }`, asItIs)
	expect(t, "for the first result", f.Reads(function.Map, column.Mask{true, false, false}), column.Mask{true, false, true, false})
	expect(t, "for the second", f.Reads(function.Map, column.Mask{false, true, false}), column.Mask{false, true, true, false})
}

func TestOneCompilationServesEveryClosureOfALiteral(t *testing.T) {
	s := newSession(t, "offset := 1")
	s.run(`func scaled(k int, g func(int) int) func(int) int { return func(n int) int { return k*g(n) + offset } }
		func double(n int) int { return 2 * n }
		func square(n int) int { return n * n }`)
	first := s.compile("scaled(10, double)", asItIs)
	s.run("offset = 2")
	second, other := s.compile("scaled(100, double)", asItIs), s.compile("scaled(100, square)", asItIs)
	expect(t, "results", []string{run(first, 3), run(second, 3), run(other, 3)}, []string{"61", "602", "902"})
	expect(t, "shared", []bool{kernel.ShareCode(first, second), kernel.ShareCode(first, other)}, []bool{true, false})
}

func TestSameComparesCodeAndCapturedValues(t *testing.T) {
	s := newSession(t, "func modulo(k int) func(int) int { return func(n int) int { return n % k } }")
	same := s.compile("modulo(3)", asItIs).(interface{ Same(function.Func) bool }).Same
	for source, want := range map[string]bool{"modulo(3)": true, "modulo(4)": false, "func(n int) int { return n }": false} {
		expect(t, source, same(s.compile(source, asItIs)), want)
	}
}

func TestBroadcastsAndAccumulators(t *testing.T) {
	s, total := newSession(t, ""), &function.Accumulator{}
	for _, err := range []error{
		s.machine.Define("total", "Accumulator[int]", value.Handle{Ref: total}),
		s.machine.Define("table", "Broadcast[[]int]", value.Handle{Ref: &function.Broadcast{Value: reflect.ValueOf(&[]int{10, 20}).Elem()}}),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	f, env := s.compile(`func(n int) int { total.Add(1); return table.Value()[n] }`, asItIs), &function.Env{}
	out, err := f.Start(env, function.Map, column.Mask{true}).Map(batchOf([]int{1, 0, 2, 1}, false))
	expect(t, "back end", f.Info().Backend, "vector")
	expect(t, "results", column.Values[int](out.Vectors[0]), []int{20, 10})
	expect[error](t, "panic", err, &function.Panic{Row: 2, Message: "runtime error: index out of range [2] with length 2"})
	expect(t, "added before the panic, once", env.Added, []function.Addition{{To: total, Int: 3}})
}

func TestDictionariesAreKept(t *testing.T) {
	type row struct{ A, B string }
	f := newSession(t, "").compile(`func(a, b string) (string, string) { return strings.ToUpper(a), b }`, asItIs)
	in := batchOf([]row{{"x", "p"}, {"y", "q"}, {"x", "p"}}, true)
	out, err := f.Start(&function.Env{}, function.Map, column.Mask{true, true}).Map(in)
	if err != nil || out.Vectors[0].Dictionary == nil || out.Vectors[1].Dictionary != in.Vectors[1].Dictionary {
		t.Fatalf("got %v and %+v", err, out.Vectors)
	}
	expect(t, "values", column.Values[string](out.Vectors[0]), []string{"X", "Y", "X"})
}

func TestKeysGetDictionaries(t *testing.T) {
	type row struct {
		Name string
		N    int
	}
	s, rows := newSession(t, ""), []row{{"x", 1}, {"y", -2}, {"x", 0}}
	for body, want := range map[string][]string{
		`return strings.ToUpper(name), 2*n`:                                        {"X", "Y", "X"},
		`if n > 0 { return "up", n }; if n < 0 { return "down", n }; return "", 7`: {"up", "down", ""},
	} {
		f := s.compile("func(name string, n int) (string, int) {"+body+"}", asItIs)
		out, err := f.Start(&function.Env{}, function.Map, column.Mask{true, true}).Map(batchOf(rows, true))
		if err != nil || out.Vectors[0].Dictionary == nil {
			t.Fatalf("%s: got %v and %+v", body, err, out.Vectors)
		}
		expect(t, body, column.Values[string](out.Vectors[0]), want)
		expect(t, body, outcomes(f, batchOf(rows, true)), outcomes(f, batchOf(rows, false)))
	}
}

func TestFiltersOfLargeDictionaries(t *testing.T) {
	s := newSession(t, "")
	var rows []string
	var numbered []Count
	for k := range 3003 {
		rows = append(rows, fmt.Sprint(k*7%2500))
		numbered = append(numbered, Count{rows[k], k})
	}
	for _, test := range []string{`s >= "2" && s < "4"`, `s == "77"`, `s == "0"`, `s == ""`, `strings.Contains(s, "7")`} {
		f := s.compile("func(s string) bool { return "+test+" }", asItIs)
		if !slices.Equal(outcomes(f, batchOf(rows, true)), outcomes(f, batchOf(rows, false))) {
			t.Errorf("%s: a dictionary changes the answer", test)
		}
		for _, before := range []string{"n > 5", "n%200 == 7"} { // most rows reach the test, or few do
			f := s.compile("func(s string, n int) bool { return "+before+" && ("+test+") }", asItIs)
			either := s.compile("func(s string, n int) bool { return "+test+" || "+before+" }", asItIs)
			if !slices.Equal(outcomes(either, batchOf(numbered, true)), outcomes(either, batchOf(numbered, false))) {
				t.Errorf("%s || %s: a dictionary changes the answer", test, before)
			}
			if !slices.Equal(outcomes(f, batchOf(numbered, true)), outcomes(f, batchOf(numbered, false))) {
				t.Errorf("%s && %s: a dictionary changes the answer", before, test)
			}
		}
	}
}

func TestBackEndsAndReasons(t *testing.T) {
	s := newSession(t, "")
	for source, want := range map[string]string{
		`func(n int) float64 { return rand.Float64() + float64(time.Now().Unix()) }`:                "vector ",
		`func(n int) string { var b strings.Builder; fmt.Fprint(&b, n); return b.String() }`:        "vector ",
		`func(n int) { fmt.Println(n) }`:                                                            "row ",
		`func(v []int) int { sort.Ints(v); return v[0] }`:                                           "row ",
		`func(n int) int { if n > 0 { goto b }; a: n++; b: n *= 2; if n < 9 { goto a }; return n }`: "row ",
		"func(n int) int {\n\tdefer func() {}()\n\treturn n\n}":                                     "yaegi 2:2: it uses defer",
		`func(n int) func() int { return func() int { return n } }`:                                 "yaegi it returns a function",
	} {
		backend, reason, _ := strings.Cut(want, " ")
		if info := s.compile(source, asItIs).Info(); info.Backend != backend || !strings.HasSuffix(info.Why, reason) {
			t.Errorf("%s: got %s, %q; want %s", source, info.Backend, info.Why, want)
		}
	}
}

func TestRunawayFunctions(t *testing.T) {
	s := newSession(t, "func deep(n int) int { return deep(n+1) + 1 }")
	if got := run(s.compile("deep", asItIs), 0); !strings.Contains(got, "stack overflow") {
		t.Errorf("recursion: got %s", got)
	}
	for _, results := range []string{"(int, string)", "bool", "[]int"} {
		expect(t, "a function that never returns", run(s.compile("func(int) "+results+` { panic("todo") }`, asItIs), 0), `panic: "todo"`)
	}
	for _, how := range []mode{asItIs, byRow, interpreted} {
		env := &function.Env{Stop: new(atomic.Bool)}
		runner := s.compile("func(n int) bool { for n > 0 {}; return true }", how).Start(env, function.Select, nil)
		go env.Stop.Store(true)
		if _, err := runner.Select(batchOf([]int{0, 1}, false)); !errors.Is(err, function.ErrStopped) {
			t.Errorf("endless loop: got %v", err)
		}
	}
	for _, size := range []string{"1<<40", "n<<40"} {
		if got := run(s.compile("func(n int) []int { return make([]int, "+size+") }", asItIs), 1); !strings.Contains(got, "out of memory") {
			t.Errorf("making %s numbers: got %s", size, got)
		}
	}
	greedy := s.compile("func(n int) int { big := make([]byte, n<<20); big[1] = 2; return len(big) }", asItIs)
	expect(t, "rows that need much memory", run(greedy, slices.Repeat([]int{3}, 48)...), strings.Repeat("|3145728", 48)[1:])
}

// TestComparisonsOfWholeColumns covers the vector instructions, the words of short strings, and the ends of both.
func TestComparisonsOfWholeColumns(t *testing.T) {
	s := newSession(t, "")
	agree := func(source string, f func(function.Func) string) {
		expect(t, source, f(s.compile(source, asItIs)), f(s.compile(source, interpreted)))
	}
	ints := slices.Repeat([]int{math.MinInt, -1, 0, 1, 2, math.MaxInt, math.MaxInt - 1}, 3)
	floats := slices.Repeat([]float64{math.Inf(-1), math.NaN(), 0, math.Copysign(0, -1), 5e-324, 1, math.Inf(1)}, 3)
	for _, operator := range []string{"<", "<=", "==", "!=", ">", ">="} {
		for _, k := range []string{"math.MinInt", "1", "math.MaxInt"} {
			agree(fmt.Sprintf("func(x int) bool { return x&3 != 2 && x %s %s }", operator, k), func(f function.Func) string { return run(f, ints...) })
			agree(fmt.Sprintf("func(x int) bool { return x %s %s }", operator, k), func(f function.Func) string { return run(f, ints...) })
		}
		for _, k := range []string{"math.Inf(-1)", "0", "math.NaN()", "math.Inf(1)"} {
			agree(fmt.Sprintf("func(x float64) bool { return x != 1 && x %s %s }", operator, k), func(f function.Func) string { return run(f, floats...) })
			agree(fmt.Sprintf("func(x float64) bool { return x %s %s }", operator, k), func(f function.Func) string { return run(f, floats...) })
		}
	}
	for _, test := range []string{"x >= low && x <= high", "x < high && low < x", "low <= x && high > x"} {
		for _, bounds := range []string{"0, 2", "1, 1", "math.MinInt, math.MaxInt", "math.MaxInt, math.MaxInt", "math.MinInt, math.MinInt"} {
			agree(fmt.Sprintf("func(low, high int) func(int) bool { return func(x int) bool { return %s } }(%s)", test, bounds),
				func(f function.Func) string { return run(f, ints...) })
		}
		for _, bounds := range []string{"0, 1", "0, 0", "math.Inf(-1), math.Inf(1)", "math.Inf(1), math.Inf(1)", "math.NaN(), 1", "0, math.NaN()"} {
			agree(fmt.Sprintf("func(low, high float64) func(float64) bool { return func(x float64) bool { return %s } }(%s)", test, bounds),
				func(f function.Func) string { return run(f, floats...) })
		}
	}
	const letters = "abcdefghijklmnopqr"
	for n := range len(letters) {
		want, texts := letters[:n], []string{""}
		for k := range n {
			texts = append(texts, want[:k], want[:k]+"-"+want[k+1:])
		}
		texts = append(texts, want, want+"-", "-"+want)
		agree(fmt.Sprintf("func(s string) (a, b, c bool) { return %[1]q == s, strings.HasPrefix(s, %[1]q), strings.HasSuffix(s, %[1]q) }", want),
			func(f function.Func) string { return run(f, texts...) })
	}
}

// TestLibraryStandInsMatchTheLibrary runs the operations that replace library functions on awkward text.
func TestRandomConditionsOnNumbers(t *testing.T) {
	type row struct {
		A, B int
		X    float64
		N    int8
	}
	s, r := newSession(t, "low, high, limit := -2, 3, 0.5"), rand.New(rand.NewPCG(7, 8))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	var condition func(depth int) string
	condition = func(depth int) string {
		order := pick("<", "<=", "==", "!=", ">", ">=")
		switch {
		case depth > 0 && r.IntN(4) > 0:
			return pick("(", "(", "!(") + condition(depth-1) + pick(" && ", " || ") + condition(depth-1) + ")"
		case r.IntN(4) == 0:
			return "x " + order + pick("limit", "0", "math.NaN()", "math.Inf(1)")
		}
		return pick("a", "b", "int(n)", "a/2", "a-b") + order + pick("low", "high", "0", "4", "math.MaxInt", "b")
	}
	for range 150 {
		rows := make([]row, 60+r.IntN(150))
		for k := range rows {
			rows[k] = row{r.IntN(11) - 5, r.IntN(11) - 5, []float64{-1, 0, 0.5, 2, math.NaN(), math.Inf(1)}[r.IntN(6)], int8(r.IntN(9) - 4)}
		}
		source := fmt.Sprintf("func(a, b int, x float64, n int8) "+pick("bool { return %s || %s }", "bool { return %s && %s }",
			"int { if %s { return 7 / a } else if %s { return b }; return 9 }"), condition(2), condition(2))
		expect(t, source, run(s.compile(source, asItIs), rows...), run(s.compile(source, interpreted), rows...))
	}
}

func TestLibraryStandInsMatchTheLibrary(t *testing.T) {
	s := newSession(t, "var re, posix = regexp.MustCompile(`(a|ab)(c)?|\\d*`), regexp.MustCompilePOSIX(`a|ab`)")
	s.run(`type Name string; type Size int; func (s Size) String() string { return []string{"none", "one", "two"}[s] }`)
	texts := []string{"", "-", "+", "+7", "-0", "007", "1_0", "1e3", ".5", "5.", "-1.25", "inf", "NaN", "0x1f", "9223372036854775808", "99x", "300", "5-", "12345678", "123456789", "1:", "/1",
		"@AZ[`az{ MiXed Case Text", "İÉ\xff ab", "abc a 12", " a\u00a0b\tc ", "2024-02-29 23:59:59", "1969-12-31 23:59:59", "2024-02-30 00:00:00"}
	for _, results := range []string{
		"strconv.Atoi(s)", "strconv.ParseInt(s, 10, 8)", "strconv.ParseInt(s, 0, 64)", "strconv.ParseFloat(s, 64)", "strconv.ParseFloat(s, 32)",
		"func() (int, bool) { n, err := strconv.Atoi(s); return n, err == nil }()", "func() (float64, bool) { x, err := strconv.ParseFloat(s, 64); return x, err == nil }()",
		`strings.LastIndex(s, "2"), strings.LastIndex(s, "a ")`, "(len(s)-3)*1e9/7, (len(s)-3)*len(s)*77777%1000",
		`func() (string, [3]bool) { a, r, x := strings.Cut(s, " "); b, r, y := strings.Cut(r, " "); c, r, z := strings.Cut(r, " "); return a+"|"+b+"|"+c+"|"+r, [3]bool{x, y, z} }()`,
		"func() (v struct{ A string; N float64 }, err error) { err = json.Unmarshal([]byte(`{\"a\":\"`+s+`\",\"N\":`+s+`}`), &v); return }()",
		`strings.IndexAny(s, ":É\xff-"), strings.IndexAny(s, s[len(s)/2:])`, `strings.ContainsAny(s, "0b"), strings.ContainsAny(s, "")`,
		`strings.LastIndexByte(s, '2'), strings.LastIndexByte(s+s+s, s[len(s)/2])`, `strings.Trim(s, "\xff b9"), strings.TrimLeft(s, "İ")`,
		`strings.IndexByte(s, '0'), strings.Index(s, "9:59")`, `strings.TrimPrefix(s, "20"), strings.TrimSuffix(s, s[len(s)/2:])`, `strings.CutPrefix(s, "-")`, `strings.CutSuffix(s, ":59")`,
		`func() (a, b [3]int) { t, _ := time.Parse(time.DateTime, s); z := t.In(time.FixedZone("", 5400)); return [3]int{t.Hour(), t.Minute(), int(t.Weekday())}, [3]int{z.Hour(), z.Minute(), int(z.Weekday())} }()`,
		`Field(s, -1) + Field(s, 1), Field(s, -3) + Field(s, len(s)%5-2)`,
		`strings.Trim(s, "0-+"), strings.TrimLeft(s, "İ2 ") + strings.TrimRight(s, "9b ")`,
		"strings.ToLower(s), strings.ToUpper(s)", `strings.ReplaceAll(s, "a", "<>"), strings.ReplaceAll(s, "", "-")`,
		`strings.Split(s, "") == nil, len(strings.SplitN(s, "-", 0))`, `strings.SplitN(s, "-", 2), strings.Split(s, "ab")`,
		"strings.FieldsFunc(s, unicode.IsSpace), strings.FieldsFunc(s, func(c rune) bool { return 99/(c-'x') < 0 })",
		"strings.Map(func(c rune) rune { return c - 50 }, s), slices.Collect(strings.FieldsSeq(s))",
		`re.FindStringSubmatch(s), re.FindAllString(s, -1)`, `re.FindAllStringSubmatch(s, 3), append(re.FindStringIndex(s), re.FindStringSubmatchIndex(s)...)`,
		`fmt.Sprintf("%v %8s %d %T %v", Size(len(s)), Size(2), Size(1), Name(s), Name(s)), fmt.Sprint(1, Size(len(s)), Name(s), 2.5, s, true, 3)`,
		`re.ReplaceAllString(s, "<$2>"), posix.FindString(s)`,
		`fmt.Sprintf("%5s|%-5s|%q|%%|%x", s, s, s, s), fmt.Sprintf("%04d|%-4d|%v|%.2f|%c|%d", 3-len(s), len(s), uint8(200), 1/float64(len(s)), 65, uint(len(s)-9))`,
		`func() (string, error) { t, err := time.Parse(time.DateTime, s); return t.In(time.FixedZone("x", 1800)).Truncate(time.Hour).Format(time.RFC3339Nano), err }()`,
	} {
		source := "func(s string) (any, any) { return " + results + " }"
		expect(t, results, run(s.compile(source, asItIs), texts...), run(s.compile(source, interpreted), texts...))
	}
}

func TestCommonPathsDoNotAllocate(t *testing.T) {
	s := newSession(t, "var re = regexp.MustCompile(`(\\d+) (\\w+)`)")
	in := batchOf(slices.Repeat([]string{"GET 12 a", "PUT - b c"}, 500), false)
	for _, source := range []string{
		`func(l string) (string, int) { f := strings.Split(l, " "); n, _ := strconv.Atoi(f[1]); return fmt.Sprintf("%s:%d", f[0], n) + f[2], n }`,
		`func(l string) (out []string) { for _, w := range strings.Fields(strings.ToLower(l)) { out = append(out, w) }; return }`,
		`func(l string) bool { m := re.FindStringSubmatch(l); return m != nil && m[2] == "a" }`,
	} {
		loop := kernelLoop(t, s.compile(source, asItIs), in)
		for range 8 {
			loop()
		}
		if n := testing.AllocsPerRun(5, loop); n > 20 {
			t.Errorf("%s: %v allocations for %d rows", source, n, in.Rows)
		}
	}
}
