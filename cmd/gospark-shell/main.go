// Command gospark-shell is a prompt for exploring logs and datasets in Go.
package main

import (
	"os"
	_ "time/tzdata" // --tz must work where the system has no zone database

	"github.com/gospark/gospark/interp/shell"
	"github.com/gospark/gospark/rdd/spark"
)

func main() {
	if len(os.Args) == 3 && os.Args[1] == spark.WorkerArgument {
		os.Exit(serveWorker(os.Args[2]))
	}
	os.Exit(shell.Main(shell.Process{
		Arguments: os.Args[1:],
		Stdin:     os.Stdin,
		Stdout:    os.Stdout,
		Stderr:    os.Stderr,
		Getenv:    os.Getenv,
		Exclusive: true,
	}))
}
