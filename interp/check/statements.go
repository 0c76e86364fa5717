package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// These names cannot be typed, so they clash with none of the user's.
const (
	bodyName     = "entry#"
	keepName     = "keep#"
	resultPrefix = "res#"
)

// IsKeep reports whether fn is the function to which a step passes the address of each
// variable that it defines, so that the variable stays in memory. Calling it does nothing.
func IsKeep(fn *ssa.Function) bool { return fn.Name() == keepName }

// IsBody reports whether fn holds the statements of an entry.
func IsBody(fn *ssa.Function) bool { return fn.Name() == bodyName }

func (u *unit) compileStatements(last bool) error {
	if pos := strayReturn(u.body); pos.IsValid() {
		return u.checker.Errorf(pos, "return is not inside a function")
	}
	u.body.List = slices.DeleteFunc(u.body.List, func(s ast.Stmt) bool { _, empty := s.(*ast.EmptyStmt); return empty })
	var final *ast.ExprStmt
	if n := len(u.body.List); last && n > 0 {
		final, _ = u.body.List[n-1].(*ast.ExprStmt)
	}
	u.keep(definedBy(u.body.List))
	if err := u.check(excuseUnused(final)); err != nil {
		return err
	}
	if results := u.resultsOf(final); results != nil {
		bind := &ast.AssignStmt{TokPos: final.Pos(), Tok: token.DEFINE, Rhs: []ast.Expr{final.X}}
		for _, name := range results {
			bind.Lhs = append(bind.Lhs, name)
		}
		u.body.List[slices.Index(u.body.List, ast.Stmt(final))] = bind
		u.keep(results)
		if err := u.check(nil); err != nil {
			return err
		}
	}
	step := u.build().Func(bodyName)
	u.entry.Steps = append(u.entry.Steps, step)
	u.promoteVariables(step)
	return nil
}

func excuseUnused(final *ast.ExprStmt) func(types.Error) bool {
	return func(e types.Error) bool {
		return final != nil && strings.HasSuffix(e.Msg, " is not used") && final.Pos() <= e.Pos && e.Pos < final.End() && !insideLiteral(final, e.Pos)
	}
}

func insideLiteral(root ast.Node, pos token.Pos) (inside bool) {
	ast.Inspect(root, func(n ast.Node) bool {
		if fn, ok := n.(*ast.FuncLit); ok && fn.Body.Pos() <= pos && pos < fn.End() {
			inside = true
		}
		return !inside
	})
	return inside
}

func strayReturn(body *ast.BlockStmt) (pos token.Pos) {
	ast.Inspect(body, func(n ast.Node) bool {
		if _, ok := n.(*ast.ReturnStmt); ok {
			pos = n.Pos()
		}
		_, isFunction := n.(*ast.FuncLit)
		return !isFunction
	})
	return pos
}

// definedBy lists the variables that statements declare at their own level.
func definedBy(list []ast.Stmt) (names []*ast.Ident) {
	add := func(expr ast.Expr) {
		name, ok := expr.(*ast.Ident)
		if ok && name.Name != "_" && !slices.ContainsFunc(names, func(n *ast.Ident) bool { return n.Name == name.Name }) {
			names = append(names, name)
		}
	}
	for _, stmt := range list {
		if labeled, ok := stmt.(*ast.LabeledStmt); ok {
			stmt = labeled.Stmt
		}
		switch stmt := stmt.(type) {
		case *ast.AssignStmt:
			if stmt.Tok == token.DEFINE {
				for _, lhs := range stmt.Lhs {
					add(lhs)
				}
			}
		case *ast.DeclStmt:
			for _, spec := range stmt.Decl.(*ast.GenDecl).Specs {
				if spec, ok := spec.(*ast.ValueSpec); ok {
					for _, name := range spec.Names {
						add(name)
					}
				}
			}
		}
	}
	return names
}

func (u *unit) keep(names []*ast.Ident) {
	pos := u.body.Rbrace
	for _, name := range names {
		address := &ast.UnaryExpr{OpPos: pos, Op: token.AND, X: &ast.Ident{NamePos: pos, Name: name.Name}}
		call := &ast.CallExpr{Fun: &ast.Ident{NamePos: pos, Name: keepName}, Lparen: pos, Args: []ast.Expr{address}, Rparen: pos}
		u.body.List = append(u.body.List, &ast.ExprStmt{X: call})
	}
}

// resultsOf returns a variable for each value of the final expression that is to be shown.
func (u *unit) resultsOf(final *ast.ExprStmt) (names []*ast.Ident) {
	if final == nil || u.prints(final.X) {
		return nil
	}
	n := 1
	if tuple, ok := u.info.TypeOf(final.X).(*types.Tuple); ok {
		n = tuple.Len()
	}
	for i := range n {
		names = append(names, &ast.Ident{NamePos: final.Pos() + token.Pos(i), Name: fmt.Sprint(resultPrefix, i)})
	}
	return names
}

// prints reports whether expr calls fmt.Print* or fmt.Fprint*.
func (u *unit) prints(expr ast.Expr) bool {
	call, ok := ast.Unparen(expr).(*ast.CallExpr)
	if !ok {
		return false
	}
	fun := callee(call)
	if selector, ok := fun.(*ast.SelectorExpr); ok {
		fun = selector.Sel
	}
	name, _ := fun.(*ast.Ident)
	fn, ok := u.info.Uses[name].(*types.Func)
	return ok && fn.Pkg() != nil && fn.Pkg().Path() == "fmt" && (strings.HasPrefix(fn.Name(), "Print") || strings.HasPrefix(fn.Name(), "Fprint"))
}

// promoteVariables gives each variable of the step's outermost scope a global, by which later units know it.
func (u *unit) promoteVariables(step *ssa.Function) {
	allocs := map[token.Pos][]*ssa.Alloc{}
	for _, block := range step.Blocks {
		for _, instr := range block.Instrs {
			if alloc, ok := instr.(*ssa.Alloc); ok {
				allocs[alloc.Pos()] = append(allocs[alloc.Pos()], alloc)
			}
		}
	}
	for _, ident := range definedBy(u.body.List) {
		name := ident.Name
		isResult := strings.HasPrefix(name, resultPrefix)
		if isResult {
			name = fmt.Sprint("res", u.checker.NextResult+len(u.entry.Results))
		}
		global := u.checker.newGlobal(ident.Pos(), name, u.info.Defs[ident].Type())
		for _, alloc := range allocs[ident.Pos()] {
			if alloc.Comment == ident.Name {
				u.entry.Cells[alloc] = global
			}
		}
		if isResult {
			u.entry.Results = append(u.entry.Results, global)
		} else {
			u.entry.define(global.Object())
		}
	}
}

func (u *unit) build() *ssa.Package {
	u.noteInstances()
	u.rangeOverPointers()
	u.pkg.SetImports(nil) // nothing is initialised on the unit's behalf
	built := u.checker.Program.CreatePackage(u.pkg, []*ast.File{u.file}, u.info, false)
	built.Build()
	u.entry.Packages = append(u.entry.Packages, built)
	for _, decl := range u.file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name != "_" {
			if declared := u.checker.Program.FuncValue(u.info.Defs[fn.Name].(*types.Func)); declared != nil {
				u.entry.Functions = append(u.entry.Functions, declared)
			}
		}
	}
	u.entry.Functions = append(u.entry.Functions, built.Func("init"))
	return built
}
