package complete

import (
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/stdlib"
)

// Code completes Go at a byte offset of an entry: a name, a field or method,
// a function literal, a path in a string, or the brackets that are still open.
func Code(checker *check.Checker, entry string, cursor int) Completion {
	before := entry[:cursor]
	c := scan(before)
	switch {
	case c.last.isOpenString():
		return stringPaths(c.last)
	case c.last.token == token.COMMENT && c.last.end == cursor:
		return Completion{}
	}
	start, previous := cursor, c.last
	if (c.last.token == token.IDENT || c.last.token.IsKeyword()) && c.last.end == cursor {
		start, previous = c.last.start, c.beforeLast
	}
	typed := before[start:]

	if (previous.token == token.LPAREN || previous.token == token.COMMA) && (typed == "" || len(typed) > 1 && strings.HasPrefix("func", typed)) {
		if candidates := argumentLiterals(checker, before, c); candidates != nil {
			return Completion{start, candidates}
		}
	}
	if typed == "" && previous.endsOperand() {
		return closeBrackets(c, entry, cursor)
	}

	objects := visible(checker, before[:start], previous.token == token.PERIOD)
	candidates := make([]Candidate, 0, len(objects))
	for _, obj := range objects {
		candidates = append(candidates, Candidate{obj.Name(), obj.Name(), detail(obj)})
	}
	if previous.token != token.PERIOD && typed != "" {
		candidates = append(candidates, otherNames(checker)...)
	}
	completion := Among(candidates, typed, start)
	if len(completion.Candidates) != 1 || completion.Candidates[0].Text != typed || cursor < len(entry) {
		return completion
	}
	// The name is whole already, so go on to what follows it.
	if i := slices.IndexFunc(objects, func(obj types.Object) bool { return obj.Name() == typed }); i >= 0 {
		if signature, ok := objects[i].Type().(*types.Signature); ok {
			if completion.Candidates[0].Text += "("; signature.Params().Len() == 0 {
				completion.Candidates[0].Text += ")"
			}
		}
	}
	return completion
}

func stringPaths(literal lexeme) Completion {
	typed := literal.text[1:]
	if literal.text[0] == '`' {
		return Paths(typed, literal.start+1, func(path string) string { return path })
	}
	if unquoted, err := strconv.Unquote(literal.text + `"`); err == nil {
		typed = unquoted
	}
	return Paths(typed, literal.start+1, func(path string) string {
		quoted := strconv.Quote(path)
		return quoted[1 : len(quoted)-1]
	})
}

func closeBrackets(c context, entry string, cursor int) Completion {
	closing := c.closing()
	if closing == "" || cursor < len(entry) {
		return Completion{}
	}
	if closing[0] == '}' && !strings.HasSuffix(entry, " ") {
		closing = " " + closing
	}
	return Completion{cursor, []Candidate{{Text: closing, Label: closing}}}
}

// visible returns what can be named at the end of text: the members of what
// precedes a final dot, or else the entry's and the session's own names, innermost first.
func visible(checker *check.Checker, text string, afterDot bool) []types.Object {
	cursor := checker.AtCursor(text)
	switch {
	case !afterDot:
		return append(cursor.Locals, checker.Defined()...)
	case cursor.Package != nil:
		return Exported(cursor.Package)
	case cursor.Operand.Type != nil:
		return Members(cursor.Operand.Type)
	}
	return nil
}

// Exported lists what a package offers.
func Exported(pkg *types.Package) []types.Object {
	var objects []types.Object
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			objects = append(objects, pkg.Scope().Lookup(name))
		}
	}
	return objects
}

// Members lists the fields and methods that the user can select on a type.
func Members(t types.Type) []types.Object {
	var members []types.Object
	seen := map[types.Type]bool{}
	for level := []types.Type{t}; len(level) > 0; level = level[1:] {
		outer := level[0].Underlying()
		if pointer, ok := outer.(*types.Pointer); ok {
			outer = pointer.Elem().Underlying()
		}
		if fields, ok := outer.(*types.Struct); ok && !seen[fields] {
			seen[fields] = true
			for field := range fields.Fields() {
				if members = append(members, field); field.Embedded() {
					level = append(level, field.Type())
				}
			}
		}
	}
	for _, method := range typeutil.IntuitiveMethodSet(t, nil) {
		members = append(members, method.Obj())
	}
	return slices.DeleteFunc(members, func(obj types.Object) bool {
		return obj.Name() == "_" || !obj.Exported() && obj.Pkg() != nil && !check.IsUsers(obj.Pkg())
	})
}

