package op

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gospark/gospark/rdd/format/times"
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

func timeFunction(name string) *Op {
	switch name {
	case "time.Parse":
		return parseTime(name, 0, func(_ *Site, l *times.Layout, text string, _ int32) (time.Time, error) { return l.Parse(text) })
	case "time.ParseInLocation":
		return parseTime(name, Panics, func(s *Site, l *times.Layout, text string, i int32) (time.Time, error) {
			return l.ParseInLocation(text, get[*time.Location](s.In[2].lanes(), i))
		})
	case "time.FixedZone": // a zone is never copied, so it must not borrow its name
		return apply2(name, Costly, func(zone string, offset int) *time.Location { return time.FixedZone(strings.Clone(zone), offset) })
	case "time.LoadLocation":
		return remembering(name, 0, time.LoadLocation)
	case "(time.Time).Format":
		return formatTime(name)
	case "(time.Time).Truncate":
		return apply2(name, 0, truncate)
	}
	return nil
}

// truncate is Time.Truncate, which counts from the zero time. That is a whole number
// of days before 1970, so a step that divides a day can count from there instead.
func truncate(t time.Time, step time.Duration) time.Time {
	const day = 24 * time.Hour
	if seconds := t.Unix(); step >= time.Second && step%time.Second == 0 && day%step == 0 && seconds > 0 {
		return t.Round(0).Add(-time.Duration(seconds%int64(step/time.Second))*time.Second - time.Duration(t.Nanosecond()))
	}
	return t.Truncate(step)
}

//go:noinline
func parseTime(name string, flags Flags, parse func(*Site, *times.Layout, string, int32) (time.Time, error)) *Op {
	return &Op{Name: name, Flags: flags | Costly, Out: []Class{Time, Interface}, Start: func(*Task) Kernel {
		layouts := recent[*times.Layout]{make: times.NewLayout}
		return func(s *Site, sel []int32) {
			a, b, r := s.binary()
			for _, i := range sel {
				t, err := parse(s, layouts.get(get[string](a, i)), get[string](b, i), i)
				set(r, i, t)
				set(s.Out[1].lanes(), i, err)
			}
		}
	}}
}

// formatTime reuses the last row's text when it can, as logs come in order of time.
//
//go:noinline
func formatTime(name string) *Op {
	return plain(name, Costly, func(s *Site, sel []int32) {
		a, b, r := s.binary()
		var lastLayout, text string
		var last time.Time
		var fractions bool
		for k, i := range sel {
			t, layout := get[time.Time](a, i), get[string](b, i)
			changed := k == 0 || layout != lastLayout
			if changed {
				fractions = strings.Contains(layout, ".0") || strings.Contains(layout, ".9") || strings.Contains(layout, ",0") || strings.Contains(layout, ",9")
			}
			if changed || fractions || t.Unix() != last.Unix() || t.Location() != last.Location() {
				text = s.Task.close(t.AppendFormat(s.Task.open(len(layout)+16), layout))
			}
			last, lastLayout = t, layout
			set(r, i, text)
		}
	}, String)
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
