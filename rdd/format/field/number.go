package field

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"
)

var (
	errNumber   = errors.New("not a number")
	errFraction = errors.New("not a whole number; make the field a float64")
	errRange    = errors.New("out of the field's range")
	errBool     = errors.New("neither true nor false")

	// ErrSeparator is the error for a number such as 1,234, when the decimal mark is unknown.
	ErrSeparator = errors.New("its comma could mark decimals or thousands")
)

// QuickInt reads a plain integer that surely fits. If ok, it agrees with strconv.ParseInt in base 10.
func QuickInt(s string) (n int64, ok bool) {
	negative := len(s) > 1 && s[0] == '-'
	if negative {
		s = s[1:]
	}
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + int64(digit)
	}
	if negative {
		n = -n
	}
	return n, uint(len(s)-1) < IntegerBytes
}

// QuickFloat reads a plain decimal whose digits and scale are both exact in a float64, so
// that one division rounds it correctly. If ok with the mark '.', it agrees with strconv.ParseFloat.
func QuickFloat(s string, mark byte) (f float64, ok bool) {
	negative := len(s) > 1 && s[0] == '-'
	if negative {
		s = s[1:]
	}
	if uint(len(s)-1) >= 15 {
		return 0, false
	}
	n, i := int64(0), 0
	for ; i < len(s) && s[i]-'0' < 10; i++ {
		n = n*10 + int64(s[i]-'0')
	}
	f = float64(n)
	if i < len(s) {
		if s[i] != mark || i == len(s)-1 {
			return 0, false
		}
		scale := int64(1)
		for i++; i < len(s); i++ {
			if s[i]-'0' > 9 {
				return 0, false
			}
			n, scale = n*10+int64(s[i]-'0'), scale*10
		}
		f = float64(n) / float64(scale)
	}
	if negative {
		f = -f
	}
	return f, true
}

// ParseFloat reads a number as people write it, with or without separators of
// thousands. The decimal mark is '.', ',', or 0 if it is unknown.
func ParseFloat(s string, decimal byte) (float64, error) { return parseFloat(s, decimal, 64) }

func parseFloat(s string, decimal byte, bits int) (float64, error) {
	s, err := plainNumber(s, decimal, false)
	if err != nil {
		return 0, err
	}
	f, err := strconv.ParseFloat(s, bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, errRange
	case err != nil:
		return 0, errNumber
	}
	return f, nil
}

// ParseInt is ParseFloat for a number that is exactly an int64, as 12.0 and 1e3 are.
func ParseInt(s string, decimal byte) (int64, error) {
	if n, ok := QuickInt(s); ok {
		return n, nil
	}
	size, negative, err := parseWhole(s, decimal)
	switch {
	case err != nil:
		return 0, err
	case negative && size <= 1<<63:
		return -int64(size), nil
	case size > math.MaxInt64:
		return 0, errRange
	}
	return int64(size), nil
}

func parseWhole(s string, decimal byte) (size uint64, negative bool, err error) {
	if s, err = plainNumber(s, decimal, true); err != nil {
		return 0, false, err
	}
	if s, negative = strings.CutPrefix(s, "-"); !negative {
		s = strings.TrimPrefix(s, "+")
	}
	base := 16
	digits, hex := strings.CutPrefix(s, "0x")
	if !hex {
		base = 10
		if digits, err = wholeDigits(s); err != nil {
			return 0, false, err
		}
	}
	size, err = strconv.ParseUint(digits, base, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, false, errRange
	case err != nil:
		return 0, false, errNumber
	}
	return size, negative && size != 0, nil
}

