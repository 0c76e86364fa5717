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

// everyMethod stands for the names of all methods.
const everyMethod = "*"

// methodsCalledBy names the methods that a library function may call on the interfaces that it is given.
func methodsCalledBy(fn *ssa.Function) (names []string) {
	if pkg, name := value.PackageOf(fn), value.BaseName(fn); pkg == "text/template" && strings.HasPrefix(name, "Execute") ||
		pkg == "reflect" && strings.HasPrefix(name, "Method") {
		return []string{everyMethod}
	}
	for _, param := range value.ParamsOf(fn) {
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
			names = append(names, "GobEncode", "GobDecode", "MarshalXMLAttr", "UnmarshalXMLAttr")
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
