// Package jsonlex finds and checks the tokens of JSON text in place.
//
// It accepts what encoding/json does, up to maxDepth. Bytes that are not UTF-8
// are kept as they are. Each scanner takes the index at which a token starts,
// and returns the index after it or, with an error, that of the fault.
package jsonlex

import (
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/gospark/gospark/rdd/format/internal/swar"
)

// maxDepth is how deeply arrays and objects may nest.
const maxDepth = 1000

var (
	// ErrSyntax says that the byte at the returned index cannot be there.
	ErrSyntax = errors.New("invalid JSON")
	// ErrDepth says that a value nests more deeply than maxDepth.
	ErrDepth = fmt.Errorf("JSON nested more than %d deep", maxDepth)
)

// Explain words a scanner's error at index i of s.
func Explain(s string, i int, err error) error {
	switch {
	case !errors.Is(err, ErrSyntax):
		return err
	case i >= len(s):
		return errors.New("invalid JSON: the line ends too soon")
	}
	_, width := utf8.DecodeRuneInString(s[i:])
	return fmt.Errorf("invalid JSON: unexpected %q at column %d", s[i:i+width], i+1)
}

// Space skips white space.
func Space(s string, i int) int {
	for i < len(s) && s[i] <= ' ' && (s[i] == ' ' || s[i] == '\t' || s[i] == '\r' || s[i] == '\n') {
		i++
	}
	return i
}

// Is reports whether s has c at i.
func Is(s string, i int, c byte) bool { return i < len(s) && s[i] == c }

// StringBody scans from just after an opening quote to just after the closing one.
func StringBody(s string, i int) (end int, escaped bool, err error) {
	for {
		switch i = Plain(s, i, ' '); {
		case Is(s, i, '"'):
			return i + 1, escaped, nil
		case !Is(s, i, '\\'):
			return i, false, ErrSyntax
		case i+1 < len(s) && strings.IndexByte(`"\/bfnrt`, s[i+1]) >= 0:
			i += 2
		case codeUnit(s, i) >= 0:
			i += 6
		default:
			return i + 1, false, ErrSyntax
		}
		escaped = true
	}
}

// Plain skips to the next quote, backslash or byte that is less than below.
func Plain(s string, i int, below byte) int {
	const ones, highs = swar.Ones, swar.Highs
	for ; i+8 <= len(s); i += 8 {
		w := swar.Load(s[i : i+8])
		// A borrow can only flag bytes after a true stop.
		if stops := ((w - ones*uint64(below)) | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones)) &^ w & highs; stops != 0 {
			return i + bits.TrailingZeros64(stops)/8
		}
	}
	for i < len(s) && s[i] >= below && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

