package capture

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
)

// This file says what the library does with the memory that it is given. Unless it is listed here,
// a function may write through each of its arguments, and its results may share memory with them.

// writtenArguments lists the arguments through which a library function may write. A receiver is argument 0.
func writtenArguments(fn *ssa.Function) (written []int) {
	pkg, name := value.PackageOf(fn), value.BaseName(fn)
	if pkg == check.APIPath {
		return nil
	}
	for i, param := range value.ParamsOf(fn) {
		if param == fn.Signature.Recv() {
			if !readsReceiver(pkg, value.ReceiverName(fn), name) {
				written = append(written, i)
			}
		} else if !appendsTo(name, param) && !readsArgument(pkg, name, param) {
			written = append(written, i)
		}
	}
	return written
}

// appendsTo reports whether a function uses the parameter as append uses its first.
func appendsTo(name string, param *types.Var) bool {
	return param.Type().String() == "[]byte" && among(param.Name(), "dst b buf p in") &&
		(startsWithAny(name, "Append Expand") || name == "Sum" && param.Name() != "p")
}

// decodesInto reports whether a written parameter is the target of a decoder, which follows the references in it.
func decodesInto(fn *ssa.Function, param *types.Var) bool {
	return strings.HasPrefix(value.PackageOf(fn), "encoding/") && among(param.Type().String(), "any interface{} reflect.Value")
}

// isContainer reports whether fn works on a holder of the caller's values, which is its first argument.
func isContainer(fn *ssa.Function) bool { return startsWithAny(value.PackageOf(fn), "container/ sync") }

func readsArgument(pkg, name string, param *types.Var) bool {
	typ := param.Type().String()
	if param.Name() == "dst" || startsWithAny(typ, "io.Writer io.Read io.ByteReader io.RuneReader *math/rand") {
		return false
	}
	if typ == "[]byte" && (startsWithAny(name, "Write Unmarshal Parse Sum Checksum Valid Set Equal Decode Compact Indent") || param.Name() == "src") {
		return true
	}
	switch pkg {
	case "bytes", "strings", "strconv", "regexp", "unicode", "unicode/utf8", "unicode/utf16", "time", "log", "context",
		"path", "path/filepath", "net", "net/netip", "net/url", "os", "os/exec", "io/fs", "text/template", "encoding/pem":
		return !startsWithAny(name, "Read EncodeRune")
	case "fmt":
		return !strings.Contains(strings.ToLower(name), "scan") || typ == "string"
	case "errors":
		return name != "As" || param.Name() != "target"
	case "sort":
		return strings.Contains(name, "Sorted") || startsWithAny(name, "Search Find Reverse")
	case "math/big":
		return !among(name+"."+param.Name(), "QuoRem.r DivMod.m GCD.x GCD.y MantExp.mant Int.z Rat.z FillBytes.buf SetBits.abs Scan.s Format.s")
	case "reflect":
		return name != "Swapper" && !startsWithAny(name, "Call Append Select")
	case "container/heap":
		return param.Name() != "h"
	case "container/list", "sync":
		return typ == "any" || name == "once" || strings.HasSuffix(name, "List")
	case "sync/atomic":
		return param.Name() != "addr" || strings.HasPrefix(name, "Load")
	case "encoding/binary":
		return typ != "[]byte" && (param.Name() == "order" || !among(name, "Read Decode")) || startsWithAny(name, "Uint Uvarint Varint")
	}
	return startsWithAny(pkg, "encoding/") && startsWithAny(name, "Marshal Encode Write Dump New") ||
		startsWithAny(pkg, "hash/ crypto/") && startsWithAny(name, "New Update Checksum Bytes")
}

func readsReceiver(pkg, receiver, name string) bool {
	if isReadingMethod(name) && !startsWithAny(pkg, "math/rand") {
		return true
	}
	switch pkg + "." + receiver {
	case "strings.Replacer", "sync.Pool", "encoding/base64.Encoding", "encoding/base32.Encoding", "unicode.SpecialCase":
		return true
	case "reflect.Value":
		return !startsWithAny(name, "Set Grow Clear Call Send TrySend Recv TryRecv Close")
	case "text/template.Template":
		return startsWithAny(name, "Execute Lookup Name Templates DefinedTemplates Clone")
	case "container/list.Element", "container/ring.Ring":
		return among(name, "Next Prev Move Do")
	case "container/list.List":
		return among(name, "Front Back")
	}
	switch pkg {
	case "regexp", "time", "net", "net/netip", "net/url":
		return !startsWithAny(name, "Set Unmarshal GobDecode Read Write Accept Close") && name != "Longest" && name != "Del" && (name != "Add" || pkg == "time")
	case "math/big":
		return among(name, "Cmp CmpAbs Sign Signbit Text Append Int Rat Int64 Uint64 Float32 Float64 BitLen Bit Bits TrailingZeroBits "+
			"Num Denom FloatString FloatPrec RatString ProbablyPrime Prec MinPrec Mode Acc MantExp FillBytes")
	case "sort":
		return name == "Search"
	}
	return false
}

// isReadingMethod reports whether a method of that name leaves its receiver alone, in any type of the library.
func isReadingMethod(name string) bool {
	return startsWithAny(name, "Is Marshal AppendText AppendBinary") ||
		among(name, "String GoString Format Error Unwrap Err Timeout Temporary Len Less Cap Size BlockSize Bytes Load Range Sum Sum32 Sum64 "+
			"GobEncode Clone Name Mode ModTime Sys Type Info Network ReadAt Uint16 Uint32 Uint64 PutUint16 PutUint32 PutUint64 AppendUint16 AppendUint32 AppendUint64")
}

// sharedArguments lists the arguments with which the results of a library function may share memory.
func sharedArguments(fn *ssa.Function) (shared []int) {
	pkg, name := value.PackageOf(fn), value.BaseName(fn)
	for i, param := range value.ParamsOf(fn) {
		if !copiesArgument(pkg, name, param, param == fn.Signature.Recv()) {
			shared = append(shared, i)
		}
	}
	return shared
}

func copiesArgument(pkg, name string, param *types.Var, isReceiver bool) bool {
	switch pkg {
	case "bytes":
		return among(param.Name(), "sep prefix suffix") || !startsWithAny(name, "Trim Split Fields Cut Lines Bytes Next NewBuffer AvailableBuffer")
	case "regexp":
		return isReceiver || !strings.HasPrefix(name, "Find") || strings.HasSuffix(name, "Index")
	case "math/big":
		return !isReceiver || param.Name() != "z" && !among(name, "Num Denom Bits")
	case "net":
		return !among(name, "To4 To16")
	case "reflect":
		return among(name, "TypeOf Type")
	case "fmt", "errors", "strings", "strconv", "time", "net/url", "net/netip", "os", "os/exec", "path/filepath", "text/template", check.APIPath:
		return true
	}
	return startsWithAny(pkg, "encoding/ hash/ crypto/ unicode") && (!strings.HasPrefix(name, "New") || !types.IsInterface(param.Type()))
}

// isImmutable reports whether t is a type of the library whose values tasks may share, whatever is done with them.
func isImmutable(t types.Type) bool {
	return check.IsHandle(t) || among(types.TypeString(types.Unalias(t), nil),
		"*os.File *log.Logger *time.Location *time.Timer *time.Ticker context.Context reflect.Type net/netip.Addr")
}
