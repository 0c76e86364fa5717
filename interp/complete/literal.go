package complete

import (
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gospark/gospark/interp/check"
)

// literals returns the openings of function literals that fit a parameter.
// bound gives the type parameters that earlier arguments have settled; for a
// result that only the user can settle, it offers the likeliest types.
func literals(want *types.Signature, bound map[string]types.Type) []Candidate {
	spell := func(t types.Type) string {
		return regexp.MustCompile(`[\w.]+`).ReplaceAllStringFunc(check.TypeString(t), func(name string) string {
			if settled := bound[name]; settled != nil {
				return check.TypeString(settled)
			}
			return name
		})
	}
	var parameterTypes, parameters []string
	for parameter := range want.Params().Variables() {
		parameterTypes = append(parameterTypes, spell(parameter.Type()))
	}
	for i, name := range parameterNames(want, parameterTypes) {
		if i+1 == len(parameterTypes) || parameterTypes[i+1] != parameterTypes[i] {
			name += " " + parameterTypes[i]
		}
		parameters = append(parameters, name)
	}
	head := "func(" + strings.Join(parameters, ", ") + ") "

	var results []string
	for result := range want.Results().Variables() {
		results = append(results, spell(result.Type()))
	}
	tail := strings.Join(results, ", ")
	switch len(results) {
	case 0:
		return []Candidate{{Text: head + "{ ", Label: "func"}}
	case 1:
	default:
		tail = "(" + tail + ")"
	}

	var free []string
	for name, settled := range bound {
		if settled == nil && wordPattern(name).MatchString(tail) {
			free = append(free, name)
		}
	}
	slices.SortFunc(free, func(a, b string) int {
		return wordPattern(a).FindStringIndex(tail)[0] - wordPattern(b).FindStringIndex(tail)[0]
	})
	guesses := [][]string{{"string", "int"}, {"int", "int"}, {"float64", "float64"}}
	switch len(free) {
	case 0:
		return []Candidate{{Text: head + tail + " { return ", Label: "func"}}
	case 2:
		guesses = [][]string{{"string", "int"}, {"string", "float64"}, {"string", "string"}, {"int", "int"}}
	}
	var candidates []Candidate
	for _, guess := range guesses {
		guessed := tail
		for i, name := range free {
			guessed = wordPattern(name).ReplaceAllLiteralString(guessed, guess[min(i, 1)])
		}
		candidates = append(candidates, Candidate{Text: head + guessed + " { return ", Label: guessed + " { return"})
	}
	candidates[0].Detail = "or type any other " + tail
	return candidates
}

// summaryLiterals is literals for Summarize, whose second result is one of the user's structs.
func summaryLiterals(checker *check.Checker, want *types.Signature) []Candidate {
	key, summary := want.Results().At(0).Type().String(), want.Results().At(1).Type().String()
	giving := func(t types.Type) Candidate {
		c := literals(want, map[string]types.Type{key: nil, summary: t})[0]
		c.Detail = "or type any other key"
		return c
	}
	var candidates []Candidate
	for _, obj := range checker.Defined() {
		_, isType := obj.(*types.TypeName)
		if _, isStruct := obj.Type().Underlying().(*types.Struct); isType && isStruct {
			candidates = append(candidates, giving(obj.Type()))
		}
	}
	if candidates == nil {
		count := types.NewField(token.NoPos, nil, "Count", types.Typ[types.Int], false)
		return []Candidate{giving(types.NewStruct([]*types.Var{count}, nil))}
	}
	return candidates
}

func constantsOf(pkg *types.Package, t types.Type) []Candidate {
	var candidates []Candidate
	for _, obj := range Exported(pkg) {
		if _, isConstant := obj.(*types.Const); isConstant && types.Identical(obj.Type(), t) {
			candidates = append(candidates, Candidate{Text: obj.Name(), Label: obj.Name()})
		}
	}
	return candidates
}

func wordPattern(name string) *regexp.Regexp { return regexp.MustCompile(`\b` + name + `\b`) }

// parameterNames keeps the names that a signature declares, and otherwise picks those that people would.
func parameterNames(signature *types.Signature, typeNames []string) []string {
	if len(typeNames) == 2 && signature.Params().At(0).Name() == "" {
		results := signature.Results()
		folds := results.Len() == 1 && types.Identical(results.At(0).Type(), signature.Params().At(0).Type())
		switch {
		case folds && typeNames[0] == typeNames[1]:
			return []string{"a", "b"}
		case folds:
			return []string{"acc", nameFor(typeNames[1])}
		}
		return []string{"k", "v"}
	}
	var names []string
	for i, typeName := range typeNames {
		name := signature.Params().At(i).Name()
		if name == "" {
			name = nameFor(typeName)
		}
		if slices.Contains(names, name) {
			name += strconv.Itoa(i + 1)
		}
		names = append(names, name)
	}
	return names
}

func nameFor(typeName string) string {
	switch {
	case typeName == "string":
		return "l"
	case strings.HasPrefix(typeName, "int"), strings.HasPrefix(typeName, "uint"):
		return "n"
	case strings.HasPrefix(typeName, "float"):
		return "x"
	case strings.HasPrefix(typeName, "["):
		return "xs"
	}
	base, _, _ := strings.Cut(strings.TrimLeft(typeName, "*"), "[")
	base = base[strings.LastIndex(base, ".")+1:]
	if !token.IsIdentifier(base) && base != "map" {
		return "v"
	}
	initial, _ := utf8.DecodeRuneInString(base)
	return string(unicode.ToLower(initial))
}

// bind lists a call's type parameters, with the types that its arguments give them, or nil.
func bind(signature *types.Signature, arguments []types.Type) map[string]types.Type {
	bound := map[string]types.Type{}
	for parameter := range signature.TypeParams().TypeParams() {
		bound[parameter.Obj().Name()] = nil
	}
	var unify func(parameter, argument types.Type)
	unify = func(parameter, argument types.Type) {
		switch parameter := parameter.(type) {
		case *types.Slice:
			if slice, ok := argument.Underlying().(*types.Slice); ok {
				unify(parameter.Elem(), slice.Elem())
			}
		case *types.TypeParam:
			bound[parameter.Obj().Name()] = types.Default(argument)
			// S ~[]E settles E too.
			for embedded := range parameter.Underlying().(*types.Interface).EmbeddedTypes() {
				if union, ok := embedded.(*types.Union); ok && union.Len() == 1 {
					unify(union.Term(0).Type(), argument)
				}
			}
		}
	}
	for i, argument := range arguments {
		if argument != nil && i < signature.Params().Len() {
			unify(signature.Params().At(i).Type(), argument)
		}
	}
	return bound
}
