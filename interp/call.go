package interp

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"reflect"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// handle is what an RDD or a PairRDD refers to. A Context refers to nothing.
type handle struct{ dataset *rdd.Dataset }

func (*handle) SharedByReference() {}

// String keeps the engine's insides out of what the user's code prints.
func (h *handle) String() string {
	if h.dataset == nil {
		return "sc"
	}
	return "dataset of " + h.dataset.Type.Name
}

// call is one call of the API.
type call struct {
	site    *eval.Site
	session *Session
	ctx     context.Context
	// env is set when the call is made from inside a dataset's function.
	env  *function.Env
	self column.Shared
	args []reflect.Value
	// functions holds the arguments that are functions, in order, frozen and compiled.
	functions []function.Func
}

var errUnset = errors.New("the value is unset: it was declared, and never assigned")

// take checks the receiver and the arguments, and freezes the functions among them.
func (c *call) take(args []reflect.Value) error {
	if c.site.Receiver != "" {
		c.self, args = refOf(args[0]), args[1:]
		if c.self == nil && c.site.Receiver != "Context" {
			return fmt.Errorf("the %s: %w", c.site.Receiver, errUnset)
		}
	}
	c.args = args
	if c.name() == "Parallelize" || c.name() == "Broadcast" {
		return nil
	}
	for _, arg := range args {
		values := []reflect.Value{arg}
		if arg.Kind() == reflect.Slice && (arg.Type().Elem().Kind() == reflect.Func || isHandle(arg.Type().Elem())) {
			values = values[:0]
			for _, variadic := range arg.Seq2() {
				values = append(values, variadic)
			}
		}
		for _, v := range values {
			if isHandle(v.Type()) && refOf(v) == nil {
				return fmt.Errorf("an argument: %w", errUnset)
			}
			if v.Kind() == reflect.Func {
				f, err := c.session.compile(v)
				if err != nil {
					return err
				}
				c.functions = append(c.functions, f)
			}
		}
	}
	return nil
}

func isHandle(t reflect.Type) bool { return t == reflect.TypeFor[value.Handle]() }

func refOf(v reflect.Value) column.Shared { return as[value.Handle](v).Ref }

// as returns v as a T, which has its layout.
func as[T any](v reflect.Value) T { return *(*T)(value.Addressable(v).Addr().UnsafePointer()) }

func (c *call) dataset() *rdd.Dataset { return c.self.(*handle).dataset }

func (c *call) action() rdd.Action {
	c.session.mu.Lock()
	defer c.session.mu.Unlock()
	c.session.lastAction = newRanAction(c.name(), c.dataset())
	return rdd.Action{Context: c.ctx, Name: c.name(), Site: c.where()}
}

func (c *call) f() function.Func { return c.functions[0] }

func (c *call) int(i int) int { return int(c.args[i].Int()) }

func (c *call) string(i int) string { return c.args[i].String() }

func (c *call) strings(i int) []string { return append([]string(nil), as[[]string](c.args[i])...) }

func (c *call) floats(i int) []float64 { return append([]float64(nil), as[[]float64](c.args[i])...) }

func (c *call) other(i int) *rdd.Dataset { return refOf(c.args[i]).(*handle).dataset }

// copied returns a deep copy of an argument, so that later changes to it do not reach a dataset.
func (c *call) copied(i int) reflect.Value {
	return (&column.Copier{KeepStrings: true}).Copy(c.args[i])
}

// optional returns a variadic argument that may be given once, as a positive number, or else 0.
func (c *call) optional(i int, what string) (int, error) {
	switch given := as[[]int](c.args[i]); {
	case len(given) == 0:
		return 0, nil
	case len(given) > 1:
		return 0, fmt.Errorf("give one number of %s, not %d numbers", what, len(given))
	case given[0] < 1:
		return 0, fmt.Errorf("the number of %s must be at least 1, not %d", what, given[0])
	default:
		return given[0], nil
	}
}

func (c *call) name() string { return c.site.Name }

// where returns the call as a lineage shows it.
func (c *call) where() rdd.Site {
	return rdd.Site{Entry: c.site.Call.Position.Entry, Text: c.site.Call.Text}
}

// Types are described at each call, since a later entry may have given them methods.

// result describes what the call returns.
func (c *call) result() *column.Type { return c.session.machine.Universe.Describe(c.site.Results[0]) }

// record describes the records of the receiver.
func (c *call) record() *column.Type { return c.session.recordOf(c.site.Params[0]) }

// resultRecord describes the records of the dataset, or the slice of datasets, that the call returns.
func (c *call) resultRecord() *column.Type {
	if !check.IsHandle(c.site.Results[0]) {
		return c.record()
	}
	return c.session.recordOf(c.site.Results[0])
}

// parsedRecord is resultRecord for a parser, whose unmarshalers capture values as a function does.
func (c *call) parsedRecord() (*column.Type, error) {
	return c.session.machine.DescribeParsed(types.Unalias(c.site.Results[0]).(*types.Named).TypeArgs().At(0))
}

func (s *Session) recordOf(dataset types.Type) *column.Type {
	arguments, describe := types.Unalias(dataset).(*types.Named).TypeArgs(), s.machine.Universe.Describe
	if arguments.Len() == 1 {
		return describe(arguments.At(0))
	}
	return column.PairOf(describe(arguments.At(0)), describe(arguments.At(1)))
}
