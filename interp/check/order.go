package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sort"

	"golang.org/x/tools/go/ssa"
)

// This file mends the few places where go/ssa and the Go compiler differ, once, for every back end.

// Method returns the code of a selected method, or nil if it has none. It may be called from any goroutine.
func (c *Checker) Method(selection *types.Selection) *ssa.Function {
	fn := c.Program.MethodValue(selection)
	if fn != nil {
		c.mend(fn)
	}
	return fn
}

// mend works on functions and all that they name, each the first time that it is met.
func (c *Checker) mend(functions ...*ssa.Function) {
	c.mendMu.Lock()
	defer c.mendMu.Unlock()
	for work := slices.Clone(functions); len(work) > 0; work = work[1:] {
		fn := work[0]
		if fn.Blocks == nil || c.mended[fn] {
			continue
		}
		c.mended[fn] = true
		for _, block := range fn.Blocks {
			block.Instrs = slices.DeleteFunc(block.Instrs, dropBlankStore)
			c.readAfterCalls(block)
			for _, instr := range block.Instrs {
				for _, operand := range instr.Operands(nil) {
					if callee, ok := (*operand).(*ssa.Function); ok {
						work = append(work, callee)
					}
				}
			}
		}
	}
}

// dropBlankStore unlinks a store to a field named _, which stays zero whatever a literal gives it.
func dropBlankStore(instr ssa.Instruction) bool {
	store, ok := instr.(*ssa.Store)
	if !ok {
		return false
	}
	for field, ok := store.Addr.(*ssa.FieldAddr); ok; field, ok = field.X.(*ssa.FieldAddr) {
		pointer, _ := field.X.Type().Underlying().(*types.Pointer)
		if pointer == nil {
			break
		}
		if fields, ok := pointer.Elem().Underlying().(*types.Struct); ok && fields.Field(field.Field).Name() == "_" {
			for _, operand := range []ssa.Value{store.Addr, store.Val} {
				if users := operand.Referrers(); users != nil {
					*users = slices.DeleteFunc(*users, func(user ssa.Instruction) bool { return user == store })
				}
			}
			return true
		}
	}
	return false
}

// rangeOverPointers turns `for i := range *p` into `range p`: an array whose length is all that is needed is not evaluated.
func (u *unit) rangeOverPointers() {
	ast.Inspect(u.file, func(n ast.Node) bool {
		loop, ok := n.(*ast.RangeStmt)
		if !ok || loop.Value != nil {
			return true
		}
		if star, ok := ast.Unparen(loop.X).(*ast.StarExpr); ok && !hasCall(star) {
			if _, isArray := u.info.TypeOf(star).Underlying().(*types.Array); isArray {
				loop.X = star.X
			}
		}
		return true
	})
}

func hasCall(root ast.Node) (found bool) {
	ast.Inspect(root, func(n ast.Node) bool {
		_, isCall := n.(*ast.CallExpr)
		unary, _ := n.(*ast.UnaryExpr)
		found = found || isCall || unary != nil && unary.Op == token.ARROW
		return !found
	})
	return found
}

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
	lastCall := map[*evaluation]int{}
	for i, instr := range block.Instrs {
		if isCallOrReceive(instr) {
			lastCall[c.evaluationAt(instr.Pos())] = i
		}
	}
	if delete(lastCall, nil); len(lastCall) == 0 {
		return
	}
	d := delayer{held: map[ssa.Instruction]bool{}}
	until := -1
	for i, instr := range block.Instrs {
		switch {
		case isCallOrReceive(instr) || isAllocation(instr):
			d.emit(instr)
		case isRead(instr) && lastCall[c.evaluationAt(instr.Pos())] > i:
			until = lastCall[c.evaluationAt(instr.Pos())]
			d.hold(instr)
		case !isRead(instr) && !fillsLiteral(instr):
			d.release()
			d.emit(instr)
		case len(d.needs(instr)) > 0:
			d.hold(instr)
		default:
			d.emit(instr)
		}
		if i == until {
			d.release()
		}
	}
	block.Instrs = d.out
}

func isCallOrReceive(instr ssa.Instruction) bool {
	_, isCall := instr.(*ssa.Call)
	unary, _ := instr.(*ssa.UnOp)
	return isCall || unary != nil && unary.Op == token.ARROW
}

// isAllocation covers what the compiler evaluates in order, as it does calls, and what has no effect.
func isAllocation(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan, *ssa.MakeClosure, *ssa.TypeAssert, *ssa.Extract:
		return true
	case *ssa.Slice:
		return literalOf(instr.X) == nil
	case *ssa.Convert:
		_, toSlice := instr.Type().Underlying().(*types.Slice)
		return toSlice
	}
	return false
}

func isRead(instr ssa.Instruction) bool {
	switch instr.(type) {
	case *ssa.UnOp, *ssa.BinOp, *ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Lookup,
		*ssa.Slice, *ssa.Convert, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface:
		return true
	}
	return false
}

func fillsLiteral(instr ssa.Instruction) bool {
	store, ok := instr.(*ssa.Store)
	return ok && literalOf(store.Addr) != nil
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
	if store, ok := instr.(*ssa.Store); ok {
		if d.fills == nil {
			d.fills = map[*ssa.Alloc][]ssa.Instruction{}
		}
		d.fills[literalOf(store.Addr)] = append(d.fills[literalOf(store.Addr)], store)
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
	for _, needed := range d.needs(instr) {
		if d.held[needed] {
			d.emit(needed)
		}
	}
	d.out = append(d.out, instr)
}

func (d *delayer) release() {
	for _, instr := range d.waiting {
		if d.held[instr] {
			delete(d.held, instr)
			d.out = append(d.out, instr)
		}
	}
	d.waiting, d.fills = nil, nil
}
