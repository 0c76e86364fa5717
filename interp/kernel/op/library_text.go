package op

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"reflect"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/gospark/gospark/rdd/logtext"
	"github.com/gospark/gospark/rdd/scan"
)

// ones has a one in each byte.
const ones = 0x0101010101010101

func stringFunction(name string) *Op {
	switch name {
	case "strings.Contains":
		return containsVarying(name)
	case "strings.HasPrefix":
		return test(name, Costly, atStart.test)
	case "strings.HasSuffix":
		return test(name, Costly, atEnd.test)
	case "strings.TrimPrefix":
		return plain(name, Costly, atStart.trim, String)
	case "strings.TrimSuffix":
		return plain(name, Costly, atEnd.trim, String)
	case "strings.CutPrefix":
		return plain(name, Costly, atStart.trim, String, Bool)
	case "strings.CutSuffix":
		return plain(name, Costly, atEnd.trim, String, Bool)
	case "strings.Trim":
		return trimming(name, strings.Trim, true, true)
	case "strings.TrimLeft":
		return trimming(name, strings.TrimLeft, true, false)
	case "strings.TrimRight":
		return trimming(name, strings.TrimRight, false, true)
	case "strings.Index":
		return locating(name, String, giveOffsets, Int)
	case "strings.IndexByte":
		return locating(name, Int, giveOffsets, Int)
	case "strings.IndexAny":
		return locatingAny(name, giveOffsets, Int)
	case "strings.ContainsAny":
		return locatingAny(name, giveFound, Bool)
	case "strings.LastIndex":
		return plain(name, Costly, lastIndex, Int)
	case "strings.LastIndexByte":
		return plain(name, Costly, lastIndexByte, Int)
	case "strings.Cut":
		return locating(name, String, cutAt, String, String, Bool)
	case "strings.ToLower":
		return changeCase(name, 'A', strings.ToLower)
	case "strings.ToUpper":
		return changeCase(name, 'a', strings.ToUpper)
	case "strings.Fields":
		return Split(name)
	case "strings.Split":
		return apply2(name, Fresh|Costly, strings.Split)
	case "strings.SplitN":
		return plain(name, Fresh|Costly, func(s *Site, sel []int32) {
			a, b, r := s.binary()
			for _, i := range sel {
				set(r, i, strings.SplitN(get[string](a, i), get[string](b, i), get[int](s.In[2].lanes(), i)))
			}
		}, Slice)
	case "strings.Repeat":
		return plain(name, Panics|Costly, func(s *Site, sel []int32) {
			a, b, r := s.binary()
			for _, i := range sel {
				text, n := get[string](a, i), get[int](b, i)
				if n > 0 && len(text) <= math.MaxInt/n {
					s.Task.spend(n * len(text))
				}
				set(r, i, strings.Repeat(text, n))
			}
		}, String)
	case "strings.Join":
		return plain(name, Reads|Costly, join, String)
	case "strings.ReplaceAll":
		return plain(name, Costly, replace, String)
	case "(*strings.Builder).WriteString":
		return writeTo(name, []Class{Int, Interface}, func(buf []byte, text string) []byte { return append(buf, text...) }, func(text string) int { return len(text) })
	case "(*strings.Builder).WriteRune":
		return writeTo(name, []Class{Int, Interface}, utf8.AppendRune, func(rune) int { return utf8.UTFMax })
	case "(*strings.Builder).WriteByte":
		return writeTo(name, []Class{Interface}, func(buf []byte, c byte) []byte { return append(buf, c) }, func(byte) int { return 1 })
	case "unicode.IsLetter":
		return runeClass(name, unicode.IsLetter)
	case "unicode.IsDigit":
		return runeClass(name, unicode.IsDigit)
	case "unicode.IsSpace":
		return runeClass(name, unicode.IsSpace)
	case "unicode.IsUpper":
		return runeClass(name, unicode.IsUpper)
	case "unicode.IsLower":
		return runeClass(name, unicode.IsLower)
	case "unicode.IsPunct":
		return runeClass(name, unicode.IsPunct)
	case "crypto/md5.Sum":
		return digest(name, md5.Sum)
	case "crypto/sha1.Sum":
		return digest(name, sha1.Sum)
	case "crypto/sha256.Sum256":
		return digest(name, sha256.Sum256)
	case "regexp.Compile":
		return remembering(name, 0, regexp.Compile)
	case "regexp.MustCompile":
		return &Op{Name: name, Flags: Panics | Costly, Out: []Class{Pointer}, Start: func(*Task) Kernel {
			compiled := recent[*regexp.Regexp]{make: regexp.MustCompile}
			return apply1(name, 0, compiled.get).Run
		}}
	}
	return nil
}

