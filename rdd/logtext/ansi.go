package logtext

import "strings"

const escape = 0x1b

// StripANSI returns s without its terminal escape sequences: colours, cursor movements, titles and links.
func StripANSI(s string) string {
	if strings.IndexByte(s, escape) < 0 {
		return s
	}
	return rewritten(s, AppendStripANSI)
}

// AppendStripANSI appends StripANSI(s) to dst.
func AppendStripANSI(dst []byte, s string) []byte {
	for {
		at := strings.IndexByte(s, escape)
		if at < 0 {
			return append(dst, s...)
		}
		dst = append(dst, s[:at]...)
		s = s[at+1:]
		s = s[sequenceLength(s):]
	}
}

// sequenceLength returns how much of s, which follows an escape character, belongs to it, as ECMA-48 lays sequences out.
func sequenceLength(s string) int {
	if s == "" {
		return 0
	}
	n, lastInside := 0, byte(0x2f)
	switch s[0] {
	case '[':
		n, lastInside = 1, 0x3f
	case ']', 'P', 'X', '^', '_': // a string, ended by a bell or by another sequence
		if end := strings.IndexAny(s, "\a\x1b\n"); end >= 0 && s[end] == '\a' {
			return end + 1
		} else if end >= 0 && s[end] == escape {
			return end
		}
	}
	n += span(s[n:], func(b byte) bool { return b >= 0x20 && b <= lastInside })
	if n < len(s) && s[n] > lastInside && s[n] < 0x7f {
		n++
	}
	return n
}
