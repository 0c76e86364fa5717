package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

func (b *builder) callAPI(fn *ssa.Function, args []cells) cells {
	switch name := value.ReceiverName(fn) + "." + value.BaseName(fn); name {
	case "Broadcast.Value":
		return b.load(b.broadcastAddress(args[0][0]), b.universe.Signature(fn).Out(0))
	case "Accumulator.Add":
		b.checkNil(args[0][0])
		return b.emit(op.Accumulate(args[1][0].Class), b.emit1(op.Unpack(), args[0][0]), args[1][0])
	}
	b.refuse("it calls %s", value.BaseName(fn))
	return nil
}

func (b *builder) callLibrary(fn *ssa.Function, args cells) cells {
	name, pkg := fn.String(), value.PackageOf(fn)
	if slices.Contains([]string{"time.AfterFunc", "context.AfterFunc", "(*sync.WaitGroup).Go", "iter.pull", "runtime.Goexit"}, name) {
		b.refuse("it starts or ends a goroutine")
	}
	if name == "strings.FieldsFunc" && b.isPure(args[1]) {
		return b.emit(op.FieldsFunc(), args...)
	}
	if name == "encoding/json.Unmarshal" {
		if o := b.unmarshalInto(args[1]); o != nil {
			return b.emit(o, b.emit1(op.ConvertText(reflect.TypeFor[[]byte](), op.String.Type()), args[0]), args[1])
		}
	}
	if o := op.Library(name); o != nil {
		if fn.Signature.Recv() != nil && args[0].Class == op.Pointer {
			b.checkNil(args[0])
		}
		return b.emit(o, args...)
	}
	code := b.universe.Library(fn)
	flags := op.CallFlags(pkg, value.BaseName(fn), code.Type())
	if fn.Signature.Recv() != nil && code.Type().In(0).Kind() == reflect.Pointer {
		flags |= op.Panics
	}
	if strings.HasPrefix(name, "fmt.Fprint") && b.isBuffer(args[0]) {
		flags &^= op.Impure
	}
	b.Effects = b.Effects || flags&op.Impure != 0 && pkg != "time" && !strings.HasPrefix(pkg, "math/rand")
	results := b.callCode(name, flags, b.f.Const(native.FuncOf(code)), code.Type(), args)
	if name == "strings.SplitSeq" || name == "strings.FieldsSeq" {
		b.sequences[results[0]] = b.emit1(op.Library(strings.TrimSuffix(name, "Seq")), args...)
	}
	return results
}

// unmarshalInto returns a quick json.Unmarshal, if the target is known to point to a type that has one.
func (b *builder) unmarshalInto(target *ir.Value) *op.Op {
	if pointer, ok := b.boxes[target].t.(*types.Pointer); ok {
		return op.Unmarshal(b.universe.Describe(pointer.Elem()))
	}
	return nil
}

// isBuffer reports whether an io.Writer is known to write to memory.
func (b *builder) isBuffer(writer *ir.Value) bool {
	known, ok := b.boxes[writer]
	return ok && (known.t.String() == "*strings.Builder" || known.t.String() == "*bytes.Buffer")
}

// compileCallbacks replaces the captured functions among a library call's arguments, which the interpreter would run.
func (b *builder) compileCallbacks(fn *ssa.Function, args []cells) []cells {
	args = slices.Clone(args)
	for k, t := range slices.Collect(b.universe.Signature(fn).Ins()) {
		if t.Kind() != reflect.Func {
			continue
		}
		if known, ok := b.frozenClosure(args[k][0]); ok {
			args[k] = cells{b.makeClosure(known.fn, known.bindings)}
		}
	}
	return args
}

// isPure reports whether a func value is the same for every row, and depends on nothing that changes.
func (b *builder) isPure(v *ir.Value) bool {
	known, ok := b.closures[v]
	return ok && fixed(known.bindings) && (value.IsLibrary(known.fn) || b.routine(known.fn).Pure)
}

// yieldEach stands for a sequence of strings that are in a slice: it calls yield, of type t, until that gives false.
func (b *builder) yieldEach(list, yield *ir.Value, t reflect.Type) {
	integer, text := op.Int.Type(), op.String.Type()
	header := b.f.NewBlock()
	k := b.f.NewPhi(header, op.Int)
	ir.LinkWith(b.block, header, cells{b.f.Const(0)})
	b.block = header
	body, finished := b.branch(b.emit1(op.Less(integer, false), k, b.emit1(op.Len(), list)))
	b.block = body
	more := b.callValue(yield, t, []cells{b.load(b.emit1(op.Index(text), list, k), text)})
	next, stopped := b.branch(more[0])
	b.block = next
	ir.LinkWith(next, header, b.emit(op.Arithmetic(token.ADD, integer), k, b.f.Const(1)))
	b.join([]arrival{{finished, nil}, {stopped, nil}}, nil)
}
