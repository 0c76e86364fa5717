package check

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file rewords the mistakes of go/types, and adds the advice that takes knowledge of types.

func (u *unit) explain(mistake types.Error) string {
	if name, ok := strings.CutPrefix(mistake.Msg, "undefined: "); ok {
		switch name {
		case "http", "runtime", "unsafe", "syscall", "flag", "ioutil", "slog", "sql", "signal", "testing":
			return mistake.Msg + " (that package is not available in the shell)"
		}
		return inUsersNames(mistake.Msg)
	}
	message, details, hasDetails := strings.Cut(inUsersNames(mistake.Msg), "\n")
	message, _, _ = strings.Cut(message, " (declared at ") // in a file that users do not have
	path := u.nodesAround(mistake.Pos)
	if advice := u.redeclaration(mistake.Msg, path); advice != "" {
		message += "; " + advice
	} else {
		message = u.explainFunction(message, path)
	}
	if hasDetails {
		message += "\n" + details
	}
	return message
}

// nodesAround lists the nodes that hold pos, from the innermost out to the file.
func (u *unit) nodesAround(pos token.Pos) []ast.Node {
	path := []ast.Node{u.file}
	for n := range ast.Preorder(u.file) {
		if n != u.file && n.Pos() <= pos && pos < n.End() {
			path = append(path, n)
		}
	}
	slices.Reverse(path)
	return path
}

// Outdated returns a type in t whose name has since been given to something else, or nil if t can still be written.
func (c *Checker) Outdated(t types.Type) *types.TypeName {
	var parts []types.Type
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		obj := t.Obj()
		if obj.Pkg() != nil && Qualifier(obj.Pkg()) == "" && obj.Parent() == obj.Pkg().Scope() {
			if now := c.lookup(&Entry{}, obj.Name()); now != nil && now.Pos() > obj.Pos() && !types.Identical(now.Type(), obj.Type()) {
				return obj
			}
		}
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	case *types.Signature:
		parts = slices.Concat(partsOf(t.Params()), partsOf(t.Results()))
	}
	for _, part := range parts {
		if old := c.Outdated(part); old != nil {
			return old
		}
	}
	return nil
}

// ExplainOutdated says what became of a type that Outdated has found in the type of holder, and what to do.
func (c *Checker) ExplainOutdated(old *types.TypeName, holder string) string {
	name := old.Name()
	entry := c.Locate(c.lookup(&Entry{}, name).Pos()).Entry
	if !IsUsers(old.Pkg()) {
		return fmt.Sprintf("%s has the shell's own %s, which entry %d hides: use another name there, after a :reset", holder, name, entry)
	}
	return fmt.Sprintf("%s was redeclared in entry %d, so define %s again: it has the old %[1]s", name, entry, holder)
}

// redeclaration explains a message about a type of which the statement at fault uses an earlier declaration.
func (u *unit) redeclaration(message string, path []ast.Node) string {
	at := slices.IndexFunc(path, func(n ast.Node) bool { _, ok := n.(ast.Stmt); return ok })
	if at < 0 {
		at = max(len(path)-2, 0) // the declaration
	}
	var holder, advice string
	for n := range ast.Preorder(path[at]) {
		expr, ok := n.(ast.Expr)
		if !ok {
			continue
		}
		old := u.checker.Outdated(u.info.TypeOf(expr))
		if old == nil || !regexp.MustCompile(`\b`+old.Name()+`\b`).MatchString(message) {
			continue
		}
		if text := types.ExprString(expr); holder == "" || strings.HasPrefix(holder, text) { // the start of the first chain
			holder, advice = text, u.checker.ExplainOutdated(old, text)
		}
	}
	return advice
}

// operationCall is a call of a dataset's method, seen from a parameter that takes a function.
type operationCall struct {
	receiver, name string
	want           *types.Signature
	argument       ast.Expr
}

// functionArguments lists the arguments of n that must be functions, if it is a call of a dataset's method.
func (u *unit) functionArguments(n ast.Node) (found []operationCall) {
	call, ok := n.(*ast.CallExpr)
	if !ok {
		return nil
	}
	selector, ok := callee(call).(*ast.SelectorExpr)
	if !ok || !IsHandle(u.info.TypeOf(selector.X)) {
		return nil
	}
	receiver := types.Unalias(u.info.TypeOf(selector.X)).(*types.Named)
	method, _, _ := types.LookupFieldOrMethod(receiver, false, nil, selector.Sel.Name)
	if method == nil {
		return nil
	}
	params := method.Type().(*types.Signature).Params()
	for i := range min(params.Len(), len(call.Args)) {
		if want, ok := params.At(i).Type().(*types.Signature); ok {
			found = append(found, operationCall{receiver.Obj().Name(), method.Name(), want, call.Args[i]})
		}
	}
	return found
}

