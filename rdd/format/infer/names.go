package infer

import (
	"slices"
	"strings"
	"unicode"
)

// endsWith reports whether a key's last word, leaving aside any unit of time, is one of those given.
func endsWith(key string, endings ...string) bool {
	all := words(key)
	if n := len(all); n > 1 && slices.Contains([]string{"ms", "us", "ns", "millis", "nano", "unix", "utc"}, all[n-1]) {
		all = all[:n-1]
	}
	return len(all) > 0 && slices.Contains(endings, all[len(all)-1])
}

// words cuts a key at its punctuation and its humps, into lower case.
func words(key string) []string {
	var all []string
	for _, part := range strings.FieldsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes, start := []rune(part), 0
		for i := 1; i < len(runes); i++ {
			endsAcronym := i+2 < len(runes) && unicode.IsLower(runes[i+1])
			if unicode.IsUpper(runes[i]) && (!unicode.IsUpper(runes[i-1]) || endsAcronym) {
				all, start = append(all, strings.ToLower(string(runes[start:i]))), i
			}
		}
		all = append(all, strings.ToLower(string(runes[start:])))
	}
	return all
}

// goName returns the exported name that a Go programmer would give a key.
func goName(key string) string {
	const initialisms = " api cpu db dns gc html http https id ip json ok os pid rpc sku sql ssh tcp tls ttl udp uid uri url utc uuid xml "
	var name []rune
	for _, word := range words(key) {
		if strings.Contains(initialisms, " "+word+" ") {
			word = strings.ToUpper(word)
		}
		runes := []rune(word)
		runes[0] = unicode.ToUpper(runes[0])
		name = append(name, runes...)
	}
	name = slices.DeleteFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(name) == 0 || !unicode.IsUpper(name[0]) {
		return "X" + string(name)
	}
	return string(name)
}
