package main

import (
	"io"
	"os/exec"
	"testing"
	"time"
)

// BenchmarkPrintMillionRows times whole processes that compute the same rows and
// print them to a pipe: the shell, and DuckDB in both its ways if it is on the PATH.
func BenchmarkPrintMillionRows(b *testing.B) {
	const entries = `
		type Row struct { ID int; Name string; Score float64; OK bool }
		sc.Range(0, 1000000).Map(func(n int) Row { return Row{n, "user" + strconv.Itoa(n%9973), float64(n) / 8, n%3 == 0} }).Collect()`
	const query = `select range as ID, 'user' || (range % 9973) as Name, range / 8 as Score, range % 3 = 0 as OK from range(1000000)`
	for _, format := range []struct{ ours, theirs string }{{"csv", "-csv"}, {"json", "-jsonlines"}} {
		b.Run(format.ours+"/gospark", process(binary, "--format", format.ours, "-e", entries))
		b.Run(format.ours+"/duckdb-select", process("duckdb", format.theirs, "-c", query))
		b.Run(format.ours+"/duckdb-copy", process("duckdb", "-c", "copy ("+query+") to '/dev/stdout' (format "+format.ours+")"))
	}
}

func process(program string, arguments ...string) func(*testing.B) {
	return func(b *testing.B) {
		if _, err := exec.LookPath(program); err != nil {
			b.Skip(err)
		}
		var cpu time.Duration
		for b.Loop() {
			cmd := exec.Command(program, arguments...)
			cmd.Stdout = io.Discard
			if err := cmd.Run(); err != nil {
				b.Fatal(err)
			}
			cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		}
		b.ReportMetric(float64(cpu.Milliseconds())/float64(b.N), "cpu-ms/op")
	}
}
