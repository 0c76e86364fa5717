package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// Position is a place in what the user typed. The zero Position is no place.
type Position struct {
	Entry int
	File  string // empty at the prompt
	// Line counts from the start of File, or else of the entry. Column counts bytes. Both start at 1.
	Line, Column int
	// Text is the whole of that line.
	Text string
}

// IsValid reports whether p is a place.
func (p Position) IsValid() bool { return p.Line > 0 }

func (p Position) String() string {
	if p.File != "" {
		return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
	}
	return fmt.Sprintf("entry %d:%d:%d", p.Entry, p.Line, p.Column)
}

// Error is a mistake in an entry, or the reason that it failed.
type Error struct {
	Position Position
	Message  string
	// Cause is the error that Message stands for, such as the API's, if there is one.
	Cause error
}

func (e *Error) Unwrap() error { return e.Cause }

func (e *Error) Error() string {
	if !e.Position.IsValid() {
		return e.Message
	}
	return e.Position.String() + ": " + e.Message
}

// Errorf returns an *Error at pos.
func (c *Checker) Errorf(pos token.Pos, format string, args ...any) *Error {
	return &Error{Position: c.Locate(pos), Message: fmt.Sprintf(format, args...)}
}

// PositionAt returns the place of a byte of the text.
func (s Source) PositionAt(offset int) Position {
	start := strings.LastIndexByte(s.Text[:offset], '\n') + 1
	line, _, _ := strings.Cut(s.Text[start:], "\n")
	return Position{s.Entry, s.File, s.Line + strings.Count(s.Text[:start], "\n"), offset - start + 1, strings.TrimSuffix(line, "\r")}
}

// unitSource ties the file made for a unit to the entry's text.
type unitSource struct {
	Source
	span
	base token.Pos // of the span's first byte
	file *ast.File

	evaluations []*evaluation // made on demand, under Checker.mendMu
}

// offset turns a position into an offset in the entry, clamped to the unit.
func (s *unitSource) offset(pos token.Pos) int {
	return min(max(s.start+int(pos-s.base), s.start), s.end)
}

func (s *unitSource) text(n ast.Node) string { return s.Text[s.offset(n.Pos()):s.offset(n.End())] }

func (c *Checker) sourceAt(pos token.Pos) *unitSource {
	found, _ := c.sources.Load(c.Program.Fset.File(pos))
	source, _ := found.(*unitSource)
	return source
}

// Locate returns the place of pos in what the user typed, or the zero Position for library code.
func (c *Checker) Locate(pos token.Pos) Position {
	source := c.sourceAt(pos)
	if source == nil {
		return Position{}
	}
	return source.PositionAt(source.offset(pos))
}

// LocalTypeNumber returns n for the nth type that its unit declares inside functions, and 0 for any other type.
func (c *Checker) LocalTypeNumber(obj *types.TypeName) int {
	source := c.sourceAt(obj.Pos())
	if source == nil {
		return 0
	}
	n := 0
	for node := range ast.Preorder(source.file) {
		if stmt, ok := node.(*ast.DeclStmt); ok {
			for _, spec := range stmt.Decl.(*ast.GenDecl).Specs {
				if spec, ok := spec.(*ast.TypeSpec); ok && !spec.Assign.IsValid() {
					if n++; spec.Name.Pos() == obj.Pos() {
						return n
					}
				}
			}
		}
	}
	return 0
}

// Call is a call, or a method value, as the user wrote it.
type Call struct {
	// Position is that of the function's or method's name.
	Position Position
	// Text runs from that name to the closing parenthesis: `Grep("x")`.
	Text string
	// Receiver is what precedes the dot, if anything does.
	Receiver string
	Args     []string
}

// CallText returns the call whose opening parenthesis is at pos, which is where SSA puts calls,
// or else the selector whose name is at pos.
func (c *Checker) CallText(pos token.Pos) Call {
	source := c.sourceAt(pos)
	call := Call{Position: c.Locate(pos)}
	if source == nil {
		return call
	}
	ast.Inspect(source.file, func(n ast.Node) bool {
		var fun ast.Expr
		switch n := n.(type) {
		case *ast.CallExpr:
			if n.Lparen != pos {
				return true
			}
			fun = callee(n)
			for _, arg := range n.Args {
				call.Args = append(call.Args, source.text(arg))
			}
		case *ast.SelectorExpr:
			if n.Sel.Pos() != pos {
				return true
			}
			fun = n
		default:
			return call.Text == ""
		}
		if selector, ok := fun.(*ast.SelectorExpr); ok {
			call.Receiver, fun = source.text(selector.X), selector.Sel
		}
		call.Position = c.Locate(fun.Pos())
		call.Text = source.Text[source.offset(fun.Pos()):source.offset(n.End())]
		return false
	})
	return call
}

// callee returns what is called, without type arguments.
func callee(call *ast.CallExpr) ast.Expr {
	switch fun := ast.Unparen(call.Fun).(type) {
	case *ast.IndexExpr:
		return fun.X
	case *ast.IndexListExpr:
		return fun.X
	default:
		return fun
	}
}
