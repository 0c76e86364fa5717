package eval

import (
	"fmt"
	"go/token"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
)

// This file has the operators, which are the part that yaegi computes.

func (e *emitter) unary(v *ssa.UnOp) {
	switch v.Op {
	case token.MUL:
		e.load(v)
	case token.ARROW:
		e.locate(v.Pos())
		e.receive(v)
	case token.NOT:
		e.printf("%s = %s == %s", e.spell(v), e.variable(v.X, 0), e.export(reflect.ValueOf(false)))
	default:
		e.printf("%s = %s%s", e.spell(v), v.Op, e.variable(v.X, 0))
	}
}

func isComparison(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }

func (e *emitter) binary(v *ssa.BinOp) {
	known, isKnown := v.Y.(*ssa.Const)
	switch {
	case isComparison(v.Op):
		if !isCondition(v) {
			e.printf("%s = %s", e.spell(v), e.comparison(v))
		}
		return
	case v.Op == token.SHL || v.Op == token.SHR:
		if e.shapeOf(v.Y).Kind() <= reflect.Int64 && (!isKnown || known.Int64() < 0) {
			e.locate(v.Pos())
			e.printf("if %s < 0 {", e.variable(v.Y, 1))
			e.do(func(*frame) { panic(value.RuntimeError("runtime error: negative shift amount")) })
			e.printf("}")
		}
	case v.Op == token.QUO || v.Op == token.REM:
		e.locate(v.Pos())
		e.do(func(*frame) {}) // records the position
	case isString(v.Type()):
		e.locate(v.Pos())
		x, y := e.operand(v.X), e.operand(v.Y)
		e.do(func(f *frame) { value.CheckAllocation(len(*in[string](f, x))+len(*in[string](f, y)), 1) })
		fallthrough
	default:
		e.printf("%s = %s %s %s", e.spell(v), e.variable(v.X, 0), v.Op, e.spell(v.Y))
		return
	}
	e.printf("%s = %s %s %s", e.spell(v), e.variable(v.X, 0), v.Op, e.variable(v.Y, 1))
}

// isCondition reports whether v's one use is the branch just after it, which then does the comparing.
func isCondition(v *ssa.BinOp) bool {
	users, instrs := *v.Referrers(), v.Block().Instrs
	branch, ok := instrs[len(instrs)-1].(*ssa.If)
	return ok && len(users) == 1 && users[0] == branch && instrs[len(instrs)-2] == v && isComparison(v.Op)
}

func (e *emitter) condition(branch *ssa.If) string {
	if v, ok := branch.Cond.(*ssa.BinOp); ok && isCondition(v) {
		return e.comparison(v)
	}
	return e.variable(branch.Cond, 0)
}

func (e *emitter) comparison(v *ssa.BinOp) string {
	x, y := v.X, v.Y
	t := e.erase(x)
	if t.Kind() != reflect.Slice && t.Kind() != reflect.Interface && t.Kind() != reflect.Struct && t.Kind() != reflect.Array {
		return fmt.Sprintf("%s %s %s", e.variable(x, 0), v.Op, e.spell(y))
	}
	if isNil(x) {
		x, y = y, x
	}
	result := e.scratch(reflect.TypeFor[bool](), 0)
	if (t.Kind() == reflect.Slice || t.Kind() == reflect.Interface) && isNil(y) { // the first word of either tells
		first, want := e.operand(x), v.Op == token.EQL
		e.do(func(f *frame) { *in[bool](f, result) = (*in[unsafe.Pointer](f, first) == nil) == want })
	} else {
		e.locate(v.Pos())
		e.callInto([]operand{result}, e.equality(x, y, v.Op == token.EQL), e.operand(x), e.operand(y))
	}
	return e.spellRegister(result)
}

func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.Value == nil
}
