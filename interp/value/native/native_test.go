package native

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"testing"
	"unsafe"
)

func entry(t *testing.T, f any) Entry {
	t.Helper()
	e, err := NewEntry(FuncOf(reflect.ValueOf(f)))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestEveryKindTakesANameAndMethods(t *testing.T) {
	for i, sample := range []any{1, "s", 1.5, []int{1}, [2]int{}, map[int]int{1: 2}, make(chan int), func(int, ...string) bool { return true }, struct{ A, B int }{}} {
		underlying := reflect.TypeOf(sample)
		spec := Spec{String: "main.T", PkgPath: "main", Layout: underlying, Methods: 1, PointerMethods: 1}
		if underlying.Kind() == reflect.Func {
			spec.Operands = underlying.NumIn() + underlying.NumOut()
		}
		d := NewDraft(spec)
		code := entry(t, func(unsafe.Pointer) string { return fmt.Sprint("sample ", i) })
		methods := []Method{{Name: "String", Type: reflect.TypeFor[func() string](), Direct: code, ViaInterface: code}}
		d.SetMethods(methods, methods)
		runtime.GC()
		p := reflect.New(d.Type())
		p.Elem().Set(reflect.ValueOf(sample).Convert(d.Type()))
		got := fmt.Sprintf("%T %[1]v, %T %[2]v, %s", p.Elem().Interface(), p.Interface(), d.Type().Name())
		if want := fmt.Sprintf("main.T sample %d, *main.T sample %[1]d, T", i); got != want {
			t.Errorf("%v: got %q, want %q", underlying, got, want)
		}
		if _, direct := map[reflect.Kind]bool{reflect.Map: true, reflect.Chan: true, reflect.Func: true}[underlying.Kind()]; IsDirect(d.Type()) != direct {
			t.Errorf("%v: direct is not %v", underlying, direct)
		}
	}
}

func TestRecursiveStructWithEmbeddedField(t *testing.T) {
	type Base struct{ ID int }
	type layout struct {
		Base
		Kids   []byte
		secret int
	}
	d := NewDraft(Spec{String: "main.Node", PkgPath: "main", Layout: reflect.TypeFor[layout]()})
	d.SetUnderlying(StructOf([]reflect.StructField{
		{Name: "Base", Type: reflect.TypeFor[Base](), Anonymous: true},
		{Name: "Kids", Type: reflect.SliceOf(d.Type()), Tag: `json:"kids"`},
		{Name: "secret", PkgPath: "main", Type: reflect.TypeOf(layout{}.secret)},
	}))
	node := reflect.New(d.Type())
	if err := json.Unmarshal([]byte(`{"ID":1,"kids":[{"ID":2}],"secret":3}`), node.Interface()); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	if got := fmt.Sprintf("%+v", node); got != "&{Base:{ID:1} Kids:[{Base:{ID:2} Kids:[] secret:0}] secret:0}" {
		t.Error(got)
	}
}

func TestInterfaceCall(t *testing.T) {
	code := entry(t, func(p *int, x float64, s string) string { return fmt.Sprint(*p, x, s) })
	methods := []Method{
		{Name: "show", PkgPath: "main", Type: reflect.TypeFor[func(float64, string) string](), Direct: code, ViaInterface: code},
		{Name: "Zero", Type: reflect.TypeFor[func()](), Direct: code, ViaInterface: code},
	}
	d := NewDraft(Spec{String: "main.N", PkgPath: "main", Layout: reflect.TypeFor[int](), PointerMethods: 2})
	d.SetMethods(nil, methods)
	iface := InterfaceOf(methods)
	if Itab(iface, Word(d.Type())) != nil {
		t.Error("the value has its pointer's methods")
	}
	tab := Itab(iface, Word(reflect.PointerTo(d.Type())))
	show := FuncAs(MethodAt(tab, 1), reflect.TypeFor[func(*int, float64, string) string]()).Interface().(func(*int, float64, string) string)
	if got := show(new(7), 1.5, "x"); got != "7 1.5x" || TypeAt(ConcreteWord(tab)).String() != "*main.N" {
		t.Error(got)
	}
}

func TestLabel(t *testing.T) {
	n := 2
	plain := FuncOf(reflect.ValueOf(func(x int) int { return x * n }))
	f := Label(plain, "double")
	if got := (*(*func(int) int)(unsafe.Pointer(&f)))(4); got != 8 || LabelOf(f) != "double" || LabelOf(plain) != nil {
		t.Error(got, LabelOf(f), LabelOf(plain))
	}
}

func TestGoroutine(t *testing.T) {
	other := make(chan uintptr)
	own := Goroutine()
	go func() { other <- Goroutine() }()
	if own == <-other || own != Goroutine() {
		t.Error("the numbers do not tell goroutines apart")
	}
}
