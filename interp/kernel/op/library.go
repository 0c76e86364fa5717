package op

import (
	"math"
	"reflect"
	"slices"
	"strings"
)

// Library returns the operation that stands for the library function or method with
// the given name, as package ssa writes it, or nil if it is simply to be called.
// A receiver that is a pointer must not be nil.
func Library(name string) *Op {
	if method, ok := strings.CutPrefix(name, "(*regexp.Regexp)."); ok {
		return regexpMethod(method)
	}
	for _, table := range []func(string) *Op{stringFunction, numberFunction, timeFunction, logFunction} {
		if o := table(name); o != nil {
			return o
		}
	}
	return nil
}

// CallFlags returns what may be assumed of a call to a library function of type t.
func CallFlags(pkg, name string, t reflect.Type) Flags {
	if !selfContained(pkg, name) {
		return Opaque
	}
	flags := Costly
	if !neverPanics(pkg, name) {
		flags |= Panics
	}
	for param := range t.Ins() {
		if !immutable(param) {
			return Opaque &^ Impure
		}
	}
	for result := range t.Outs() {
		if !immutable(result) && (result != reflect.TypeFor[error]() || pkg == "errors") {
			flags |= Fresh
		}
	}
	return flags
}

// selfContained reports whether a function touches nothing but what it is given.
func selfContained(pkg, name string) bool {
	switch pkg {
	case "time":
		return !slices.Contains([]string{"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker"}, name)
	case "fmt":
		return strings.HasPrefix(name, "S") && !strings.HasPrefix(name, "Scan") || name == "Errorf"
	case "path/filepath":
		return slices.Contains([]string{"Base", "Clean", "Dir", "Ext", "IsAbs", "Join", "Match", "Split"}, name)
	case "net":
		return strings.HasPrefix(name, "Parse") || name == "SplitHostPort"
	case "strings", "strconv", "bytes", "math", "math/bits", "unicode", "unicode/utf8", "unicode/utf16", "path", "errors",
		"regexp", "sort", "html", "net/netip", "net/url", "crypto/md5", "crypto/sha1", "crypto/sha256", "hash/crc32":
		return true
	}
	return strings.HasPrefix(pkg, "encoding/")
}

func neverPanics(pkg, name string) bool {
	switch pkg {
	case "strconv":
		return strings.HasPrefix(name, "Parse") || strings.Contains(name, "uote")
	case "time":
		return name != "In" && name != "Date" && name != "ParseInLocation"
	}
	return pkg == "strings" || pkg == "math" || pkg == "unicode/utf8" || pkg == "path" || pkg == "unicode" && name != "Is"
}

// immutable reports whether nothing can be changed through a value of type t.
func immutable(t reflect.Type) bool {
	switch t.String() {
	case "time.Time", "*time.Location", "netip.Addr", "netip.Prefix", "netip.AddrPort", "*regexp.Regexp", "*strings.Replacer", "*unicode.RangeTable":
		return true
	}
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

func mathFunction(name string) *Op {
	switch name {
	case "math.Sqrt":
		return plain(name, 0, squareRoot, Float)
	case "math.Pow":
		return apply2(name, 0, math.Pow)
	}
	return nil
}

// recent remembers what has been made of a few strings.
type recent[T any] struct {
	make    func(string) T
	made    map[string]T
	lastKey string
	last    T
}

func (c *recent[T]) get(key string) T {
	const limit = 256
	if c.made != nil && key == c.lastKey {
		return c.last
	}
	key = strings.Clone(key)
	made, ok := c.made[key]
	if !ok {
		if len(c.made)%limit == 0 {
			c.made = map[string]T{}
		}
		made = c.make(key)
		c.made[key] = made
	}
	c.lastKey, c.last = key, made
	return made
}

// remembering makes an operation of a slow function whose result is immutable, and keeps its argument.
//
//go:noinline
func remembering[T any](name string, flags Flags, f func(string) (*T, error)) *Op {
	type result struct {
		value *T
		err   error
	}
	return &Op{Name: name, Flags: flags | Costly, Out: []Class{Pointer, Interface}, Start: func(*Task) Kernel {
		results := recent[result]{make: func(key string) (r result) {
			r.value, r.err = f(key)
			return r
		}}
		return func(s *Site, sel []int32) {
			a, r := s.unary()
			for _, i := range sel {
				made := results.get(get[string](a, i))
				set(r, i, made.value)
				set(s.Out[1].lanes(), i, made.err)
			}
		}
	}}
}
