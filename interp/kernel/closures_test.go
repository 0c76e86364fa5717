package kernel_test

import (
	_ "embed"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gospark/gospark/cmd/gospark-bench/logs"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/logtext"
)

//go:embed analyst_test.go
var analystSource string

//go:embed loglines_test.go
var logLinesSource string

//go:embed loglines_unseen_test.go
var unseenSource string

// Field is the API's, for the closures as compiled Go.
func Field(line string, n int) string { return logtext.Field(line, n) }

// sample is the same requests as lines and as records, and some points.
type sample struct {
	lines  []string
	hits   []Hit
	points []Point
}

func newSample(rows int, random *rand.Rand) (s sample) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for k := range rows {
		h := Hit{
			IP:     fmt.Sprintf("%s.%d.%d.%d", pick("10", "66", "192"), random.IntN(256), random.IntN(256), random.IntN(256)),
			Method: pick("GET", "GET", "GET", "GET", "POST", "DELETE"),
			Path:   strings.ReplaceAll(pick("/", "/api/users/#/orders", "/static/app.#.js", "/search?q=shoe+#&page=2", "/admin/../x.php", "/img/#.png"), "#", fmt.Sprint(random.IntN(9999))),
			Time:   cutoff.Add(time.Duration(k-rows/2) * 700 * time.Millisecond).Truncate(time.Second),
			Status: []int{200, 200, 200, 200, 304, 404, 500}[random.IntN(7)], Bytes: random.IntN(1 << random.IntN(17)),
			Agent: pick("curl/8.4.0", "Mozilla/5.0 (compatible; Googlebot/2.1)", "Mozilla/5.0 (X11; Linux x86_64; rv:123.0) Gecko/20100101 Firefox/123.0",
				"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/122.0.0.0 Safari/537.36"),
		}
		line := fmt.Sprintf(`%s - - [%s] "%s %s HTTP/1.1" %d %d "-" "%s"`, h.IP, h.Time.Format("02/Jan/2006:15:04:05 -0700"), h.Method, h.Path, h.Status, h.Bytes, h.Agent)
		p := Point{make([]float64, len(weights)), float64(2*random.IntN(2) - 1)}
		for i := range p.X {
			p.X[i] = float64(random.IntN(64)-32) / 16
		}
		s.lines, s.hits, s.points = append(s.lines, line), append(s.hits, h), append(s.points, p)
	}
	return s
}

// argumentsOf returns the rows that f takes, as a slice and as a batch.
func (s sample) argumentsOf(f any, encoded bool) (reflect.Value, *column.Batch) {
	switch reflect.TypeOf(f).In(0) {
	case reflect.TypeFor[Hit]():
		return reflect.ValueOf(s.hits), batchOf(s.hits, encoded)
	case reflect.TypeFor[Point]():
		return reflect.ValueOf(s.points), batchOf(s.points, encoded)
	}
	return reflect.ValueOf(s.lines), batchOf(s.lines, encoded)
}

// trial is a closure, as compiled Go and in a session, with some batches of rows for it.
type trial struct {
	named
	compile func(mode) function.Func
	samples []sample
}

func trialsOf(s *session, list string, closures []named, samples []sample) (trials []trial) {
	for k, c := range closures {
		signature := strings.ReplaceAll(reflect.TypeOf(c.F).String(), "kernel_test.", "")
		compile := func(how mode) function.Func { return s.compile(fmt.Sprintf("%s[%d].F.(%s)", list, k, signature), how) }
		trials = append(trials, trial{c, compile, samples})
	}
	return trials
}

func declarations(source string) string {
	return source[strings.Index(source, "// The rest of this file"):]
}

func analystTrials(t testing.TB, batches, rows int) []trial {
	random, samples := rand.New(rand.NewPCG(1, 2)), make([]sample, batches)
	for k := range samples {
		samples[k] = newSample(rows, random)
	}
	return trialsOf(newSession(t, declarations(analystSource)), "analystClosures", analystClosures, samples)
}

func logLineTrials(t testing.TB, batches, rows int) []trial {
	return trialsOnLogs(t, logLinesSource, "logClosures", logClosures, batches, rows)
}

func unseenTrials(t testing.TB, batches, rows int) []trial {
	return trialsOnLogs(t, unseenSource, "unseenClosures", unseenClosures, batches, rows)
}

func trialsOnLogs(t testing.TB, source, variable string, closures map[string][]named, batches, rows int) (trials []trial) {
	s := newSession(t, "type named struct{ Name string; F any }\n"+declarations(source))
	set := logs.Set{Dir: t.TempDir(), Lines: batches * rows, Seed: 1}
	for _, name := range slices.Sorted(maps.Keys(closures)) {
		if err := set.Write(name); err != nil {
			t.Fatal(err)
		}
		text, err := os.ReadFile(set.Path(name))
		if err != nil {
			t.Fatal(err)
		}
		var samples []sample
		for lines := range slices.Chunk(strings.Split(strings.TrimSpace(string(text)), "\n"), rows) {
			samples = append(samples, sample{lines: lines})
		}
		trials = append(trials, trialsOf(s, fmt.Sprintf("%s[%q]", variable, name), closures[name], samples)...)
	}
	return trials
}

func TestAnalystClosuresCompileAndAgreeWithGo(t *testing.T) {
	var left []string
	for _, c := range slices.Concat(analystTrials(t, 1, 150), logLineTrials(t, 1, 150), unseenTrials(t, 1, 150)) {
		data := c.samples[0]
		rows, _ := data.argumentsOf(c.F, false)
		var want []string
		for _, row := range rows.Seq2() {
			var results []any
			for _, v := range reflect.ValueOf(c.F).Call([]reflect.Value{row}) {
				results = append(results, v.Interface())
			}
			want = append(want, fmt.Sprintf("%q", fmt.Sprint(results)))
		}
		for _, how := range []mode{asItIs, byRow} {
			f := c.compile(how)
			if how == asItIs && f.Info().Backend != "vector" {
				left = append(left, c.Name+": "+f.Info().Backend)
			}
			for _, encoded := range []bool{false, true} {
				_, batch := data.argumentsOf(c.F, encoded)
				for row, got := range outcomes(f, batch) {
					if got != want[row] {
						t.Errorf("%s (%s, dictionaries %v), row %d: got %s, want %s", c.Name, f.Info().Backend, encoded, row, got, want[row])
						break
					}
				}
			}
		}
	}
	if want := []string{"recover: yaegi"}; !slices.Equal(left, want) {
		t.Errorf("not vectorized: %q, want only %q", left, want)
	}
}
