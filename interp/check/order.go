package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"sort"

	"golang.org/x/tools/go/ssa"
)

// evaluation is a simple statement or a condition: what Go evaluates as one.
type evaluation struct {
	from, to token.Pos
	outer    *evaluation // round the function literal that holds it
}

func evaluationsIn(file *ast.File) (list []*evaluation) {
	add := func(n ast.Node) {
		if n != nil && n.Pos() < n.End() {
			list = append(list, &evaluation{from: n.Pos(), to: n.End()})
		}
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt, *ast.ExprStmt, *ast.ReturnStmt, *ast.GoStmt, *ast.DeferStmt, *ast.SendStmt, *ast.IncDecStmt, *ast.ValueSpec:
			add(n)
		case *ast.IfStmt:
			add(n.Cond)
		case *ast.ForStmt:
			add(n.Cond)
		case *ast.SwitchStmt:
			add(n.Tag)
		}
		return true
	})
	slices.SortStableFunc(list, func(a, b *evaluation) int { return int(a.from - b.from) })
	for i := 1; i < len(list); i++ {
		list[i].outer = list[i-1].holding(list[i].from)
	}
	return list
}

func (e *evaluation) holding(pos token.Pos) *evaluation {
	for e != nil && e.to <= pos {
		e = e.outer
	}
	return e
}

func (c *Checker) evaluationAt(pos token.Pos) *evaluation {
	source := c.sourceAt(pos)
	if source == nil {
		return nil
	}
	if source.evaluations == nil {
		source.evaluations = evaluationsIn(source.file)
	}
	list := source.evaluations
	if i := sort.Search(len(list), func(i int) bool { return list[i].from > pos }); i > 0 {
		return list[i-1].holding(pos)
	}
	return nil
}

// readAfterCalls makes the calls of a statement come before those of its reads that they do not
// need. The language leaves that order open, and Println(n, inc()) should print what it does when compiled.
func (c *Checker) readAfterCalls(block *ssa.BasicBlock) {
	lastCall, lastFill := map[*evaluation]int{}, map[*ssa.Alloc]int{}
	for i, instr := range block.Instrs {
		if isCallOrReceive(instr) {
			lastCall[c.evaluationAt(instr.Pos())] = i
		} else if literal := filledBy(instr); literal != nil {
			lastFill[literal] = i
		}
	}
	join := joinOfCondition(block)
	if join != nil { // the compiler takes && and || in order, as it does calls
		lastCall[c.evaluationAt(join.Instrs[0].Pos())] = len(block.Instrs) - 1
	}
	if delete(lastCall, nil); len(lastCall) == 0 {
		return
	}
	d := delayer{held: map[ssa.Instruction]bool{}}
	until := -1
	for i, instr := range block.Instrs {
		switch {
		case join != nil && i == len(block.Instrs)-1:
			d.emit(instr)
			d.moveTo(join)
		case isCallOrReceive(instr) || isInOrder(instr):
			d.emit(instr)
		case isRead(instr) && lastCall[c.evaluationAt(instr.Pos())] > i:
			until = lastCall[c.evaluationAt(instr.Pos())]
			d.hold(instr)
		case !isRead(instr) && filledBy(instr) == nil:
			d.release()
			d.emit(instr)
		case len(d.needs(instr)) > 0:
			d.hold(instr)
		default:
			d.emit(instr)
		}
		if literal := filledBy(instr); literal != nil && lastFill[literal] == i && isBoxedAtOnce(literal) {
			d.emitHeld(d.fills[literal])
		}
		if i == until {
			d.release()
		}
	}
	block.Instrs = d.out
}

// joinOfCondition returns the block that gets the value of the && or || which starts at the end of block, or nil.
func joinOfCondition(block *ssa.BasicBlock) *ssa.BasicBlock {
	for _, later := range block.Dominees() {
		if phi, ok := later.Instrs[0].(*ssa.Phi); ok && (phi.Comment == "&&" || phi.Comment == "||") && later.Index > block.Index {
			return later
		}
	}
	return nil
}

func isCallOrReceive(instr ssa.Instruction) bool {
	_, isCall := instr.(*ssa.Call)
	unary, _ := instr.(*ssa.UnOp)
	return isCall || unary != nil && unary.Op == token.ARROW
}

// isInOrder covers what the compiler evaluates in order, as it does calls, and what has no effect.
func isInOrder(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan, *ssa.MakeClosure, *ssa.TypeAssert, *ssa.Extract:
		return true
	case *ssa.Slice:
		return literalOf(instr.X) == nil
	case *ssa.Convert:
		_, toSlice := instr.Type().Underlying().(*types.Slice)
		return toSlice
	case ssa.Value:
		return len(*instr.Referrers()) == 0 || isBoxedAtOnce(instr) // an unused load is the nil check of &*p
	}
	return false
}