// wholeDigits spells out an unsigned decimal's fraction and exponent, without rounding.
func wholeDigits(s string) (string, error) {
	shift := int64(0)
	if e := strings.IndexAny(s, "eE"); e >= 0 {
		var err error
		if shift, err = strconv.ParseInt(s[e+1:], 10, 32); err != nil && !errors.Is(err, strconv.ErrRange) {
			return "", errNumber
		}
		s = s[:e]
	}
	whole, part, _ := strings.Cut(s, ".")
	if !allDigits(whole) || !allDigits(part) || len(whole)+len(part) == 0 {
		return "", errNumber
	}
	if part = strings.TrimRight(part, "0"); part == "" && shift == 0 && whole != "" {
		return whole, nil
	}
	all := strings.TrimLeft(whole+part, "0")
	digits := strings.TrimRight(all, "0")
	switch shift += int64(len(all) - len(digits) - len(part)); {
	case digits == "":
		return "0", nil
	case shift < 0:
		return "", errFraction
	case shift > 20:
		return "", errRange
	}
	return digits + strings.Repeat("0", int(shift)), nil
}

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return false
		}
	}
	return true
}

// plainNumber respells a number with no separators of thousands and a decimal point.
func plainNumber(s string, decimal byte, whole bool) (string, error) {
	s = strings.TrimSpace(s)
	plain := true
	for i := range len(s) {
		c := s[i]
		plain = plain && c > '\'' && c < 0x80 && c != ',' && c != '_' && (c != '.' || decimal != ',' && strings.IndexByte(s[:i], '.') < 0)
	}
	if plain {
		return s, nil
	}
	s = strings.Map(func(r rune) rune {
		switch r {
		case '\u00a0', '\u202f', '\u2009', '\'', '’':
			return ' '
		case '−':
			return '-'
		}
		return r
	}, s)
	digits := strings.TrimLeft(s, "+-")
	sign := s[:len(s)-len(digits)]
	point, asPoint := ungroup(digits, ".", ",")
	comma, asComma := ungroup(digits, ",", ".")
	switch {
	case strings.Contains(s, "_"):
	case asPoint && asComma && point != comma && decimal == 0 && !whole:
		return "", ErrSeparator
	case asComma && (decimal == ',' || !asPoint && decimal == 0):
		return sign + comma, nil
	case asPoint && (decimal != ',' || !strings.Contains(s, ",")):
		return sign + point, nil
	}
	return "", errNumber
}

// ungroup reads s with the given decimal mark, and with spaces or group between thousands.
func ungroup(s, mark, group string) (string, bool) {
	whole, part, marked := strings.Cut(s, mark)
	if strings.ContainsAny(part, "., ") {
		return "", false
	}
	if strings.Contains(whole, " ") {
		group = " "
	}
	if groups := strings.Split(whole, group); len(groups) > 1 {
		for i, g := range groups {
			if !allDigits(g) || len(g) > 3 || i > 0 && len(g) < 3 || i == 0 && (g == "" || g[0] == '0') {
				return "", false
			}
		}
		whole = strings.Join(groups, "")
	}
	if marked {
		return whole + "." + part, true
	}
	return whole, true
}

// Symbol returns the first currency or percent sign in s, if there is one.
func Symbol(s string) string {
	for _, r := range s {
		if r == '%' || unicode.Is(unicode.Sc, r) {
			return string(r)
		}
	}
	return ""
}

// WithoutUnit takes the unit off a number such as -$5 or 12 ms.
func WithoutUnit(s, unit string) string {
	if number, found := strings.CutSuffix(s, unit); found {
		return strings.TrimSpace(number)
	}
	if number, found := strings.CutPrefix(s, "-"+unit); found {
		return "-" + strings.TrimSpace(number)
	}
	return strings.TrimSpace(strings.TrimPrefix(s, unit))
}

// ParseBool reads true and false, yes and no, on and off, their initials, and 1 and 0.
func ParseBool(s string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "true", "t", "yes", "y", "on", "1":
		return true, nil
	case "false", "f", "no", "n", "off", "0":
		return false, nil
	}
	return false, errBool
}

// IsPlaceholder reports whether s is a usual way to write that a number, time or boolean is missing.
func IsPlaceholder(s string) bool {
	switch s {
	case "-", "NA", "N/A", "n/a", "#N/A", "None", "nil", "<nil>":
		return true
	}
	return isNull(s)
}

func isNull(s string) bool { return s == "" || s == "null" || s == "NULL" || s == `\N` }
