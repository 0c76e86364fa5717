package capture

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
)

// facts are what one function's body names.
type facts struct {
	callees    []*ssa.Function
	values     []*ssa.Function // used other than by calling them
	external   []externalUse
	globals    []*ssa.Global
	boxed      []types.Type
	invoked    []*types.Func
	prints     bool // by a built-in function, or by handing a file to the library
	concurrent bool
}

// externalUse is a mention of a function of the library or the API.
type externalUse struct {
	callee *ssa.Function
	pos    token.Pos
}

func (z *Freezer) factsOf(fn *ssa.Function) *facts {
	f, ok := z.facts[fn]
	if ok {
		return f
	}
	f = &facts{}
	if !check.IsBody(fn) { // which runs once, and may be released
		z.facts[fn] = f
	}
	for instr, operand := range check.Operands(fn) {
		call, _ := instr.(ssa.CallInstruction)
		called := call != nil && call.Common().Value == operand
		switch operand := operand.(type) {
		case *ssa.Global:
			if check.IsUsers(operand.Pkg.Pkg) {
				f.globals = append(f.globals, operand)
			}
			f.prints = f.prints || isFile(operand.Type().(*types.Pointer).Elem())
		case *ssa.Function:
			if !called {
				f.values = append(f.values, operand)
			}
			if operand.Blocks != nil {
				f.callees = append(f.callees, operand)
			} else if !check.IsKeep(operand) {
				f.external = append(f.external, externalUse{operand, instr.Pos()})
			}
		case *ssa.Builtin:
			f.prints = f.prints || operand.Name() == "print" || operand.Name() == "println"
			f.concurrent = f.concurrent || operand.Name() == "close"
		}
		if called && call.Common().IsInvoke() {
			f.invoked = append(f.invoked, call.Common().Method)
		}
		switch instr := instr.(type) {
		case *ssa.MakeInterface:
			f.boxed, f.prints = append(f.boxed, operand.Type()), f.prints || isFile(operand.Type())
		case *ssa.Go, *ssa.Send, *ssa.Select:
			f.concurrent = true
		case *ssa.UnOp:
			f.concurrent = f.concurrent || instr.Op == token.ARROW
		}
	}
	return f
}

// program is all the code that some functions can reach: what they name, and those methods of
// the types that they put in interfaces which they, or the library, might call.
type program struct {
	*Freezer
	functions []*ssa.Function
	globals   []*ssa.Global
	values    []*ssa.Function // what a func value might be
	captured  []*ssa.Function // those of values that were made before the code runs
	boxed     []types.Type    // what an interface might hold
	methods   []*ssa.Function // what an interface might call
	opaque    bool            // a captured interface holds a type that only the library knows

	seen    map[any]bool // functions, globals, and the names of invoked methods
	types   typeutil.Map
	waiting []*types.Selection // methods that nothing invokes yet
	scanned int
}

func (z *Freezer) newProgram() *program { return &program{Freezer: z, seen: map[any]bool{}} }

func (p *program) first(key any) bool {
	seen := p.seen[key]
	p.seen[key] = true
	return !seen
}

func (p *program) addFunction(fn *ssa.Function) {
	if p.first(fn) {
		p.functions = append(p.functions, fn)
	}
}

func (p *program) addValue(fn *ssa.Function) {
	type asValue struct{ *ssa.Function }
	if p.first(asValue{fn}) {
		p.values = append(p.values, fn)
	}
}

func (p *program) addCaptured(fn *ssa.Function) {
	if !slices.Contains(p.captured, fn) {
		p.captured = append(p.captured, fn)
	}
	p.addValue(fn)
	p.addFunction(fn)
}

// addType notes that t is in an interface. Reflection can get from there to all of its parts.
func (p *program) addType(t types.Type) {
	if p.types.Set(t, true) != nil {
		return
	}
	p.boxed = append(p.boxed, t)
	value.Reaches(t, func(part types.Type) bool {
		if named, ok := part.(*types.Named); ok && check.IsUsers(named.Obj().Pkg()) && !types.IsInterface(named) {
			p.waiting = slices.AppendSeq(p.waiting, types.NewMethodSet(types.NewPointer(named)).Methods())
		}
		return false
	})
}

// settle adds all that the functions added so far can reach.
func (p *program) settle() {
	for more := true; more; more = p.scanned < len(p.functions) {
		for ; p.scanned < len(p.functions); p.scanned++ {
			p.scan(p.factsOf(p.functions[p.scanned]))
		}
		p.waiting = slices.DeleteFunc(p.waiting, func(selection *types.Selection) bool {
			name := selection.Obj().Name()
			if !p.seen[name] && !p.seen[everyMethod] {
				return false
			}
			if fn := p.universe.Checker.Method(selection); fn != nil {
				p.methods = append(p.methods, fn)
				p.addFunction(fn)
			}
			return true
		})
	}
}

func (p *program) scan(f *facts) {
	for _, callee := range f.callees {
		p.addFunction(callee)
	}
	for _, global := range f.globals {
		if p.first(global) {
			p.globals = append(p.globals, global)
		}
	}
	for _, t := range f.boxed {
		p.addType(t)
	}
	for _, method := range f.invoked {
		p.seen[method.Name()] = true
	}
	for _, use := range f.external {
		for _, name := range methodsCalledBy(use.callee) {
			p.seen[name] = true
		}
	}
	for _, fn := range f.values {
		p.addValue(fn)
	}
}

func isFile(t types.Type) bool {
	pointer, ok := t.(*types.Pointer)
	return ok && pointer.String() == "*os.File"
}
