package eval

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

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

func TestStatementsThatHaveRunAreLetGo(t *testing.T) {
	m := newListMachine(t, &output{})
	mustRun(t, m, `words := sc.Parallelize([]string{"a"}); count := words.Count`)
	body := weak.Make(mustRun(t, m, `n := words.Count(); fmt.Println(n); n + 1`).Entry.Steps[0])
	if got := mustRun(t, m, `res1 + n + count()`).Values[0].Value.Int(); got != 4 {
		t.Errorf("got %d", got)
	}
	collect()
	if body.Value() != nil {
		t.Error("the entry's code is still held")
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
		re, page := regexp.MustCompile("a|ab"), template.Must(template.New("").Parse(" then {{.}}"))
		known := map[*regexp.Regexp]bool{re: true}
		func(n int) string {
			var text strings.Builder
			page.Execute(&text, re.FindString("ab"))
			if !known[re] { panic("equal pointers differ") }
			return fmt.Sprint(shown, lookup("a"), add(n), fact(three()), text.String())
		}`)
	if err != nil {
		t.Fatal(err)
	}
	mustRun(t, m, `prefix, table["a"][0], step, fact = "new", 2, 20, nil; re.Longest(); page.Parse("new")`)
	var tasks sync.WaitGroup
	for n := range 4 {
		tasks.Go(func() {
			got := ""
			err := m.Within(frozen, &function.Env{}, func() { got = frozen.Func.Call(values{reflect.ValueOf(n)})[0].String() })
			if want := fmt.Sprint("old 1 ", n+10, " 6 then a"); err != nil || got != want {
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

func TestReadingMoreThanFitsIsAPanic(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(value.SurelyFits))
	path := filepath.Join(t.TempDir(), "sparse")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 1<<40)); err != nil {
		t.Skip(err)
	}
	m := newMachine(t, Options{})
	for _, text := range []string{`os.ReadFile(%q)`, `f, _ := os.Open(%q); defer f.Close(); io.ReadAll(f)`} {
		if _, err := m.Run(t.Context(), check.Source{Text: fmt.Sprintf(text, path)}); err == nil || !strings.Contains(err.Error(), "out of memory") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAShadowedVariableStaysOnlyForFunctionsThatReadIt(t *testing.T) {
	m := newListMachine(t, &output{})
	mustRun(t, m, `
		given, read := new([1 << 10]int), new([1 << 10]int)
		sc.Parallelize([]int{}).Map(func(n int) int { return given[n] })
		get := func() int { return read[0] }`)
	pointer := func(name string) weak.Pointer[[1 << 10]int] {
		return weak.Make((*[1 << 10]int)(m.Variable(m.Checker.Global(m.Checker.Lookup(name).(*types.Var))).UnsafePointer()))
	}
	given, read := pointer("given"), pointer("read")
	mustRun(t, m, `given, read := 0, 0`)
	collect()
	if given.Value() != nil || read.Value() == nil {
		t.Errorf("given is freed: %t; read is freed: %t", given.Value() == nil, read.Value() == nil)
	}
}

func collect() {
	for range 3 { // pools take two collections to empty
		runtime.GC()
	}
}
