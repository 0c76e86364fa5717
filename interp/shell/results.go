package shell

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/gospark/gospark/interp"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/rdd/format/table"
)

// This file prints what entries give: their values, their new variables, and Show, Print and Plot.

// printResult describes an entry's new variables, and prints its values.
func (sh *shell) printResult(ctx context.Context, result interp.Result) error {
	for _, v := range result.Defined {
		sh.describe(ctx, v)
	}
	for _, v := range result.Values {
		if err := sh.guarded(ctx, func() error { return sh.printVariable(ctx, v) }); err != nil {
			return err
		}
		if isDataset := strings.HasPrefix(strings.TrimPrefix(v.TypeName, "Pair"), "RDD["); isDataset && !sh.saidLazy {
			sh.saidLazy = !sh.restoring
			sh.remark("  note: an action gives its records, as in " + v.Name + ".Show() for the first, or .Print() for all")
		}
	}
	return nil
}

// guarded calls what may reach the user's String methods, which can panic or never end.
func (sh *shell) guarded(ctx context.Context, f func() error) error {
	var failure error
	if err := sh.session.Guard(ctx, func() { failure = f() }); err != nil {
		return err
	}
	return failure
}

// describe says what a new variable holds.
func (sh *shell) describe(ctx context.Context, v interp.Variable) {
	if v.Description != "" {
		sh.remark(v.Name + ": " + v.Description)
	} else if v.Kind == "var" && sh.describesValues {
		head := v.Name + ": " + v.TypeName
		if summary := sh.summarize(ctx, v, max(sh.messageScreen().Width, 80)-render.Width(head)-4); summary != "" {
			head += " = " + summary
		}
		sh.remark(head)
	}
}

// summarize gives a variable's value in a line, or nothing if it has none to show.
func (sh *shell) summarize(ctx context.Context, v interp.Variable, width int) string {
	if v.Value.Type == nil || strings.HasPrefix(v.TypeName, "func(") {
		return ""
	}
	var summary string
	if sh.session.Guard(ctx, func() { summary = render.Summary(v.Value.Type, v.Value.Value, max(width, 10)) }) != nil {
		return ""
	}
	return summary
}

func (sh *shell) printVariable(ctx context.Context, v interp.Variable) error {
	return sh.console.print(sh.format, func(o render.Output) error {
		if v.Value.Type == nil {
			return render.Print(ctx, o, v.Name+": "+v.Description)
		}
		return o.Print(ctx, v.Value.Type, v.Value.Value)
	})
}

// printText writes a command's output that is the same in every format.
func (sh *shell) printText(text func(render.Screen) string) error {
	return sh.console.print(sh.format, func(o render.Output) error { return o.Write(text(o.Screen)) })
}

func (sh *shell) runningContext() context.Context {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	return sh.running
}

// show prints for Show. A dataset's Show has been given its number of rows, so the screen's height does not cut them.
func (sh *shell) show(v interp.Value, more bool) error {
	if sh.aside {
		var rows strings.Builder
		err := render.Output{Writer: &rows, Screen: sh.messageScreen(), Format: render.Table}.Print(sh.runningContext(), v.Type, v.Value)
		if !sh.settings.quiet {
			sh.console.say(rows.String())
		}
		return err
	}
	err := sh.console.print(sh.format, func(o render.Output) error {
		o.AllRows = more || v.Value.Kind() == reflect.Slice && v.Value.Len() <= shownInFull
		return o.Print(sh.runningContext(), v.Type, v.Value)
	})
	if more && err == nil {
		sh.remark(fmt.Sprintf("  note: the first %s; there are more", render.Count(v.Value.Len(), "row")))
	}
	return err
}

// shownInFull is how many rows Show prints whatever the screen's height.
const shownInFull = 1000

func (sh *shell) stream() (table.Format, func([]byte) error) {
	format := sh.format
	return format.Encoding(), func(lines []byte) error {
		return sh.console.print(format, func(o render.Output) error { return o.WriteEncoded(lines) })
	}
}

func (sh *shell) plot(pairs interp.Value, rows int) error {
	return sh.console.print(sh.format, func(o render.Output) error {
		return o.Plot(sh.runningContext(), pairs.Type, pairs.Value, rows)
	})
}
