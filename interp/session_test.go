package interp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/memory"
)

type testSession struct {
	*Session
	t   testing.TB
	out *strings.Builder
}

func newTestSession(t testing.TB, options Options) testSession {
	t.Helper()
	out := &strings.Builder{}
	if options.Memory.Budget == 0 {
		options.Memory = memory.NewConfig(memory.GiB, 2)
	}
	options.Memory.LocalDir, options.Stdout, options.Stderr = t.TempDir(), out, out
	if options.Zone == nil {
		options.Zone = time.UTC
	}
	s, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return testSession{s, t, out}
}

// run runs the entries of a script, and returns the result of the last.
func (s testSession) run(script string) (result Result, err error) {
	for _, entry := range check.Split("", script) {
		if result, err = s.Run(context.Background(), entry); err != nil {
			break
		}
	}
	return result, err
}

func (s testSession) must(script string) {
	s.t.Helper()
	if _, err := s.run(script); err != nil {
		s.t.Fatalf("%s\n%v", script, err)
	}
}

// expect checks what Println makes of some expressions.
func (s testSession) expect(expressions, want string) {
	s.t.Helper()
	s.out.Reset()
	s.must("fmt.Println(" + expressions + ")")
	if got := strings.TrimSuffix(s.out.String(), "\n"); got != want {
		s.t.Errorf("%s\n got %s\nwant %s", expressions, got, want)
	}
}

// refuse checks that a script fails with a message that has all the given parts.
func (s testSession) refuse(script string, parts ...string) {
	s.t.Helper()
	_, err := s.run(script)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			s.t.Errorf("%s\n got %v\nwant an error with %q", script, err, part)
		}
	}
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func numberedLog(lines int) string {
	var text strings.Builder
	for i := 1; i <= lines; i++ {
		fmt.Fprintf(&text, "%s %d\n", []string{"ERROR", "INFO", "INFO", "WARN"}[i%4], i)
	}
	return text.String()
}

func TestEveryOperationIsImplementedAndDocumented(t *testing.T) {
	declarations, err := check.Declarations()
	if err != nil {
		t.Fatal(err)
	}
	s := newTestSession(t, Options{})
	s.expect(`Field("a b", 2), Extract("n=1", "=(.)"), Template("took 5"), Route("/u/1")`, "b 1 took <*> /u/:id")
	library := map[string]bool{"Field": true, "Extract": true, "Template": true, "Route": true}
	for _, d := range declarations {
		if !strings.HasPrefix(d.Doc, d.Name+" ") {
			t.Errorf("%s.%s has no doc comment", d.Receiver, d.Name)
		}
		if strings.HasPrefix(d.Source, "func ") && !library[d.Name] && operationFor(d.Receiver, d.Name) == nil {
			t.Errorf("%s.%s has no implementation", d.Receiver, d.Name)
		}
	}
}

func TestNothingIsReadUntilAnActionAndACacheIsReadInstead(t *testing.T) {
	log := numberedLog(4000)
	s := newTestSession(t, Options{Files: []string{writeFile(t, "app.log", log)}, SplitSize: 10_000})
	s.must(`errors := lines.Filter(func(l string) bool { return strings.HasPrefix(l, "ERROR") }).Cache()`)
	if len(s.Jobs()) != 0 {
		t.Error("a transformation ran a job")
	}
	const job = `sc.LastJob().BytesRead, sc.LastJob().CacheHits, sc.LastJob().CacheMisses, sc.LastJob().Interpreted`
	s.expect(`errors.Count(), errors.NumPartitions(), `+job, fmt.Sprint("1000 4 ", len(log), " 0 4 0"))
	s.expect(`errors.Grep("00$").Count(), `+job, "40 0 4 0 0")
	if held := s.Memory().Datasets; len(held) != 1 || held[0].Name != "errors" || len(held[0].Blocks) != 4 {
		t.Errorf("persisted datasets: %+v", held)
	}
	steps, err := s.Lineage(context.Background(), "errors")
	if err != nil || len(steps) != 2 || !steps[0].Skipped || steps[1].Cached != 4 {
		t.Errorf("lineage: %+v, %v", steps, err)
	}
	s.expect(`errors.Unpersist().Count(), sc.Memory()[0].Used`, "1000 0")
}

func TestAPanicNamesTheFirstBadRecordEvenThroughTheCache(t *testing.T) {
	for _, interpret := range []bool{false, true} {
		s := newTestSession(t, Options{Files: []string{writeFile(t, "app.log", numberedLog(9000))}, SplitSize: 20_000, Interpret: interpret})
		s.must(`errors := lines.Grep("ERROR").Cache()
errors.Count()
ratios := errors.Map(func(l string) int { n, _ := strconv.Atoi(l[6:]); return 1 / (n % 3000) })`)
		s.refuse(`ratios.Count()`, "Map (entry 3)", "integer divide by zero", `"ERROR 3000"`, "app.log:3000")
		s.expect(`len(ratios.Take(749)), errors.Count(), sc.LastJob().CacheMisses, sc.Memory()[1].Used`, "749 2250 0 0")
	}
}

