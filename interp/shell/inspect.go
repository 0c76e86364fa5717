package shell

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"slices"
	"strconv"
	"strings"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/report"
	"github.com/gospark/gospark/rdd/engine"
)

func (sh *shell) showMemory(ctx context.Context, name string) error {
	if name == "" {
		memory := sh.session.Memory()
		return sh.console.print(sh.format, func(o render.Output) error { return report.Memory(ctx, o, memory) })
	}
	dataset, err := sh.session.Blocks(ctx, name)
	if err != nil {
		return sh.inExpression(err, name)
	}
	return sh.console.print(sh.format, func(o render.Output) error { return report.Blocks(ctx, o, dataset) })
}

// inExpression adds a suggestion to the error of a command's argument, and takes off its place, since that is no entry.
func (sh *shell) inExpression(err error, expression string) error {
	err = sh.withSuggestion(err, check.Source{Text: expression, Line: 1})
	var mistake *check.Error
	if errors.As(err, &mistake) && mistake.Position.Text == expression {
		return &check.Error{Position: check.Position{Column: mistake.Position.Column, Text: expression}, Message: mistake.Message}
	}
	return err
}

// withoutAction lets a whole query stand for its dataset: it takes what follows the last dataset off a chain.
func (sh *shell) withoutAction(expression string) string {
	syntax, err := parser.ParseExpr(expression)
	if _, mistake := sh.session.Checker().TypeOf(expression); err != nil || mistake != nil {
		return expression
	}
	for {
		prefix := expression[:syntax.End()-1] // positions count from 1
		if operand, err := sh.session.Checker().TypeOf(prefix); err == nil && operand.IsValue() && check.IsHandle(operand.Type) {
			return prefix
		}
		switch outer := syntax.(type) {
		case *ast.CallExpr:
			syntax = outer.Fun
		case *ast.SelectorExpr:
			syntax = outer.X
		case *ast.IndexExpr:
			syntax = outer.X
		default:
			return expression
		}
	}
}

func (sh *shell) showLineage(ctx context.Context, expression string) error {
	var export func(render.Graph) string
	for flag, exporter := range map[string]func(render.Graph) string{"--dot": render.Graph.DOT, "--mermaid": render.Graph.Mermaid} {
		if rest := strings.TrimSuffix(strings.TrimPrefix(expression, flag), flag); rest != expression {
			if export != nil {
				return errors.New("choose one of --dot and --mermaid")
			}
			expression, export = strings.TrimSpace(rest), exporter
		}
	}
	if strings.HasPrefix(expression, "--") {
		return errors.New("usage: :lineage [--dot|--mermaid] [EXPR]")
	}
	expression = sh.withoutAction(expression)
	steps, err := sh.session.Lineage(ctx, expression)
	if err != nil {
		return sh.inExpression(err, expression)
	}
	return sh.console.print(sh.format, func(o render.Output) error {
		if export != nil {
			return o.Write(export(report.Graph(steps)))
		}
		return report.Lineage(ctx, o, steps)
	})
}

func (sh *shell) explain(ctx context.Context, expression string) error {
	expression = sh.withoutAction(expression)
	stages, err := sh.session.Explain(ctx, expression)
	if err != nil {
		return sh.inExpression(err, expression)
	}
	return sh.console.print(sh.format, func(o render.Output) error { return report.Plan(ctx, o, stages) })
}

func (sh *shell) showJobs(ctx context.Context, number string) error {
	jobs := sh.session.Jobs()
	if number == "" {
		return sh.console.print(sh.format, func(o render.Output) error { return report.Jobs(ctx, o, jobs) })
	}
	i := slices.IndexFunc(jobs, func(job *engine.Report) bool { return strconv.Itoa(job.Number) == number })
	if i < 0 {
		return fmt.Errorf("there is no job %s; :jobs lists them", number)
	}
	return sh.console.print(sh.format, func(o render.Output) error { return report.Stages(ctx, o, jobs[i]) })
}

func (sh *shell) showRejects(ctx context.Context, _ string) error {
	jobs := sh.session.Jobs()
	if len(jobs) == 0 || jobs[len(jobs)-1].Rejected == 0 {
		sh.remark("the last job set no line aside")
		return nil
	}
	job := jobs[len(jobs)-1]
	return sh.console.print(sh.format, func(o render.Output) error { return report.Rejects(ctx, o, job) })
}

func (sh *shell) showVars(ctx context.Context, _ string) error {
	type variable struct{ Name, Type, Value string }
	var rows []variable
	for _, v := range sh.session.Vars() {
		row := variable{v.Name, v.TypeName, sh.summarize(ctx, v, 60)}
		if v.Description != "" {
			row.Value = strings.TrimLeft(strings.TrimPrefix(v.Description, v.TypeName), ", ")
		}
		if v.Kind == "type" || v.Kind == "const" {
			row.Type = v.Kind + " " + v.TypeName
		}
		rows = append(rows, row)
	}
	return sh.console.print(sh.format, func(o render.Output) error {
		o.AllRows = true
		return render.Print(ctx, o, rows)
	})
}

func (sh *shell) drop(ctx context.Context, argument string) error {
	words := strings.Fields(argument)
	var partitions []int
	for _, word := range words[1:] {
		partition, err := strconv.Atoi(word)
		if err != nil {
			return fmt.Errorf("%q is not a partition's number; usage: :drop NAME [PARTITION...]", word)
		}
		partitions = append(partitions, partition)
	}
	blocks, mapOutputs, err := sh.session.Drop(ctx, words[0], partitions)
	switch {
	case err != nil:
		return sh.inExpression(err, words[0])
	case blocks > 0:
		sh.remark(fmt.Sprintf("dropped %s of %s; the next action rebuilds what it needs", render.Count(blocks, "cached block"), words[0]))
	case mapOutputs > 0:
		sh.remark(fmt.Sprintf("dropped the shuffle output of %s; the next action rebuilds what it needs", render.Count(mapOutputs, "task")))
	default:
		sh.remark("nothing of that was stored")
	}
	return nil
}

func (sh *shell) refresh(ctx context.Context, _ string) error {
	refreshed, err := sh.session.Refresh(ctx)
	for _, source := range refreshed {
		sh.remark("refreshed " + source + "; what depends on it will be recomputed")
	}
	if len(refreshed) == 0 && err == nil {
		sh.remark("no source has changed")
	}
	return err
}
