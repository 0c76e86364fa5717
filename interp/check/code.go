package check

import (
	"go/types"
	"iter"

	"golang.org/x/tools/go/ssa"
)

// UserPath is the import path of every package that the user's entries make.
const UserPath = "main"

// IsUsers reports whether pkg, which may be nil, is one of those.
func IsUsers(pkg *types.Package) bool { return pkg != nil && pkg.Path() == UserPath }

// Operands yields each operand of each instruction of fn.
func Operands(fn *ssa.Function) iter.Seq2[ssa.Instruction, ssa.Value] {
	return func(yield func(ssa.Instruction, ssa.Value) bool) {
		var operands []*ssa.Value
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				operands = instr.Operands(operands[:0])
				for _, operand := range operands {
					if *operand != nil && !yield(instr, *operand) {
						return
					}
				}
			}
		}
	}
}
