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

// ranAction is an action's name, and the type in its result whose floats are nanoseconds, if any.
type ranAction struct{ name, ofDurations string }

func newRanAction(name string, d *rdd.Dataset) ranAction {
	switch {
	case holdsStatsOfDurations(d), name == "Stats" && d.Type.IsDuration():
		return ranAction{name, "Stats"}
	case name == "Histogram" && d.Type.IsDuration():
		return ranAction{name, "Bucket"}
	case name == "Mean" && d.Type.IsDuration():
		return ranAction{name, "float64"}
	}
	return ranAction{name: name}
}

// WithUnits returns the value of an entry that has just run, marking the floats that its final action made of durations.
func (s *Session) WithUnits(entry string, v Value) Value {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := s.lastAction; last.ofDurations != "" && v.Type != nil && finalMethod(entry) == last.name {
		v.Type = inNanoseconds(v.Type, last.ofDurations)
	}
	s.lastAction = ranAction{}
	return v
}

// finalMethod returns the name of the method whose call is an entry's last statement, or "".
func finalMethod(entry string) string {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() { _ = 0; "+entry+"\n}", parser.SkipObjectResolution)
	if err != nil {
		return ""
	}
	statements := file.Decls[0].(*ast.FuncDecl).Body.List
	if last, ok := statements[len(statements)-1].(*ast.ExprStmt); ok {
		if call, ok := last.X.(*ast.CallExpr); ok {
			if method, ok := call.Fun.(*ast.SelectorExpr); ok {
				return method.Sel.Name
			}
		}
	}
	return ""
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

// inNanoseconds marks the floats of the named type where t is, or lists, that type or pairs with it for a value.
func inNanoseconds(t *column.Type, name string) *column.Type {
	if t.Kind == column.Slice || t.Kind == column.Map {
		marked := *t
		marked.Elem = recordInNanoseconds(t.Elem, name)
		return &marked
	}
	return recordInNanoseconds(t, name)
}

func recordInNanoseconds(t *column.Type, name string) *column.Type {
	isPair := len(t.Fields) == 2 && t.Fields[1].Name == "Value" && t.Fields[1].Type.Name == name
	if t.Name != name && !isPair {
		return t
	}
	if t.Kind == column.Float64 {
		return namedDuration(t)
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
