package logtext

import "strings"

// Route returns a request's path without its query, and with ":id" for each
// segment that is a number, a UUID, a hash or a random token: "/users/42?x=1"
// is "/users/:id". An extension stays, so "/img/7.png" is "/img/:id.png".
func Route(path string) string { return rewritten(path, AppendRoute) }

// AppendRoute appends Route(path) to dst.
func AppendRoute(dst []byte, path string) []byte {
	copied, start, digits := 0, 0, false
	for i := 0; ; i++ {
		if i < len(path) && path[i] != '/' && path[i] != '?' && path[i] != '#' {
			digits = digits || isDigit(path[i])
			continue
		}
		if digits {
			if n := idLength(path[start:i]); n > 0 {
				dst = append(append(dst, path[copied:start]...), ":id"...)
				copied = start + n
			}
		}
		if i == len(path) || path[i] != '/' {
			return append(dst, path[copied:i]...)
		}
		start, digits = i+1, false
	}
}

// idLength returns how much of a segment, which holds a digit, is an identifier: all of it but an extension, or none.
func idLength(segment string) int {
	stem, extension, dotted := strings.Cut(segment, ".")
	if dotted && span(extension, isLetter) == 0 {
		return 0 // a version or an address
	}
	switch {
	case span(stem, isDigit) == len(stem),
		len(stem) == uuidLength && startsWithUUID(stem),
		len(stem) >= 7 && span(stem, isHex) == len(stem),
		len(stem) >= 12 && looksRandom(stem):
		return len(stem)
	}
	return 0
}

// looksRandom reports whether a word of s goes from digits to letters more often than names do.
func looksRandom(s string) bool {
	changes := 0
	for i := 1; i < len(s); i++ {
		if !isAlnum(s[i]) {
			changes = 0
		} else if isDigit(s[i-1]) && isLetter(s[i]) {
			if changes++; changes == 2 {
				return true
			}
		}
	}
	return false
}