// otherNames lists the API's names, the packages, Go's own names and its keywords, without loading any package.
func otherNames(checker *check.Checker) []Candidate {
	var candidates []Candidate
	for _, name := range checker.Names() {
		c := Candidate{Text: name, Label: name}
		if obj := checker.API.Scope().Lookup(name); obj != nil {
			c.Detail = detail(obj)
		} else if paths := stdlib.PathsNamed(name); len(paths) > 0 {
			c.Detail = "package " + paths[0]
		}
		candidates = append(candidates, c)
	}
	for keyword := token.BREAK; keyword <= token.VAR; keyword++ {
		candidates = append(candidates, Candidate{Text: keyword.String(), Label: keyword.String()})
	}
	return candidates
}

func detail(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.PkgName:
		return "package " + obj.Imported().Path()
	case *types.TypeName:
		if check.IsHandle(obj.Type()) {
			return "type"
		}
		return "type " + check.TypeString(obj.Type().Underlying())
	}
	return check.TypeString(obj.Type())
}

// argumentLiterals returns function literals, or storage levels, for the argument at the cursor, if they are wanted there.
func argumentLiterals(checker *check.Checker, before string, c context) []Candidate {
	if len(c.open) == 0 || c.open[len(c.open)-1].after.token != token.IDENT {
		return nil
	}
	call := c.open[len(c.open)-1]
	leading := before[:call.after.start]
	afterDot := scan(leading).last.token == token.PERIOD
	objects := visible(checker, leading, afterDot)
	i := slices.IndexFunc(objects, func(obj types.Object) bool { return obj.Name() == call.after.text })
	if i < 0 {
		return nil
	}
	signature, ok := objects[i].Type().Underlying().(*types.Signature)
	if !ok || signature.Params().Len() == 0 {
		return nil
	}
	index, last := len(call.arguments)-1, signature.Params().Len()-1
	parameter := signature.Params().At(min(index, last)).Type()
	if signature.Variadic() && index >= last {
		parameter = parameter.(*types.Slice).Elem()
	} else if index > last {
		return nil
	}
	want, ok := parameter.Underlying().(*types.Signature)
	receiver := signature.Recv()
	if old := checker.Outdated(parameter); ok && old != nil { // any literal would name the new type, and be refused
		return []Candidate{{Label: "func", Detail: checker.ExplainOutdated(old, "this")}}
	}
	switch isOperation := receiver != nil && check.IsHandle(receiver.Type()); {
	case isOperation && call.after.text == "Summarize":
		return summaryLiterals(checker, want)
	case isOperation && call.after.text == "Persist":
		return constantsOf(checker.API, parameter)
	case isOperation && call.after.text == "Foreach" && !ok:
		// PairRDD's takes either of two kinds of function, so its type says neither.
		var pair []*types.Var
		for t := range receiver.Type().(*types.Named).TypeArgs().Types() {
			pair = append(pair, types.NewParam(token.NoPos, nil, "", t))
		}
		want = types.NewSignatureType(nil, nil, nil, types.NewTuple(pair...), nil, false)
	case !ok:
		return nil
	}
	earlier := make([]types.Type, index)
	for i := range earlier {
		if argument, err := checker.TypeOf(before[call.arguments[i] : call.arguments[i+1]-1]); err == nil {
			earlier[i] = argument.Type
		}
	}
	return literals(want, bind(signature, earlier))
}

// Meant returns the name that was probably meant by the unknown one at a byte offset of an entry, or "".
func Meant(checker *check.Checker, entry string, offset int) string {
	name := entry[offset:]
	if end := strings.IndexFunc(name, func(r rune) bool { return !token.IsIdentifier("_" + string(r)) }); end >= 0 {
		name = name[:end]
	}
	afterDot := scan(entry[:offset]).last.token == token.PERIOD
	var names []string
	for _, obj := range visible(checker, entry[:offset], afterDot) {
		names = append(names, obj.Name())
	}
	if !afterDot {
		names = append(names, checker.Names()...)
	}
	return Nearest(name, names)
}
