package interp

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/value"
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

// operation carries out a call. Its result need only have the layout of the declared one.
type operation func(*call) (reflect.Value, error)

// operationFor returns the body of one of the API's functions or methods, or nil if there is none.
func operationFor(receiver, name string) operation {
	switch receiver {
	case "RDD", "PairRDD":
		if define := transformation(name); define != nil {
			return defining(func(c *call) (*rdd.Dataset, error) { return define(c, c.dataset()) })
		}
		return action(name)
	case "Context":
		if define := origin(name); define != nil {
			return defining(define)
		}
	}
	return sessionOperation(receiver + "." + name)
}

// defining makes an operation of a function that defines a dataset.
func defining(define func(*call) (*rdd.Dataset, error)) operation {
	return func(c *call) (reflect.Value, error) {
		err := checkRecord(c.resultRecord())
		var d *rdd.Dataset
		if err == nil {
			d, err = define(c)
		}
		if err != nil {
			return reflect.Value{}, fmt.Errorf("%s: %w", c.name(), err)
		}
		return reflect.ValueOf(c.publish(d)), nil
	}
}

// publish labels a dataset with the call that defined it, unless an earlier call did, and returns its handle.
func (c *call) publish(d *rdd.Dataset) value.Handle {
	if d.Site == (rdd.Site{}) {
		d.Type = c.resultRecord()
		d.Label(c.name(), c.where())
	}
	c.session.mu.Lock()
	defer c.session.mu.Unlock()
	c.session.newest = d
	return value.Handle{Ref: &handle{d}}
}

// checkRecord refuses records that cannot outlive the task that made them.
func checkRecord(record *column.Type) error {
	seen := map[*column.Type]bool{}
	var unfit func(*column.Type) bool
	unfit = func(t *column.Type) bool {
		if t == nil || seen[t] {
			return false
		}
		seen[t] = true
		if kind := t.Go.Kind(); kind == reflect.Func || kind == reflect.Chan || t.Go == reflect.TypeFor[value.Handle]() {
			return true
		}
		for _, f := range t.Fields {
			// What the library keeps in its own fields is its own business.
			if isLibrary := t.Go.PkgPath() != "" && t.Go.PkgPath() != "main" && t.Go.PkgPath() != "gospark"; !isLibrary && unfit(f.Type) {
				return true
			}
		}
		return unfit(t.Elem) || unfit(t.Key)
	}
	if unfit(record) {
		return fmt.Errorf("records of type %s hold a function, a channel or a dataset, and a dataset holds only data", record.Name)
	}
	return nil
}
