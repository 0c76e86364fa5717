package spark_test

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gospark/gospark/interp/pipelinetest"
	"github.com/gospark/gospark/interp/shell"
)

func TestTheJarIsBuiltFromTheseSources(t *testing.T) {
	jar, err := zip.OpenReader("bridge.jar")
	must(t, err)
	defer func() { must(t, jar.Close()) }()
	sources, err := filepath.Glob("bridge/*.java")
	must(t, err)
	for _, path := range sources {
		source, err := os.ReadFile(path)
		must(t, err)
		if built, _ := fs.ReadFile(jar, filepath.Base(path)); !bytes.Equal(built, source) {
			t.Errorf("%s has changed: run bridge/build.sh", path)
		}
	}
}

func TestAMissingSparkIsExplained(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for home, want := range map[string]string{"": "put spark-submit on PATH", t.TempDir(): "has no bin/spark-submit"} {
		t.Setenv("SPARK_HOME", home)
		var stderr strings.Builder
		status := shell.Main(shell.Process{Arguments: []string{"--master", "local-cluster[1,1,512]", "-e", "1"}, Stdout: &stderr, Stderr: &stderr})
		if status != 1 || !strings.Contains(stderr.String(), want) {
			t.Errorf("status %d: %s", status, &stderr)
		}
	}
}

// A session takes seconds to start, so each of these does as much as one can.
func TestCluster(t *testing.T) {
	c := startCluster(t)
	t.Run("answers", c.givesTheEmbeddedAnswers)
	t.Run("failures", c.explainsFailures)
	t.Run("schemes", c.usesSparksFileSystems)
	t.Run("recovery", c.survivesExecutors)
	t.Run("speculation", c.overtakesAStalledTask)
	t.Run("platform", c.explainsAnotherPlatform)
	t.Run("kill", c.leavesNoProcess)
}

func (c *standalone) givesTheEmbeddedAnswers(t *testing.T) {
	args := []string{"--split-size", "20k", "samples/data/access.log", "-f", "rdd/spark/testdata/shipping.gos"}
	for seed := range uint64(12) {
		p := pipelinetest.Generate(seed, true)
		input := c.write(t, fmt.Sprint("input-", seed), p.Input)
		args = append(args, "-e", fmt.Sprintf("fmt.Println(%q)\nlines := sc.TextFile(%q)\n%s", fmt.Sprint("seed ", seed), input, p.Script))
	}
	want, stderr := c.run("local", args...)
	if strings.Count(stderr, "error: ") != 2 {
		t.Fatalf("two entries are meant to fail:\n%s", stderr)
	}
	c.expect(t, want, args...)

	samples, err := filepath.Glob(root + "/samples/*.gos")
	must(t, err)
	args = nil
	for _, path := range samples {
		// That one shows the embedded engine's own memory.
		if name := filepath.Base(path); name != "memory.gos" {
			args = append(args, "-f", "samples/"+name)
		}
	}
	want, stderr = c.run("local", args...)
	if strings.Contains(stderr, "error: ") {
		t.Fatalf("the samples do not run in one session:\n%s", stderr)
	}
	c.expect(t, want, args...)
}

func (c *standalone) explainsFailures(t *testing.T) {
	growing := c.write(t, "growing.log", "a\nb\n")
	stdout, stderr := c.run(c.url, "--split-size", "100k", "samples/data/access.log", "--var", "growing="+growing, "--var", "dir="+c.dir, "-e", `
hits := lines.ParseAccess().Cache()
hits.Map(func(a Access) int { return 100 / (a.Status - 404) }).Sum()
sc.Range(0, 9, 3).MapToPair(func(x int) (int, int) { return []int{}[x/7-1], 1 }).GroupByKey().Count()
stop := make(chan int)
lines.Filter(func(string) bool { return len(stop) == 0 }).Count()
sc.Range(0, 2, 2).Map(func(x int) int { for x == 1 { time.Sleep(time.Second) }; return 1 / x }).Sum()
hits.Count()
log := sc.TextFile(growing).Cache()
log.Count()
_ = os.WriteFile(growing, []byte("a\nb\nc\n"), 0o600)
log.Count()
:refresh
log.Count()
sc.SetCheckpointDir(dir + "/checkpoints")
saved := log.Map(strings.ToUpper).Checkpoint()
saved.Count() + saved.Count()
sc.Range(7, 10, 3).Print()
parts, _ := filepath.Glob(dir + "/checkpoints/*/rdd-*/part-*")
len(parts)
type Late struct{}
late := sc.Range(0, 1).Map(func(int) string { return fmt.Sprint(Late{}) })
func (Late) String() string { return "late" }
late.First()
func useUTC() { time.Local = time.UTC }
log.Count()
:memory`)
	if !strings.HasPrefix(stdout, "2000\n2\n2\n3\n6\n7\n8\n9\n1\n") || !strings.Contains(stdout, "localhost") {
		t.Errorf("standard output:\n%s\nstandard error:\n%s", stdout, stderr)
	}
	for _, want := range []string{
		"Map (entry 2): panic: runtime error: integer divide by zero", "{Status: 404, …}", "samples/data/access.log:",
		"MapToPair (entry 3): panic: runtime error: index out of range", "a channel, in stop, cannot be sent", "Map (entry 6)",
		"the method String was declared after", "an entry assigns to time.Local",
	} {
		if !strings.Contains(stderr, want) {
			t.Errorf("no %q in\n%s", want, stderr)
		}
	}
}