func TestFunctionsComeInEveryForm(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`words := sc.Parallelize([]string{"a b", "cc"})
func size(s string) int { return len(s) }
func longerThan(n int) func(string) bool { return func(s string) bool { return size(s) > n } }
type Suffix string
func (x Suffix) Add(s string) string { return s + string(x) }
limit := 2
short := func(s string) bool { return len(s) <= limit }
before := words.Filter(short)
limit = 9`)
	for code, want := range map[string]string{
		`words.FlatMap(strings.Fields)`:                      "[a b cc]",
		`words.Map(size)`:                                    "[3 2]",
		`words.Filter(longerThan(2))`:                        "[a b]",
		`words.Map(Suffix("!").Add)`:                         "[a b! cc!]",
		`words.Filter(regexp.MustCompile("^c").MatchString)`: "[cc]",
		`before`:              "[cc]",
		`words.Filter(short)`: "[a b cc]",
	} {
		s.expect(code+".Collect(), sc.LastJob().Interpreted", want+" 0")
	}
}

func TestChangingRecordsNeverChangesStoredOnes(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`source := [][]int{{3, 1, 2}}
lists := sc.Parallelize(source).Cache()
source[0][0] = 9
lists.Collect()[0][0] = 8
lists.Map(func(v []int) int { sort.Ints(v); return v[0] }).Count()
lists.Reduce(func(a, b []int) []int { a[0]++; return a })[0] = 7`)
	s.expect(`lists.Collect(), lists.Unpersist().Collect()`, "[[3 1 2]] [[3 1 2]]")
}

func TestChangingABroadcastValueChangesNoDataset(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`table := sc.Broadcast([]int{1})
d := sc.Range(0, 1).Map(func(i int) int { return table.Value()[i] })
table.Value()[0] = 2`)
	s.expect(`d.Collect()`, "[1]")
}

func TestForeachOnPairsTakesEitherForm(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`pairs := sc.Range(0, 4, 4).KeyBy(strconv.Itoa)
pairs.Foreach(func(k string, v int) { fmt.Print(k) })
pairs.Foreach(func(p Pair[string, int]) { fmt.Print(p) })`)
	if got, want := s.out.String(), "0123{0 0}{1 1}{2 2}{3 3}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	s.refuse(`pairs.Foreach(func(k, v int) {})`, "func(string, int) or func(Pair[string, int])")
}

func TestMisuseSaysWhatToDo(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`ints, words := sc.Range(0, 4, 2), sc.Parallelize([]string{"a"})
total := 0`)
	s.refuse(`sc.Range(0, 0).Reduce(func(a, b int) int { return a + b })`, "empty", "Fold")
	s.refuse(`ints.Zip(words)`, "2 and 1 partitions", "ZipWithIndex")
	s.refuse(`ints.Zip(sc.Range(0, 5, 2)).Count()`, "partition 1", "ZipWithIndex")
	s.refuse(`words.Sum()`, "needs numbers", "Map")
	s.refuse(`ints.ParseAccess()`, "needs strings")
	s.refuse(`words.ParseJSON[struct{ A int }]().Count()`, "no line parses", `"a"`)
	s.refuse(`ints.Cache().Persist(DiskOnly)`, "Unpersist")
	s.refuse(`ints.Repartition(1_000_000)`, "from 1 to 100000")
	s.refuse(`ints.Foreach(func(n int) { total += n })`, "total", "ccumulator")
	s.refuse(`ints.Map(func(int) int { return words.Count() })`, "dataset")
	s.refuse(`ints.Map(func(n int) func() { return nil })`, "only data")
	s.refuse(`var unset RDD[int]; unset.Count()`, "never assigned")
	s.refuse(`sc.TextFile("no-such.log")`, "no-such.log")
	s.refuse(`words.Pipe("grep -v a")`, "no shell")
	s.refuse(`ints.Summarize(func(n int) (int, struct{ M int "agg:\"mean\"" }) { panic(n) })`, "field M", "float64")
	s.refuse(`ints.Map(func(int) time.Time { return time.Time{} }).Between("2024-03-05", "2024-03-04")`, "earlier time first")
	s.refuse(`ints.SaveAsCSV("ints.parquet")`, "SaveAsParquet")
	s.expect(`ints.Sum(), total`, "6 0")
}

