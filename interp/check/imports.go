package check

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"github.com/gospark/gospark/interp/stdlib"
)

// sessionPath is imported by every unit. Answering that import is the one moment
// at which the file's scope exists and no name has been looked up in it.
const sessionPath = "gospark/session"

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// mentions lists every identifier in a file, with the names selected from it.
func mentions(file *ast.File) map[string][]string {
	found := map[string][]string{}
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok {
				found[x.Name] = append(found[x.Name], n.Sel.Name)
			} else {
				ast.Inspect(n.X, visit)
			}
			return false
		case *ast.Ident:
			if _, ok := found[n.Name]; !ok {
				found[n.Name] = nil
			}
		}
		return true
	}
	ast.Inspect(file, visit)
	return found
}

// newImporter loads the packages that the unit imports, and returns the importer that also fills its file scope.
func (u *unit) newImporter() (types.Importer, error) {
	c := u.checker
	wanted := mentions(u.file)
	for _, spec := range u.file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		name := stdlib.Name(path)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		pkg, err := c.library(path, wanted[name])
		if err == nil && name == "." {
			err = c.loadGenerics(pkg)
			for _, member := range pkg.Scope().Names() {
				delete(wanted, member)
			}
		}
		if err != nil {
			return nil, c.Errorf(spec.Path.Pos(), "%v", err)
		}
		delete(wanted, name)
	}
	for name := range u.declaredNames() {
		delete(wanted, name)
	}
	var visible []types.Object
	for name, selected := range wanted {
		obj, err := u.resolve(name, selected)
		if err != nil {
			return nil, err
		}
		if obj != nil {
			visible = append(visible, obj)
		}
	}
	return importerFunc(func(path string) (*types.Package, error) {
		if path != sessionPath {
			return c.importer.Import(path)
		}
		for _, obj := range visible {
			u.pkg.Scope().Child(0).Insert(obj)
		}
		session := types.NewPackage(sessionPath, "session")
		session.MarkComplete()
		return session, nil
	}), nil
}

// resolve returns what an identifier means outside the unit: a name of the session or the API, or else a package.
func (u *unit) resolve(name string, selected []string) (types.Object, error) {
	var paths []string
	switch obj := u.checker.lookup(u.entry, name).(type) {
	case nil:
		if selected != nil {
			paths = stdlib.PathsNamed(name)
		}
	case *types.PkgName:
		paths = []string{obj.Imported().Path()}
	default:
		return obj, nil
	}
	var best *types.Package
	for _, path := range paths {
		pkg, err := u.checker.library(path, selected)
		if err != nil {
			return nil, err
		}
		if best == nil || !declaresAll(best, selected) && declaresAll(pkg, selected) {
			best = pkg
		}
		if declaresAll(best, selected) {
			break
		}
	}
	if best == nil {
		return nil, nil
	}
	return types.NewPkgName(token.NoPos, u.pkg, name, best), nil
}

func declaresAll(pkg *types.Package, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return pkg.Scope().Lookup(name) == nil })
}

// declaredNames returns the names that the unit declares at package level.
func (u *unit) declaredNames() map[string]bool {
	names := map[string]bool{}
	for _, decl := range u.file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv == nil {
				names[decl.Name.Name] = true
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					names[spec.Name.Name] = true
				case *ast.ValueSpec:
					for _, name := range spec.Names {
						names[name.Name] = true
					}
				}
			}
		}
	}
	return names
}

// library returns an offered package, with its generic functions if any of the wanted names needs them.
func (c *Checker) library(path string, wanted []string) (*types.Package, error) {
	pkg, err := c.importer.Import(path)
	if err != nil {
		return nil, err
	}
	if c.Program.Package(pkg) == nil {
		c.Program.CreatePackage(pkg, nil, nil, false)
	}
	if !declaresAll(pkg, wanted) {
		err = c.loadGenerics(pkg)
	}
	return pkg, err
}

// loadGenerics builds the source of a package's generic functions as a twin
// package, and puts them into the scope of the original.
func (c *Checker) loadGenerics(pkg *types.Package) error {
	source := stdlib.GenericSource(pkg.Path())
	if source == nil || c.generics[pkg.Path()] {
		return nil
	}
	c.generics[pkg.Path()] = true
	file, err := parser.ParseFile(c.Program.Fset, pkg.Path(), source, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	selected := mentions(file)
	config := types.Config{GoVersion: "go1.26", Importer: importerFunc(func(path string) (*types.Package, error) {
		return c.library(path, selected[stdlib.Name(path)])
	})}
	info := newInfo()
	twin, err := config.Check(pkg.Path(), c.Program.Fset, []*ast.File{file}, info)
	if err != nil {
		return err
	}
	c.Program.CreatePackage(twin, []*ast.File{file}, info, false).Build()
	for _, name := range twin.Scope().Names() {
		if token.IsExported(name) {
			pkg.Scope().Insert(twin.Scope().Lookup(name))
		}
	}
	return nil
}
