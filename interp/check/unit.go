package check

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"strings"
)

// unit is one run of declarations or statements, on its way to being a package.
type unit struct {
	checker *Checker
	entry   *Entry
	span

	file *ast.File
	body *ast.BlockStmt // of the function that holds the statements
	pkg  *types.Package
	info *types.Info
}

func (u *unit) compile(last bool) error {
	if err := u.parse(); err != nil {
		return err
	}
	if u.kind == statements {
		return u.compileStatements(last)
	}
	if err := u.check(nil); err != nil {
		return err
	}
	for _, decl := range u.file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body == nil {
			return u.checker.Errorf(fn.Name.Pos(), "missing function body")
		}
	}
	built := u.build()
	for _, spec := range u.file.Imports {
		if name := u.info.PkgNameOf(spec); name != nil && name.Name() != "_" {
			u.defineImport(name)
		}
	}
	scope := u.pkg.Scope()
	names := scope.Names()
	slices.SortFunc(names, func(a, b string) int { return int(scope.Lookup(a).Pos() - scope.Lookup(b).Pos()) })
	for _, name := range names {
		u.entry.define(scope.Lookup(name))
	}
	if len(u.info.InitOrder) > 0 || built.Func("init#1") != nil {
		u.entry.Steps = append(u.entry.Steps, built.Func("init"))
	}
	if main := built.Func("main"); main != nil && u.kind == program {
		u.entry.Steps = append(u.entry.Steps, main)
	}
	return nil
}

func (u *unit) defineImport(name *types.PkgName) {
	if name.Name() != "." {
		u.entry.define(name)
		return
	}
	scope := name.Imported().Scope()
	for _, member := range scope.Names() {
		if token.IsExported(member) {
			u.entry.names[member] = scope.Lookup(member)
		}
	}
}

// parse wraps the unit's text into a file, without moving any of it to another line.
func (u *unit) parse() error {
	prefix, suffix := "package main;", ""
	switch u.kind {
	case statements:
		prefix, suffix = "package main;func _(){", "\n}"
	case program:
		prefix = ""
	}
	fset := u.checker.Program.Fset
	start := u.entry.PositionAt(u.start)
	name := start.File
	if name == "" {
		name = fmt.Sprintf("entry %d", start.Entry)
	}
	file, err := parser.ParseFile(fset, name, prefix+u.entry.Text[u.start:u.end]+suffix, parser.SkipObjectResolution)
	source := &unitSource{Source: u.entry.Source, span: u.span, base: file.FileStart + token.Pos(len(prefix)), file: file}
	fset.File(file.FileStart).AddLineColumnInfo(len(prefix), name, start.Line, start.Column)
	u.checker.sources.Store(fset.File(file.FileStart), source)
	u.file, u.entry.units = file, append(u.entry.units, u)
	if u.kind == statements && len(file.Decls) > 0 {
		if fn, ok := file.Decls[0].(*ast.FuncDecl); ok {
			fn.Name.Name, u.body = bodyName, fn.Body
		}
	}
	var list scanner.ErrorList
	if errors.As(err, &list) {
		return u.syntaxError(source, list[0].Pos.Offset-len(prefix), list[0].Msg)
	}
	if u.kind == statements && len(file.Decls) > 1 {
		return u.checker.Errorf(u.body.Rbrace, "syntax error: unexpected }")
	}
	if u.kind == program && file.Name.Name != "main" {
		return u.checker.Errorf(file.Name.Pos(), "only package main can be run")
	}
	return err
}

func (u *unit) syntaxError(source *unitSource, offset int, message string) error {
	at := min(max(u.start+offset, u.start), u.end)
	switch {
	case u.start+offset >= u.end && !Complete(u.entry.Text):
		message = "the entry ends before it is complete"
	case strings.HasPrefix(message, "expected declaration") && u.kind == statements:
		message = "unexpected }"
	case message == "expected statement, found '.'":
		message = "a line cannot start with a dot; to continue a chain, end the line before with it"
	case u.start+offset >= u.end:
		message = strings.Replace(message, "'}'", "the end of the entry", 1)
	}
	return &Error{Position: source.PositionAt(at), Message: "syntax error: " + message}
}

