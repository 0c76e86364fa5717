package ship

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
)

// process stands for the shell or a worker, which need no cluster to exchange values.
type process struct {
	*codec
	t *testing.T
}

func newProcess(t *testing.T) process {
	t.Helper()
	m, err := eval.New(eval.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return process{newCodec(m), t}
}

// evaluate runs a script, and returns its last value.
func (p process) evaluate(script string) (last reflect.Value) {
	p.t.Helper()
	for _, source := range check.Split("s", script) {
		result, err := p.machine.Run(p.t.Context(), source)
		if err != nil {
			p.t.Fatal(err)
		}
		p.addEntry(result.Entry)
		if len(result.Values) > 0 {
			last = result.Values[0].Value
		}
	}
	return last
}

func TestValuesArriveWithTheirTypesAndIdentities(t *testing.T) {
	const declarations = `
		type Level int
		func (l Level) String() string { return "L" + strconv.Itoa(int(l)) }
		type Rec struct { Held any; Err error; At time.Time; Addr netip.Addr; Add func(int) int; Self *Rec }
		func build(n int) *Rec {
			zone, _ := time.LoadLocation("Asia/Kolkata")
			r := &Rec{[]Level{2}, io.EOF, time.Unix(0, 0).In(zone), netip.MustParseAddr("fe80::1%eth0"), func(x int) int { return x + n }, nil}
			r.Self = r
			return r
		}
		func describe(r *Rec) string {
			return fmt.Sprintln(r.Held.([]Level), r.Err == io.EOF, r.At, r.Addr == netip.MustParseAddr("fe80::1%eth0"), r.Add(1), r.Self == r)
		}
		`
	shell, worker := newProcess(t), newProcess(t)
	encoded, err := shell.EncodeValues([]reflect.Value{shell.evaluate(declarations + "build(41)")})
	if err != nil {
		t.Fatal(err)
	}
	describe := worker.evaluate(declarations + "describe")
	got := describe.Call(worker.DecodeValues(encoded))[0].String()
	if want := "[L2] true 1970-01-01 05:30:00 +0530 IST true 42 true\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatCannotTravelIsNamed(t *testing.T) {
	shell := newProcess(t)
	for text, want := range map[string]string{
		`make(chan int)`:                       "a channel",
		`[]any{new(os.File)}`:                  "a *os.File",
		`sync.OnceFunc(func() {})`:             "a function that the library has made",
		`m := new(sync.Map); m.Store(1, 1); m`: "unsafe or atomic pointer",
	} {
		_, err := shell.EncodeValues([]reflect.Value{shell.evaluate(text)})
		if !strings.Contains(fmt.Sprint(err), want+" cannot be sent") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
