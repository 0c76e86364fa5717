package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file mends the few places where go/ssa and the Go compiler differ, once, for every back end.

// Method returns the code of a selected method, or nil if it has none. It may be called from any goroutine.
func (c *Checker) Method(selection *types.Selection) *ssa.Function {
	fn := c.Program.MethodValue(selection)
	if fn != nil {
		c.mend(fn)
	}
	return fn
}

// mend works on functions and all that they name, each the first time that it is met.
func (c *Checker) mend(functions ...*ssa.Function) {
	c.mendMu.Lock()
	defer c.mendMu.Unlock()
	for work := slices.Clone(functions); len(work) > 0; work = work[1:] {
		fn := work[0]
		if fn.Blocks == nil || c.mended[fn] {
			continue
		}
		c.mended[fn] = true
		for _, block := range fn.Blocks {
			block.Instrs = slices.DeleteFunc(block.Instrs, dropBlankStore)
			c.readAfterCalls(block)
		}
		for _, operand := range Operands(fn) {
			if callee, ok := operand.(*ssa.Function); ok {
				work = append(work, callee)
			}
		}
	}
}

// dropBlankStore unlinks a store to a field named _, which stays zero whatever a literal gives it.
func dropBlankStore(instr ssa.Instruction) bool {
	store, ok := instr.(*ssa.Store)
	if !ok {
		return false
	}
	for field, ok := store.Addr.(*ssa.FieldAddr); ok; field, ok = field.X.(*ssa.FieldAddr) {
		pointer, _ := field.X.Type().Underlying().(*types.Pointer)
		if pointer == nil {
			break
		}
		if fields, ok := pointer.Elem().Underlying().(*types.Struct); ok && fields.Field(field.Field).Name() == "_" {
			for _, operand := range []ssa.Value{store.Addr, store.Val} {
				if users := operand.Referrers(); users != nil {
					*users = slices.DeleteFunc(*users, func(user ssa.Instruction) bool { return user == store })
				}
			}
			return true
		}
	}
	return false
}

// rangeOverPointers turns `for i := range *p` into `range p`: an array whose length is all that is needed is not evaluated.
func (u *unit) rangeOverPointers() {
	ast.Inspect(u.file, func(n ast.Node) bool {
		loop, ok := n.(*ast.RangeStmt)
		if !ok || loop.Value != nil {
			return true
		}
		if star, ok := ast.Unparen(loop.X).(*ast.StarExpr); ok && !hasCall(star) {
			if _, isArray := u.info.TypeOf(star).Underlying().(*types.Array); isArray {
				loop.X = star.X
			}
		}
		return true
	})
}

func hasCall(root ast.Node) (found bool) {
	ast.Inspect(root, func(n ast.Node) bool {
		_, isCall := n.(*ast.CallExpr)
		unary, _ := n.(*ast.UnaryExpr)
		found = found || isCall || unary != nil && unary.Op == token.ARROW
		return !found
	})
	return found
}
