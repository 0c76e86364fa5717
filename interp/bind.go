package interp

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// bind gives the interpreter the body of one call of the API.
func (s *Session) bind(at eval.Site) (eval.APIFunc, error) {
	body := operationFor(at.Receiver, at.Name)
	if body == nil {
		return nil, fmt.Errorf("%s is declared, and has no implementation", at.Name)
	}
	if at.Receiver == "PairRDD" && at.Name == "Foreach" {
		if err := checkPairConsumer(at); err != nil {
			return nil, err
		}
	}
	invoke := func(in eval.Invocation) ([]reflect.Value, error) {
		c := &call{site: &at, session: s, ctx: in.Context, env: in.Env}
		if err := s.machine.Admit(&at, in.Args); err != nil {
			return nil, err
		}
		if err := c.take(in.Args); err != nil {
			return nil, err
		}
		result, err := body(c)
		if err != nil || len(at.Results) == 0 {
			return nil, err
		}
		return []reflect.Value{result}, nil
	}
	if s.cluster != nil {
		return s.cluster.shipper.Recording(at, invoke), nil
	}
	return invoke, nil
}

// checkPairConsumer holds Foreach to its two forms, which no constraint of a method can spell.
func checkPairConsumer(at eval.Site) error {
	key, value := at.TypeArgs[0], at.TypeArgs[1]
	if f, ok := at.Params[1].Underlying().(*types.Signature); ok && f.Results().Len() == 0 && !f.Variadic() {
		var takes []types.Type
		for param := range f.Params().Variables() {
			takes = append(takes, param.Type())
		}
		if len(takes) == 1 {
			if pair, ok := types.Unalias(takes[0]).(*types.Named); ok && pair.Obj().Name() == "Pair" && pair.Obj().Pkg().Path() == check.APIPath {
				takes = slices.Collect(pair.TypeArgs().Types())
			}
		}
		if slices.EqualFunc(takes, []types.Type{key, value}, types.Identical) {
			return nil
		}
	}
	both := check.TypeString(key) + ", " + check.TypeString(value)
	return fmt.Errorf("cannot use %s in argument to Foreach: it takes func(%s) or func(Pair[%[2]s])", check.TypeString(at.Params[1]), both)
}

// compile freezes a function that is given to a dataset, and compiles it.
func (s *Session) compile(f reflect.Value) (function.Func, error) {
	signature := s.machine.Universe.Source(f.Type()).Underlying().(*types.Signature)
	frozen, err := s.machine.Freeze(f)
	if err != nil {
		return nil, err
	}
	return s.compiler.Compile(frozen, signature), nil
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

// all returns the iterator of All. Each range over it is a job.
func all(c *call) (reflect.Value, error) {
	return reflect.MakeFunc(c.result().Go, func(args []reflect.Value) []reflect.Value {
		yield, one := c.session.machine.Caller(args[0]), make([]reflect.Value, 1)
		a := c.action()
		a.Context = c.session.machine.Context()
		if err := c.dataset().All(a, func(record reflect.Value) bool {
			one[0] = record
			return yield(one)[0].Bool()
		}); err != nil {
			eval.Fail(err)
		}
		return nil
	}), nil
}
