package transcript

import "strings"

// Words splits a line as a POSIX shell would, with quotes and backslashes but
// no expansion. plain is false if a quote is left open, or if a shell would do
// more than split: pipe, redirect or substitute.
func Words(line string) (words []string, plain bool) {
	var word []byte
	var quote byte
	inWord, plain := false, true
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == quote && quote != 0:
			quote = 0
		case c == '\\' && i+1 < len(line) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", line[i+1]) >= 0):
			i++
			word, inWord = append(word, line[i]), true
		case quote != 0:
			word = append(word, c)
		case c == '\'' || c == '"':
			quote, inWord = c, true
		case c == ' ' || c == '\t':
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
		default:
			plain = plain && strings.IndexByte("|&;<>$`", c) < 0
			word, inWord = append(word, c), true
		}
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, plain && quote == 0
}

// quoted returns a word as Words, or a shell, would read it back.
func quoted(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\n'\"\\|&;<>$`()*?[]{}#") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
