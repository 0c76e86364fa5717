// Command gospark-bench generates seeded logs and races gospark-shell against other tools on them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/gospark/gospark/cmd/gospark-bench/budget"
	"github.com/gospark/gospark/cmd/gospark-bench/logs"
	"github.com/gospark/gospark/cmd/gospark-bench/race"
	"github.com/gospark/gospark/memory"
)

const usage = `Usage:
  gospark-bench generate [flags] [FILE...]    write the seeded logs (default: all of them)
  gospark-bench race [flags] [QUESTION...]    time gospark-shell and its peers (default: on every question)
  gospark-bench list [flags]                  name the questions
  gospark-bench budget [flags] [JOB...]       run jobs ten times larger than --memory

A QUESTION may be a pattern such as 'cached-*'. Run a subcommand with -h for its flags.
`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "gospark-bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	if len(args) > 0 {
		flags := flag.NewFlagSet(args[0], flag.ContinueOnError)
		flags.SetOutput(stderr)
		switch args[0] {
		case "generate":
			return generate(flags, args[1:], stdout)
		case "race":
			return runRace(ctx, flags, args[1:], stdout, stderr)
		case "budget":
			return runBudget(ctx, flags, args[1:], stdout)
		case "list":
			return list(flags, args[1:], stdout)
		}
	}
	fmt.Fprint(stderr, usage)
	return errors.New("name a subcommand")
}

// dataFlags declares the flags that say which logs to use. Call the result after parsing.
func dataFlags(flags *flag.FlagSet) func() (logs.Set, error) {
	var set logs.Set
	flags.StringVar(&set.Dir, "data", "", "`folder` of the logs (default: one for these lines and seed, in the user's cache folder)")
	flags.IntVar(&set.Lines, "lines", 5_000_000, "lines in each log that is generated")
	flags.Uint64Var(&set.Seed, "seed", 1, "the same seed gives the same bytes")
	return func() (logs.Set, error) {
		if set.Dir != "" {
			return set, nil
		}
		cache, err := os.UserCacheDir()
		set.Dir = filepath.Join(cache, "gospark-bench", fmt.Sprintf("%d-lines-seed-%d", set.Lines, set.Seed))
		return set, err
	}
}

func questionsFlag(flags *flag.FlagSet) *string {
	return flags.String("questions", "", "`folder` of question files, in place of the built-in ones")
}

func generate(flags *flag.FlagSet, args []string, stdout io.Writer) error {
	data := dataFlags(flags)
	if err := flags.Parse(args); err != nil {
		return err
	}
	set, err := data()
	if err != nil {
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

func list(flags *flag.FlagSet, args []string, stdout io.Writer) error {
	folder := questionsFlag(flags)
	if err := flags.Parse(args); err != nil {
		return err
	}
	questions, err := race.Load(*folder, flags.Args())
	for _, q := range questions {
		fmt.Fprintf(stdout, "%-18s %s\n", q.Name, q.Title)
	}
	return err
}

func runRace(ctx context.Context, flags *flag.FlagSet, args []string, stdout, stderr io.Writer) error {
	config := race.Config{Progress: stderr}
	data := dataFlags(flags)
	folder := questionsFlag(flags)
	peers := flags.String("peers", strings.Join(race.Peers(), ","), "the peers to race, separated by commas")
	flags.StringVar(&config.Shell, "shell", "gospark-shell", "the gospark-shell `binary`")
	flags.IntVar(&config.Runs, "runs", 5, "timed runs of each program, after one that warms it up")
	if err := flags.Parse(args); err != nil {
		return err
	}
	questions, err := race.Load(*folder, flags.Args())
	if err != nil {
		return err
	}
	if config.Data, err = data(); err != nil {
		return err
	}
	config.Peers = strings.FieldsFunc(*peers, func(r rune) bool { return r == ',' })
	return race.Run(ctx, config, questions, stdout)
}

func runBudget(ctx context.Context, flags *flag.FlagSet, args []string, stdout io.Writer) error {
	var config budget.Config
	data := dataFlags(flags)
	flags.StringVar(&config.Shell, "shell", "gospark-shell", "the gospark-shell `binary`")
	tight := flags.String("tight", "512m", "the `budget` under test")
	ample := flags.String("ample", "16g", "the `budget` to compare with, which the machine must have")
	if err := flags.Parse(args); err != nil {
		return err
	}
	var errs [3]error
	config.Data, errs[0] = data()
	config.Tight, errs[1] = memory.ParseSize(*tight)
	config.Ample, errs[2] = memory.ParseSize(*ample)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	return budget.Run(ctx, config, flags.Args(), stdout)
}