// codeUnit is the value of the \uXXXX at i, or is negative.
func codeUnit(s string, i int) rune {
	if i+6 > len(s) || s[i] != '\\' || s[i+1] != 'u' {
		return -1
	}
	unit, err := strconv.ParseUint(s[i+2:i+6], 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}

// Number scans a number, and tells whether it has neither a fraction nor an exponent.
func Number(s string, i int) (end int, integer bool, err error) {
	if Is(s, i, '-') {
		i++
	}
	if Is(s, i, '0') {
		i++
	} else if i, err = digits(s, i); err != nil {
		return i, false, err
	}
	whole := i
	if Is(s, i, '.') {
		if i, err = digits(s, i+1); err != nil {
			return i, false, err
		}
	}
	if Is(s, i, 'e') || Is(s, i, 'E') {
		if i++; Is(s, i, '+') || Is(s, i, '-') {
			i++
		}
		i, err = digits(s, i)
	}
	return i, i == whole, err
}

func digits(s string, start int) (int, error) {
	i := start
	for i < len(s) && s[i]-'0' < 10 {
		i++
	}
	if i == start {
		return i, ErrSyntax
	}
	return i, nil
}

// Keyword scans true, false or null.
func Keyword(s string, i int) (int, error) {
	for _, word := range [...]string{"true", "false", "null"} {
		if strings.HasPrefix(s[i:], word) {
			return i + len(word), nil
		}
	}
	return i, ErrSyntax
}

// Key scans a member's key and colon, up to the start of its value. The key keeps its escapes.
func Key(s string, i int) (key string, end int, err error) {
	if !Is(s, i, '"') {
		return "", i, ErrSyntax
	}
	if end, _, err = StringBody(s, i+1); err != nil {
		return "", end, err
	}
	key = s[i+1 : end-1]
	if end = Space(s, end); !Is(s, end, ':') {
		return "", end, ErrSyntax
	}
	return key, Space(s, end+1), nil
}

// Elements scans the array or object at i. It calls scan at the start of each
// value, with its key if it has one, to learn where that value ends.
func Elements(s string, i int, scan func(key string, at int) (int, error)) (end int, err error) {
	closer := s[i] + 2
	if i = Space(s, i+1); Is(s, i, closer) {
		return i + 1, nil
	}
	for {
		var key string
		if closer == '}' {
			if key, i, err = Key(s, i); err != nil {
				return i, err
			}
		}
		if i >= len(s) {
			return i, ErrSyntax
		}
		if i, err = scan(key, i); err != nil {
			return i, err
		}
		switch i = Space(s, i); {
		case Is(s, i, closer):
			return i + 1, nil
		case !Is(s, i, ','):
			return i, ErrSyntax
		}
		i = Space(s, i+1)
	}
}

// Value scans any value that lies inside depth arrays and objects.
func Value(s string, i, depth int) (end int, err error) {
	if i >= len(s) {
		return i, ErrSyntax
	}
	switch s[i] {
	case '"':
		end, _, err = StringBody(s, i+1)
	case 't', 'f', 'n':
		end, err = Keyword(s, i)
	case '{', '[':
		if depth >= maxDepth {
			return i, ErrDepth
		}
		return Elements(s, i, func(_ string, at int) (int, error) { return Value(s, at, depth+1) })
	default:
		end, _, err = Number(s, i)
	}
	return end, err
}

// Valid reports whether s is one value.
func Valid(s string) bool {
	end, err := Value(s, Space(s, 0), 0)
	return err == nil && Space(s, end) == len(s)
}

// Members yields the unescaped keys, if any, and the texts of the values of a valid array or object.
func Members(s string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		_, _ = Elements(s, 0, func(key string, at int) (int, error) {
			end, err := Value(s, at, 0)
			if err == nil && !yield(Unescape(key), s[at:end]) {
				err = ErrSyntax // only to stop
			}
			return end, err
		})
	}
}

// Unescape returns the text that the body of a string stands for.
func Unescape(body string) string {
	if strings.IndexByte(body, '\\') < 0 {
		return body
	}
	return string(AppendUnescaped(nil, body))
}

// AppendUnescaped appends the text that the body of a string stands for. It
// also reads the escapes that Go and web servers write (\x22, \a, \v,
// \U0001F600), and keeps a backslash that starts none.
func AppendUnescaped(dst []byte, body string) []byte {
	for {
		i := strings.IndexByte(body, '\\')
		if i < 0 || i == len(body)-1 {
			return append(dst, body...)
		}
		dst, body = append(dst, body[:i]...), body[i:]
		if r := codeUnit(body, 0); r >= 0 {
			if both := utf16.DecodeRune(r, codeUnit(body, 6)); both != utf8.RuneError {
				r, body = both, body[6:]
			}
			dst, body = utf8.AppendRune(dst, r), body[6:]
			continue
		}
		switch r, wide, rest, err := strconv.UnquoteChar(body, '"'); {
		case body[1] == '/':
			dst, body = append(dst, '/'), body[2:]
		case err != nil, body[1]-'0' < 10:
			dst, body = append(dst, '\\'), body[1:]
		case wide:
			dst, body = utf8.AppendRune(dst, r), rest
		default:
			dst, body = append(dst, byte(r)), rest
		}
	}
}
