package ship

import (
	"go/types"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
)

// catalog numbers the functions, globals and types of a session in the order in which a walk of
// its entries meets them. Processes that check the same entries therefore agree on the numbers.
type catalog struct {
	checker *check.Checker

	mu          sync.Mutex
	members     []ssa.Value // functions and globals
	memberIndex map[ssa.Value]int
	types       []types.Type
	typeIndex   typeutil.Map
}

func newCatalog(checker *check.Checker) *catalog {
	return &catalog{checker: checker, memberIndex: map[ssa.Value]int{}}
}

// addEntry returns the globals that are new to the catalog.
func (c *catalog) addEntry(entry *check.Entry) (globals []*ssa.Global) {
	c.mu.Lock()
	defer c.mu.Unlock()
	walked := len(c.members)
	for _, fn := range entry.Functions {
		if fn.TypeParams().Len() == 0 {
			c.addMember(fn)
		}
	}
	for ; walked < len(c.members); walked++ {
		switch member := c.members[walked].(type) {
		case *ssa.Function:
			c.addCode(member)
		case *ssa.Global:
			globals = append(globals, member)
		}
	}
	return globals
}

func (c *catalog) addMember(member ssa.Value) {
	if _, known := c.memberIndex[member]; !known {
		c.memberIndex[member] = len(c.members)
		c.members = append(c.members, member)
		c.addType(member.Type())
	}
}

func (c *catalog) addCode(fn *ssa.Function) {
	if receiver := fn.Signature.Recv(); receiver != nil {
		c.addType(receiver.Type())
	}
	for _, member := range c.namedBy(fn) {
		c.addMember(member)
	}
	for instr, operand := range check.Operands(fn) {
		if _, boxes := instr.(*ssa.MakeInterface); boxes {
			c.addType(operand.Type())
		}
	}
}

// namedBy lists the functions and globals that fn names, and the methods of what it puts in interfaces.
func (c *catalog) namedBy(fn *ssa.Function) (members []ssa.Value) {
	for instr, operand := range check.Operands(fn) {
		switch operand.(type) {
		case *ssa.Function, *ssa.Global:
			members = append(members, operand)
		}
		if _, boxes := instr.(*ssa.MakeInterface); boxes {
			for _, method := range c.methods(operand.Type()) {
				members = append(members, method)
			}
		}
	}
	return members
}

// methods lists the user's methods that may be called on a t in an interface: any of its own,
// and those by which the library prints and parses its parts.
func (c *catalog) methods(t types.Type) []*ssa.Function {
	return append(c.methodsOf(t, func(string) bool { return true }), c.implicitMethods(t)...)
}

// implicitMethods lists the user's methods by which the library or the engine prints and parses a t.
func (c *catalog) implicitMethods(t types.Type) (methods []*ssa.Function) {
	isImplicit := func(name string) bool {
		return strings.Contains(strings.ToLower(name), "marshal") || slices.Contains([]string{"String", "GoString", "Error", "Format", "IsZero"}, name)
	}
	value.Reaches(t, func(part types.Type) bool {
		if named, ok := part.(*types.Named); ok && check.IsHandle(named) {
			for argument := range named.TypeArgs().Types() {
				methods = append(methods, c.implicitMethods(argument)...)
			}
		} else if ok {
			methods = append(methods, c.methodsOf(types.NewPointer(named), isImplicit)...)
		}
		return false
	})
	return methods
}

func (c *catalog) methodsOf(t types.Type, wanted func(name string) bool) (methods []*ssa.Function) {
	for selection := range types.NewMethodSet(t).Methods() {
		if !check.IsUsers(selection.Obj().Pkg()) || !wanted(selection.Obj().Name()) {
			continue
		}
		if method := c.checker.Method(selection); method != nil {
			methods = append(methods, method)
		}
	}
	return methods
}

// addType numbers t and all that a value of it can hold.
func (c *catalog) addType(t types.Type) {
	t = types.Unalias(t)
	if c.typeIndex.At(t) != nil {
		return
	}
	c.typeIndex.Set(t, len(c.types))
	c.types = append(c.types, t)
	switch t := t.(type) {
	case *types.Named:
		for argument := range t.TypeArgs().Types() {
			c.addType(argument)
		}
		// What the library's plain types hold is compiled in, and needs no number.
		if pkg := t.Obj().Pkg(); t.TypeArgs() != nil || check.IsUsers(pkg) || pkg != nil && pkg.Path() == check.APIPath {
			c.addType(t.Underlying())
		}
	case *types.Struct:
		for field := range t.Fields() {
			c.addType(field.Type())
		}
	case *types.Signature:
		for _, tuple := range []*types.Tuple{t.Params(), t.Results()} {
			for v := range tuple.Variables() {
				c.addType(v.Type())
			}
		}
	case *types.Map:
		c.addType(t.Key())
		c.addType(t.Elem())
	case interface{ Elem() types.Type }:
		c.addType(t.Elem())
	}
}

func (c *catalog) numberOfMember(member ssa.Value) (n int, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, ok = c.memberIndex[member]
	return n, ok
}

func (c *catalog) numberOfType(t types.Type) (n int, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, ok = c.typeIndex.At(t).(int)
	return n, ok
}

func (c *catalog) member(n int) ssa.Value {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.members[n]
}

func (c *catalog) typ(n int) types.Type {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.types[n]
}
