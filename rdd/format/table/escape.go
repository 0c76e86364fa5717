package table

import (
	"strings"
	"unicode/utf8"

	"github.com/gospark/gospark/rdd/format/internal/swar"
)

// plainPrefix returns how many bytes at the start of s are printable ASCII other than a and b.
// Cells are short, so testing a word at a time beats a call into vector code.
func plainPrefix(s string, a, b byte) int {
	const ones = swar.Ones
	i := 0
	for ; i+8 <= len(s); i += 8 {
		w := swar.Load(s[i:])
		if (w|(w+ones)|(w-ones*' ')|(w^ones*uint64(a)-ones)|(w^ones*uint64(b)-ones))&swar.Highs != 0 {
			break
		}
	}
	for i < len(s) && s[i]-' ' < 0x7f-' ' && s[i] != a && s[i] != b {
		i++
	}
	return i
}

func appendHex(dst []byte, r rune, digits int) []byte {
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		dst = append(dst, "0123456789abcdef"[r>>shift&15])
	}
	return dst
}

// appendTSVText writes a cell with Go's escapes for backslashes and control characters.
func appendTSVText(dst []byte, s string) []byte {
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
