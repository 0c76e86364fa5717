package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/gospark/gospark/interp/stdlib"
)

// Lookup returns what a name means at the prompt: the user's object, the API's, a package
// (as a *types.PkgName) or one of Go's own. It returns nil for an undefined name.
func (c *Checker) Lookup(name string) types.Object {
	obj := c.lookup(&Entry{}, name)
	path := ""
	if imported, ok := obj.(*types.PkgName); ok {
		path = imported.Imported().Path()
	} else if obj != nil {
		return obj
	} else if paths := stdlib.PathsNamed(name); len(paths) > 0 {
		path = paths[0]
	} else {
		return types.Universe.Lookup(name)
	}
	pkg, err := c.library(path, nil)
	if err != nil || c.loadGenerics(pkg) != nil {
		return nil
	}
	return types.NewPkgName(token.NoPos, nil, name, pkg)
}

// Defined returns the objects that entries and the host have defined and not shadowed, oldest first.
func (c *Checker) Defined() []types.Object {
	return slices.SortedFunc(maps.Values(c.names), func(a, b types.Object) int {
		if a.Pos() != b.Pos() {
			return int(a.Pos() - b.Pos())
		}
		return strings.Compare(a.Name(), b.Name())
	})
}

// Names returns, sorted, every name for which Lookup has an answer.
func (c *Checker) Names() []string {
	names := slices.Concat(slices.Collect(maps.Keys(c.names)), c.API.Scope().Names(), types.Universe.Names())
	for _, path := range stdlib.Paths() {
		names = append(names, stdlib.Name(path))
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !token.IsIdentifier(name) })
	slices.Sort(names)
	return slices.Compact(names)
}

// TypeOf returns the type of an expression, without running it. The expression may itself be a type.
func (c *Checker) TypeOf(expr string) (types.TypeAndValue, error) {
	u := &unit{checker: c, entry: newEntry(Source{Text: expr, Entry: c.entries + 1}), span: span{statements, 0, len(expr)}}
	defer c.abandon(u.entry)
	if err := u.parse(); err != nil {
		return types.TypeAndValue{}, err
	}
	var only *ast.ExprStmt
	if len(u.body.List) == 1 {
		only, _ = u.body.List[0].(*ast.ExprStmt)
	}
	if only == nil {
		return types.TypeAndValue{}, &Error{Position: u.entry.PositionAt(0), Message: "expected one expression"}
	}
	unused := excuseUnused(only)
	err := u.check(func(e types.Error) bool {
		return unused(e) || e.Pos == only.Pos() && strings.HasSuffix(e.Msg, "is not an expression")
	})
	if err != nil {
		return types.TypeAndValue{}, err
	}
	return u.info.Types[only.X], nil
}

// Cursor is what can be written at the end of an unfinished entry.
type Cursor struct {
	// Package is set after "pkg.", and Operand after any other "expr." whose type is known.
	Package *types.Package
	Operand types.TypeAndValue
	// Locals are the names that the entry itself has brought into scope there.
	Locals []types.Object
}

// AtCursor describes the place where text stops, which is just before an identifier or just after a dot.
// The text may stop anywhere, also inside function literals.
func (c *Checker) AtCursor(text string) (cursor Cursor) {
	const marker = "cursor_"
	l := newLexer([]byte(text))
	for l.next().tok != token.EOF {
	}
	text += marker
	for _, closer := range slices.Backward(l.closers) {
		text += closer.String()
	}
	entry := newEntry(Source{Text: text, Entry: c.entries + 1})
	defer c.abandon(entry)
	spans := cutUnits(text)
	if spans == nil {
		return cursor
	}
	u := &unit{checker: c, entry: entry, span: spans[len(spans)-1]}
	// Unfinished code has mistakes; what was understood of it is still recorded.
	_ = u.parse()
	if _, err := u.checkOnce(nil); err != nil {
		return cursor
	}
	ast.Inspect(u.file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if n.Sel.Name == marker {
				name, _ := n.X.(*ast.Ident)
				if imported, ok := u.info.Uses[name].(*types.PkgName); ok {
					cursor.Package = imported.Imported()
				}
				cursor.Operand = u.info.Types[n.X]
			}
		case *ast.Ident:
			if n.Name == marker {
				cursor.Locals = u.localsAt(n.Pos())
			}
		}
		return true
	})
	return cursor
}

func (u *unit) localsAt(pos token.Pos) (locals []types.Object) {
	for scope := u.pkg.Scope().Innermost(pos); scope != nil && scope.Parent() != u.pkg.Scope(); scope = scope.Parent() {
		for _, name := range scope.Names() {
			if obj := scope.Lookup(name); obj.Pos() < pos {
				locals = append(locals, obj)
			}
		}
	}
	return locals
}

// SetLastEntry sets what LastEntry returns, for a worker that repeats a call made during that entry.
func (c *Checker) SetLastEntry(n int) { c.entries = n }

// LastEntry returns the number of the latest entry.
func (c *Checker) LastEntry() int { return c.entries }

// Undefine forgets a name, as if no entry had defined it.
func (c *Checker) Undefine(name string) { delete(c.names, name) }
