package lower

import (
	"go/constant"
	"go/types"
	"reflect"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/value"
)

// sprintf lowers fmt.Sprint, or fmt.Sprintf of a constant format, without interfaces or the interpreter. Each
// operand must be plain or have a String method of the user's. It returns nil for any other call.
func (fr *frame) sprintf(fn *ssa.Function, args []ssa.Value) cells {
	if name := fn.String(); name != "fmt.Sprintf" && name != "fmt.Sprint" {
		return nil
	}
	listed, ok := variadic(args[len(args)-1])
	operands := make([]box, len(listed))
	for k, v := range listed {
		operands[k] = fr.boxes[fr.one(v)]
		ok = ok && operands[k].t != nil
	}
	if !ok {
		return nil
	}
	verbs, texts, ok := op.Verbs(formatOf(args, operands))
	if !ok || len(verbs) != len(operands) {
		return nil
	}
	var values cells
	var kinds []reflect.Type
	for k, operand := range operands {
		_, isBasic := operand.t.Underlying().(*types.Basic)
		t := fr.universe.Dynamic(operand.t)
		switch method := fr.stringMethod(operand.t); {
		case isBasic && t.NumMethod() == 0 && !op.CellsOf(t)[0].Indirect():
			values, kinds = append(values, operand.value...), append(kinds, t)
		case method != nil && (verbs[k] == "%v" || verbs[k] == "%s"):
			values, kinds = append(values, fr.emit1(fr.routine(method).AsString(verbs[k], t), operand.value...)), append(kinds, op.String.Type())
		default:
			return nil // what has been emitted is dead code
		}
	}
	return fr.emit(op.Sprintf(verbs, texts, kinds), values...)
}

// formatOf returns a call's format, or one with a bad verb if that is not a constant.
func formatOf(args []ssa.Value, operands []box) string {
	if len(args) == 2 {
		if format, ok := args[0].(*ssa.Const); ok {
			return constant.StringVal(format.Value)
		}
		return "%"
	}
	isString := func(b box) bool { return types.Identical(b.t.Underlying(), types.Typ[types.String]) }
	var format strings.Builder
	for k, operand := range operands {
		if k > 0 && !isString(operand) && !isString(operands[k-1]) {
			format.WriteByte(' ')
		}
		format.WriteString("%v")
	}
	return format.String()
}

// stringMethod returns the user's method by which package fmt prints a value, if that is String.
func (b *builder) stringMethod(t types.Type) *ssa.Function {
	methods := types.NewMethodSet(t)
	found := methods.Lookup(nil, "String")
	if found == nil || methods.Lookup(nil, "Error") != nil || methods.Lookup(nil, "Format") != nil || found.Type().String() != "func() string" {
		return nil
	}
	if fn := b.universe.Method(b.universe.Dynamic(t), found.Obj().(*types.Func)); fn != nil && !value.IsLibrary(fn) {
		return fn
	}
	return nil
}
