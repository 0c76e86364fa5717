package interp

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/function"
)

// noteHolders takes note of new variables, and works out afresh which of them names each dataset.
func (s *Session) noteHolders(defined []eval.Variable) {
	for _, v := range defined {
		if isDataset(v.Type) {
			s.holders = append(s.holders, v)
		}
	}
	names := map[int]string{}
	for _, holder := range s.holders {
		// The newest name wins, but res1, res2... never hide one that the user chose.
		automatic := strings.TrimRight(holder.Name, "0123456789") == "res"
		if h, ok := refOf(holder.Value).(*handle); ok && (!automatic || names[h.dataset.ID] == "") {
			names[h.dataset.ID] = holder.Name
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names = names
}

func (s *Session) dropHolder(name string) {
	s.holders = slices.DeleteFunc(s.holders, func(holder eval.Variable) bool { return holder.Name == name })
}

func isDataset(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && check.IsHandle(named) && strings.HasSuffix(named.Obj().Name(), "RDD")
}

// Vars lists the names that the session has defined, oldest first.
func (s *Session) Vars() (all []Variable) {
	variables := map[string]eval.Variable{}
	for _, v := range s.machine.Variables() {
		variables[v.Name] = v
	}
	for _, object := range s.Checker().Defined() {
		described := Variable{Name: object.Name(), TypeName: check.TypeString(object.Type())}
		switch object := object.(type) {
		case *types.Var:
			described = s.describe(variables[object.Name()])
		case *types.Const:
			described.Kind, described.Description = "const", object.Val().String()
		case *types.Func:
			described.Kind = "func"
		case *types.TypeName:
			described.Kind, described.TypeName = "type", check.TypeString(object.Type().Underlying())
		default:
			continue
		}
		all = append(all, described)
	}
	return all
}

func (s *Session) describeAll(variables []eval.Variable) (described []Variable) {
	for _, v := range variables {
		described = append(described, s.describe(v))
	}
	return described
}

func (s *Session) describe(v eval.Variable) Variable {
	described := Variable{Name: v.Name, Kind: "var", TypeName: check.TypeString(v.Type)}
	if !check.IsHandle(v.Type) {
		described.Value = Value{s.machine.Universe.Describe(v.Type), v.Value}
		return described
	}
	described.Description = described.TypeName
	switch ref := refOf(v.Value).(type) {
	case *handle:
		if ref.dataset != nil {
			described.Description = s.describeDataset(described.TypeName, ref.dataset)
		}
	case *function.Accumulator:
		if n, x := ref.Value(); n != 0 || x == 0 {
			described.Description += fmt.Sprint(", value ", n)
		} else {
			described.Description += fmt.Sprint(", value ", x)
		}
	}
	return described
}

// dataset returns the dataset that expr gives, or the newest if it is empty.
func (s *Session) dataset(ctx context.Context, expr string) (*rdd.Dataset, error) {
	for _, holder := range s.holders {
		if h, ok := refOf(holder.Value).(*handle); ok && holder.Name == expr {
			return h.dataset, nil
		}
	}
	if expr != "" {
		t, err := s.Checker().TypeOf(expr)
		if err != nil {
			return nil, err
		}
		if !t.IsValue() || !isDataset(t.Type) {
			return nil, fmt.Errorf("%s is no dataset: its type is %s", expr, check.TypeString(t.Type))
		}
		// Any call that returns a dataset makes it the newest, and a Union of one is that dataset itself.
		if _, err := s.machine.Run(ctx, check.Source{Text: "_ = (" + expr + ").Union()", Entry: s.Checker().LastEntry()}); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.newest == nil {
		return nil, errors.New(`there is no dataset yet: make one, as with sc.TextFile("app.log")`)
	}
	return s.newest, nil
}

// Undefine forgets names, whichever entries defined them.
func (s *Session) Undefine(names ...string) {
	for _, name := range names {
		s.Checker().Undefine(name)
		if s.cluster != nil {
			s.cluster.shipper.Undefined(name)
		}
		s.dropHolder(name)
	}
	s.noteHolders(nil)
}

func (s *Session) nameOf(dataset int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.names[dataset]
}

// describeDataset says what a dataset is, and runs nothing.
func (s *Session) describeDataset(typeName string, d *rdd.Dataset) string {
	text := fmt.Sprintf("%s, %d partitions", typeName, d.Partitions)
	if d.Partitions == 1 {
		text = typeName + ", 1 partition"
	}
	if d.Partitioner != nil {
		text += " by " + d.Partitioner.String()
	}
	if d.Checkpointed() {
		text += ", checkpointed"
	}
	level := d.Policy().Level
	if level == cache.None {
		return text
	}
	if cached := s.cachedPartitions(d); cached > 0 {
		return fmt.Sprintf("%s, %s, cached %d/%d", text, level, cached, d.Partitions)
	}
	return fmt.Sprintf("%s, %s, not computed yet", text, level)
}
