package op

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// piece is a stretch of a format: some text, and then one verb.
type piece struct {
	text   string
	append func(buf []byte, lane unsafe.Pointer) []byte
}

// Verbs cuts a format into its verbs and the texts around them, of which there is one
// more. It reports false if the verbs do not simply take the operands in turn.
func Verbs(format string) (verbs, texts []string, ok bool) {
	texts, done := []string{""}, 0
	for _, at := range regexp.MustCompile(`%%|%[-+# 0]*[0-9]{0,3}(\.[0-9]{0,3})?[a-zA-Z]|%`).FindAllStringIndex(format, -1) {
		texts[len(verbs)] += format[done:at[0]]
		switch done = at[1]; format[at[0]:done] {
		case "%":
			return nil, nil, false
		case "%%":
			texts[len(verbs)] += "%"
		default:
			verbs, texts = append(verbs, format[at[0]:done]), append(texts, "")
		}
	}
	texts[len(verbs)] += format[done:]
	return verbs, texts, true
}

// Sprintf is fmt.Sprintf of the format that has the given Verbs, for operands that are booleans, numbers and strings.
//
//go:noinline
func Sprintf(verbs, texts []string, operands []reflect.Type) *Op {
	pieces := make([]piece, len(verbs))
	for k, verb := range verbs {
		pieces[k] = piece{texts[k], formatter(verb, operands[k])}
	}
	tail := texts[len(verbs)]
	return plain(fmt.Sprintf("sprintf %q %q %v", verbs, texts, operands), Costly, func(s *Site, sel []int32) {
		size := len(tail) + 32*len(pieces)
		for _, i := range sel {
			buf := s.Task.open(size)
			for k := range pieces {
				buf = pieces[k].append(appendText(buf, pieces[k].text), s.In[k].At(i))
			}
			buf = appendText(buf, tail)
			set(s.r.lanes(), i, s.Task.close(buf))
			size = max(len(buf)+16, size-size/8)
		}
	}, String)
}

func formatter(verb string, t reflect.Type) func([]byte, unsafe.Pointer) []byte {
	letter, flags := verb[len(verb)-1], verb[1:len(verb)-1]
	width, err := strconv.Atoi(flags)
	padded := flags == "" || err == nil && !strings.HasPrefix(flags, "+") && !strings.HasPrefix(flags, "-0")
	cell, zeros := CellsOf(t)[0], strings.HasPrefix(flags, "0")
	switch {
	case cell.Class == String && (letter == 's' || letter == 'v') && flags == "":
		return func(buf []byte, p unsafe.Pointer) []byte { return appendText(buf, *(*string)(p)) }
	case cell.Class == String && (letter == 's' || letter == 'v') && padded && !zeros:
		return func(buf []byte, p unsafe.Pointer) []byte {
			return pad(append(buf, *(*string)(p)...), len(buf), width, ' ')
		}
	case cell.Class == Int && (letter == 'd' || letter == 'v') && padded && !pastInt(t):
		return func(buf []byte, p unsafe.Pointer) []byte {
			n := *(*int64)(p)
			switch {
			case zeros && n < 0:
				return fmt.Appendf(buf, verb, n)
			case zeros:
				return pad(strconv.AppendInt(buf, n, 10), len(buf), width, '0')
			}
			return pad(strconv.AppendInt(buf, n, 10), len(buf), width, ' ')
		}
	case t.Kind() == reflect.Float64 && letter == 'f' && strings.HasPrefix(flags, "."):
		precision, _ := strconv.Atoi(flags[1:])
		return func(buf []byte, p unsafe.Pointer) []byte {
			return strconv.AppendFloat(buf, *(*float64)(p), 'f', precision, 64)
		}
	}
	return func(buf []byte, p unsafe.Pointer) []byte {
		v := reflect.New(t)
		cell.Write(v.UnsafePointer(), p)
		return fmt.Appendf(buf, verb, v.Elem().Interface())
	}
}

// pad widens buf[start:] to a number of runes: on the left, or on the right if that is negative.
func pad(buf []byte, start, width int, with byte) []byte {
	if width == 0 {
		return buf
	}
	end := len(buf)
	missing := max(width, -width) - utf8.RuneCount(buf[start:])
	for range missing {
		buf = append(buf, with)
	}
	if width > 0 && missing > 0 {
		copy(buf[start+missing:], buf[start:end])
		for k := range missing {
			buf[start+k] = with
		}
	}
	return buf
}
