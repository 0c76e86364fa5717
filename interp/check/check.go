// Package check turns the text of entries into typed SSA, one entry at a time.
//
// An entry is cut into units: runs of declarations, and runs of statements. Each
// unit is a package of its own, with the path "main" so that unexported names
// agree, and the earlier objects that it names are put into its file scope.
// Defining a name again is therefore plain shadowing, and an entry costs the
// same however many came before it.
package check

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/stdlib"
)

// Checker holds the names of one session. Locate, CallText and Method may be called from
// any goroutine; its other methods, from one at a time.
type Checker struct {
	Program *ssa.Program
	// API declares RDD and the other names that need no import.
	API *types.Package
	// NextResult numbers the next of res1, res2...
	NextResult int

	importer *stdlib.Importer
	generics map[string]bool         // library packages whose generic functions are loaded
	names    map[string]types.Object // what committed entries define and import
	frozen   map[*types.Named]bool   // generic types that are instantiated, and can take no more methods
	entries  int
	sources  sync.Map // *token.File to *unitSource

	mendMu sync.Mutex
	mended map[*ssa.Function]bool
}

// Source is the text of one entry, and where it came from.
type Source struct {
	Text string
	// File names the script, and is empty at the prompt.
	File string
	// Line is the line of File on which Text starts. Zero means 1.
	Line int
	// Entry is the entry's number. Zero means the one after the last.
	Entry int
}

// Entry is a checked entry. Pass it to Commit or to Discard before checking another.
type Entry struct {
	Source
	// Steps are functions without parameters, to be called in order.
	Steps []*ssa.Function
	// Functions are all the functions and methods that the entry declares, and its Steps.
	Functions []*ssa.Function
	// Packages hold all that the entry declares.
	Packages []*ssa.Package
	// Cells says which allocations of Steps are the variables that later entries see as globals.
	Cells map[*ssa.Alloc]*ssa.Global
	// Defined lists the names that the entry defines or imports, in order. Results are not among them.
	Defined []types.Object
	// Results receive the values of a final bare expression.
	Results []*ssa.Global
	// Extended lists the types of earlier units on which the entry declares methods.
	Extended []*types.Named

	names        map[string]types.Object
	methods      []lateMethod
	instantiated []*types.Named
	units        []*unit
}

// New returns a Checker that knows the API and nothing else.
func New() (*Checker, error) {
	fset := token.NewFileSet()
	c := &Checker{
		Program:    ssa.NewProgram(fset, ssa.InstantiateGenerics|ssa.BareInits|ssa.BuildSerially),
		NextResult: 1,
		importer:   stdlib.NewImporter(fset),
		generics:   map[string]bool{},
		names:      map[string]types.Object{},
		mended:     map[*ssa.Function]bool{},
		frozen:     map[*types.Named]bool{},
	}
	return c, c.loadAPI()
}

// Check type-checks a whole entry and builds its SSA. A mistake in the entry is an *Error.
func (c *Checker) Check(source Source) (_ *Entry, err error) {
	if source.Entry == 0 {
		source.Entry = c.entries + 1
	}
	c.entries = source.Entry
	entry := newEntry(source)
	defer func() {
		if r := recover(); r != nil {
			err = &Error{Position: entry.PositionAt(0), Message: fmt.Sprintf("the shell cannot compile this entry: %v", r)}
		}
		if err != nil {
			c.abandon(entry)
		}
	}()
	spans := cutUnits(source.Text)
	for i, span := range spans {
		u := &unit{checker: c, entry: entry, span: span}
		if err := u.compile(i == len(spans)-1); err != nil {
			return nil, err
		}
	}
	c.mend(entry.Functions...)
	return entry, nil
}

func newEntry(source Source) *Entry {
	source.Line = max(source.Line, 1)
	return &Entry{Source: source, Cells: map[*ssa.Alloc]*ssa.Global{}, names: map[string]types.Object{}}
}

// Commit makes the entry's names visible to later entries, with those of its Results that are given.
// It returns the objects that they shadow.
func (c *Checker) Commit(entry *Entry, results []*ssa.Global) (shadowed []types.Object) {
	for name := range entry.names {
		if old := c.names[name]; old != nil {
			shadowed = append(shadowed, old)
		}
	}
	maps.Copy(c.names, entry.names)
	for _, named := range entry.instantiated {
		c.frozen[named] = true
	}
	first := c.NextResult
	for i, result := range entry.Results {
		for _, kept := range results {
			if kept == result {
				c.names[result.Name()] = result.Object()
				c.NextResult = first + i + 1
			}
		}
	}
	return shadowed
}

// Discard takes back the methods that a failed entry added to earlier types.
func (c *Checker) Discard(entry *Entry) { c.removeMethods(entry, 0) }

// Declare defines a variable for the host. Its type is written in Go, and may name the API's types.
func (c *Checker) Declare(name, typ string) (*ssa.Global, error) {
	if !token.IsIdentifier(name) || name == "_" {
		return nil, fmt.Errorf("%q cannot name a variable", name)
	}
	t, err := types.Eval(c.Program.Fset, c.API, token.NoPos, typ)
	if err != nil {
		return nil, err
	}
	global := c.newGlobal(token.NoPos, name, t.Type)
	c.names[name] = global.Object()
	return global, nil
}

// Global returns the SSA form of a variable that an entry or the host has defined.
func (c *Checker) Global(v *types.Var) *ssa.Global {
	return c.Program.Package(v.Pkg()).Var(v.Name())
}

func (c *Checker) newGlobal(pos token.Pos, name string, t types.Type) *ssa.Global {
	pkg := types.NewPackage(UserPath, "main")
	pkg.Scope().Insert(types.NewVar(pos, pkg, name, t))
	return c.Program.CreatePackage(pkg, nil, nil, false).Var(name)
}

// lookup finds what a name means in an entry, leaving out automatic imports and Go's own names.
func (c *Checker) lookup(entry *Entry, name string) types.Object {
	if obj := entry.names[name]; obj != nil {
		return obj
	}
	if obj := c.names[name]; obj != nil {
		return obj
	}
	return c.API.Scope().Lookup(name)
}

func (e *Entry) define(obj types.Object) {
	e.names[obj.Name()] = obj
	e.Defined = append(e.Defined, obj)
}
