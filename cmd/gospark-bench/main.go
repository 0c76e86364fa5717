// Command gospark-bench generates seeded logs and races gospark-shell against other tools on them.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/gospark/gospark/cmd/gospark-bench/logs"
)

const usage = `Usage:
  gospark-bench generate [flags] [FILE...]   write the seeded logs (default: all of them)

Run a subcommand with -h for its flags.
`

func main() {
	err := run(os.Args[1:], os.Stdout, os.Stderr)
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "gospark-bench:", err)
		os.Exit(1)
	}
}

func run(args []string, stdout, stderr io.Writer) error {
	if len(args) > 0 && args[0] == "generate" {
		return generate(args[1:], stdout, stderr)
	}
	fmt.Fprint(stderr, usage)
	return errors.New("name a subcommand")
}

func generate(args []string, stdout, stderr io.Writer) error {
	flags := flag.NewFlagSet("generate", flag.ContinueOnError)
	flags.SetOutput(stderr)
	var set logs.Set
	flags.StringVar(&set.Dir, "data", ".", "`folder` to write to")
	flags.IntVar(&set.Lines, "lines", 5_000_000, "lines in each log")
	flags.Uint64Var(&set.Seed, "seed", 1, "the same seed gives the same bytes")
	if err := flags.Parse(args); err != nil {
		return err
	}
	names := flags.Args()
	if len(names) == 0 {
		names = logs.Names()
	}
	for _, name := range names {
		if err := set.Write(name); err != nil {
			return err
		}
		fmt.Fprintln(stdout, set.Path(name))
	}
	return nil
}