func (c *standalone) usesSparksFileSystems(t *testing.T) {
	log, err := filepath.Abs(root + "/samples/data/access.log")
	must(t, err)
	odd := c.write(t, "odd.log", "\xef\xbb\xbfa\r\n\r\n\xff\nlast")
	stdout, stderr := c.run(c.url, "file://"+log, "--var", "log="+log, "--var", "odd="+odd, "--var", "dir="+c.dir, "--conf", "spark.hadoop.fs.local.block.size=100000", "-e", `
fmt.Println(lines.NumPartitions() > 1, slices.Equal(lines.Collect(), sc.TextFile(log).Collect()), lines.Grep(" 404 ").Count() == sc.TextFile(log).Grep(" 404 ").Count())
fmt.Printf("%q\n", sc.TextFile("file://" + odd).Collect())
lines.ParseAccess().SaveAsJSON("file://" + dir + "/hits")
lines.SaveAsTextFile("file://" + dir + "/copy.log.gz")
fmt.Println(sc.TextFile("file://" + dir + "/hits").ParseJSON[Access]().Count(), sc.TextFile("file://" + dir + "/*.gz").Count())
lines.SaveAsTextFile("file://" + dir + "/hits")
sc.TextFile("file://" + dir + "/absent")
sc.NumberedLines("file://" + log)`)
	if want := "true true true\n" + `["a" "" "\xff" "last"]` + "\n2000 2000\n"; stdout != want {
		t.Errorf("%s\n%s", firstDifference(stdout, want), stderr)
	}
	for _, want := range []string{"/hits already exists", "does not exist", "only TextFile reads"} {
		if !strings.Contains(stderr, want) {
			t.Errorf("no %q in\n%s", want, stderr)
		}
	}
}

// firstTime lets a task do something on its first attempt only. A worker's parent is its executor.
const firstTime = `
func firstTime(name string) bool { return os.Mkdir(dir+"/"+name, 0o700) == nil }
func killExecutor() { executor, _ := os.FindProcess(os.Getppid()); executor.Kill(); time.Sleep(time.Hour) }
`

func (c *standalone) survivesExecutors(t *testing.T) {
	c.expect(t, "2 0\n499500 0\n499500 1000\n", "--var", "dir="+c.dir, "--conf", "spark.locality.wait=30s", "-e", firstTime+`
homes := sc.Range(0, 8, 8).Map(func(int) int { time.Sleep(300 * time.Millisecond); return os.Getppid() }).Cache()
fmt.Println(homes.Distinct().Count(), homes.Filter(func(home int) bool { return home != os.Getppid() }).Count())

replicated := sc.Range(0, 1000, 4).Persist(MemoryOnly2)
_ = replicated.Count()
sum := replicated.Map(func(x int) int { if x == 600 && firstTime("cached") { killExecutor() }; return x }).Sum()
fmt.Println(sum, sc.LastJob().CacheMisses)

mapped := sc.Accumulator[int]()
sums := sc.Range(0, 1000, 8).SumBy(func(x int) (int, int) { mapped.Add(1); return x % 10, x }).PartitionBy(3)
sum = sums.Map(func(k, v int) int { if k == 5 && firstTime("shuffled") { killExecutor() }; return v }).Sum()
fmt.Println(sum, mapped.Value())`)
	for _, name := range []string{"cached", "shuffled"} {
		if _, err := os.Stat(filepath.Join(c.dir, name)); err != nil {
			t.Errorf("no executor was killed: %v", err)
		}
	}
}

func (c *standalone) overtakesAStalledTask(t *testing.T) {
	c.expect(t, "100 100\n", "--var", "dir="+c.dir, "--conf", "spark.speculation=true", "--conf", "spark.speculation.quantile=0.5", "-e", firstTime+`
seen := sc.Accumulator[int]()
slow := sc.Range(0, 100, 4).Map(func(x int) int { seen.Add(1); if x == 60 && firstTime("stalled") { time.Sleep(time.Hour) }; return x })
slow.SaveAsTextFile(dir + "/saved")
fmt.Println(seen.Value(), sc.TextFile(dir + "/saved").Count())`)
}

func (c *standalone) explainsAnotherPlatform(t *testing.T) {
	_, stderr := c.run(c.url, "--conf", "spark.executor.extraJavaOptions=-Dos.arch=riscv64", "-e", "sc.Range(0, 9).Count()")
	if !strings.Contains(stderr, "GOARCH=riscv64") {
		t.Errorf("standard error:\n%s", stderr)
	}
}

func (c *standalone) leavesNoProcess(t *testing.T) {
	cmd := c.command(c.url, "-e", `
fmt.Println(sc.Range(0, 1, 1).Map(func(int) string { return fmt.Sprint(os.Getpid(), os.Getppid()) }).First())
sc.Range(0, 2, 2).Foreach(func(int) { for { time.Sleep(time.Second) } })`)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	workerAndExecutor, readErr := bufio.NewReader(stdout).ReadString('\n')
	driver, findErr := exec.Command("pgrep", "-P", strconv.Itoa(cmd.Process.Pid)).Output()
	must(t, cmd.Process.Kill())
	_ = cmd.Wait() // it reports the signal
	must(t, readErr)
	must(t, findErr)
	for _, text := range strings.Fields(workerAndExecutor + string(driver)) {
		pid, err := strconv.Atoi(text)
		must(t, err)
		eventually(t, "process "+text+" ends", func() bool {
			state, _ := exec.Command("ps", "-o", "state=", "-p", text).Output()
			return syscall.Kill(pid, 0) != nil || bytes.HasPrefix(state, []byte("Z"))
		})
	}
}