func TestRejectsAreCountedCachedOrNot(t *testing.T) {
	path := writeFile(t, "n.log", "1\nx\n3\n\n0\n")
	s := newTestSession(t, Options{Files: []string{path}})
	s.must(`shares := lines.TryMap(func(l string) (int, error) { n, err := strconv.Atoi(l); if err != nil { return 0, err }; return 6 / n, nil }).Cache()`)
	s.expect(`shares.Collect(), sc.LastJob().Rejects, shares.Count(), sc.LastJob().Rejects, sc.LastJob().BytesRead`, "[6 2] 3 2 3 0")
	s.expect(`shares.Rejects().Map(func(r Reject) string { return fmt.Sprint(r.Number, ":", r.Text, ":", r.Reason[:5]) }).Collect()`,
		"[2:x:strco 4::strco 5:0:panic]")
	strict := newTestSession(t, Options{Files: []string{path}, Strict: true})
	strict.refuse(`lines.TryMap(strconv.Atoi).Count()`, "--strict", "n.log:2")
}

func TestTimelinesFollowTheWallClock(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	s := newTestSession(t, Options{Zone: zone})
	s.must(`func timeline(step time.Duration, times ...string) []string {
	return sc.Parallelize(times, 2).Timeline(func(s string) time.Time { t, _ := time.Parse(time.RFC3339, s); return t }, step).
		Map(func(t time.Time, n int) string { return fmt.Sprint(t.Format("02T15-07="), n) }).Collect()
}`)
	s.expect(`timeline(24*time.Hour, "2024-03-12T03:59:00Z", "2024-03-09T12:00:00Z", "bad"), sc.LastJob().Rejects`, "[09T00-05=1 10T00-05=0 11T00-04=1] 1")
	s.expect(`timeline(time.Hour, "2024-11-03T05:30:00Z", "2024-11-03T07:30:00Z")`, "[03T01-04=1 03T01-05=0 03T02-05=1]")
	s.expect(`timeline(2*time.Hour, "2024-03-10T05:30:00Z", "2024-03-10T07:30:00Z", "2024-03-10T08:00:00Z")`, "[10T00-05=1 10T03-04=1 10T04-04=1]")
	s.refuse(`timeline(time.Second, "1970-01-02T00:00:00Z", "2024-01-01T12:00:00Z")`, "1970-01-01", "2024-01-01", "longer step")
}

func TestSavesReadBack(t *testing.T) {
	s := newTestSession(t, Options{Vars: map[string]string{"dir": t.TempDir()}})
	s.must(`type Row struct { N int; Text string; At time.Time }
rows := sc.Range(0, 5000, 3).Map(func(n int) Row { return Row{n, fmt.Sprint("=a,\"\n", n), time.Unix(int64(n), 0).UTC()} })
func same(d RDD[Row]) bool { return fmt.Sprint(d.Collect()) == fmt.Sprint(rows.Collect()) }
rows.SaveAsCSV(dir + "/a.csv")
rows.SaveAsJSON(dir + "/a.jsonl.gz")
rows.SaveAsJSON(dir + "/parts")
rows.SaveAsParquet(dir + "/a.parquet")`)
	s.expect(`same(sc.CSVFile[Row](dir+"/a.csv")), same(sc.TextFile(dir+"/a.jsonl.gz").ParseJSON[Row]()), `+
		`same(sc.TextFile(dir+"/parts").ParseJSON[Row]()), same(sc.ParquetFile[Row](dir+"/a.parquet"))`, "true true true true")
	s.refuse(`rows.SaveAsCSV(dir + "/a.csv")`, "already exists")
	s.refuse(`rows.Map(func(r Row) int { return 1 / (4000 - r.N) }).SaveAsTextFile(dir + "/b.txt")`, "divide by zero")
	s.must(`left, _ := os.ReadDir(dir)`)
	s.expect(`len(left)`, "4")
}

func TestASaveNeverReplacesAFileThatJoinedItsGlob(t *testing.T) {
	dir := filepath.Dir(writeFile(t, "a.log", "a\n"))
	s := newTestSession(t, Options{Overwrite: true, Vars: map[string]string{"dir": dir}})
	s.must(`logs := sc.TextFile(dir + "/*.log")
os.WriteFile(dir+"/b.log", []byte("b\n"), 0o600)`)
	s.refuse(`logs.SaveAsTextFile(dir + "/b.log")`, "b.log", "input")
}

func TestTheLastPairOfEachKeyWinsInALargeMap(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`type V struct { Text string; List []int; Odd bool }
last := sc.Range(0, 600_000).MapToPair(func(i int) (int, V) { return i % 7, V{strconv.Itoa(i), []int{i}, i%2 == 1} }).CollectAsMap()`)
	s.expect(`len(last), last[0], last[6]`, "7 {599998 [599998] false} {599997 [599997] true}")
}

func TestOnlyTheLastExtensionMakesACSVTabbed(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "all.tsv.d")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	s := newTestSession(t, Options{Vars: map[string]string{"dir": dir}})
	s.must(`func header(name string) string {
	sc.Range(0, 1).KeyBy(strconv.Itoa).SaveAsCSV(dir + "/" + name)
	return sc.TextFile(dir + "/" + name).First()
}`)
	s.expect(`header("a.csv"), header("a.tsv.csv"), header("a.TSV"), header("a.tsv.gz")`, "Key,Value Key,Value Key\tValue Key\tValue")
}
