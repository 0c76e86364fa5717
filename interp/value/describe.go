package value

import (
	"go/types"
	"reflect"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/rdd/column"
)

// Describe returns t as the engine and the renderer know it.
func (u *Universe) Describe(t types.Type) *column.Type { return u.stable.describeAll(t) }

// DescribeWith is Describe, except that wrap replaces the Methods of each of the user's types in t.
func (u *Universe) DescribeWith(t types.Type, wrap func(column.Methods) column.Methods) *column.Type {
	u.mu.Lock()
	defer u.mu.Unlock()
	shared := u.stable.described
	defer func() { u.stable.described = shared }()
	u.stable.described = typeutil.Map{}
	var made []*column.Type
	root := u.stable.describe(t, &made)
	for _, described := range made {
		described.Methods = wrap(described.Methods)
		described.Flatten()
	}
	return root
}

func (e *eraser) describeAll(t types.Type) *column.Type {
	e.mu.Lock()
	defer e.mu.Unlock()
	var made []*column.Type
	root := e.describe(t, &made)
	for _, described := range made {
		described.Flatten()
	}
	return root
}

// DescribeDynamic describes the type of a value that was found inside an interface.
func (u *Universe) DescribeDynamic(rt reflect.Type) *column.Type {
	if t := u.Source(rt); t != nil {
		return u.dynamic.describeAll(t)
	}
	return column.TypeOf(rt)
}

func (e *eraser) describe(t types.Type, made *[]*column.Type) *column.Type {
	t = types.Default(types.Unalias(t))
	if known, ok := e.described.At(t).(*column.Type); ok {
		return known
	}
	rt := e.finished(t)
	if named, ok := t.(*types.Named); ok && (check.IsHandle(t) || !isOwn(named) && named.TypeArgs() == nil) {
		described := column.TypeOf(rt)
		described.Name = check.TypeString(t)
		e.described.Set(t, described)
		return described
	}
	described := column.NewType(check.TypeString(t), rt)
	described.Methods = column.MethodsOf(e.dynamic.finished(t))
	e.described.Set(t, described)
	*made = append(*made, described)
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for i := range t.NumFields() {
			f := rt.Field(i)
			described.Fields = append(described.Fields,
				column.Field{Name: f.Name, Tag: f.Tag, Offset: f.Offset, Embedded: f.Anonymous, Type: e.describe(t.Field(i).Type(), made)})
		}
	case *types.Map:
		described.Key, described.Elem = e.describe(t.Key(), made), e.describe(t.Elem(), made)
	case *types.Chan:
	case interface{ Elem() types.Type }:
		described.Elem = e.describe(t.Elem(), made)
	}
	return described
}
