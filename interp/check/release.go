package check

import (
	"go/ast"
	"reflect"

	"golang.org/x/tools/go/ssa"
)

// This file lets go of code that nothing can run again, so that a long session does not grow with each entry.

// abandon takes back an entry of which nothing has run.
func (c *Checker) abandon(entry *Entry) {
	c.Discard(entry)
	for _, u := range entry.units {
		c.release(u)
	}
}

// Release lets go of the entry's statements, which have run to their end, unless they
// hold a function or a type that values may still refer to. It returns the functions that are gone.
func (c *Checker) Release(entry *Entry) (released []*ssa.Function) {
	for _, u := range entry.units {
		if u.kind == statements && !u.leavesCode() {
			released = append(released, c.release(u)...)
		}
	}
	return released
}

func (u *unit) leavesCode() bool {
	for node := range ast.Preorder(u.body) {
		if _, declaresType := node.(*ast.TypeSpec); declaresType {
			return true
		}
	}
	return len(u.checker.Program.Package(u.pkg).Func(bodyName).AnonFuncs) > 0
}

func (c *Checker) release(u *unit) (released []*ssa.Function) {
	file := c.Program.Fset.File(u.file.FileStart)
	c.sources.Delete(file)
	c.Program.Fset.RemoveFile(file)
	built := c.Program.Package(u.pkg)
	if built == nil {
		return nil
	}
	c.mendMu.Lock()
	defer c.mendMu.Unlock()
	privateField(c.Program, "packages").SetMapIndex(reflect.ValueOf(u.pkg), reflect.Value{})
	for _, member := range built.Members {
		if fn, ok := member.(*ssa.Function); ok {
			delete(c.mended, fn)
			released = append(released, fn)
		}
	}
	return released
}
