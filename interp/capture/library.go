package capture

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
)

// This file is what the analyses know of the library, whose code they cannot see.

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func startsWithAny(word, prefixes string) bool {
	return slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

// paramsOf returns the parameters of fn, with its receiver first.
func paramsOf(fn *ssa.Function) []*types.Var {
	var params []*types.Var
	if receiver := fn.Signature.Recv(); receiver != nil {
		params = append(params, receiver)
	}
	return slices.AppendSeq(params, fn.Signature.Params().Variables())
}

// methodsCalledBy names the methods that a library function may call on the interfaces that it is given.
func methodsCalledBy(fn *ssa.Function) (names []string) {
	for _, param := range paramsOf(fn) {
		t := param.Type()
		if list, ok := t.(*types.Slice); ok {
			t = list.Elem()
		}
		iface, ok := t.Underlying().(*types.Interface)
		if !ok {
			continue
		}
		for method := range iface.Methods() {
			names = append(names, method.Name())
		}
		switch pkg := value.PackageOf(fn); {
		case strings.HasPrefix(pkg, "encoding/"):
			names = append(names, strings.Fields("MarshalJSON MarshalText MarshalXML MarshalBinary UnmarshalJSON UnmarshalText UnmarshalXML UnmarshalBinary IsZero")...)
		case pkg == "errors":
			names = append(names, "Unwrap", "Is", "As")
		case pkg != "sort":
			names = append(names, "String", "Error", "Format", "GoString")
		}
	}
	return names
}

// hasSideEffects reports whether calling fn twice, or at another time, could be told from calling it once.
func hasSideEffects(fn *ssa.Function) bool {
	name, method := value.BaseName(fn), fn.Signature.Recv() != nil
	switch value.PackageOf(fn) {
	case check.APIPath:
		return name == "Show"
	case "fmt":
		return startsWithAny(name, "Print Scan")
	case "time":
		return among(name, "Now Since Until Sleep After AfterFunc Tick NewTimer NewTicker Stop Reset")
	case "math/rand", "math/rand/v2":
		return !method && !strings.HasPrefix(name, "New")
	case "net":
		return startsWithAny(name, "Dial Listen Lookup Resolve Interface Read Write Accept")
	case "path/filepath":
		return among(name, "Abs EvalSymlinks Glob Walk WalkDir")
	case "os", "os/exec", "io/fs", "log", "crypto/rand", "context", "archive/zip":
		return true
	}
	return false
}

// prints reports whether fn may write where the user can see. Files that are made or written count.
func prints(fn *ssa.Function) bool {
	switch name := value.BaseName(fn); value.PackageOf(fn) {
	case check.APIPath:
		return name == "Show"
	case "fmt":
		return strings.HasPrefix(name, "Print")
	case "log":
		return true
	}
	return writesOutside(fn)
}

// writesOutside reports whether fn can change something beyond this process, other than by printing.
func writesOutside(fn *ssa.Function) bool {
	name := value.BaseName(fn)
	switch value.PackageOf(fn) {
	case check.APIPath:
		return startsWithAny(name, "SaveAs Pipe")
	case "os":
		return startsWithAny(name, "Create Remove Rename Mkdir Write Chmod Chown Lchown Chtimes Link Symlink Truncate OpenFile CopyFS StartProcess Kill Signal")
	case "os/exec":
		return name != "LookPath"
	case "net":
		return startsWithAny(name, "Dial Listen")
	}
	return false
}

// changesSession reports whether fn changes state that later entries see, other than through its arguments.
func changesSession(fn *ssa.Function) bool {
	name := value.BaseName(fn)
	switch value.PackageOf(fn) {
	case check.APIPath:
		return among(name, "Cache Persist Unpersist Priority Checkpoint SetCheckpointDir Add")
	case "os":
		return among(name, "Chdir Setenv Unsetenv Clearenv")
	case "log":
		return strings.HasPrefix(name, "Set")
	}
	return false
}

// isWritingMethod reports whether a method of that name changes its receiver, whatever its type.
func isWritingMethod(name string) bool {
	return startsWithAny(name, "Set Write Read Unread Unmarshal GobDecode Reset Seek Seed") || among(name, "Longest Del Lock Unlock")
}

// writtenArguments lists the arguments through which a library function may write. A receiver is argument 0.
func writtenArguments(fn *ssa.Function) (written []int) {
	pkg, name, params := value.PackageOf(fn), value.BaseName(fn), paramsOf(fn)
	if pkg == check.APIPath {
		return nil
	}
	if fn.Signature.Recv() != nil && changesReceiver(pkg, value.ReceiverName(fn), name, params[0].Type()) {
		written = append(written, 0)
	}
	for i, param := range params {
		if param == fn.Signature.Recv() {
			continue
		}
		_, isBytes := param.Type().Underlying().(*types.Slice)
		isAny := types.IsInterface(param.Type()) || isBytes && types.IsInterface(param.Type().Underlying().(*types.Slice).Elem())
		switch {
		case pkg == "sort" && i == 0 && among(name, "Sort Stable Slice SliceStable Ints Strings Float64s"),
			pkg == "container/heap" && i == 0,
			pkg == "sync/atomic" && i == 0 && !strings.HasPrefix(name, "Load"),
			pkg == "errors" && name == "As" && i == 1,
			isAny && (among(name, "Unmarshal Decode DecodeElement Read") || pkg == "fmt" && strings.Contains(strings.ToLower(name), "scan")),
			isBytes && (param.Name() == "dst" || startsWithAny(name, "Put Read EncodeRune FillBytes")) && !strings.HasPrefix(name, "Append"),
			among(types.TypeString(param.Type(), nil), "io.Writer io.Reader"):
			written = append(written, i)
		}
	}
	return written
}

func changesReceiver(pkg, receiver, name string, t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer:
	case *types.Map:
		return among(name, "Add Set Del")
	case *types.Slice:
		return pkg == "sort" && among(name, "Sort Swap")
	default:
		return false
	}
	if startsWithAny(pkg, "math/rand") {
		return true
	}
	stateful := startsWithAny(pkg, "bytes bufio sync container/ hash/ crypto/ math/big text/tabwriter compress/ archive/") ||
		among(receiver, "Builder Reader Writer Encoder Decoder")
	reads := among(name, "String Len Cap Size Bytes Load Range Front Back Prev Do Sum Sum32 Sum64 Cmp CmpAbs Sign Text Format "+
		"Int64 Uint64 Float32 Float64 BitLen Bit Num Denom FloatString ProbablyPrime Error Err") ||
		startsWithAny(name, "Is Marshal") || name == "Next" && strings.HasPrefix(pkg, "container/") || receiver == "Pool"
	return isWritingMethod(name) || stateful && !reads
}

// returnsArgument reports whether the results of a library function may share memory with its arguments.
func returnsArgument(fn *ssa.Function) bool {
	name := value.BaseName(fn)
	switch pkg := value.PackageOf(fn); pkg {
	case "bytes", "regexp":
		return startsWithAny(name, "Trim Split Fields Cut Find Bytes")
	case "sort":
		return name == "Reverse"
	case "sync", "sync/atomic":
		return name == "Load"
	default:
		return strings.HasPrefix(pkg, "container/")
	}
}

// isImmutable reports whether t is a type of the library whose values tasks may share, whatever is done with them.
func isImmutable(t types.Type) bool {
	return check.IsHandle(t) || among(types.TypeString(types.Unalias(t), nil),
		"*os.File *log.Logger *time.Location *time.Timer *time.Ticker context.Context reflect.Type net/netip.Addr")
}
