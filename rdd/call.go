package rdd

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// call is a user's function, started for one step of one task. It is a function.Runner that
// also shields its input from the function, passes origins on, and turns panics into StepErrors.
type call struct {
	// reads holds the argument leaves that the function needs; for Fold, without the accumulator's.
	reads  column.Mask
	task   *Task
	runner function.Runner
	leaves []column.Leaf
	// copies holds deep copies of the arguments, for a function that may change them.
	copies *column.Batch
	out    column.Batch
	// unbounded says that one row's needed results can be of any size.
	unbounded bool
}

func (t *Task) start(f function.Func, use function.Use, need column.Mask) *call {
	info := f.Info()
	c := &call{task: t, runner: t.runner(f, use, need), reads: f.Reads(use, need)}
	for _, param := range info.Params {
		c.leaves = append(c.leaves, param.Leaves...)
	}
	c.unbounded = use == function.Expand
	if use == function.Map {
		leaf := 0
		for _, result := range info.Results {
			for _, l := range result.Leaves {
				c.unbounded = c.unbounded || need[leaf] && hasLength(l.Type)
				leaf++
			}
		}
	}
	if use == function.Fold {
		skip := len(info.Params[0].Leaves)
		c.reads, c.leaves = c.reads[skip:], c.leaves[skip:]
	} else if info.MutatesArguments {
		c.copies = column.NewBatch(&column.Type{Leaves: c.leaves}, c.reads)
	}
	return c
}

// Map returns a row of results for each row of in, or for those before a panic.
func (c *call) Map(in *column.Batch) (*column.Batch, error) {
	out, err := c.runner.Map(c.shield(in))
	return c.result(out, in.Origin), c.explain(in, err)
}

// Select returns the rows for which the function is true, up to any panic.
func (c *call) Select(in *column.Batch) ([]int32, error) {
	rows, err := c.runner.Select(c.shield(in))
	return rows, c.explain(in, err)
}

// Expand returns the elements that the function gives, up to any panic, and the row that gave each.
func (c *call) Expand(in *column.Batch) (*column.Batch, []int32, error) {
	out, parents, err := c.runner.Expand(c.shield(in))
	return c.result(out, column.Pick(in.Origin, parents)), parents, c.explain(in, err)
}

// Fold is function.Runner's Fold. The caller passes rows that it owns, where they hold references.
func (c *call) Fold(acc *column.Batch, groups []int32, in *column.Batch) error {
	return c.explain(in, c.runner.Fold(acc, groups, in))
}

func (c *call) result(out *column.Batch, origin column.Origin) *column.Batch {
	c.out.Rows, c.out.Origin = 0, origin
	if out != nil {
		c.out.Rows, c.out.Vectors = out.Rows, out.Vectors
	}
	return &c.out
}

func (c *call) shield(in *column.Batch) *column.Batch {
	if c.copies == nil {
		return in
	}
	copier := column.Copier{KeepStrings: true}
	c.copies.Resize(0)
	c.copies.Rows = in.Rows
	for i, v := range c.copies.Vectors {
		if v != nil {
			v.Append(in.Vectors[i], nil)
			copier.Own(v.Type.Go, v.Data(), in.Rows)
		}
	}
	return c.copies
}

func (c *call) explain(in *column.Batch, err error) error {
	p, ok := errors.AsType[*function.Panic](err)
	if !ok {
		return err
	}
	failure := c.task.fail(p)
	if p.Row < in.Rows {
		failure.Record = describeRecord(c.leaves, c.reads, in, p.Row)
		failure.Place = in.Place(p.Row)
	}
	return failure
}

// fail returns the error of the task's step with the given cause.
func (t *Task) fail(cause error) *StepError {
	return &StepError{Operation: t.operation, Site: t.site, Cause: cause}
}

// StepError is the failure of a step on one record.
type StepError struct {
	Operation string
	Site      Site
	// Record shows what the step read of the record, if there is one to blame.
	Record string
	Place  column.Place
	Cause  error
}

func (e *StepError) Error() string {
	var b strings.Builder
	b.WriteString(e.Operation)
	if e.Site.Entry > 0 {
		fmt.Fprintf(&b, " (entry %d)", e.Site.Entry)
	}
	fmt.Fprintf(&b, ": %v", e.Cause)
	if e.Record != "" {
		b.WriteString("\n  record: " + e.Record)
	}
	if e.Place.Piece != nil {
		b.WriteString("\n  from:   " + e.Place.String())
	}
	return b.String()
}

func (e *StepError) Unwrap() error { return e.Cause }

// shownBytes bounds each value in an error message.
const shownBytes = 300

func describeRecord(leaves []column.Leaf, present column.Mask, b *column.Batch, row int) string {
	var parts []string
	for i, leaf := range leaves {
		if !present[i] {
			continue
		}
		text := describeValue(reflect.NewAt(leaf.Type.Go, b.Vectors[i].At(row)).Elem())
		if leaf.Name != "" {
			text = leaf.Name + ": " + text
		}
		parts = append(parts, text)
	}
	if len(parts) > 0 && slices.Contains(present, false) {
		parts = append(parts, "…")
	}
	if len(parts) > 0 && (len(leaves) > 1 || leaves[0].Name != "") {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return strings.Join(parts, "")
}

func describeValue(v reflect.Value) string {
	if v.Kind() == reflect.String {
		return quote(v.String())
	}
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		return "&" + describeValue(v.Elem())
	}
	quoted := quote(fmt.Sprint(v))
	return quoted[1 : len(quoted)-1]
}

// quote shows the start of a text, with its control characters escaped.
func quote(text string) string {
	if len(text) > shownBytes {
		return strconv.Quote(text[:shownBytes] + "…")
	}
	return strconv.Quote(text)
}
