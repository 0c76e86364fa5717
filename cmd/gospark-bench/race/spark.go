package race

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// The Scala prompt echoes and chatters, so the lines that matter are marked.
const (
	sparkLineMark = "@line "
	sparkDoneMark = "@done"
)

// sparkScript takes the setup, a DataFrame (or tuples, or a save), the number of runs, the two marks and the folder of saves.
const sparkScript = `locally {
spark.catalog.clearCache()
%s
for (_ <- 1 to %[3]d) {
org.apache.commons.io.FileUtils.cleanDirectory(new java.io.File(%[6]q))
val began = System.nanoTime()
val result: Any = (
%[2]s
)
val rows = result match {
case frame: org.apache.spark.sql.Dataset[_] => frame.toDF().collect()
case tuples: Seq[_] => tuples.map(t => org.apache.spark.sql.Row.fromTuple(t.asInstanceOf[Product])).toArray
case _ => Array.empty[org.apache.spark.sql.Row]
}
val took = (System.nanoTime() - began) / 1e9
rows.foreach(row => println(%[4]q + row.mkString("\t")))
println(%[4]q + %[5]q + " " + took)
}
}
`

// sparkSession is one spark-shell that answers every question, so that its JVM is warm.
type sparkSession struct {
	track  track
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
}

func (s *sparkSession) start() error {
	args := []string{"--master", fmt.Sprintf("local[%d]", runtime.NumCPU()), "--driver-memory", "8g"}
	for _, conf := range []string{
		"spark.driver.bindAddress=127.0.0.1",
		"spark.driver.host=127.0.0.1",
		"spark.ui.enabled=false",
		"spark.ui.showConsoleProgress=false",
		"spark.sql.catalogImplementation=in-memory",
		"spark.sql.session.timeZone=UTC",
		fmt.Sprintf("spark.sql.shuffle.partitions=%d", 2*runtime.NumCPU()),
		"spark.sql.warehouse.dir=" + filepath.Join(s.track.scratch, "warehouse"),
		"spark.local.dir=" + filepath.Join(s.track.scratch, "spark"),
	} {
		args = append(args, "--conf", conf)
	}
	cmd := s.track.command("spark-shell", args...)
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	s.cmd, s.input, s.output = cmd, input, bufio.NewScanner(output)
	s.output.Buffer(nil, 16<<20)
	return nil
}

func (s *sparkSession) measure(j job) (answer, []time.Duration, error) {
	if s.cmd == nil {
		if err := s.start(); err != nil {
			return nil, nil, err
		}
	}
	if err := s.track.clearSaves(); err != nil {
		return nil, nil, err
	}
	path := filepath.Join(s.track.scratch, "question.scala")
	script := fmt.Sprintf(sparkScript, j.setup, j.program, s.track.runs+1, sparkLineMark, timeMark, s.track.saveFolder())
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		return nil, nil, err
	}
	// The closing mark is typed in two halves, so that its echo does not match.
	if _, err := fmt.Fprintf(s.input, ":paste %s\nprintln(%q + %q)\n", path, sparkDoneMark[:1], sparkDoneMark[1:]); err != nil {
		return nil, nil, err
	}
	var marked, chatter strings.Builder
	for s.output.Scan() && !strings.Contains(s.output.Text(), sparkDoneMark) {
		if _, line, ok := strings.Cut(s.output.Text(), sparkLineMark); ok {
			fmt.Fprintln(&marked, line)
		} else {
			fmt.Fprintln(&chatter, s.output.Text())
		}
	}
	printed, times, err := splitRuns(marked.String())
	if err == nil && len(times) <= s.track.runs {
		err = fmt.Errorf("spark-shell said: %s", excerpt(chatter.String()))
	}
	return parseAnswer(printed), times, err
}

// stop ends the shell by ending its input.
func (s *sparkSession) stop() {
	if s.cmd == nil {
		return
	}
	_ = s.input.Close()
	for s.output.Scan() {
	}
	_ = s.cmd.Wait() // every answer is in, so how it exits does not matter
}
