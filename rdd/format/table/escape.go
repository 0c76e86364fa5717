package table

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/gospark/gospark/rdd/format/internal/swar"
)

// Plain bytes are printable ASCII other than two that a format singles out, a and b.
// Cells are short, so testing a word at a time beats a call into vector code.

func isPlainWord(w uint64, a, b byte) bool {
	const ones = swar.Ones
	return (w|(w+ones)|(w-ones*' ')|(w^ones*uint64(a)-ones)|(w^ones*uint64(b)-ones))&swar.Highs == 0
}

// plainPrefix returns how many bytes at the start of s are plain.
func plainPrefix(s string, a, b byte) int {
	i := 0
	for i+8 <= len(s) && isPlainWord(swar.Load(s[i:]), a, b) {
		i += 8
	}
	for i < len(s) && s[i]-' ' < 0x7f-' ' && s[i] != a && s[i] != b {
		i++
	}
	return i
}

// appendPlain appends s if all of it is plain. It tests and copies by overlapping loads, with no loop over bytes.
func appendPlain(dst []byte, s string, a, b byte) (_ []byte, plain bool) {
	at, n := len(dst), len(s)
	dst = slices.Grow(dst, n+8)
	out, in := dst[at:at+n+8], unsafe.Slice(unsafe.StringData(s), n)
	var w uint64
	switch {
	case n >= 8:
		for i := 0; i < n-8; i += 8 {
			if w = binary.LittleEndian.Uint64(in[i:]); !isPlainWord(w, a, b) {
				return dst, false
			}
			binary.LittleEndian.PutUint64(out[i:], w)
		}
		w = binary.LittleEndian.Uint64(in[n-8:])
		binary.LittleEndian.PutUint64(out[n-8:], w)
	case n >= 4:
		head, tail := binary.LittleEndian.Uint32(in), binary.LittleEndian.Uint32(in[n-4:])
		binary.LittleEndian.PutUint32(out, head)
		binary.LittleEndian.PutUint32(out[n-4:], tail)
		w = uint64(head)<<32 | uint64(tail)
	case n > 0:
		out[0], out[n/2], out[n-1] = in[0], in[n/2], in[n-1]
		w = 'x'*(swar.Ones>>24<<24) | uint64(in[0])<<16 | uint64(in[n/2])<<8 | uint64(in[n-1])
	default:
		return dst, true
	}
	if !isPlainWord(w, a, b) {
		return dst, false
	}
	return dst[:at+n], true
}

func appendHex(dst []byte, r rune, digits int) []byte {
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		dst = append(dst, "0123456789abcdef"[r>>shift&15])
	}
	return dst
}

// EscapeInvalid spells each byte that is not part of UTF-8 as \xNN, for formats that can hold only Unicode.
// Unlike U+FFFD, that still tells which byte it was.
func EscapeInvalid(text []byte) []byte { return escapeInvalid(text, `\x`) }

func escapeInvalid(text []byte, prefix string) []byte {
	if utf8.Valid(text) {
		return text
	}
	var escaped []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			escaped = appendHex(append(escaped, prefix...), rune(text[0]), 2)
		} else {
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	return escaped
}

// AppendJSONString quotes s. Every control character is escaped, so that the line cannot drive a terminal.
// Unless KeepBytes is set, the string is that of EscapeInvalid.
func (p *Printer) AppendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	if dst, plain := appendPlain(dst, s, '"', '\\'); plain {
		return append(dst, '"')
	}
	for {
		plain := plainPrefix(s, '"', '\\')
		dst, s = append(dst, s[:plain]...), s[plain:]
		if s == "" {
			return append(dst, '"')
		}
		r, size := utf8.DecodeRuneInString(s)
		switch short := strings.IndexByte("\"\\\n\r\t\b\f", s[0]); {
		case short >= 0:
			dst = append(dst, '\\', `"\nrtbf`[short])
		case r < 0xa0 || r == '\u2028' || r == '\u2029':
			dst = appendHex(append(dst, `\u`...), r, 4)
		case size == 1 && !p.KeepBytes:
			dst = appendHex(append(dst, `\\x`...), rune(s[0]), 2)
		default:
			dst = append(dst, s[:size]...)
		}
		s = s[size:]
	}
}

// appendTSVText writes a cell with Go's escapes for backslashes and control characters.
func appendTSVText(dst []byte, s string) []byte {
	if dst, plain := appendPlain(dst, s, '\\', '\\'); plain {
		return dst
	}
	for {
		plain := plainPrefix(s, '\\', '\\')
		dst, s = append(dst, s[:plain]...), s[plain:]
		if s == "" {
			return dst
		}
		r, size := utf8.DecodeRuneInString(s)
		if i := strings.IndexByte("\\\n\r\t", s[0]); i >= 0 {
			dst = append(dst, '\\', `\nrt`[i])
		} else if r < utf8.RuneSelf {
			dst = appendHex(append(dst, `\x`...), r, 2)
		} else if r < 0xa0 {
			dst = appendHex(append(dst, `\u`...), r, 4)
		} else {
			dst = append(dst, s[:size]...)
		}
		s = s[size:]
	}
}

// appendCSVText writes a cell, quoted if it must be, and guarded if a spreadsheet would run it.
func appendCSVText(dst []byte, s string, separator byte) []byte {
	if s == "" {
		return dst
	}
	if first := s[0]; first >= '.' && first != '=' && first != '@' && s[len(s)-1] != ' ' {
		if dst, plain := appendPlain(dst, s, '"', separator); plain {
			return dst
		}
	}
	rest := s[plainPrefix(s, '"', separator):]
	quoted := s[0] == ' ' || s[len(s)-1] == ' ' ||
		rest != "" && (strings.ContainsAny(rest, "\"\r\n\t\x00") || strings.IndexByte(rest, separator) >= 0 || strings.HasPrefix(s, "\ufeff"))
	if quoted {
		dst = append(dst, '"')
	}
	if s[0] <= '@' && isFormula(strings.TrimLeft(s, "'")) {
		dst = append(dst, '\'')
	}
	if !quoted {
		return append(dst, s...)
	}
	for {
		before, after, found := strings.Cut(s, `"`)
		dst = append(append(dst, before...), '"')
		if !found {
			return dst
		}
		dst, s = append(dst, '"'), after
	}
}

// Unguard takes off the apostrophe that CSV output puts before a formula. Text that had
// apostrophes there already was given one more, so every cell comes back as it was.
func Unguard(cell string) string {
	if cell != "" && cell[0] == '\'' && isFormula(strings.TrimLeft(cell, "'")) {
		return cell[1:]
	}
	return cell
}

func isFormula(s string) bool {
	if s == "" || s == "-" {
		return false
	}
	return s[0] == '=' || s[0] == '@' || (s[0] == '+' || s[0] == '-') && !isDecimal(s[1:])
}

// isDecimal reports whether s is an unsigned number, such as 12, .5 or 1.5e-3.
func isDecimal(s string) bool {
	const digits = "0123456789"
	rest := strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(s, digits), "."), digits)
	if mantissa := s[:len(s)-len(rest)]; mantissa == "" || mantissa == "." {
		return false
	}
	if rest == "" {
		return true
	}
	exponent := rest[1:]
	if exponent != "" && (exponent[0] == '+' || exponent[0] == '-') {
		exponent = exponent[1:]
	}
	return rest[0]|0x20 == 'e' && exponent != "" && strings.TrimLeft(exponent, digits) == ""
}
