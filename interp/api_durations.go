package interp

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"

	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
)

// Mean, Stats and Histogram give float64 for any numbers, so those of durations are nanoseconds.
// This file names such floats "time.Duration" in the type of a value that is about to be printed.

// WithUnits returns the value of an entry that has just run, marking the floats that its final action made of durations.
func (s *Session) WithUnits(entry string, v Value) Value {
	if v.Type == nil || v.Type.Kind != column.Float64 && inNanoseconds(v.Type, "Stats") == v.Type && inNanoseconds(v.Type, "Bucket") == v.Type {
		return v
	}
	d, action := s.finalAction(entry)
	switch {
	case d == nil:
	case holdsStatsOfDurations(d), action == "Stats" && d.Type.IsDuration():
		v.Type = inNanoseconds(v.Type, "Stats")
	case action == "Histogram" && d.Type.IsDuration():
		v.Type = inNanoseconds(v.Type, "Bucket")
	case action == "Mean" && d.Type.IsDuration():
		v.Type = namedDuration(v.Type)
	}
	return v
}

// finalAction returns the dataset whose method an entry ends by calling, if it can tell, and the method's name.
func (s *Session) finalAction(entry string) (*rdd.Dataset, string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() { _ = 0; "+entry+"\n}", parser.SkipObjectResolution)
	if err != nil {
		return nil, ""
	}
	statements := file.Decls[0].(*ast.FuncDecl).Body.List
	last, ok := statements[len(statements)-1].(*ast.ExprStmt)
	if !ok {
		return nil, ""
	}
	receiver, action := methodCall(last.X)
	if _, step := methodCall(receiver); transformation(step) != nil || origin(step) != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.newest, action
	}
	if name, ok := receiver.(*ast.Ident); ok {
		for _, holder := range s.holders {
			if h, ok := refOf(holder.Value).(*handle); ok && holder.Name == name.Name {
				return h.dataset, action
			}
		}
	}
	return nil, ""
}

// methodCall takes apart x.Name(...) or x.Name[T](...).
func methodCall(e ast.Expr) (x ast.Expr, name string) {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return nil, ""
	}
	method := call.Fun
	if instance, ok := method.(*ast.IndexExpr); ok {
		method = instance.X
	}
	if selector, ok := method.(*ast.SelectorExpr); ok {
		return ast.Unparen(selector.X), selector.Sel.Name
	}
	return nil, ""
}

// holdsStatsOfDurations reports whether d is a StatsByKey of durations, or only picks and orders the records of one.
func holdsStatsOfDurations(d *rdd.Dataset) bool {
	keeping := []string{"Filter", "Grep", "GrepV", "Values", "SortBy", "SortByDesc", "SortByKey", "SortByKeyDesc", "Coalesce", "Repartition"}
	for len(d.Dependencies) > 0 && (d.Operation == "StatsByKey" || slices.Contains(keeping, d.Operation)) {
		parent := d.Dependencies[0].Parent
		if d.Operation == "StatsByKey" && !parent.Internal {
			return parent.Type.Fields[1].Type.IsDuration()
		}
		d = parent
	}
	return false
}

// inNanoseconds marks the floats of the named struct where t is, or lists, that struct or pairs with it for a value.
// It returns t itself if there are none.
func inNanoseconds(t *column.Type, name string) *column.Type {
	if t.Kind == column.Slice || t.Kind == column.Map {
		marked := *t
		if marked.Elem = recordInNanoseconds(t.Elem, name); marked.Elem != t.Elem {
			return &marked
		}
	}
	return recordInNanoseconds(t, name)
}

func recordInNanoseconds(t *column.Type, name string) *column.Type {
	isPair := len(t.Fields) == 2 && t.Fields[1].Name == "Value" && t.Fields[1].Type.Name == name
	if t.Name != name && !isPair {
		return t
	}
	marked := *t
	marked.Fields = slices.Clone(t.Fields)
	if isPair {
		marked.Fields[1].Type = recordInNanoseconds(t.Fields[1].Type, name)
		return &marked
	}
	for i, f := range marked.Fields {
		if f.Type.Kind == column.Float64 {
			marked.Fields[i].Type = namedDuration(f.Type)
		}
	}
	return &marked
}

func namedDuration(float *column.Type) *column.Type {
	named := *float
	named.Name = "time.Duration"
	return &named
}