// explainFunction rewords a mistake in what a dataset's method was given for a function.
func (u *unit) explainFunction(message string, path []ast.Node) string {
	var returned *ast.ReturnStmt
	for i, n := range path {
		switch n := n.(type) {
		case *ast.ReturnStmt:
			returned = n
		case *ast.FuncLit:
			for _, op := range u.functionArguments(path[i+1]) {
				if op.argument == n && returned != nil && message == "too many return values" {
					return message + op.alternative(u.typesOf(returned.Results))
				}
			}
			if returned != nil || slices.Contains(path[:i], ast.Node(n.Body)) {
				return message
			}
		case *ast.CallExpr:
			for _, op := range u.functionArguments(n) {
				if reworded := u.explainArgument(message, op, path); reworded != "" {
					return reworded
				}
			}
		}
	}
	return message
}

// explainArgument rewords a message if it is about op's argument, and otherwise returns "".
func (u *unit) explainArgument(message string, op operationCall, path []ast.Node) string {
	uninferred := strings.Contains(message, "."+op.name+", ") && strings.Contains(message, "cannot infer")
	misfit := strings.HasPrefix(message, "cannot use") && strings.HasSuffix(message, "."+op.name)
	if !uninferred && !misfit {
		return ""
	}
	takes := fmt.Sprintf("%s takes a %s", op.name, TypeString(op.want))
	given, isFunction := cmp.Or[types.Type](u.info.TypeOf(op.argument), types.Typ[types.Invalid]).Underlying().(*types.Signature)
	switch pointedAt := slices.Contains(path, ast.Node(op.argument)); {
	case !isFunction && (pointedAt || uninferred):
		return fmt.Sprintf("%s, not %s%s", takes, types.ExprString(op.argument), op.example())
	case !pointedAt:
		return ""
	case misfit:
		return message + op.alternative(partsOf(given.Results()))
	}
	return fmt.Sprintf("%s, not a %s%s", takes, TypeString(given), op.alternative(partsOf(given.Results())))
}

func (u *unit) typesOf(exprs []ast.Expr) (all []types.Type) {
	for _, expr := range exprs {
		all = append(all, partsOf(u.info.TypeOf(expr))...)
	}
	return all
}

// partsOf returns the types of a tuple, or else t alone.
func partsOf(t types.Type) (parts []types.Type) {
	tuple, ok := t.(*types.Tuple)
	if !ok {
		return []types.Type{t}
	}
	for v := range tuple.Variables() {
		parts = append(parts, v.Type())
	}
	return parts
}

// alternative says what to do with a function that has two results where one is wanted.
func (op operationCall) alternative(results []types.Type) string {
	if len(results) != 2 || op.want.Results().Len() != 1 {
		return ""
	}
	fails := results[1] == types.Universe.Lookup("error").Type()
	switch {
	case fails && op.name == "Map" && op.receiver == "RDD":
		return "; TryMap takes a function that returns a value and an error, and sets aside the records that fail"
	case fails:
		return "; deal with the error inside the function, or in a TryMap before this step"
	case op.name == "Map", op.name == "KeyBy":
		return "; MapToPair takes a function that returns a key and a value"
	case op.name == "CountBy":
		return "; SumBy takes a function that returns a key and a number, and a key of several parts is a struct"
	}
	return ""
}

// example writes the function that a field's name in quotes stands for, if the argument is one.
func (op operationCall) example() string {
	literal, ok := op.argument.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING || op.want.Params().Len() != 1 || op.want.Results().Len() != 1 {
		return ""
	}
	record := op.want.Params().At(0).Type()
	fields, isStruct := record.Underlying().(*types.Struct)
	if _, anyResult := op.want.Results().At(0).Type().(*types.TypeParam); !isStruct || !anyResult {
		return ""
	}
	name := strings.NewReplacer("_", "", `"`, "", "`", "").Replace(literal.Value)
	for field := range fields.Fields() {
		if strings.EqualFold(field.Name(), name) {
			initial := unicode.ToLower([]rune(TypeString(record))[0])
			return fmt.Sprintf("; write func(%c %s) %s { return %[1]c.%[4]s }", initial, TypeString(record), TypeString(field.Type()), field.Name())
		}
	}
	return ""
}
