package eval

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"sort"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
)

// compiledInstance returns compiled code for an instance of the generic functions
// that sort and search, or the zero Value. Their source gives the same results, far more slowly.
func (m *Machine) compiledInstance(fn *ssa.Function) reflect.Value {
	pkg, args := value.PackageOf(fn), fn.TypeArgs()
	if len(args) == 0 || fn.Parent() != nil || pkg != "slices" && pkg != "cmp" {
		return reflect.Value{}
	}
	name := pkg + "." + value.BaseName(fn)
	if name == "slices.SortFunc" || name == "slices.SortStableFunc" {
		return m.sortByFunc(m.Universe.Signature(fn), name == "slices.SortStableFunc")
	}
	element, ok := args[len(args)-1].Underlying().(*types.Basic)
	if !ok {
		return reflect.Value{}
	}
	switch element.Kind() {
	case types.Int, types.Int64:
		return orderedInstance[int64](name)
	case types.Float64:
		return orderedInstance[float64](name)
	case types.String:
		return orderedInstance[string](name)
	}
	return reflect.Value{}
}

func orderedInstance[T cmp.Ordered](name string) reflect.Value {
	return reflect.ValueOf(map[string]any{
		"cmp.Compare": cmp.Compare[T], "cmp.Less": cmp.Less[T], "cmp.Or": cmp.Or[T],
		"slices.Sort": slices.Sort[[]T], "slices.Contains": slices.Contains[[]T], "slices.Index": slices.Index[[]T], "slices.Reverse": slices.Reverse[[]T],
		"slices.Min": slices.Min[[]T], "slices.Max": slices.Max[[]T], "slices.BinarySearch": slices.BinarySearch[[]T], "slices.Compact": slices.Compact[[]T],
	}[name])
}

func (m *Machine) sortByFunc(signature reflect.Type, stable bool) reflect.Value {
	return reflect.MakeFunc(signature, func(args values) values {
		list, compare, pair := args[0], m.Caller(args[1]), make(values, 2)
		less := func(i, j int) bool {
			pair[0], pair[1] = list.Index(i), list.Index(j)
			return compare(pair)[0].Int() < 0
		}
		if stable {
			sort.SliceStable(list.Interface(), less)
		} else {
			sort.Slice(list.Interface(), less)
		}
		return nil
	})
}
