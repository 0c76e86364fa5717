package kernel_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

var (
	programs  = flag.Int("programs", 60, "how many random functions to compare")
	firstSeed = flag.Int("seed", 0, "the seed of the first of them")
)

type input struct {
	S string
	N int
}

func randomInputs() (rows []input) {
	texts := []string{"GET /a 200", "a b c d", "get 12 7", "", "É é/İ x", " 1  a ", "post /b/c -5 1", "a\xffb 1 a"}
	for k := range 32 {
		rows = append(rows, input{texts[k*5%len(texts)], []int{1, 2, 0, 3, 1, -1, 7, 2, 1 << 62, -128, 1}[k%11]})
	}
	return rows
}

// oracleMain prints, for each function and row, the results or the panic.
const oracleMain = `
func main() {
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	for _, f := range functions {
		for _, row := range rows {
			func() {
				defer func() {
					if p := recover(); p != nil {
						fmt.Fprintf(out, "panic: %q\n", fmt.Sprint(p))
					}
				}()
				var results []any
				for _, v := range reflect.ValueOf(f).Call([]reflect.Value{reflect.ValueOf(row.S), reflect.ValueOf(row.N)}) {
					results = append(results, v.Interface())
				}
				fmt.Fprintf(out, "%q\n", fmt.Sprint(results))
			}()
		}
	}
}
var _, _, _, _ = math.Abs, sort.Ints, slices.Contains[[]int], strconv.Itoa
`

// goBuild returns what compiled Go gives for each of the functions, a line for each row.
func goBuild(t *testing.T, seeds []int, rows []input) [][]string {
	source := "package main\nimport (\"bufio\"; \"fmt\"; \"math\"; \"os\"; \"reflect\"; \"slices\"; \"sort\"; \"strconv\"; \"strings\")\n" + prelude + oracleMain
	source += "type input struct { S string; N int }\nvar rows = " + strings.ReplaceAll(fmt.Sprintf("%#v", rows), "kernel_test.", "") + "\nvar functions = []any{"
	var bodies strings.Builder
	for _, seed := range seeds {
		source += fmt.Sprintf("f%d,", seed)
		bodies.WriteString(generate(seed))
	}
	path := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(path, []byte(source+"}\n"+bodies.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("go", "run", "-gcflags=-N -l", path).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %.2000s", err, out)
	}
	return slices.Collect(slices.Chunk(strings.Split(strings.TrimSpace(string(out)), "\n"), len(rows)))
}

// TestRandomFunctions compares both back ends and the interpreter with go build, in results and in panics.
func TestRandomFunctions(t *testing.T) {
	const perBuild = 250
	rows := randomInputs()
	for first, end := *firstSeed, *firstSeed+*programs; first < end && !t.Failed(); first += perBuild {
		var seeds []int
		for seed := first; seed < min(first+perBuild, end); seed++ {
			seeds = append(seeds, seed)
		}
		s := newSession(t, prelude)
		for k, want := range goBuild(t, seeds, rows) {
			source := generate(seeds[k])
			s.run(source)
			if problem := compareBackEnds(s, fmt.Sprint("f", seeds[k]), rows, want); problem != "" {
				t.Errorf("seed %d: %s\n%s", seeds[k], problem, source)
			}
		}
		t.Logf("compared %d functions", first+len(seeds)-*firstSeed)
	}
}

func compareBackEnds(s *session, name string, rows []input, want []string) string {
	var calm []input
	var wantCalm []string
	for k, line := range want {
		if !strings.HasPrefix(line, "panic") {
			calm, wantCalm = append(calm, rows[k]), append(wantCalm, line)
		}
	}
	compiled := s.compile(name, asItIs)
	if info := compiled.Info(); info.Interpreted() {
		return "not compiled: " + info.Why
	}
	for _, c := range []struct {
		name    string
		f       function.Func
		rows    []input
		want    []string
		encoded bool
	}{
		{"with panics", compiled, rows, want, false},
		{"without panics", compiled, calm, wantCalm, false},
		{"with dictionaries", compiled, calm, wantCalm, true},
		{"with dictionaries and panics", compiled, rows, want, true},
		{"by row", s.compile(name, byRow), rows, want, false},
		{"interpreted", s.compile(name, interpreted), rows, want, false},
	} {
		got := outcomes(c.f, batchOf(c.rows, c.encoded))
		for k := range c.want {
			if got[k] != c.want[k] {
				return fmt.Sprintf("%s, on %#v: got %s, want %s", c.name, c.rows[k], got[k], c.want[k])
			}
		}
	}
	return comparePanics(compiled, rows, want)
}

// comparePanics checks that a function of which no result is needed still fails on the same row.
func comparePanics(f function.Func, rows []input, want []string) string {
	first := slices.IndexFunc(want, func(line string) bool { return strings.HasPrefix(line, "panic") })
	if first < 0 {
		first = len(rows)
	}
	need := make(column.Mask, len(resultLeaves(f)))
	out, err := f.Start(&function.Env{}, function.Map, need).Map(only(f.Reads(function.Map, need), batchOf(rows, false)))
	if out.Rows != first || (err == nil) != (first == len(rows)) {
		return fmt.Sprintf("with nothing needed: stopped at row %d (%v), want %d", out.Rows, err, first)
	}
	return ""
}
