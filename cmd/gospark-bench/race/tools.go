package race

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

const ours = "gospark"

// Peers names the tools that gospark-shell can be raced against.
func Peers() []string { return []string{"duckdb", "polars", "spark", "ripgrep", "mawk"} }

// tool is one runner in the race.
type tool struct {
	name, version string
	modes         []mode // the fastest counts
	stop          func()
}

// findTools returns our shell and then the peers that are installed, with a note for each that is not.
func findTools(t track, config Config) (tools []tool, notes []string, err error) {
	if err := os.MkdirAll(t.data, 0o777); err != nil {
		return nil, nil, err
	}
	shell, err := exec.LookPath(config.Shell)
	if err != nil {
		return nil, nil, fmt.Errorf("%w (build it, and name it with -shell)", err)
	}
	if shell, err = filepath.Abs(shell); err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Concat([]string{ours}, config.Peers) {
		found := tool{name: name, stop: func() {}}
		var probe []string
		switch name {
		case ours:
			probe, found.modes = []string{shell, "--version"}, []mode{t.gospark(shell)}
		case "duckdb":
			probe, found.modes = []string{"duckdb", "--version"}, []mode{t.duckdb}
		case "polars":
			probe = []string{"python3", "-c", "import polars; print(polars.__version__)"}
			found.modes = []mode{t.polars("streaming"), t.polars("in-memory")}
		case "spark":
			session := &sparkSession{track: t}
			probe = []string{"sh", "-c", "spark-shell --version 2>&1"}
			found.modes, found.stop = []mode{session.measure}, session.stop
		case "ripgrep":
			probe, found.modes = []string{"rg", "--version"}, []mode{t.pipeline}
		case "mawk":
			probe, found.modes = []string{"mawk", "-W", "version"}, []mode{t.pipeline}
		default:
			return nil, nil, fmt.Errorf("unknown peer %q: choose from %s", name, strings.Join(Peers(), ", "))
		}
		printed, err := t.output(probe[0], probe[1:]...)
		switch {
		case err == nil:
			found.version = regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(printed[strings.Index(printed, "version ")+1:])
			tools = append(tools, found)
		case name == ours:
			return nil, nil, fmt.Errorf("%s does not run: %w", shell, err)
		default:
			notes = append(notes, fmt.Sprintf("%s is skipped: it is not installed on PATH.", name))
		}
	}
	return tools, notes, nil
}

func (t track) gospark(shell string) mode {
	return func(j job) (answer, []time.Duration, error) {
		measure, script := t.timeProcess, j.program
		if j.followUp {
			// The clock covers compiling the question's functions as well as its job.
			run := fmt.Sprintf("raceBegan := time.Now(); raceAnswer := %s; raceTook := time.Since(raceBegan)\nraceAnswer\nfmt.Println(%q, raceTook.Seconds())\n", j.program, timeMark)
			measure, script = t.timeInside, strings.Repeat(run, t.runs+1)
		}
		printed, times, err := measure(shell, "--format", "tsv", "-e", j.setup+"\n"+script)
		rows := parseAnswer(printed)
		if len(rows) > 1 {
			rows = rows[1:] // a table has a header; a lone value has none
		}
		return rows, times, err
	}
}

func (t track) duckdb(j job) (answer, []time.Duration, error) {
	measure, script := t.timeProcess, j.program
	if j.followUp {
		// DuckDB's own timer rounds to milliseconds. now() is when a statement began.
		run := fmt.Sprintf("SET VARIABLE began = epoch_us(now());\n%s\nSELECT '%s', (epoch_us(now()) - getvariable('began')) / 1e6;\n", j.program, timeMark)
		measure, script = t.timeInside, strings.Repeat(run, t.runs+1)
	}
	// DuckDB would start a thread for each of the machine's cores, even those that taskset denies it.
	threads := fmt.Sprintf("SET threads = %d;\n", runtime.NumCPU())
	printed, times, err := measure("duckdb", "-no-init", "-bail", "-list", "-noheader", "-separator", "\t", "-c", threads+j.setup+"\n"+script)
	return parseAnswer(printed), times, err
}

// polarsScript takes the setup, a lazy frame, the number of runs, the engine, the mark and the folder of saves.
const polarsScript = `import pathlib, time
import polars as pl
%s
for _ in range(%[3]d):
    for saved in pathlib.Path(%[6]q).iterdir():
        saved.unlink()
    began = time.perf_counter()
    rows = (
%[2]s
    ).collect(engine=%[4]q).rows()
    took = time.perf_counter() - began
    for row in rows:
        print(*row, sep="\t")
    print(%[5]q, took)
`

func (t track) polars(engine string) mode {
	return func(j job) (answer, []time.Duration, error) {
		script := fmt.Sprintf(polarsScript, j.setup, j.program, t.runs+1, engine, timeMark, t.saveFolder())
		printed, times, err := t.timeInside("python3", "-c", script)
		return parseAnswer(printed), times, err
	}
}

func (t track) pipeline(j job) (answer, []time.Duration, error) {
	printed, times, err := t.timeProcess("sh", "-c", j.program)
	return parseAnswer(printed), times, err
}
