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

// Sprintf is fmt.Sprintf of a fixed format, for arguments that are booleans, numbers
// and strings of unnamed types. It returns nil if the format does not simply take each in turn.
func Sprintf(format string, args []reflect.Type) *Op {
	verbs := regexp.MustCompile(`%%|%[-+# 0]*[0-9]{0,3}(\.[0-9]{0,3})?[a-zA-Z]|%`)
	var pieces []piece
	text, done := "", 0
	for _, at := range verbs.FindAllStringIndex(format, -1) {
		text, done = text+format[done:at[0]], at[1]
		switch verb := format[at[0]:at[1]]; {
		case verb == "%%":
			text += "%"
		case verb == "%" || len(pieces) == len(args):
			return nil
		default:
			pieces, text = append(pieces, piece{text, formatter(verb, args[len(pieces)])}), ""
		}
	}
	if len(pieces) != len(args) {
		return nil
	}
	tail := text + format[done:]
	return plain(fmt.Sprintf("sprintf %q %v", format, args), Costly, func(s *Site, sel []int32) {
		size := len(format) + 16*len(pieces)
		for _, i := range sel {
			buf := s.Task.open(size)
			for k := range pieces {
				buf = pieces[k].append(append(buf, pieces[k].text...), s.In[k].At(i))
			}
			buf = append(buf, tail...)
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
	case cell.Class == String && (letter == 's' || letter == 'v') && padded && !zeros:
		return func(buf []byte, p unsafe.Pointer) []byte {
			return pad(append(buf, *(*string)(p)...), len(buf), width, ' ')
		}
	case cell.Class == Int && (letter == 'd' || letter == 'v') && padded && (!unsigned(t) || cell.Narrow()):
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
