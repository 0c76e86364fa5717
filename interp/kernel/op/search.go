package op

import (
	"math/bits"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// manyRows that seek the same text are worth searching together.
const manyRows = 16

// selector is how scan.Finder and pattern.Matcher search many rows.
type selector interface {
	Select(dst []int32, rows []string, text string) []int32
}

// search is the scratch space of a Test that uses a selector.
type search struct {
	rows
	found []int32
	marks []bool
}

func (g *search) deal(s *Site, subject *Reg, sel []int32, f Fork, by selector) int {
	values, text := g.of(s, subject, sel)
	g.found = by.Select(g.found[:0], values, text)
	switch len(g.found) {
	case 0:
		return AllNo
	case len(sel):
		return AllYes
	}
	if len(g.found) < len(sel)/16 {
		return dealFew(sel, g.found, f)
	}
	g.marks = column.Scratch(g.marks, len(sel))
	clear(g.marks)
	for _, k := range g.found {
		g.marks[k] = true
	}
	n := 0
	for k, marked := range g.marks {
		n = f.deal(k, n, sel[k], marked)
	}
	return n
}

// dealFew deals to Yes the lanes at the ascending places in sel, and copies the runs between them to No.
func dealFew(sel, places []int32, f Fork) int {
	yes, no := unsafe.Slice(f.Yes, len(places)), unsafe.Slice(f.No, len(sel)-len(places))
	from := 0
	for n, k := range places {
		yes[n] = sel[k]
		no, from = no[copy(no, sel[from:k]):], int(k)+1
	}
	copy(no, sel[from:])
	return len(places)
}

// Contains is strings.Contains of a literal that never changes, in what the
// named function makes of the string: strings.ToLower, strings.ToUpper, or none.
//
//go:noinline
func Contains(after string) *Op {
	newFinder := map[string]func(string) *scan.Finder{
		"": scan.NewFinder, "strings.ToLower": scan.NewLowerFinder, "strings.ToUpper": scan.NewUpperFinder,
	}[after]
	return &Op{Name: strings.TrimSpace("contains " + after), Flags: Costly, Out: []Class{Bool}, StartTest: func(*Task) Test {
		var finder *scan.Finder
		var scratch search
		return func(s *Site, sel []int32, f Fork) int {
			if finder == nil {
				finder = newFinder(get[string](s.b.lanes(), 0))
			}
			if len(sel) == 1 {
				return f.deal(0, 0, sel[0], finder.Contains(get[string](s.a.lanes(), sel[0])))
			}
			return scratch.deal(s, s.a, sel, f, finder)
		}
	}}
}

// containsVarying is strings.Contains, which searches many rows at once when they share a literal, as in a loop over a list.
//
//go:noinline
func containsVarying(name string) *Op {
	return &Op{Name: name, Flags: Costly, Out: []Class{Bool}, StartTest: func(*Task) Test {
		finders := recent[*scan.Finder]{make: scan.NewFinder}
		var scratch search
		return func(s *Site, sel []int32, f Fork) (n int) {
			a, b := s.a.lanes(), s.b.lanes()
			if b.stride == 0 && len(sel) >= manyRows {
				return scratch.deal(s, s.a, sel, f, finders.get(get[string](b, 0)))
			}
			for k, i := range sel {
				n = f.deal(k, n, i, strings.Contains(get[string](a, i), get[string](b, i)))
			}
			return n
		}
	}}
}

// locating makes an operation that finds its second argument, a String or an Int that is a byte,
// in its first. It passes use the offset for each of sel, or -1.
//
//go:noinline
func locating(name string, sought Class, use func(s *Site, sel []int32, offsets []int), out ...Class) *Op {
	return &Op{Name: name, Flags: Costly, Out: out, Start: func(*Task) Kernel {
		finders := recent[*scan.Finder]{make: scan.NewFinder}
		var in rows
		var offsets []int
		return func(s *Site, sel []int32) {
			a, b := s.a.lanes(), s.b.lanes()
			offsets = column.Scratch(offsets, len(sel))
			switch {
			case b.stride == 0 && len(sel) >= manyRows:
				values, _ := in.of(s, s.a, sel)
				if sought == String {
					finders.get(get[string](b, 0)).IndexEach(offsets, values)
				} else {
					finders.get(unsafe.String((*byte)(b.data), 1)).IndexEach(offsets, values)
				}
			case sought == String:
				for k, i := range sel {
					offsets[k] = strings.Index(get[string](a, i), get[string](b, i))
				}
			default:
				for k, i := range sel {
					offsets[k] = strings.IndexByte(get[string](a, i), get[byte](b, i))
				}
			}
			use(s, sel, offsets)
		}
	}}
}

// locatingAny is locating for strings.IndexAny.
//
//go:noinline
func locatingAny(name string, use func(s *Site, sel []int32, offsets []int), out Class) *Op {
	return &Op{Name: name, Flags: Costly, Out: []Class{out}, Start: func(*Task) Kernel {
		suspects := recent[*scan.Set]{make: suspectsOf}
		var offsets []int
		return func(s *Site, sel []int32) {
			a, b := s.a.lanes(), s.b.lanes()
			offsets = column.Scratch(offsets, len(sel))
			var suspect *scan.Set
			if b.stride == 0 {
				suspect = suspects.get(get[string](b, 0))
			}
			for k, i := range sel {
				text, at := get[string](a, i), 0
				if suspect != nil {
					at = suspect.Index(text)
				}
				switch {
				case at == len(text):
					at = -1
				case suspect == nil || text[at] >= utf8.RuneSelf:
					at = strings.IndexAny(text, get[string](b, i))
				}
				offsets[k] = at
			}
			use(s, sel, offsets)
		}
	}}
}

func giveFound(s *Site, sel []int32, offsets []int) {
	r := s.r.lanes()
	for k, i := range sel {
		set(r, i, offsets[k] >= 0)
	}
}

func giveOffsets(s *Site, sel []int32, offsets []int) { scatter(s.r, offsets, sel) }

func cutAt(s *Site, sel []int32, offsets []int) {
	a, b, before := s.binary()
	after, found := s.Out[1].lanes(), s.Out[2].lanes()
	for k, i := range sel {
		text, skip, at := get[string](a, i), len(get[string](b, i)), offsets[k]
		if set(found, i, at >= 0); at < 0 {
			at, skip = len(text), 0
		}
		set(before, i, text[:at])
		set(after, i, text[at+skip:])
	}
}

func lastIndex(s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		if text, want := get[string](a, i), get[string](b, i); len(want) == 1 {
			set(r, i, lastByte(text, want[0]))
		} else {
			set(r, i, strings.LastIndex(text, want))
		}
	}
}

func lastIndexByte(s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		set(r, i, lastByte(get[string](a, i), get[byte](b, i)))
	}
}

// lastByte is strings.LastIndexByte sixteen bytes at a time, as a loop that stops at varying places is mispredicted.
func lastByte(text string, want byte) int {
	matches := func(at int) uint64 {
		word := *(*uint64)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at)) ^ ones*uint64(want)
		return ^(word&(ones*0x7f) + ones*0x7f | word) & (ones * 0x80)
	}
	end := len(text)
	for ; end >= 2*wordSize; end -= 2 * wordSize {
		if early, late := matches(end-2*wordSize), matches(end-wordSize); early|late != 0 {
			return end - 2*wordSize - 1 + max(bits.Len64(early)/8, (wordSize+bits.Len64(late)/8)&-count(late != 0))
		}
	}
	return strings.LastIndexByte(text[:end], want)
}
