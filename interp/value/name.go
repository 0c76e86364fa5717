package value

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
)

// NameLocalTypes notes which instance of a generic function has declared the types inside it,
// for they are named after its type arguments. Call it before any type of fn is erased.
func (u *Universe) NameLocalTypes(fn *ssa.Function) {
	if len(fn.TypeArgs()) == 0 || fn.Syntax() == nil || PackageOf(fn) != check.UserPath {
		return
	}
	outermost := fn
	for outermost.Parent() != nil {
		outermost = outermost.Parent()
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	var note func(types.Type) bool
	note = func(t types.Type) bool {
		named, ok := t.(*types.Named)
		if !ok {
			return false
		}
		if pos, body := named.Obj().Pos(), outermost.Syntax(); body.Pos() <= pos && pos < body.End() && u.declaredIn[named.Origin()] == nil {
			u.declaredIn[named.Origin()] = fn.TypeArgs()
		}
		for arg := range named.TypeArgs().Types() {
			note(arg)
		}
		return false
	}
	for _, operand := range check.Operands(fn) {
		Reaches(operand.Type(), note)
	}
}

// nameOf returns what %T prints for t.
func (u *Universe) nameOf(t *types.Named) string {
	var groups []string
	for _, group := range [][]types.Type{u.declaredIn[t.Origin()], slices.Collect(t.TypeArgs().Types())} {
		var names []string
		for _, arg := range group {
			names = append(names, u.argumentName(arg))
		}
		if names != nil {
			groups = append(groups, strings.Join(names, ","))
		}
	}
	name := t.Obj().Pkg().Name() + "." + t.Obj().Name()
	if groups != nil {
		name += "[" + strings.Join(groups, ";") + "]"
	}
	return name
}

// argumentName names a type argument, where the compiler numbers local types and gives packages' whole paths.
func (u *Universe) argumentName(t types.Type) string {
	rt := u.stable.erase(t)
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || rt.PkgPath() == "" {
		return rt.String()
	}
	if n := u.Checker.LocalTypeNumber(named.Obj()); n > 0 {
		return fmt.Sprintf("%v·%d", rt, n)
	}
	return rt.PkgPath() + "." + rt.Name()
}
