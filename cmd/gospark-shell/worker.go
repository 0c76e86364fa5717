package main

import (
	"fmt"
	"os"
	"time"

	"github.com/gospark/gospark/interp"
)

// serveWorker is the program as one of Spark's executors starts it.
func serveWorker(scratch string) int {
	// A task that is computing does not notice that its pipe has closed.
	go func(executor int) {
		for os.Getppid() == executor {
			time.Sleep(200 * time.Millisecond)
		}
		os.Exit(1)
	}(os.Getppid())
	// The pipes are the executor's alone.
	in, out := os.Stdin, os.Stdout
	os.Stdin, os.Stdout = nil, os.Stderr
	if err := interp.ServeWorker(in, out, scratch); err != nil {
		fmt.Fprintln(os.Stderr, "gospark-shell worker:", err)
		return 1
	}
	return 0
}
