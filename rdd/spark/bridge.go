package spark

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// bridgeJar is built by bridge/build.sh.
//
//go:embed bridge.jar
var bridgeJar string

// WorkerArgument is the first argument with which executors start the binary. The second is a
// directory for scratch files. The program must then serve a Worker on its standard input and output.
const WorkerArgument = "--spark-worker"

// stopPatience is how long the bridge gets to stop its executors before it is killed.
const stopPatience = 15 * time.Second

// Config says how to reach a cluster.
type Config struct {
	// Master is any master URL that spark-submit takes.
	Master string
	// Conf holds Spark's settings, as KEY=VALUE.
	Conf []string
	// Scratch is a private directory that outlives the Cluster.
	Scratch string
}

// bridge is the process of the Spark driver.
type bridge struct {
	process *exec.Cmd
	// log is the file that gets Spark's own log. It goes with the driver, unless an error has cited it.
	log      string
	logCited atomic.Bool
	// replies is closed when the process has ended.
	replies chan message

	mu       sync.Mutex
	stdin    io.WriteCloser
	commands *bufio.Writer
}

// findSubmit looks for Spark in SPARK_HOME, and then on PATH.
func findSubmit() (string, error) {
	const advice = "install Apache Spark 4 with Java 17 or later (conda-forge's pyspark will do), and set SPARK_HOME or put spark-submit on PATH"
	if home := os.Getenv("SPARK_HOME"); home != "" {
		path, err := exec.LookPath(filepath.Join(home, "bin", "spark-submit"))
		if err != nil {
			return "", fmt.Errorf("SPARK_HOME is %s, which has no bin/spark-submit: %s", home, advice)
		}
		return path, nil
	}
	path, err := exec.LookPath("spark-submit")
	if err != nil {
		return "", errors.New("a cluster needs Spark, which was not found: " + advice)
	}
	return path, nil
}

func submitCommand(config Config) (*exec.Cmd, error) {
	submit, err := findSubmit()
	if err != nil {
		return nil, err
	}
	worker, err := os.Executable()
	if err != nil {
		return nil, err
	}
	jar := filepath.Join(config.Scratch, "gospark-bridge.jar")
	if err := os.WriteFile(jar, []byte(bridgeJar), 0o600); err != nil {
		return nil, err
	}
	args := []string{"--master", config.Master, "--deploy-mode", "client", "--name", "gospark-shell", "--class", "gospark.Bridge"}
	for _, setting := range config.Conf {
		args = append(args, "--conf", setting)
	}
	// Replies have a pipe of their own, since the JVM and Spark's scripts may write to standard output.
	return exec.Command(submit, append(args, jar, "/dev/fd/3", worker, platform, WorkerArgument)...), nil
}

const platform = runtime.GOOS + "/" + runtime.GOARCH

// startBridge returns once the driver has its SparkContext.
func startBridge(config Config) (_ *bridge, version string, err error) {
	b := &bridge{replies: make(chan message, 16)}
	if b.process, err = submitCommand(config); err != nil {
		return nil, "", err
	}
	if err := b.start(); err != nil {
		return nil, "", fmt.Errorf("cannot start Spark: %w", err)
	}
	ready, ok := <-b.replies
	if !ok {
		return nil, "", fmt.Errorf("cannot use the cluster at %s: %w", config.Master, b.ended())
	}
	return b, string(ready.body), nil
}

func (b *bridge) start() error {
	log, err := os.CreateTemp("", "gospark-spark-*.log")
	if err != nil {
		return err
	}
	b.log = log.Name()
	defer log.Close() //nolint:errcheck // only the child writes to it
	replies, childsEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childsEnd.Close() //nolint:errcheck // likewise
	b.process.Stdout, b.process.Stderr, b.process.ExtraFiles = log, log, []*os.File{childsEnd}
	// In a group of its own, the driver does not get the terminal's Ctrl-C.
	b.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if b.stdin, err = b.process.StdinPipe(); err == nil {
		err = b.process.Start()
	}
	if err != nil {
		return errors.Join(err, replies.Close())
	}
	b.commands = bufio.NewWriter(b.stdin)
	go func() {
		defer close(b.replies)
		for from := bufio.NewReader(replies); ; {
			reply, err := readMessage(from, nil)
			if err != nil {
				break
			}
			b.replies <- reply
		}
		_ = replies.Close()
		_ = b.process.Wait() // its log says more than its status
	}()
	return nil
}

// send reports no failure of the pipe, since the end of the replies does.
func (b *bridge) send(tag byte, a, c int, body []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if writeMessage(b.commands, tag, a, c, body) == nil {
		_ = b.commands.Flush()
	}
}

// stop ends the driver by ending its input, as the death of the shell would.
func (b *bridge) stop() {
	_ = b.stdin.Close()
	kill := time.AfterFunc(stopPatience, func() { _ = b.process.Process.Kill() })
	defer kill.Stop()
	for range b.replies {
	}
	if !b.logCited.Load() {
		_ = os.Remove(b.log) // it is in the temporary directory anyway
	}
}

func (b *bridge) citeLog() string {
	b.logCited.Store(true)
	return b.log
}

// ended explains the end of the driver by the first error in its log.
func (b *bridge) ended() error {
	const lookedAt = 1 << 20
	cause := "Spark's driver has ended"
	if log, err := os.Open(b.log); err == nil {
		text, _ := io.ReadAll(io.LimitReader(log, lookedAt))
		_ = log.Close()
		complaint := regexp.MustCompile(`(?m)^(?:Error: |Exception in thread "main" |JAVA_HOME|.* ERROR \w+: Application has been killed).*`)
		if line := complaint.Find(text); line != nil {
			cause += ": " + strings.TrimPrefix(string(line), `Exception in thread "main" `)
		}
	}
	return fmt.Errorf("%s; its log is %s", cause, b.citeLog())
}
