package eval

import (
	"go/types"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
)

// taskPoll is how often a task that is waiting looks at its stop flag.
const taskPoll = 20 * time.Millisecond

func makeChan(t reflect.Type) func(int) unsafe.Pointer {
	both := reflect.ChanOf(reflect.BothDir, t.Elem())
	return func(size int) unsafe.Pointer {
		if value.TooMany(size, t.Elem().Size()) {
			panic(value.RuntimeError("makechan: size out of range"))
		}
		value.CheckAllocation(size, t.Elem().Size())
		return reflect.MakeChan(both, size).UnsafePointer()
	}
}

// choose is a select that ends when the thread is stopped. Unless it is to wait, it gives -1 if no case is ready.
func (t *thread) choose(cases []reflect.SelectCase, wait bool) (chosen int, received reflect.Value, ok bool) {
	n := len(cases)
	cases = append(cases, reflect.SelectCase{Dir: reflect.SelectDefault})
	if chosen, received, ok = reflect.Select(cases); chosen < n {
		return chosen, received, ok
	}
	if !wait {
		return -1, received, false
	}
	cases[n] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(t.run.ctx.Done())}
	if t.env != nil {
		ticker := time.NewTicker(taskPoll)
		defer ticker.Stop()
		cases = append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(ticker.C)})
	}
	await := func() {
		for chosen, received, ok = reflect.Select(cases); chosen >= n; chosen, received, ok = reflect.Select(cases) {
			t.poll()
		}
	}
	if slices.ContainsFunc(cases[:n], isTimer) {
		await()
	} else {
		t.block(await)
	}
	return chosen, received, ok
}

func isTimer(c reflect.SelectCase) bool {
	return c.Chan.Type().Elem() == reflect.TypeFor[time.Time]() && !c.Chan.IsNil()
}

func (t *thread) sleep(d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	t.choose([]reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(timer.C)}}, true)
}

func (e *emitter) send(v *ssa.Send) {
	t := e.erase(v.Chan)
	e.call(nil, makeFunc([]reflect.Type{reflect.TypeFor[*frame](), t, t.Elem()}, nil, func(args values) values {
		frameOf(args[0]).thread.choose([]reflect.SelectCase{{Dir: reflect.SelectSend, Chan: args[1], Send: args[2]}}, true)
		return nil
	}), theFrame(), e.operand(v.Chan), e.operand(v.X))
}

func (e *emitter) receive(v *ssa.UnOp) {
	out := e.resultTypes(v)
	e.call(v, makeFunc([]reflect.Type{reflect.TypeFor[*frame](), e.erase(v.X)}, out, func(args values) values {
		_, received, ok := frameOf(args[0]).thread.choose([]reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: args[1]}}, true)
		return values{received, reflect.ValueOf(ok)}[:len(out)]
	}), theFrame(), e.operand(v.X))
}

// selection prints a select. Its results are the case chosen, whether a receive succeeded, and a value for each receive.
func (e *emitter) selection(v *ssa.Select) {
	in, args, out := []reflect.Type{reflect.TypeFor[*frame]()}, []operand{theFrame()}, e.resultTypes(v)
	for _, state := range v.States {
		t := e.erase(state.Chan)
		in, args = append(in, t), append(args, e.operand(state.Chan))
		if state.Dir == types.SendOnly {
			in, args = append(in, t.Elem()), append(args, e.operand(state.Send))
		}
	}
	e.call(v, makeFunc(in, out, func(args values) values {
		t, rest := frameOf(args[0]).thread, args[1:]
		cases := make([]reflect.SelectCase, len(v.States))
		for i, state := range v.States {
			if cases[i], rest = (reflect.SelectCase{Dir: reflect.SelectRecv, Chan: rest[0]}), rest[1:]; state.Dir == types.SendOnly {
				cases[i].Dir, cases[i].Send, rest = reflect.SelectSend, rest[0], rest[1:]
			}
		}
		chosen, received, ok := t.choose(cases, v.Blocking)
		results := values{reflect.ValueOf(chosen), reflect.ValueOf(ok)}
		for i, state := range v.States {
			if state.Dir == types.RecvOnly && i == chosen {
				results = append(results, received)
			} else if state.Dir == types.RecvOnly {
				results = append(results, reflect.Zero(out[len(results)]))
			}
		}
		return results
	}), args...)
}
