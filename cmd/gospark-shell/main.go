// Command gospark-shell is a prompt for exploring logs and datasets in Go.
package main

import (
	"os"
	_ "time/tzdata" // --tz must work where the system has no zone database

	"github.com/gospark/gospark/interp/shell"
)

func main() {
	os.Exit(shell.Main(shell.Process{
		Arguments: os.Args[1:],
		Stdin:     os.Stdin,
		Stdout:    os.Stdout,
		Stderr:    os.Stderr,
		Getenv:    os.Getenv,
		Exclusive: true,
	}))
}
