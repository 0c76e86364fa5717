package check

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"sync"
)

// APIPath is the import path of the package that declares the API.
const APIPath = "gospark"

//go:embed api.go.txt
var apiSource string

// IsHandle reports whether t is one of the API's opaque types, such as RDD[T].
func IsHandle(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil || named.Obj().Pkg().Path() != APIPath {
		return false
	}
	fields, ok := named.Origin().Underlying().(*types.Struct)
	return ok && fields.NumFields() == 1 && fields.Field(0).Name() == "ref"
}

// parseAPI parses the API's declarations. Go 1.26's parser drops a method's type parameters, so
// methods are parsed as functions, with their receivers blanked out, and then given them back.
func parseAPI(fset *token.FileSet, mode parser.Mode) (*ast.File, error) {
	source := []byte(apiSource)
	for rest := source; ; {
		_, after, found := bytes.Cut(rest, []byte("\nfunc ("))
		if !found {
			break
		}
		rest = rest[len(rest)-len(after)-1:]
		for i := range bytes.IndexByte(rest, ')') + 1 {
			rest[i] = ' '
		}
	}
	file, err := parser.ParseFile(fset, "api.go", source, mode|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			blanked := apiSource[int(fn.Pos()-file.FileStart)+len("func") : fn.Name.Pos()-file.FileStart]
			fn.Recv = receiver(blanked, fn.Pos())
		}
	}
	return file, nil
}

// receiver builds the syntax of text such as "(PairRDD[K, V])".
func receiver(text string, pos token.Pos) *ast.FieldList {
	var names []ast.Expr
	for _, name := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("()[], ", r) }) {
		names = append(names, &ast.Ident{NamePos: pos, Name: name})
	}
	if names == nil {
		return nil
	}
	typ := names[0]
	if len(names) > 1 {
		typ = &ast.IndexListExpr{X: names[0], Lbrack: pos, Indices: names[1:], Rbrack: pos}
	}
	return &ast.FieldList{Opening: pos, List: []*ast.Field{{Type: typ}}, Closing: pos}
}

func (c *Checker) loadAPI() error {
	// Every process waits for this, so what the API imports is read while it is parsed.
	var imported sync.WaitGroup
	imported.Go(func() { _, _ = c.importer.Import("time") }) // a failure comes again below
	file, err := parseAPI(c.Program.Fset, 0)
	if imported.Wait(); err != nil {
		return err
	}
	var failures []error
	config := types.Config{Importer: c.importer, IgnoreFuncBodies: true, Error: func(err error) {
		// Go 1.26 objects to generic methods yet infers them; Glom's RDD[[]T] is only ever instantiated on demand.
		for _, expected := range []string{"cannot have type parameters", "missing function body", "instantiation cycle"} {
			if strings.Contains(err.(types.Error).Msg, expected) { //nolint:errorlint // go/types documents the type
				return
			}
		}
		failures = append(failures, err)
	}}
	c.API, _ = config.Check(APIPath, c.Program.Fset, []*ast.File{file}, nil)
	if failures != nil {
		return fmt.Errorf("checking the API: %w", errors.Join(failures...))
	}
	declareHelpers(c.API)
	c.Program.CreatePackage(c.API, nil, nil, false)
	return nil
}

// declareHelpers adds what is no operation: the function of IsKeep, and the String method by which storage levels print.
func declareHelpers(api *types.Package) {
	param := func(t types.Type) *types.Var { return types.NewParam(token.NoPos, api, "", t) }
	keep := types.NewSignatureType(nil, nil, nil, types.NewTuple(param(types.Universe.Lookup("any").Type())), nil, false)
	api.Scope().Insert(types.NewFunc(token.NoPos, api, keepName, keep))

	level := api.Scope().Lookup("StorageLevel").Type().(*types.Named)
	spell := types.NewSignatureType(param(level), nil, nil, nil, types.NewTuple(param(types.Typ[types.String])), false)
	level.AddMethod(types.NewFunc(token.NoPos, api, "String", spell))
}

// Declaration is one name of the API, as it is declared and documented.
type Declaration struct {
	Receiver string // "RDD" for a method of RDD[T], and empty for what is no method
	Name     string
	Source   string
	Doc      string
}

// Declarations lists the API in the order in which it is declared.
func Declarations() ([]Declaration, error) {
	fset := token.NewFileSet()
	file, err := parseAPI(fset, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	text := func(n ast.Node) string { return apiSource[n.Pos()-file.FileStart : n.End()-file.FileStart] }
	trailing := map[int]string{}
	for _, group := range file.Comments {
		trailing[fset.Position(group.Pos()).Line] = group.Text()
	}
	var list []Declaration
	add := func(receiver string, name *ast.Ident, source string, doc *ast.CommentGroup) {
		words := doc.Text() + trailing[fset.Position(name.Pos()).Line]
		list = append(list, Declaration{receiver, name.Name, source, strings.TrimSpace(words)})
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			add(receiverName(decl), decl.Name, text(decl), decl.Doc)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					source := strings.Join(strings.Fields(strings.TrimSuffix(text(spec), "struct{ ref any }")), " ")
					if strings.Contains(text(spec), "\n") {
						source = strings.ReplaceAll(text(spec), "\n\t", "\n")
					}
					add("", spec.Name, "type "+source, spec.Doc)
				case *ast.ValueSpec:
					add("", spec.Names[0], "const "+spec.Names[0].Name, spec.Doc)
				}
			}
		}
	}
	return list, nil
}

// receiverName returns the name of the type on which fn is declared, or "" for a function.
func receiverName(fn *ast.FuncDecl) (name string) {
	if fn.Recv.NumFields() == 0 {
		return ""
	}
	ast.Inspect(fn.Recv.List[0].Type, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && name == "" {
			name = id.Name
		}
		return name == ""
	})
	return name
}