// builder has the layout of strings.Builder.
type builder struct {
	self unsafe.Pointer
	buf  []byte
}

// writeTo is a method of strings.Builder that grows its buffer in the arena.
//
//go:noinline
func writeTo[A any](name string, results []Class, appendTo func([]byte, A) []byte, most func(A) int) *Op {
	return onSlice(name, Panics|Reads|Writes, reflect.TypeFor[byte](), func(s *Site, sel []int32) {
		a, b, r := s.binary()
		errs := s.Out[len(s.Out)-1].lanes()
		for _, i := range sel {
			to, x := get[*builder](a, i), get[A](b, i)
			if to.self != unsafe.Pointer(to) {
				(*strings.Builder)(unsafe.Pointer(to)).Grow(0) // marks it, or panics if it is a copy
			}
			before := len(to.buf)
			if n := before + most(x); n > cap(to.buf) {
				n = max(2*n, 64)
				to.buf = append(unsafe.Slice((*byte)(s.pool.alloc(n)), n)[:0], to.buf...)
			}
			if to.buf = appendTo(to.buf, x); len(s.Out) > 1 {
				set(r, i, len(to.buf)-before)
			}
			set(errs, i, Words{})
		}
	}, results...)
}

//go:noinline
func digest[D any](name string, sum func([]byte) D) *Op {
	return onSlice(name, Reads|Fresh|Costly, reflect.TypeFor[D](), func(s *Site, sel []int32) {
		a, r := s.unary()
		for _, i := range sel {
			d := (*D)(s.pool.alloc(1))
			*d = sum(get[[]byte](a, i))
			set(r, i, d)
		}
	}, Pointer)
}

// runeClass looks ASCII up in a table, which needs no branch.
//
//go:noinline
func runeClass(name string, is func(rune) bool) *Op {
	var ascii [utf8.RuneSelf]bool
	for c := range ascii {
		ascii[c] = is(rune(c))
	}
	return test(name, 0, func(s *Site, sel []int32, f Fork) (n int) {
		a := s.a.lanes()
		for k, i := range sel {
			if c := get[uint](a, i); c < utf8.RuneSelf {
				n = f.deal(k, n, i, ascii[c])
			} else {
				n = f.deal(k, n, i, is(rune(c)))
			}
		}
		return n
	})
}

// changeCase flips the 26 letters from first in ASCII text, eight at a time, and leaves other text to general.
//
//go:noinline
func changeCase(name string, first byte, general func(string) string) *Op {
	return plain(name, Costly, func(s *Site, sel []int32) {
		a, r := s.unary()
		if len(sel) >= manyRows && !s.Task.keep {
			sel = changeShort(s, sel, first)
		}
		for _, i := range sel {
			text := get[string](a, i)
			buf := appendText(s.Task.open(len(text)+wordSize), text)
			padded := append(buf, make([]byte, wordSize)...)
			var all, flipped uint64
			for at := 0; at < len(text); at += wordSize {
				word := binary.LittleEndian.Uint64(padded[at:])
				flips := caseBits(word, first)
				binary.LittleEndian.PutUint64(padded[at:], word^flips)
				all, flipped = all|word, flipped|flips
			}
			switch {
			case all&(ones*utf8.RuneSelf) != 0:
				text = general(text)
			case flipped != 0:
				text = s.Task.close(buf)
			}
			set(r, i, text)
		}
	}, String)
}

