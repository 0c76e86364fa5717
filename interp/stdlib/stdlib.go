// Package stdlib offers the standard library to entries without a Go toolchain.
//
// Type data (typedata) and symbols (symbols.go) are generated, and cost nothing
// until they are used. Generic functions have no symbols, so the folder "generic"
// holds source for them.
package stdlib

//go:generate go run ./generate

import (
	"bytes"
	"embed"
	"fmt"
	"go/token"
	"go/types"
	"path"
	"runtime"
	"slices"
	"strings"
	_ "time/tzdata" // zones work on a machine that has none installed

	"golang.org/x/tools/go/gcexportdata"
)

//go:embed typedata generic
var files embed.FS

// Importer loads the type data of offered packages. It is not safe for concurrent use.
type Importer struct {
	fset     *token.FileSet
	packages map[string]*types.Package
}

// NewImporter returns an Importer that has loaded nothing.
func NewImporter(fset *token.FileSet) *Importer {
	return &Importer{fset, map[string]*types.Package{}}
}

// Import returns an offered package, without its generic functions.
func (im *Importer) Import(path string) (*types.Package, error) {
	if pkg := im.packages[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	if !slices.Contains(Paths(), path) {
		return nil, fmt.Errorf("package %s is not available in the shell", path)
	}
	name := "typedata/" + fileName(path)
	data, err := files.ReadFile(name + "." + runtime.GOOS + "-" + runtime.GOARCH + ".bin")
	if err != nil {
		if data, err = files.ReadFile(name + ".bin"); err != nil {
			return nil, err
		}
	}
	return gcexportdata.Read(bytes.NewReader(data), im.fset, im.packages, path)
}

// GenericSource returns Go source for the generic functions of a package, or nil if it has none.
func GenericSource(path string) []byte {
	source, _ := files.ReadFile("generic/" + fileName(path) + ".go.txt")
	return source
}

// Name returns the name by which an offered package is known in code.
func Name(importPath string) string {
	return path.Base(strings.TrimSuffix(importPath, "/v2"))
}

// PathsNamed returns the offered packages that have a name, the preferred one first.
func PathsNamed(name string) []string {
	return slices.DeleteFunc(Paths(), func(path string) bool { return Name(path) != name })
}

func fileName(path string) string { return strings.ReplaceAll(path, "/", "-") }
