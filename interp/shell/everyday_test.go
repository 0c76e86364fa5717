package shell

import (
	"strings"
	"testing"
)

func TestOpenInAPipeline(t *testing.T) {
	const sales = "id,units\n1,10\n2,20\nTotal,30\n"
	runShell(t, sales, "--format=csv", "-e", ":open", "-e", "data.Collect()").is(0, "id,units\n1,10\n2,20\n", "ID    int", "it totals the rows above it")
	runShell(t, sales, "--format=csv", "-e", ":open\ndata.Count()").is(0, "2\n", "│ Units │")
	runShell(t, sales, "-e", ":open\ndata.Count()").is(0, "2\n", "ID    int", "│ Units │")
	runShell(t, sales, "-e", ":open").shows("ID    int", "│ Units │")
	runShell(t, sales, "--format=csv", "-e", "1\n:open").is(0, "1\nid,units\n1,10\n2,20\n")
}

func TestOpenTakesPeriodsForHeadings(t *testing.T) {
	for text, want := range map[string]string{
		"country,2022,2023\nUS,1.5,2\nFR,3,4\n":        "country,2022,2023\nUS,1.5,2\nFR,3,4\n",
		"item,2024-02,2024-01\ntea,1,2\n":              "item,2024-02,2024-01\ntea,1,2\n",
		"Ann,1950,2001\nBob,1960,2011\nCy,1931,1999\n": "Column1,Column2,Column3\nAnn,1950,2001\nBob,1960,2011\nCy,1931,1999\n",
	} {
		inDirectory(t, "t.csv", text)
		runShell(t, "", "--format=csv", "-e", ":open", "t.csv").is(0, want)
	}
}

func TestMapsAreSavedAsColumns(t *testing.T) {
	inDirectory(t, "e.jsonl", `{"b":1}`+"\n"+`{"a":"x,y","b":[2]}`+"\n")
	runShell(t, "", "--split-size=4", "-e", `lines.ParseJSON[map[string]any]().SaveAsCSV("a.csv")`,
		"-e", `sc.CSVFile[map[string]string]("a.csv").SaveAsCSV("b.csv")`, "e.jsonl").is(0, "")
	for _, path := range []string{"a.csv", "b.csv"} {
		if got := fileText(t, path); got != "a,b\n,1\n\"x,y\",[2]\n" {
			t.Errorf("%s holds %q", path, got)
		}
	}
}

func TestDatasetsAreDescribed(t *testing.T) {
	const split = "sc.Range(0, 9).RandomSplit([]float64{1, 1}, 0)"
	runShell(t, split, "--format=csv").is(0, "Value\ndataset of int\ndataset of int\n")
	runShell(t, split, "--format=json").is(0, strings.Repeat(`"dataset of int"`+"\n", 2))
	if o := runShell(t, "sc.Range(0, 1)\nsc.Range(0, 2)"); strings.Count(o.stderr, ".Show()") != 1 {
		t.Error(o.stderr)
	}
	runShell(t, "struct{ J json.RawMessage }{[]byte(`[1]`)}", "--format=csv").is(0, "J\n[1]\n")
}

func TestHabitsGetAdvice(t *testing.T) {
	inDirectory(t, "app.log", appLog)
	for entry, advice := range map[string]string{
		"lines.CountBy(Template).TopByValue(3).Plot()": "Plot(n)",
		"lines.CountByValue().TopByValue(3)":           "commonest first; CountBy",
		`lines.CountByValue()["a"]`:                    "commonest first; CountBy",
		"lines.Take(3).Count()":                        "sc.Parallelize",
		"lines.ParseJSON()":                            "cannot infer U; name the records' type",
		"lines.Map(func(l string) int { len(l) })":     "with return",
		"len(lines)":                 "its Count()",
		"for range lines {}":         "its All()",
		"lines.Cache()[0]":           "Take(n)",
		"lines.Filter(l => true)":    "func(l string) bool",
		"lines.Map(lambda l: l)":     "func(l string) bool",
		"SELECT count(*) FROM lines": "not SQL",
		"lines.Grep('ERROR')":        "double quotes",
		`lines.Grep("\d+")`:          "backquotes",
	} {
		runShell(t, entry, "app.log").is(1, "", advice)
	}
	runShell(t, "", "lines.Count()", "app.log").is(1, "", "code goes after -e")
}

func TestWrongFunctionsGetAdvice(t *testing.T) {
	inDirectory(t, "app.log", appLog)
	for entry, advice := range map[string]string{
		`data.CountBy("ip")`:         `CountBy takes a func(Access) K, not "ip"; write func(a Access) string { return a.IP }` + "\n",
		`data.TopBy(3, nil)`:         "TopBy takes a func(Access) K, not nil\n",
		`data.Filter("IP")`:          `Filter takes a func(Access) bool, not "IP"` + "\n",
		`sc.Accumulator()`:           "cannot infer N\n",
		`lines.Map(strconv.Atoi)`:    "; TryMap takes",
		`lines.Foreach(fmt.Println)`: "Print()",
		`data.Map(func(a Access) (string, int) { return a.IP, 1 })`:                        "; MapToPair takes",
		`data.Map(func(a Access) string { return a.IP, 1 })`:                               "; MapToPair takes",
		`lines.Map(func(l string) int { return strconv.Atoi(l) })`:                         "too many return values; TryMap takes",
		`lines.Filter(func(l string) bool { return strconv.ParseBool(l) })`:                "inside the function",
		`lines.Map(func(l string) int { return func() int { return strconv.Atoi(l) }() })`: "too many return values\n",
	} {
		runShell(t, "data := lines.ParseAccess()\n"+entry, "app.log").is(1, "", advice)
	}
}

