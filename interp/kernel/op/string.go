package op

import (
	"reflect"
	"unicode/utf8"
	"unsafe"

	"github.com/gospark/gospark/rdd/scan"
)

// ByteAt is s[k].
func ByteAt() *Op { return plain("byteAt", Panics, byteAt, Int) }

func byteAt(s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		set(r, i, int(get[string](a, i)[get[int](b, i)]))
	}
}

// Substring is s[low:high].
func Substring() *Op { return plain("substring", Panics, substring, String) }

func substring(s *Site, sel []int32) {
	a, b, r := s.binary()
	c := s.In[2].lanes()
	for _, i := range sel {
		set(r, i, get[string](a, i)[get[int](b, i):get[int](c, i)])
	}
}

// NextRune gives the rune of a string at an offset, and the offset of the next.
func NextRune() *Op { return plain("nextRune", 0, nextRune, Int, Int) }

func nextRune(s *Site, sel []int32) {
	a, b, r := s.binary()
	next := s.Out[1].lanes()
	for _, i := range sel {
		text, at := get[string](a, i), get[int](b, i)
		if uint(at) < uint(len(text)) && text[at] < utf8.RuneSelf {
			set(r, i, int(text[at]))
			set(next, i, at+1)
			continue
		}
		c, width := utf8.DecodeRuneInString(text[at:])
		set(r, i, int(c))
		set(next, i, at+width)
	}
}

// appendText is append, with no branch on the length of a short string. It may overwrite buf's spare capacity.
//
//go:nocheckptr
//go:norace
func appendText(buf []byte, text string) []byte {
	const step = 16
	from, n := unsafe.Pointer(unsafe.StringData(text)), len(buf)
	if uint(len(text)-1) >= step || cap(buf)-n < step || !scan.WithinPage(from, step) {
		return append(buf, text...)
	}
	*(*[step]byte)(buf[n : n+step]) = *(*[step]byte)(from)
	return buf[:n+len(text)]
}

// Concat joins any number of strings.
func Concat() *Op { return plain("concat", Costly, concat, String) }

func concat(s *Site, sel []int32) {
	r := s.r.lanes()
	for _, i := range sel {
		n := 0
		for _, part := range s.In {
			n += len(get[string](part.lanes(), i))
		}
		buf := s.Task.open(n)
		for _, part := range s.In {
			buf = appendText(buf, get[string](part.lanes(), i))
		}
		set(r, i, s.Task.close(buf))
	}
}

// build1 makes an operation of a function that appends a string of about the given size.
//
//go:noinline
func build1[A any](name string, flags Flags, size func(A) int, appendTo func([]byte, A) []byte) *Op {
	return plain(name, flags|Costly, func(s *Site, sel []int32) {
		a, r := s.unary()
		for _, i := range sel {
			x := get[A](a, i)
			set(r, i, s.Task.close(appendTo(s.Task.open(size(x)), x)))
		}
	}, String)
}

func short[A any](A) int { return 32 }

// ConvertText returns the conversion between a string and an integer, a []byte or a []rune.
func ConvertText(from, to reflect.Type) *Op {
	switch {
	case to.Kind() == reflect.Slice && to.Elem().Kind() == reflect.Uint8:
		return onSlice("bytes", Fresh, to.Elem(), toBytes, Slice)
	case to.Kind() == reflect.Slice:
		return onSlice("runes", Fresh, to.Elem(), toRunes, Slice)
	case from.Kind() != reflect.Slice:
		return build1("string(rune)", 0, short, func(buf []byte, c int) []byte {
			if c != int(rune(c)) {
				c = utf8.RuneError
			}
			return utf8.AppendRune(buf, rune(c))
		})
	case from.Elem().Kind() == reflect.Uint8:
		return build1("string(bytes)", Reads, func(b []byte) int { return len(b) }, func(buf, b []byte) []byte { return append(buf, b...) })
	}
	return build1("string(runes)", Reads, func(runes []rune) int { return len(runes) + 8 }, func(buf []byte, runes []rune) []byte {
		for _, c := range runes {
			buf = utf8.AppendRune(buf, c)
		}
		return buf
	})
}

func toBytes(s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		text := get[string](a, i)
		bytes := unsafe.Slice((*byte)(s.pool.alloc(len(text))), len(text))
		copy(bytes, text)
		set(r, i, bytes)
	}
}

func toRunes(s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		text := get[string](a, i)
		n := utf8.RuneCountInString(text)
		runes := unsafe.Slice((*rune)(s.pool.alloc(n)), n)[:0]
		for _, c := range text {
			runes = append(runes, c)
		}
		set(r, i, runes)
	}
}
