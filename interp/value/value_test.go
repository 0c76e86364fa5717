package value_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/value"
)

func TestATypeKeepsItsStableFormWhenItGainsAMethod(t *testing.T) {
	m, err := eval.New(eval.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	run := func(text string) {
		t.Helper()
		if _, err := m.Run(t.Context(), check.Source{Text: text}); err != nil {
			t.Fatal(err)
		}
	}
	run(`type Level int`)
	u, level := m.Universe, m.Checker.Lookup("Level").Type()
	stable := u.Erase(level)
	old := reflect.Zero(u.Dynamic(level)).Interface()
	run(`func (Level) String() string { return "low" }`)

	if u.Erase(level) != stable || u.Dynamic(level) == stable || u.Source(u.Dynamic(level)) != level {
		t.Errorf("the forms are %v and %v", u.Erase(level), u.Dynamic(level))
	}
	if got := fmt.Sprint(old, " ", u.Current(old)); got != "0 low" || !u.Concrete(level).Holds(old) {
		t.Errorf("an older value prints as %q, or is no longer a Level", got)
	}
}

func TestRetypeReachesEveryInterfaceAndEnds(t *testing.T) {
	type before int
	type after int
	type node struct {
		next  *node
		items []any
		table map[any]any
	}
	n := &node{items: []any{before(1), [1]any{before(2)}, nil}, table: map[any]any{before(3): before(4)}}
	n.next, n.items[2] = n, n.items
	value.Retype([]reflect.Value{reflect.ValueOf(&n).Elem()}, func(held any) any {
		if b, ok := held.(before); ok {
			return after(b)
		}
		return held
	})
	if n.items[0] != after(1) || n.items[1] != [1]any{after(2)} || len(n.table) != 1 || n.table[after(3)] != after(4) {
		t.Errorf("got %#v and %#v", n.items[:2], n.table)
	}
}

func TestAssertionErrorsAreTheRunTimes(t *testing.T) {
	sameAsGo[string](t, 1)
	sameAsGo[string](t, nil)
	sameAsGo[fmt.Stringer](t, nil)
	sameAsGo[interface {
		String() string
		Unwrap() error
	}](t, reflect.Int)
}

func sameAsGo[T any](t *testing.T, held any) {
	t.Helper()
	defer func() {
		got := value.AssertionError(held, reflect.TypeFor[any](), reflect.TypeFor[T]())
		if want := fmt.Sprint(recover()); got.Error() != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}()
	_ = held.(T)
}
