package infer

import (
	"regexp"
	"slices"
	"strings"
)

// levelFamilies has a line for each set of levels. Most logs use the first; one that uses a word of another may use the rest of it.
// Words in lower case are spelt in the log's case. The others are too common in messages to be levels in any spelling but theirs.
const levelFamilies = `trace debug info notice warn warning error severe crit critical alert emerg fatal panic
trc dbg inf wrn err ftl
verbose information emergency
LOG DETAIL HINT QUERY CONTEXT STATEMENT LOCATION
CONFIG FINE FINER FINEST
SUCCESS AUDIT
System Note`

func isLevel(word string) bool {
	return slices.ContainsFunc(strings.Fields(levelFamilies), func(level string) bool { return level == word || level == strings.ToLower(word) })
}

// A spelling makes a pattern of levels in lower case that are joined by bars.
type spelling func(levels string) string

func lowerCase(levels string) string { return levels }
func anyCase(levels string) string   { return "(?i:" + levels + ")" }

// levelWords matches the levels of the first family, and of the others that are used.
func levelWords(spell spelling, used func(family string) bool) string {
	var families []string
	for family := range strings.SplitSeq(strings.ReplaceAll(levelFamilies, " ", "|"), "\n") {
		if family == strings.ToLower(family) {
			family = spell(family)
		}
		if families == nil || used(family) {
			families = append(families, family)
		}
	}
	return strings.Join(families, "|")
}

func everyFamily(string) bool { return true }

// levelGroup matches one of the words, or a grade of it such as trace3.
func levelGroup(words string) string { return `(?P<level>(?:` + words + `)\d?)\b` }

// levelAfter returns a pattern for the level that follows head, with whatever stands between them, or "" if the lines have none.
// It is optional, so that a record with no level, or with one that is not known, is still a record.
func levelAfter(head string, lines []string) string {
	const (
		lead, closer = `[\s:|,.(<\[\]-]+`, `(?: *[\])>])?`
		words        = `(?:` + wordPattern + ` +){0,3}?` + wordPattern
	)
	source := "(?P<source>"
	if strings.Contains(head, source) {
		source = "(?P<origin>"
	}
	// A layout is what stands around the level, and a spelling that it needs, if any.
	type layout struct {
		before, after string
		spell         spelling
	}
	heads, best, most := levelHeads(head, lines), layout{}, 0
	consider := func(least int, layouts ...layout) {
		for _, l := range layouts {
			spellings := []spelling{strings.ToUpper, lowerCase, anyCase}
			if l.spell != nil {
				spellings = []spelling{l.spell}
			}
			for _, l.spell = range spellings {
				// A later layout is easier to match by chance, so it must read clearly more.
				if needed := max(least, most+most/50+1); needed <= len(heads) {
					if n := countMatches("^"+l.before+levelGroup(levelWords(l.spell, everyFamily))+l.after, heads); n >= needed {
						best, most = l, n
					}
				}
			}
		}
	}
	consider(len(heads)-len(heads)/10,
		layout{`:? +`, `[ /]+` + source + `[^\s\[\]]+)\]`, strings.ToUpper}, // [time INFO source]
		layout{lead, closer, nil},
		layout{` *\[` + source + `[^\[\]]*?)[\s:|/]+`, ` *\]`, nil}, // [source:info]
		layout{`(?:[\s:|,-]*` + source + words + `))??` + lead, closer, strings.ToUpper},
		layout{`(?:[\s:|,-]*` + source + wordPattern + `))??` + lead, closer, nil},
	)
	if most == 0 {
		// Where few lines have a level, it must stand out from a message's first word.
		consider(1, layout{lead, closer, strings.ToUpper}, layout{lead, `(?: *\]|:)`, anyCase})
	}
	if most == 0 {
		return ""
	}
	return "(?:" + best.before + levelGroup(levelWords(best.spell, usedIn(lines))) + best.after + ")?"
}

// levelHeads returns what follows head in some of the lines, up to where the message surely starts.
// That may be on the next line, as in the logs of java.util.logging.
func levelHeads(head string, lines []string) (heads []string) {
	re := regexp.MustCompile(head)
	for _, i := range probeIndexes(len(lines)) {
		at := re.FindStringIndex(headOf(lines[i]))
		if at == nil {
			continue
		}
		rest := lines[i][at[1]:]
		if len(rest) < headBytes && i+1 < len(lines) && !re.MatchString(headOf(lines[i+1])) {
			rest += "\n" + headOf(lines[i+1])
		}
		heads = append(heads, headOf(rest))
	}
	return heads
}

// usedIn returns a test of whether the lines have any word of a family.
func usedIn(lines []string) func(family string) bool {
	seen := map[string]bool{}
	for _, line := range lines {
		for word := range strings.FieldsFuncSeq(headOf(line), func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' }) {
			seen[word] = true
		}
	}
	return func(family string) bool {
		re := regexp.MustCompile("^(?:" + family + ")$")
		for word := range seen {
			if re.MatchString(word) {
				return true
			}
		}
		return false
	}
}