// isBoxedAtOnce reports whether v goes into an interface by way of a copy that the compiler makes where v is written.
func isBoxedAtOnce(v ssa.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		_, boxes := user.(*ssa.MakeInterface)
		return boxes && isBoxedByAddress(v.Type()) && !isInMemory(v)
	})
}

// isBoxedByAddress reports whether the compiler needs the address of a t to put it in an interface.
func isBoxedByAddress(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&(types.IsBoolean|types.IsComplex) != 0 || t.Kind() == types.Int8 || t.Kind() == types.Uint8
	case *types.Struct:
		return t.NumFields() != 1 || isBoxedByAddress(t.Field(0).Type())
	case *types.Array:
		return t.Len() != 1 || isBoxedByAddress(t.Elem())
	case *types.Slice:
		return false
	}
	return true
}

// isInMemory reports whether v is loaded from anything but a local variable or a literal. The variables of entries count as local.
func isInMemory(v ssa.Value) bool {
	load, ok := v.(*ssa.UnOp)
	if !ok || load.Op != token.MUL {
		return false
	}
	switch from := load.X.(type) {
	case *ssa.Alloc, *ssa.FreeVar:
		return false
	case *ssa.Global:
		return from.Pkg.Func("init").Blocks != nil
	}
	return true
}

func isRead(instr ssa.Instruction) bool {
	switch instr.(type) {
	case *ssa.UnOp, *ssa.BinOp, *ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Lookup,
		*ssa.Slice, *ssa.Convert, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface:
		return true
	}
	return false
}

// filledBy returns the literal that instr stores into, or nil.
func filledBy(instr ssa.Instruction) *ssa.Alloc {
	if store, ok := instr.(*ssa.Store); ok {
		return literalOf(store.Addr)
	}
	return nil
}

// literalOf returns the temporary, of a composite literal or of variadic arguments, that v points into.
func literalOf(v ssa.Value) *ssa.Alloc {
	switch v := v.(type) {
	case *ssa.FieldAddr:
		return literalOf(v.X)
	case *ssa.IndexAddr:
		return literalOf(v.X)
	case *ssa.Alloc:
		if v.Comment == "varargs" || v.Comment == "slicelit" || v.Comment == "complit" {
			return v
		}
	}
	return nil
}

// delayer holds instructions back until something needs them.
type delayer struct {
	out, waiting []ssa.Instruction
	held         map[ssa.Instruction]bool
	fills        map[*ssa.Alloc][]ssa.Instruction
}

func (d *delayer) hold(instr ssa.Instruction) {
	d.waiting, d.held[instr] = append(d.waiting, instr), true
	if literal := filledBy(instr); literal != nil {
		if d.fills == nil {
			d.fills = map[*ssa.Alloc][]ssa.Instruction{}
		}
		d.fills[literal] = append(d.fills[literal], instr)
	}
}

// needs returns the held instructions that must come before instr.
func (d *delayer) needs(instr ssa.Instruction) (needed []ssa.Instruction) {
	if len(d.waiting) == 0 {
		return nil
	}
	for _, operand := range instr.Operands(nil) {
		if source, ok := (*operand).(ssa.Instruction); ok {
			needed = append(needed, source)
		}
		switch instr := instr.(type) {
		case *ssa.FieldAddr, *ssa.IndexAddr:
		case *ssa.Store:
			if operand == &instr.Val {
				needed = append(needed, d.fills[literalOf(*operand)]...)
			}
		default:
			needed = append(needed, d.fills[literalOf(*operand)]...)
		}
	}
	return slices.DeleteFunc(needed, func(other ssa.Instruction) bool { return !d.held[other] })
}

func (d *delayer) emit(instr ssa.Instruction) {
	delete(d.held, instr)
	d.emitHeld(d.needs(instr))
	d.out = append(d.out, instr)
}

func (d *delayer) emitHeld(instrs []ssa.Instruction) {
	for _, instr := range instrs {
		if d.held[instr] {
			d.emit(instr)
		}
	}
}

func (d *delayer) release() {
	d.emitHeld(d.waiting)
	d.waiting, d.fills = nil, nil
}

// moveTo puts all that is held at the start of a later block.
func (d *delayer) moveTo(block *ssa.BasicBlock) {
	moved := slices.DeleteFunc(d.waiting, func(instr ssa.Instruction) bool { return !d.held[instr] })
	for _, instr := range moved {
		privateField(instr, "block").Set(reflect.ValueOf(block))
	}
	start := slices.IndexFunc(block.Instrs, func(instr ssa.Instruction) bool { _, isPhi := instr.(*ssa.Phi); return !isPhi })
	block.Instrs = slices.Insert(block.Instrs, start, moved...)
	d.waiting, d.fills = nil, nil
}
