package shell

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/complete"
	"github.com/gospark/gospark/interp/render"
)

// topic is what :doc has to say about one name.
type topic struct {
	declaration, text string
	members           []string
}

func (sh *shell) showDoc(_ context.Context, name string) error {
	topics, err := findTopics(sh.session.Checker(), strings.TrimSuffix(name, "()"))
	if err != nil {
		return err
	}
	return sh.printText(func(screen render.Screen) string {
		width := min(max(screen.Width-5, 40), 100)
		if screen.Width == 0 {
			width = 75
		}
		var out strings.Builder
		for _, t := range topics {
			out.WriteString(screen.Code(t.declaration) + "\n")
			for _, line := range slices.Concat(render.Wrap(strings.Fields(t.text), " ", width), render.Wrap(t.members, " ", width)) {
				out.WriteString("    " + line + "\n")
			}
		}
		return out.String()
	})
}

// findTopics looks up a name of the API (Filter, PairRDD.Join), of the session or of a package, or a member of an expression.
func findTopics(checker *check.Checker, name string) ([]topic, error) {
	api, err := check.Declarations()
	if err != nil {
		return nil, err
	}
	if name == "" {
		return overview(api), nil
	}
	dot := strings.LastIndex(name, ".")
	if dot < 0 {
		obj := checker.Lookup(name)
		var topics []topic
		if obj != nil && obj.Pkg() != checker.API {
			topics = append(topics, describeObject(obj))
		}
		if topics = append(topics, apiTopics(api, "*", name)...); topics != nil {
			return topics, nil
		}
		names := checker.Names()
		for _, d := range api {
			names = append(names, d.Name)
		}
		return nil, unknown("nothing is called "+name, complete.Nearest(name, names))
	}

	receiver, member := name[:dot], name[dot+1:]
	if topics := apiTopics(api, receiver, member); topics != nil {
		return topics, nil
	}
	var members []types.Object
	switch cursor := checker.AtCursor(receiver + "."); {
	case cursor.Package != nil:
		members = complete.Exported(cursor.Package)
	case cursor.Operand.Type != nil:
		if named, ok := types.Unalias(cursor.Operand.Type).(*types.Named); ok && check.IsHandle(named) {
			if topics := apiTopics(api, named.Obj().Name(), member); topics != nil {
				return topics, nil
			}
		}
		members = complete.Members(cursor.Operand.Type)
	}
	if i := slices.Index(objectNames(members), member); i >= 0 {
		return []topic{describeObject(members[i])}, nil
	}
	return nil, unknown("nothing is called "+name, complete.Nearest(member, objectNames(members)))
}

// apiTopics returns the API's declarations of a name, on one receiver or, for "*", on any or none.
func apiTopics(api []check.Declaration, receiver, name string) []topic {
	var topics []topic
	for _, d := range api {
		if d.Name == name && (receiver == "*" || d.Receiver == receiver) {
			t := topic{declaration: d.Source, text: d.Doc}
			if d.Receiver == "" {
				t.members = methodNames(api, name)
			}
			topics = append(topics, t)
		}
	}
	return topics
}

func methodNames(api []check.Declaration, receiver string) []string {
	var names []string
	for _, d := range api {
		if d.Receiver == receiver {
			names = append(names, d.Name)
		}
	}
	return names
}

func overview(api []check.Declaration) []topic {
	return []topic{
		{declaration: "sc Context", members: methodNames(api, "Context")},
		{declaration: "RDD[T]", members: methodNames(api, "RDD")},
		{declaration: "PairRDD[K, V]", members: methodNames(api, "PairRDD")},
		{declaration: "// Other types, constants and functions", members: methodNames(api, "")},
	}
}

// describeObject gives a declaration. The shell carries no prose for the standard library, so it says where that is.
func describeObject(obj types.Object) topic {
	t := topic{declaration: types.ObjectString(obj, check.Qualifier)}
	pkg := obj.Pkg()
	switch obj := obj.(type) {
	case *types.PkgName:
		pkg = obj.Imported()
		t.members = objectNames(complete.Exported(pkg))
	case *types.TypeName, *types.Var:
		t.members = objectNames(complete.Members(obj.Type()))
		if _, isType := obj.(*types.TypeName); isType && pkg != nil && check.Qualifier(pkg) != "" {
			t.declaration = "type " + check.TypeString(obj.Type())
		}
	}
	if pkg != nil && check.Qualifier(pkg) != "" {
		t.text = "See https://pkg.go.dev/" + pkg.Path()
		if obj.Parent() == pkg.Scope() {
			t.text += "#" + obj.Name()
		}
	}
	return t
}

func objectNames(objects []types.Object) []string {
	names := make([]string, len(objects))
	for i, obj := range objects {
		names[i] = obj.Name()
	}
	return names
}

// unknown returns an error that ends with a suggestion, if there is one.
func unknown(message, meant string) error {
	if meant == "" {
		return errors.New(message)
	}
	return fmt.Errorf("%s; did you mean %s?", message, meant)
}

func (sh *shell) showType(ctx context.Context, expression string) error {
	operand, err := sh.session.Checker().TypeOf(expression)
	if err != nil && strings.HasSuffix(err.Error(), "without instantiation") {
		return sh.showDoc(ctx, expression) // a generic function has no one type
	} else if err != nil {
		return sh.inExpression(err, expression)
	}
	name := check.TypeString(operand.Type)
	switch {
	case operand.IsVoid():
		name = "(no value)"
	case operand.IsType() && !check.IsHandle(operand.Type):
		name = check.TypeString(operand.Type.Underlying())
	case operand.IsValue():
		name = check.TypeString(types.Default(operand.Type))
	}
	return sh.printText(func(screen render.Screen) string { return screen.Code(name) + "\n" })
}
