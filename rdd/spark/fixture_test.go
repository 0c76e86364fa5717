package spark_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The tests run from the repository's root, as users run the samples.
const root = "../.."

// standalone is a master and two workers of one core each, all on the loopback interface.
type standalone struct {
	url, shell, dir string
	env             []string
}

func startCluster(t *testing.T) *standalone {
	home := os.Getenv("SPARK_HOME")
	if home == "" || testing.Short() {
		t.Skip("the cluster tests need SPARK_HOME, set to Apache Spark 4, and take minutes")
	}
	c := &standalone{dir: t.TempDir()}
	c.shell = filepath.Join(c.dir, "gospark-shell")
	if out, err := exec.Command("go", "build", "-o", c.shell, root+"/cmd/gospark-shell").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	c.write(t, "spark-defaults.conf", `
spark.ui.enabled false
spark.master.rest.enabled false
spark.driver.host 127.0.0.1
spark.driver.bindAddress 127.0.0.1
spark.executor.memory 512m
spark.executor.cores 1
spark.scheduler.minRegisteredResourcesRatio 1
spark.cores.max 2
spark.shuffle.io.maxRetries 0
`)
	c.env = append(os.Environ(), "SPARK_CONF_DIR="+c.dir, "SPARK_LOCAL_DIRS="+c.dir, "TMPDIR="+c.dir, "XDG_STATE_HOME="+c.dir,
		"SPARK_LOCAL_IP=127.0.0.1", "SPARK_DAEMON_MEMORY=256m", "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().(*net.TCPAddr)
	must(t, listener.Close())
	c.url = "spark://" + address.String()
	daemon := func(class string, args ...string) {
		cmd := exec.Command(filepath.Join(home, "bin", "spark-class"), append([]string{"org.apache.spark.deploy." + class, "--webui-port", "0"}, args...)...)
		cmd.Env = c.env
		must(t, cmd.Start())
		t.Cleanup(func() {
			must(t, cmd.Process.Signal(syscall.SIGTERM))
			_ = cmd.Wait() // it reports the signal
		})
	}
	daemon("master.Master", "--host", "127.0.0.1", "--port", fmt.Sprint(address.Port))
	eventually(t, "the master listens", func() bool {
		connection, err := net.Dial("tcp", address.String())
		return err == nil && connection.Close() == nil
	})
	// Spark speculates only on another host, so the workers go by two names for this one.
	for _, host := range []string{"127.0.0.1", "localhost"} {
		daemon("worker.Worker", "--host", host, "--cores", "1", "--memory", "512m", "--work-dir", filepath.Join(c.dir, host), c.url)
	}
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (c *standalone) write(t *testing.T, name, text string) string {
	path := filepath.Join(c.dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (c *standalone) command(master string, args ...string) *exec.Cmd {
	cmd := exec.Command(c.shell, append([]string{"--master", master, "--quiet", "--keep-going", "--tz", "Asia/Tokyo"}, args...)...)
	cmd.Dir, cmd.Env = root, c.env
	return cmd
}

// run returns what a shell prints. Its failed entries show in that.
func (c *standalone) run(master string, args ...string) (stdout, stderr string) {
	var out, errs bytes.Buffer
	cmd := c.command(master, args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(&errs, err)
	}
	return out.String(), errs.String()
}

// expect runs a script on the cluster.
func (c *standalone) expect(t *testing.T, want string, args ...string) {
	t.Helper()
	if got, stderr := c.run(c.url, args...); got != want {
		t.Errorf("%s\nstandard error:\n%s", firstDifference(got, want), stderr)
	}
}

func firstDifference(got, want string) string {
	gotLines, wantLines := strings.Split(got+"(end)", "\n"), strings.Split(want+"(end)", "\n")
	i := 0
	for i < min(len(gotLines), len(wantLines))-1 && gotLines[i] == wantLines[i] {
		i++
	}
	return fmt.Sprintf("after\n%s\n got %s\nwant %s", strings.Join(gotLines[max(0, i-5):i], "\n"), gotLines[i], wantLines[i])
}
