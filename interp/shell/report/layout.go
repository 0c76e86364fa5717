package report

import (
	"context"

	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/memory"
)

// This file has what the reports share.

func text(name string) render.Column { return render.Column{Name: name} }

func label(name string) render.Column { return render.Column{Name: name, Whole: true} }

func figure(name string) render.Column { return render.Column{Name: name, Right: true, Whole: true} }

// table prints rows of text, however short the screen is.
func table(ctx context.Context, o render.Output, columns []render.Column, rows [][]string) error {
	g := render.GridOf(columns, rows)
	g.AllRows = true
	return o.Screen.Table(ctx, o.Writer, g)
}

// headline prints facts, on as few lines as the screen allows.
func headline(o render.Output, facts ...string) error {
	for _, line := range render.Wrap(facts, " · ", max(o.Screen.Width-1, 0)) {
		if err := o.Write(render.Escape(line) + "\n"); err != nil {
			return err
		}
	}
	return nil
}

// sizeOrBlank keeps zeros out of a table, so that the eye finds the rest.
func sizeOrBlank(n int64) string {
	if n == 0 {
		return ""
	}
	return memory.FormatSize(n)
}
