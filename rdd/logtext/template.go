package logtext

import "strings"

// mask stands for whatever varies. There is only one, because a hash can happen to look like a number.
const mask = "<*>"

// Template returns s with "<*>" for each number, address, identifier and time, so that like messages are equal.
func Template(s string) string { return rewritten(s, AppendTemplate) }

// AppendTemplate appends Template(s) to dst.
func AppendTemplate(dst []byte, s string) []byte {
	copied, masked := 0, false // s[copied:] is still to be appended, and follows a mask if masked
	mayHaveMail := strings.IndexByte(s, '@') >= 0
	for i := 0; i < len(s); {
		if !isAlnum(s[i]) {
			i++
			continue
		}
		start, end, variable := variablePart(s, i, copied)
		if mayHaveMail {
			if n := mailAddressLength(s[i:]); n > 0 {
				start, end, variable = i, i+n, true
			}
		}
		if variable {
			// The parts of a date, an address or a decimal number make one mask.
			if joined := masked && start-copied <= 1 && strings.Contains("-.:,/+_", s[copied:start]); !joined {
				dst = append(append(dst, s[copied:start]...), mask...)
			}
			copied, masked = end, true
		}
		i = end
	}
	return append(dst, s[copied:]...)
}

// variablePart looks at the word that starts at s[at]. It returns the extent
// to mask, which starts no earlier than floor, or else where the word ends.
func variablePart(s string, at, floor int) (start, end int, variable bool) {
	rest := s[at:]
	letters := span(rest, isLetter)
	word := rest[:letters+span(rest[letters:], isAlnum)]
	end = at + len(word)
	if end < len(s) {
		switch s[end] {
		case '-':
			if startsWithUUID(rest) {
				return at, at + uuidLength, true
			}
		case ':':
			if n := colonAddressLength(rest); n > 0 {
				return at, at + n, true
			}
		}
	}
	if letters == len(word) {
		if n := dateNameLength(rest, word); n > 0 {
			return at, at + n, true
		}
		return at, end, len(word) >= 8 && span(word, isHex) == len(word)
	}
	switch {
	case strings.HasSuffix(word, "Exception") || strings.HasSuffix(word, "Error"):
		return at, end, false
	case letters >= 3 && span(word, isHex) < letters && letters+span(word[letters:], isDigit) == len(word):
		return at + letters, end, true // a numbered name, such as worker12
	case at-2 >= floor && s[at-2:at] == "::" && (at == 2 || !isAlnum(s[at-3])):
		return at - 2, end, true
	case letters == 0 && at > floor && s[at-1] == '-' && (at == 1 || !isAlnum(s[at-2])):
		return at - 1, end, true // a negative number
	}
	return at, end, true
}

// mailAddressLength returns the length of the mail address that starts s, or 0.
func mailAddressLength(s string) int {
	const longest = 254
	inName := func(b byte) bool { return isAlnum(b) || b == '.' || b == '_' || b == '-' || b == '+' }
	s = s[:min(len(s), longest)]
	mailbox := span(s, inName)
	rest, ok := strings.CutPrefix(s[mailbox:], "@")
	if domain := strings.TrimRight(rest[:span(rest, inName)], ".-"); ok && strings.Contains(domain, ".") {
		return mailbox + 1 + len(domain)
	}
	return 0
}

// colonAddressLength returns the length of the IPv6 or hardware address that starts s, or 0.
func colonAddressLength(s string) int {
	const longest = 40
	n := span(s[:min(len(s), longest)], func(b byte) bool { return isHex(b) || b == ':' })
	if n < len(s) && isAlnum(s[n]) {
		return 0
	}
	address := strings.TrimRight(s[:n], ":")
	if strings.Count(address, ":") >= 5 || strings.Contains(address, "::") && strings.ContainsAny(address, "0123456789") {
		return len(address)
	}
	return 0
}

// dateNameLength returns the length of the names of days and months that start s and lead to a number, or 0.
func dateNameLength(s, word string) int {
	n := 0
	for range 2 {
		if !isDateName(word) {
			return 0
		}
		n += len(word)
		n += span(s[n:], func(b byte) bool { return b == ' ' || b == ',' || b == '/' || b == '-' })
		if n < len(s) && isDigit(s[n]) {
			return n
		}
		word = s[n : n+span(s[n:], isAlnum)]
	}
	return 0
}

func isDateName(word string) bool {
	if len(word) != 3 || word[0] > 'Z' {
		return false
	}
	at := strings.Index("JanFebMarAprMayJunJulAugSepOctNovDecMonTueWedThuFriSatSun", word)
	return at >= 0 && at%3 == 0
}