// check type-checks the unit, and returns its first mistake. excuse may pass over others than those that the prompt always allows.
func (u *unit) check(excuse func(types.Error) bool) error {
	added := len(u.entry.methods)
	mistakes, err := u.checkOnce(excuse)
	if err == nil && mistakes != nil && u.keyLiterals() {
		u.checker.removeMethods(u.entry, added)
		mistakes, err = u.checkOnce(excuse)
	}
	if err != nil || mistakes == nil {
		return err
	}
	first := slices.MinFunc(mistakes, func(a, b types.Error) int { return int(a.Pos - b.Pos) })
	return u.checker.Errorf(first.Pos, "%s", u.explain(first))
}

func (u *unit) checkOnce(excuse func(types.Error) bool) (mistakes []types.Error, err error) {
	u.pkg, u.info = types.NewPackage(UserPath, "main"), newInfo()
	importer, err := u.newImporter()
	if err != nil {
		return nil, err
	}
	methodsAdded := false
	config := types.Config{Importer: importer, Sizes: types.SizesFor("gc", runtime.GOARCH), GoVersion: "go1.26"}
	config.Error = func(reported error) {
		var e types.Error
		errors.As(reported, &e)
		switch {
		case strings.HasPrefix(e.Msg, "cannot define new methods on non-local type") && u.extendsOwnType(e.Pos):
			if !methodsAdded {
				methodsAdded, err = true, u.addMethods()
			}
		case strings.HasPrefix(e.Msg, "\t"), strings.HasPrefix(e.Msg, "declared and not used"), strings.HasSuffix(e.Msg, " and not used"):
		case excuse != nil && excuse(e):
		default:
			mistakes = append(mistakes, e)
		}
	}
	// The errors have gone to config.Error.
	_ = types.NewChecker(&config, u.checker.Program.Fset, u.pkg, u.info).Files([]*ast.File{u.arranged()})
	return mistakes, err
}

// arranged returns the file with the import that fills its scope first, and then the
// methods on earlier types, which must be added before any body is checked.
func (u *unit) arranged() *ast.File {
	hook := &ast.ImportSpec{Name: ast.NewIdent("_"), Path: &ast.BasicLit{Kind: token.STRING, Value: `"` + sessionPath + `"`}}
	late := u.lateMethods()
	decls := []ast.Decl{&ast.GenDecl{Tok: token.IMPORT, Specs: []ast.Spec{hook}}}
	for _, method := range late {
		decls = append(decls, method)
	}
	for _, decl := range u.file.Decls {
		if fn, _ := decl.(*ast.FuncDecl); !slices.Contains(late, fn) {
			decls = append(decls, decl)
		}
	}
	file := *u.file
	file.Decls = decls
	return &file
}

func newInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Instances:    map[*ast.Ident]types.Instance{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		Scopes:       map[ast.Node]*types.Scope{},
		FileVersions: map[*ast.File]string{},
	}
}

// keyLiterals names the fields in literals such as T{1, 2}, which go/types
// rejects when T has lower-case fields and comes from another unit.
func (u *unit) keyLiterals() (changed bool) {
	for expr, tv := range u.info.Types {
		literal, ok := expr.(*ast.CompositeLit)
		if !ok || len(literal.Elts) == 0 {
			continue
		}
		t := tv.Type.Underlying()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem().Underlying()
		}
		fields, ok := t.(*types.Struct)
		_, keyed := literal.Elts[0].(*ast.KeyValueExpr)
		if !ok || keyed || fields.NumFields() != len(literal.Elts) || !IsUsers(fields.Field(0).Pkg()) {
			continue
		}
		for i, value := range literal.Elts {
			key := &ast.Ident{NamePos: value.Pos(), Name: fields.Field(i).Name()}
			literal.Elts[i] = &ast.KeyValueExpr{Key: key, Colon: value.Pos(), Value: value}
		}
		changed = true
	}
	return changed
}