func TestErrorsNameARedeclaredType(t *testing.T) {
	const script = "type T struct{ A int }\nold := sc.Parallelize([]T{{1}})\ntype T struct{ A, B int }\n"
	const advice = "; T was redeclared in entry 3, so define old again: it has the old T\n"
	for _, entry := range []string{
		"old.Filter(func(T) bool { return true })", "old.Cache().Map(func(T) int { return 1 })",
		"var fresh RDD[T] = old", "old.First().B", "sc.Parallelize([]T{}).Union(old)",
	} {
		runShell(t, script+entry).is(1, "", advice)
	}
	runShell(t, script+"old.Take(`1`)").is(1, "", "in argument to old.Take\n")
	runShell(t, "old := sc.Parallelize([]Line{})\ntype Line int\nold.Filter(func(Line) bool { return true })").is(1, "", "which entry 2 hides")
}

func TestPlainLinesForAPipeline(t *testing.T) {
	const log = "POST a\tb\\c\nGET d\nPOST \x1b[1m\"e\"\n"
	const posts = "POST a\tb\\c\nPOST \x1b[1m\"e\"\n"
	runShell(t, log, "--split-size=4", "-e", `lines.Grep("POST").Print()`).is(0, posts)
	runShell(t, log, "--format=text", "-e", `lines.Grep("POST").Take(2)`).is(0, posts)
	runShell(t, log, "--format=text", "-e", `lines.Grep("PUT").Print(); lines.First()`).is(0, "POST a\tb\\c\n")
	const pairs = "sc.Range(0, 2, 3).MapToPair(func(n int) (int, bool) { return n, n > 0 }).Print()"
	for format, want := range map[string]string{
		"table": "0\tfalse\n1\ttrue\n",
		"csv":   "Key,Value\n0,false\n1,true\n",
		"json":  `{"Key":0,"Value":false}` + "\n" + `{"Key":1,"Value":true}` + "\n",
	} {
		runShell(t, pairs, "--format", format).is(0, want)
	}
	runShell(t, "sc.Range(0, 2, 2).Map(func(n int) int { return 1 / (1 - n) }).Print()").is(1, "1\n", "divide by zero")
}

func TestReplayingASave(t *testing.T) {
	inDirectory(t)
	const save = "sc.Range(0, 2).SaveAsTextFile(`out.txt`)\n"
	runShell(t, save+":replay").is(1, "", "out.txt already exists; save under another name, or start with --overwrite")
	runShell(t, ":overwrite on\n"+save+":replay\n:record t.txt\n:overwrite off\n"+save).is(1, "", "wrote 1 entry", "stdin:6:16: ")
	recorded := fileText(t, "t.txt")
	runShell(t, "", "--check", "t.txt", "--update").is(1, "", "add --overwrite")
	if fileText(t, "t.txt") != recorded {
		t.Error("the refusal was recorded as the result")
	}
	runShell(t, "", "--check", "t.txt", "--overwrite").is(0, "", "t.txt: ok")
}

func TestHelpListsTheFormatsOfOpen(t *testing.T) {
	runShell(t, ":help o").shows("--as", "logfmt")
}

func TestAPanicPointsAtItsStep(t *testing.T) {
	const step = "Map(func(n int) int { return 1 / n })"
	runShell(t, "sc.Range(0, 2).\n\t"+step+".\n\tSum()").is(1, "", "stdin:2:2: Map (entry 1): panic", "    "+step+".\n    ^\n")
	runShell(t, "\nx := sc.Range(0, 2)."+step+"\nx.Sum()").is(1, "", "stdin:3:3: Map", "step:   "+step+" at stdin:2\n")
}

func TestMemorySaysHowFarStorageCanGrow(t *testing.T) {
	runShell(t, ":memory", "--memory=1g").shows("217 MiB", "storage can grow to 434 MiB")
}

func TestStorageLevelsPrintTheirNames(t *testing.T) {
	const script = `MemoryOnly
		fmt.Println([]StorageLevel{DiskOnly, 99}, OffHeap.String(), int(MemoryOnly))
		sc.Range(2, 3).Map(func(n int) string { return fmt.Sprint(StorageLevel(n)) + " " + StorageLevel(n+1).String() }).First()`
	runShell(t, script).is(0, "MemoryOnly\n[DiskOnly StorageLevel(99)] OffHeap 1\nMemoryOnlySer MemoryAndDisk\n")
}

func TestTheShellReadsAMapThatAGoroutineWrites(t *testing.T) {
	script := "counts := map[int]int{}\ngo func() { for i := 0; ; i++ { counts[i%200]++ } }()\n" + strings.Repeat(`counts
		Show(counts)
		_, _ = sc.Broadcast(counts), sc.Parallelize([]map[int]int{counts})
		_ = sc.Range(0, 1).Map(func(n int) int { return counts[n] })
		`, 20)
	runShell(t, script+`"alive"`, "--format=csv").shows("alive")
}

func TestPanickingWithWhatContainsItself(t *testing.T) {
	const entry = `sc.Range(0, 1).Foreach(func(int) { m := map[int]any{}; m[0] = m; panic(m) })`
	runShell(t, entry).is(1, "", "contains itself")
	runShell(t, entry, "--interpret").is(1, "", "contains itself")
}