// changeShort is changeCase for the lanes that hold a word of ASCII, with no branch on its length or its case. It returns the others.
//
//go:nocheckptr
func changeShort(s *Site, sel []int32, first byte) (others []int32) {
	a, r := s.unary()
	others, _ = s.scratch(len(sel))
	room := len(sel)*scan.CellBytes + 1
	buf, used, n := s.Task.open(room)[:room], 0, 0
	for _, i := range sel {
		if text := get[string](a, i); scan.Loadable(text) {
			if cell := scan.LoadCell(text); (cell.Lo|cell.Hi)&(ones*utf8.RuneSelf) == 0 {
				*(*scan.Cell)(unsafe.Pointer(&buf[used])) = scan.Cell{Lo: cell.Lo ^ caseBits(cell.Lo, first), Hi: cell.Hi ^ caseBits(cell.Hi, first)}
				set(r, i, contents{unsafe.Pointer(&buf[used]), len(text)})
				used += len(text)
				continue
			}
		}
		others[n] = i
		n++
	}
	s.Task.close(buf[:used])
	return others[:n]
}

// caseBits returns the case bit of each of eight ASCII characters that is one of the 26 from first.
func caseBits(word uint64, first byte) uint64 {
	return (word + ones*uint64(0x80-first)) &^ (word + ones*uint64(0x80-first-26)) & (ones * 0x80) >> 2
}

// trimming drops ASCII characters itself, since trim would first make a table of its cutset for each row.
//
//go:noinline
func trimming(name string, trim func(text, cutset string) string, left, right bool) *Op {
	return &Op{Name: name, Flags: Costly, Out: []Class{String}, Start: func(*Task) Kernel {
		suspects := recent[*scan.Set]{make: suspectsOf}
		return func(s *Site, sel []int32) {
			a, b, r := s.binary()
			if b.stride != 0 || len(sel) < manyRows {
				for _, i := range sel {
					set(r, i, trim(get[string](a, i), get[string](b, i)))
				}
				return
			}
			suspect := suspects.get(get[string](b, 0))
			for _, i := range sel {
				text, dropped := get[string](a, i), byte(0)
				for left && text != "" && suspect.Has(text[0]) {
					text, dropped = text[1:], dropped|text[0]
				}
				for right && text != "" && suspect.Has(text[len(text)-1]) {
					text, dropped = text[:len(text)-1], dropped|text[len(text)-1]
				}
				if dropped >= utf8.RuneSelf {
					text = trim(get[string](a, i), get[string](b, 0))
				}
				set(r, i, text)
			}
		}
	}}
}

// suspectsOf returns the bytes that may be, or be part of, one of the characters.
func suspectsOf(characters string) *scan.Set {
	set := new(scan.Set)
	set.Add(utf8.RuneSelf, math.MaxUint8)
	for _, b := range []byte(characters) {
		set.Add(b, b)
	}
	return set
}

func join(s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		parts, separator := get[[]string](a, i), get[string](b, i)
		size := len(separator) * len(parts)
		for _, part := range parts {
			size += len(part)
		}
		buf := s.Task.open(size)
		for k, part := range parts {
			if k > 0 {
				buf = append(buf, separator...)
			}
			buf = append(buf, part...)
		}
		set(r, i, s.Task.close(buf))
	}
}

func replace(s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		text, old, with := get[string](a, i), get[string](b, i), get[string](s.In[2].lanes(), i)
		switch before, rest, found := strings.Cut(text, old); {
		case old == "":
			text = strings.ReplaceAll(text, old, with)
		case found:
			buf := s.Task.open(len(text) + 4*len(with))
			for found {
				buf = append(append(buf, before...), with...)
				before, rest, found = strings.Cut(rest, old)
			}
			text = s.Task.close(append(buf, before...))
		}
		set(r, i, text)
	}
}

func logFunction(name string) *Op {
	roomy := func(s string) int { return len(s) + 16 }
	switch name {
	case "gospark.Field":
		return apply2(name, Costly, logtext.Field)
	case "gospark.Route":
		return build1(name, 0, roomy, logtext.AppendRoute)
	case "gospark.Template":
		return build1(name, 0, roomy, logtext.AppendTemplate)
	case "gospark.Extract":
		return &Op{Name: name, Flags: Panics | Costly, Out: []Class{String}, Start: func(*Task) Kernel {
			return apply2(name, 0, new(logtext.Extractor).Extract).Run
		}}
	}
	return nil
}
