package eval

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gospark/gospark/interp/capture"
	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd/function"
)

func mustRun(t testing.TB, m *Machine, script string) (last *Result) {
	t.Helper()
	for _, source := range check.Split("s", script) {
		var err error
		if last, err = m.Run(context.Background(), source); err != nil {
			t.Fatalf("%s: %v", source.Text, err)
		}
	}
	return last
}

// list is a dataset that holds its rows.
type list struct{ rows []reflect.Value }

func (*list) SharedByReference() {}

// newListMachine binds enough of the API, eagerly and over lists, to test how it is called.
func newListMachine(t testing.TB, out *output) (m *Machine) {
	rowsOf := func(v reflect.Value) []reflect.Value { return v.Interface().(value.Handle).Ref.(*list).rows }
	dataset := func(rows []reflect.Value) values { return values{reflect.ValueOf(value.Handle{Ref: &list{rows}})} }
	bind := func(site Site) (APIFunc, error) {
		if site.Name == "Sum" {
			return nil, errors.New("refused " + site.Call.Receiver + " " + site.Call.Text)
		}
		return func(in Invocation) (results values, err error) {
			var rows values
			switch site.Name {
			case "Parallelize":
				for _, row := range in.Args[1].Seq2() {
					rows = append(rows, row)
				}
				return dataset(rows), nil
			case "Map":
				for _, row := range rowsOf(in.Args[0]) {
					rows = append(rows, in.Args[1].Call(values{row})[0])
				}
				return dataset(rows), nil
			case "Count":
				return values{reflect.ValueOf(len(rowsOf(in.Args[0])))}, nil
			case "All":
				return values{reflect.ValueOf(iter.Seq[int](func(yield func(int) bool) {
					for _, row := range rowsOf(in.Args[0]) {
						if !yield(int(row.Int())) {
							return
						}
					}
					Fail(errors.New("ran out"))
				}))}, nil
			}
			return nil, errors.New("failed")
		}, nil
	}
	m = newMachine(t, Options{Stdout: out, Bind: bind})
	if err := m.Define("sc", "Context", value.Handle{}); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAPI(t *testing.T) {
	var out output
	m := newListMachine(t, &out)
	mustRun(t, m, `
		words := sc.Parallelize([]string{"a", "bcd", "ef"})
		func Sizes[T any](r RDD[T]) RDD[int] { return r.Map(func(v T) int { return len(fmt.Sprint(v)) }) }
		type Job struct{ RDD[string] }
		count, byExpression := words.Count, RDD[string].Count
		fmt.Println(count(), byExpression(words), Job{words}.Count(), Field("x y", 2))
		for n := range Sizes(words).All() { if n == 2 { break }; fmt.Println(n) }`)
	if got := out.String(); got != "3 3 3 y\n1\n3\n" {
		t.Errorf("printed %q", got)
	}
	for text, want := range map[string]string{
		`fmt.Println("no"); words.Sum()`:         "s:1:26: refused words Sum()",
		`func f() { words.Sum() }`:               "s:1:18: refused words Sum()",
		`x := 1 + len(words.First())`:            "s:1:20: failed",
		`for range Sizes(words).All() {}`:        "ran out",
		`any(words).(RDD[int])`:                  "s:1:12: the shell cannot assert that a value has type RDD[int]",
		`var c interface{ Count() int } = words`: "the shell cannot call Count of RDD[string] through an interface",
	} {
		if _, err := m.Run(context.Background(), check.Source{Text: text, File: "s"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
	if strings.Contains(out.String(), "no") {
		t.Error("a refused entry ran")
	}
}

// onWrite calls a function when the entry first prints.
type onWrite func()

func (f onWrite) Write(p []byte) (int, error) { f(); return len(p), nil }

func TestInterrupt(t *testing.T) {
	for _, text := range []string{
		`for {}`,
		`for { func() { defer func() { recover() }(); for {} }() }`,
		`time.Sleep(time.Hour)`,
		`select {}`,
		`var wg sync.WaitGroup; wg.Go(func() { for {} }); wg.Wait()`,
		`r, _ := io.Pipe(); io.ReadAll(r)`,
		`again: goto again`,
	} {
		ctx, cancel := context.WithCancel(context.Background())
		m := newMachine(t, Options{Stdout: onWrite(cancel)})
		mustRun(t, m, `kept := 1; add := func(n int) int { return n + kept }`)
		if _, err := m.Run(ctx, check.Source{Text: `fmt.Println(); ` + text}); !errors.Is(err, ErrInterrupted) {
			t.Errorf("%s: %v", text, err)
		}
		if got := mustRun(t, m, `add(2)`).Values[0].Value.Int(); got != 3 {
			t.Errorf("after %s: got %d", text, got)
		}
	}
}

func TestEntryLeftBehindDoesNothingMore(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	m := newMachine(t, Options{Stdout: onWrite(cancel)})
	mustRun(t, m, `r, w := io.Pipe(); ended, n := make(chan bool), 0`)
	_, err := m.Run(ctx, check.Source{Text: `defer close(ended); io.ReadAll(io.TeeReader(io.MultiReader(strings.NewReader("x"), r), os.Stdout)); n = 1`})
	if got := mustRun(t, m, `w.Close(); <-ended; n`).Values[0].Value.Int(); got != 0 || !errors.Is(err, ErrInterrupted) {
		t.Errorf("n is %d after %v", got, err)
	}
}

func TestEffects(t *testing.T) {
	m := newListMachine(t, &output{})
	mustRun(t, m, `
		n, s, table := 0, []int{2, 1}, map[string]int{}
		bump := func() { n++ }
		wipe := func(really bool) { if really { os.Remove("nothing") } }
		ds := sc.Parallelize(s)`)
	for text, want := range map[string]capture.Effects{
		`n + s[0] + table["a"] + ds.Count()`:           {},
		`fmt.Println(slices.Sorted(slices.Values(s)))`: {},
		`for i := range 3 { t := []int{i}; t[0] = n }`: {},
		`x := 1`:         {Changes: true},
		`table["a"]++`:   {Changes: true},
		`slices.Sort(s)`: {Changes: true},
		`bump()`:         {Changes: true},
		`wipe(false)`:    {WritesOutside: true},
		`if n < 0 { ds.SaveAsCSV("x"); ds.Unpersist() }`: {Changes: true, WritesOutside: true},
	} {
		if got := mustRun(t, m, text).Effects(); got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func freeze(t testing.TB, m *Machine, text string) (*capture.Frozen, error) {
	t.Helper()
	return m.Freeze(mustRun(t, m, text).Values[0].Value)
}

func TestFrozenFunctionKeepsItsValues(t *testing.T) {
	m := newMachine(t, Options{})
	frozen, err := freeze(t, m, `
		prefix, table := "old", map[string][]int{"a": {1}}
		type Level int
		func (Level) String() string { return prefix }
		var shown any = Level(0)
		func lookup(k string) int { return table[k][0] }
		func adder(n *int) func(int) int { return func(x int) int { return x + *n } }
		step := 10
		add := adder(&step)
		var fact func(int) int
		fact = func(n int) int { if n < 2 { return 1 }; return n * fact(n-1) }
		three := sync.OnceValue(func() int { return 3 })
		func(n int) string { return fmt.Sprint(shown, lookup("a"), add(n), fact(three())) }`)
	if err != nil {
		t.Fatal(err)
	}
	mustRun(t, m, `prefix, table["a"][0], step, fact = "new", 2, 20, nil`)
	var tasks sync.WaitGroup
	for n := range 4 {
		tasks.Go(func() {
			got := ""
			err := m.Within(frozen, &function.Env{}, func() { got = frozen.Func.Call(values{reflect.ValueOf(n)})[0].String() })
			if want := fmt.Sprint("old 1 ", n+10, " 6"); err != nil || got != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
	tasks.Wait()
}

func TestTaskFailures(t *testing.T) {
	env := &function.Env{Stop: new(atomic.Bool)}
	m := newMachine(t, Options{Stdout: onWrite(func() { env.Stop.Store(true) })})
	for _, test := range [][2]string{
		{`func() { _ = []int{}[len(os.Args)*0] }`, "panic: runtime error: index out of range [0] with length 0"},
		{`func() { os.Exit(2) }`, "panic: exit status 2"},
		{`func() { fmt.Println(); for {} }`, "interrupted"},
	} {
		frozen, err := freeze(t, m, test[0])
		if err != nil {
			t.Fatal(err)
		}
		if err := m.Within(frozen, env, func() { frozen.Func.Call(nil) }); err == nil || err.Error() != test[1] {
			t.Errorf("%s: %v", test[0], err)
		}
	}
}

func TestWhatFreezingFinds(t *testing.T) {
	m := newListMachine(t, &output{})
	mustRun(t, m, `
		n, words, table, rows := 0, []string{"b", "a"}, map[string]int{}, [][]float64{{1}}
		re, random, buffer := regexp.MustCompile("a"), rand.New(rand.NewSource(1)), new(bytes.Buffer)
		ds := sc.Parallelize(words)
		raw, big1, query, sorted := []byte("abc"), big.NewInt(1), url.Values{}, []int{1}
		swap, zone, link := strings.NewReplacer("a", "b"), time.UTC, &url.URL{}
		_, subnet, _ := net.ParseCIDR("10.0.0.0/8")
		var dice interface{ Intn(int) int } = random
		var dated interface{ Year() int } = time.Now()
		digest, page := sha256.New(), template.New("")
		type Memo struct{ text string }
		func (m *Memo) String() string { m.text = "x"; return m.text }
		memo := &Memo{}
		var unset interface{ Score() int }
		var sink interface{ Reset() } = digest
		var acc Accumulator[int]
		var shared Broadcast[map[string]int]
		type Rec struct { Tags []string; Counts map[string]int }
		func (r *Rec) Add(s string) { r.Counts[s]++ }
		rec := &Rec{}
		var adder interface{ Add(string) } = rec
		func note(m map[string]int, k string) { m[k]++ }
		func counter() func(string) int { calls := 0; return func(string) int { calls++; return calls } }
		func add(dst, src []float64) { for i := range src { dst[i] += src[i] } }`)
	for text, want := range map[string]string{
		`func(s string) { n++ }`:                                                                                                      "s:1:18: a function given to a dataset cannot change n,",
		`func(s string) { table[s] = 1 }`:                                                                                             "cannot change table,",
		`func(s string) { note(table, s) }`:                                                                                           "cannot change table,",
		`func(s string) { delete(table, s) }`:                                                                                         "cannot change table,",
		`func(s string) { words = append(words, s) }`:                                                                                 "cannot change words,",
		`func(s string) { _ = append(words[:0], s) }`:                                                                                 "cannot change words,",
		`func(s string) { slices.Sort(words) }`:                                                                                       "s:1:29: a function given to a dataset cannot change words,",
		`func(s string) { for _, r := range rows { r[0] = 0 } }`:                                                                      "cannot change rows,",
		`func(s string) { r := Rec{Counts: table}; r.Add(s) }`:                                                                        "cannot change table,",
		`func(s string) { adder.Add(s) }`:                                                                                             "cannot change adder,",
		`func(s string) { json.Unmarshal([]byte(s), &table) }`:                                                                        "cannot change table,",
		`func(s string) { fmt.Sscan(s, &n) }`:                                                                                         "cannot change n,",
		`func(s string) { fmt.Fprint(buffer, s) }`:                                                                                    "cannot change buffer,",
		`func(s string) int { return random.Intn(2) }`:                                                                                "cannot change random,",
		`func(s string) { shared.Value()[s] = 1 }`:                                                                                    "cannot change the value of a broadcast,",
		`func(a interface{ Add(string) }) { a.Add("x") }`:                                                                             "mutates",
		`func(s string) { reflect.ValueOf(&n).Elem().SetInt(1) }`:                                                                     "cannot change n,",
		`func(s string) { reflect.ValueOf(Rec{Tags: words}).Field(0).Index(0).SetString(s) }`:                                         "cannot change words,",
		`func(s string) { reflect.Copy(reflect.ValueOf(words), reflect.ValueOf([]string{s})) }`:                                       "cannot change words,",
		`func(s string) { r := Rec{Counts: table}; json.Unmarshal([]byte(s), &r) }`:                                                   "cannot change table,",
		`func(s string) { bytes.NewBuffer(raw[:0]).WriteString(s) }`:                                                                  "cannot change raw,",
		`func(s string) { strconv.AppendInt(raw[:0], 1, 10) }`:                                                                        "cannot change raw,",
		`func(s string) { new(big.Int).QuoRem(big1, big1, big1) }`:                                                                    "cannot change big1,",
		`func(s string) { binary.BigEndian.PutUint16(raw, 1) }`:                                                                       "cannot change raw,",
		`func(s string) { io.ReadFull(strings.NewReader(s), raw) }`:                                                                   "cannot change raw,",
		`func(s string) { subnet.IP.To4()[0] = 1 }`:                                                                                   "cannot change subnet,",
		`func(s string) { dice.Intn(6) }`:                                                                                             "cannot change dice,",
		`func(s string) { digest.Write([]byte(s)) }`:                                                                                  "cannot change digest,",
		`func(s string) { page.Parse(s) }`:                                                                                            "cannot change page,",
		`func(s string) { query.Add(s, s) }`:                                                                                          "cannot change query,",
		`func(s string) { _ = fmt.Sprint(memo) }`:                                                                                     "cannot change memo,",
		`func(s string) { _, _, _ = query.Get(s), swap.Replace(s), sort.SearchInts(sorted, dated.Year()) }`:                           "pure",
		`func(s string) { t, _ := time.ParseInLocation(s, s, zone); t.In(zone).AppendFormat(raw, s) }`:                                "pure",
		`func(s string) { link.JoinPath(s).Path = link.Query().Get(s); subnet.Contains(net.ParseIP(s)) }`:                             "pure",
		`func(s string) { z := new(big.Int).Add(big1, big1); z.Mul(z, big1); big1.Cmp(z) }`:                                           "pure",
		`func(s string) { h := hmac.New(sha256.New, raw); h.Write(raw); hex.EncodeToString(h.Sum(nil)) }`:                             "pure",
		`func(s string) { var r Rec; json.Unmarshal(raw, &r); r.Tags = words; b, _ := json.Marshal(table); b[0] = 0 }`:                "pure",
		`func(s string) { var r Rec; reflect.ValueOf(&r).Elem().SetZero(); reflect.DeepEqual(r, rec); reflect.ValueOf(words).Len() }`: "pure",
		`func(s string) { page.Execute(new(bytes.Buffer), table); base64.StdEncoding.EncodeToString(raw); crc32.ChecksumIEEE(raw) }`:  "pure",
		`func(s string) { sink.Reset() }`:                                                                                             "cannot change sink,",
		`func(s string) { bytes.Fields(raw)[0][0] = 1 }`:                                                                              "cannot change raw,",
		`func(s string) { bytes.Fields(raw)[0] = nil; bytes.TrimPrefix([]byte(s), raw)[0] = 1 }`:                                      "pure",
		`func(s string) { if unset != nil { unset.Score() } }`:                                                                        "pure",
		`rec.Add`:   "cannot change the receiver of Add,",
		`counter()`: "cannot change calls,",
		`func(s string) int { return ds.Count() }`:                                                              "cannot itself use a dataset (it calls Count)",
		`func(s string) int { return acc.Value() }`:                                                             "cannot read it",
		`func(s string) { acc.Add(shared.Value()[s] + table[s]) }`:                                              "pure",
		`func(s string) int { return counter()(s) }`:                                                            "pure",
		`func(s string) { f := re.FindStringSubmatch(s); f[0] = "" }`:                                           "pure",
		`func(s string) { all := append(words, s); sort.Strings(all) }`:                                         "pure",
		`func(s string) { w := slices.Clone(words); slices.Sort(w) }`:                                           "pure",
		`func(s string) { c := maps.Clone(table); note(c, s) }`:                                                 "pure",
		`func(s string) { r := Rec{words, map[string]int{}}; r.Add(s) }`:                                        "pure",
		`func(s string) { var b strings.Builder; fmt.Fprint(&b, words, table) }`:                                "pure",
		`func(v []float64) []float64 { sum := make([]float64, 1); add(sum, rows[0]); add(sum, v); return sum }`: "pure",
		`func(r Rec) Rec { r.Tags = nil; return r }`:                                                            "pure",
		`strings.Fields`:                                      "pure",
		`re.MatchString`:                                      "pure",
		`func(v []float64) { add(v, rows[0]) }`:               "mutates",
		`func(r Rec) { r.Add("x") }`:                          "mutates",
		`sort.Ints`:                                           "mutates",
		`func(s string) { fmt.Fprintln(os.Stderr, s) }`:       "prints",
		`func(s string) bool { return rand.Float64() < 0.5 }`: "side effects",
	} {
		got := "pure"
		switch frozen, err := freeze(t, m, text); {
		case err != nil:
			got = err.Error()
		case frozen.MutatesArguments:
			got = "mutates"
		case frozen.Prints:
			got = "prints"
		case frozen.SideEffects:
			got = "side effects"
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
