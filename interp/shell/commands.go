package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gospark/gospark/interp/complete"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/rdd/format/infer"
)

// command is one of the colon commands.
type command struct {
	name, arguments string
	summary, detail string
	run             func(ctx context.Context, argument string) error
	complete        func(argument string) complete.Completion

	// changes marks a command that changes the session, so that :save and :record keep it.
	changes bool
	// varies marks a command whose output differs between runs, so that --check does not compare it.
	varies bool
}

func (sh *shell) commands() []command {
	return []command{
		{name: "open", arguments: "[NAME] [PATH...]", summary: "recognise a format, and read it as records",
			detail: "Prints the Go that reads the files and runs it, binding NAME (default data), then shows the first rows. With no PATH it opens the files of the command line. --as FORMAT overrides what was recognised, with one of: " + strings.Join(infer.Formats(), ", ") + ".",
			run:    sh.open, complete: completeOpen},
		{name: "rejects", summary: "lines that the last job set aside",
			detail: "Shows the first of them, with file, line and reason. The method Rejects gives them all, as a dataset.",
			run:    sh.showRejects},
		{name: "refresh", summary: "take in what was appended to the sources",
			detail: "A source is fixed when it is first read. This fixes it anew, and drops the blocks that were computed from it.",
			run:    sh.refresh, changes: true},
		{name: "memory", arguments: "[NAME]", summary: "memory pools and cached datasets, or one's blocks",
			detail: "A pool that has grown past its starting size has borrowed from the other.",
			run:    sh.showMemory, complete: sh.completeCode, varies: true},
		{name: "lineage", arguments: "[EXPR]", summary: "how a dataset derives from its sources",
			detail: "Draws the newest dataset by default: ● is stored, ○ is computed when needed, and ╪═ is a shuffle between stages. --dot and --mermaid export the graph.",
			run:    sh.showLineage, complete: sh.completeCode},
		{name: "explain", arguments: "[EXPR]", summary: "the stages as they would run, and what compiles",
			detail: "Lists the steps that each stage fuses, and for each function whether it is compiled, or why it is not. It runs no job.",
			run:    sh.explain, complete: sh.completeCode},
		{name: "jobs", arguments: "[N]", summary: "jobs so far, or the stages of one",
			detail: "Skew is the time of a stage's longest task over that of its median one.",
			run:    sh.showJobs, varies: true},
		{name: "drop", arguments: "NAME [PARTITION...]", summary: "throw away cached blocks or shuffle output",
			detail: "The next action rebuilds from the lineage what was dropped, and only that.",
			run:    sh.drop, complete: sh.completeCode, changes: true},
		{name: "vars", summary: "what this session has defined", run: sh.showVars},
		{name: "type", arguments: "EXPR", summary: "the type of an expression, without running it", run: sh.showType, complete: sh.completeCode},
		{name: "doc", arguments: "[NAME]", summary: "documentation; with no NAME, every operation",
			detail: "NAME may be an operation (Filter, PairRDD.Join), a package or its member (strings.Cut), or one of your own names.",
			run:    sh.showDoc, complete: sh.completeTopic},
		{name: "format", arguments: "[F]", summary: "results as table, text, json, csv, tsv or markdown",
			run: sh.setFormat, complete: completeFormat, changes: true},
		{name: "overwrite", arguments: "[on|off]", summary: "let saves replace what exists, as --overwrite does",
			detail: "It lasts through :replay and :reset. :save, :record and --resume leave it out, so that nothing is replaced later unasked.",
			run:    sh.setOverwrite, complete: completeSwitch},
		{name: "history", arguments: "[TEXT]", summary: "this session's entries, or earlier ones with TEXT", run: sh.showHistory, varies: true},
		{name: "edit", arguments: "[N|FILE]", summary: "edit an entry in $EDITOR, then run it",
			detail: "Opens the last entry, entry N, or a script. Nothing runs if you leave an entry unchanged.",
			run:    sh.edit, complete: completePath},
		{name: "save", arguments: "FILE", summary: "write the entries that succeeded as a script",
			detail: "It asks before replacing a file that this session did not write. In a script, --overwrite agrees.",
			run:    sh.save, complete: completePath},
		{name: "record", arguments: "FILE", summary: "write them with their results, for --check",
			detail: "gospark-shell --check FILE replays the transcript and compares the results. Name other input files after it to replay it on those.",
			run:    sh.record, complete: completePath},
		{name: "load", arguments: "FILE", summary: "run a script in this session", run: sh.load, complete: completePath},
		{name: "replay", summary: "reset, and run this session's entries again", run: sh.replay},
		{name: "reset", summary: "forget every variable and cached block", run: sh.reset},
		{name: "help", arguments: "[COMMAND]", summary: "this page, or more on one command", run: sh.showHelp, complete: sh.completeCommandName},
		{name: "quit", summary: "leave (or Ctrl-D)", run: func(context.Context, string) error { return errQuit }},
	}
}

func isCommand(entry string) bool { return strings.HasPrefix(strings.TrimSpace(entry), ":") }

// splitCommand cuts ":name argument".
func splitCommand(entry string) (name, argument string) {
	name = strings.TrimSpace(entry)[1:]
	if i := strings.IndexAny(name, " \t\n"); i >= 0 {
		name, argument = name[:i], strings.TrimSpace(name[i:])
	}
	return name, argument
}

// findCommand accepts a name, or a prefix that only one name has.
func (sh *shell) findCommand(name string) (command, error) {
	switch name {
	case "exit":
		name = "quit"
	case "o":
		name = "open"
	case "h", "?", "":
		name = "help"
	}
	var names, matches []string
	all := sh.commands()
	for _, c := range all {
		if names = append(names, ":"+c.name); strings.HasPrefix(c.name, name) {
			matches = append(matches, ":"+c.name)
		}
	}
	switch len(matches) {
	case 0:
		if meant := complete.Nearest(":"+name, names); meant != "" {
			return command{}, unknown("unknown command :"+name, meant)
		}
		return command{}, fmt.Errorf("unknown command :%s; :help lists them", name)
	case 1:
		return all[slices.Index(names, matches[0])], nil
	}
	return command{}, fmt.Errorf(":%s could be any of %s", name, strings.Join(matches, ", "))
}

func (c command) usage() string { return strings.TrimSpace(":" + c.name + " " + c.arguments) }

// accepts refuses an argument to a command that takes none, and no argument to one that needs it.
func (c command) accepts(argument string) error {
	optional := strings.HasPrefix(c.arguments, "[")
	if !optional && (argument == "") != (c.arguments == "") {
		return fmt.Errorf("usage: %s", c.usage())
	}
	return nil
}

func (sh *shell) setFormat(_ context.Context, name string) error {
	if name == "" {
		return sh.printText(func(render.Screen) string { return string(sh.format) + "\n" })
	}
	format, err := render.ParseFormat(name)
	if err == nil {
		sh.format = format
	}
	return err
}

func (sh *shell) setOverwrite(_ context.Context, state string) error {
	switch state {
	case "on", "off":
		sh.settings.overwrite = state == "on"
		sh.session.SetOverwrite(sh.settings.overwrite)
	case "":
	default:
		return errors.New("usage: :overwrite [on|off]")
	}
	if sh.settings.overwrite {
		sh.remark("a save may replace a file or a directory of parts, until :overwrite off")
	} else {
		sh.remark("a save refuses a path that exists, until :overwrite on")
	}
	return nil
}
