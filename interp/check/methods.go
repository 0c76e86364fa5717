package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"unsafe"
)

// lateMethod is a method that was added to the type of an earlier unit.
type lateMethod struct {
	on     *types.Named
	before int // how many methods the type had
}

// ownType returns the user's type of an earlier unit on which fn is declared, or nil.
func (u *unit) ownType(fn *ast.FuncDecl) *types.Named {
	obj, ok := u.checker.lookup(u.entry, receiverName(fn)).(*types.TypeName)
	if !ok || u.declaredNames()[obj.Name()] {
		return nil
	}
	named, ok := types.Unalias(obj.Type()).(*types.Named)
	if !ok || !IsUsers(named.Obj().Pkg()) || named != named.Origin() {
		return nil
	}
	return named
}

func (u *unit) lateMethods() (late []*ast.FuncDecl) {
	for _, decl := range u.file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil && u.ownType(fn) != nil {
			late = append(late, fn)
		}
	}
	return late
}

func (u *unit) extendsOwnType(pos token.Pos) bool {
	return slices.ContainsFunc(u.lateMethods(), func(fn *ast.FuncDecl) bool { return fn.Recv.Pos() <= pos && pos < fn.Recv.End() })
}

// addMethods attaches the unit's methods to the types of earlier units. It runs
// once go/types has every signature and before it checks any body.
func (u *unit) addMethods() error {
	c := u.checker
	for _, decl := range u.lateMethods() {
		on, name, pos := u.ownType(decl), decl.Name.Name, decl.Name.Pos()
		typeName := on.Obj().Name()
		existing, path, _ := types.LookupFieldOrMethod(on, true, u.pkg, name)
		_, isPointer := on.Underlying().(*types.Pointer)
		switch {
		case isPointer || types.IsInterface(on):
			return c.Errorf(decl.Recv.Pos(), "invalid receiver type %s (pointer or interface type)", typeName)
		case existing != nil && len(path) == 1:
			if _, isField := existing.(*types.Var); isField {
				return c.Errorf(pos, "field and method with the same name %s", name)
			}
			return c.Errorf(pos, "method %s.%s is already declared; to replace it, declare type %[1]s again", typeName, name)
		case c.frozen[on] || slices.Contains(u.entry.instantiated, on):
			return c.Errorf(pos, "generic type %s is already in use and can take no new method; declare it again, with all its methods", typeName)
		}
		u.entry.methods = append(u.entry.methods, lateMethod{on, on.NumMethods()})
		u.entry.Extended = append(u.entry.Extended, on)
		on.AddMethod(u.info.Defs[decl.Name].(*types.Func))
	}
	c.forgetMethodSets()
	return nil
}

// removeMethods takes back all but the first keep of an entry's late methods.
func (c *Checker) removeMethods(entry *Entry, keep int) {
	if len(entry.methods) == keep {
		return
	}
	for _, added := range slices.Backward(entry.methods[keep:]) {
		privateField(added.on, "methods").SetLen(added.before)
	}
	entry.methods = entry.methods[:keep]
	c.forgetMethodSets()
}

// forgetMethodSets empties go/ssa's caches, which assume that a type's methods never change.
func (c *Checker) forgetMethodSets() {
	lock := privateField(c.Program, "methodsMu").Addr().Interface().(interface {
		Lock()
		Unlock()
	})
	lock.Lock()
	defer lock.Unlock()
	privateField(c.Program, "methodSets").SetZero()
	privateField(c.Program, "MethodSets").SetZero()
}

// privateField reaches state that go/types and go/ssa offer no way to undo. Tests pin each use.
func privateField(object any, name string) reflect.Value {
	field := reflect.ValueOf(object).Elem().FieldByName(name)
	return reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
}

// noteInstances records the generic types that the unit instantiates for real. go/types sizes
// an instance's method table once, so such a type can take no more methods.
func (u *unit) noteInstances() {
	seen := map[*types.Named]bool{}
	var visit func(types.Type)
	visit = func(t types.Type) {
		switch t := types.Unalias(t).(type) {
		case *types.Named:
			if origin := t.Origin(); !seen[origin] && IsUsers(t.Obj().Pkg()) {
				seen[origin] = true
				if origin != t {
					u.entry.instantiated = append(u.entry.instantiated, origin)
				}
				visit(origin.Underlying())
			}
		case *types.Struct:
			for field := range t.Fields() {
				visit(field.Type())
			}
		case *types.Signature:
			for result := range t.Results().Variables() {
				visit(result.Type())
			}
		case interface{ Elem() types.Type }:
			visit(t.Elem())
		}
	}
	for _, instance := range u.info.Instances {
		if !slices.ContainsFunc(slices.Collect(instance.TypeArgs.Types()), isTypeParam) {
			visit(instance.Type)
		}
	}
}

func isTypeParam(t types.Type) bool {
	_, ok := t.(*types.TypeParam)
	return ok
}
