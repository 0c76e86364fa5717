package kernel_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// The rest of this file is also typed into a session.

var (
	dottedQuad   = regexp.MustCompile(`\b\d{1,3}(\.\d{1,3}){3}\b`)
	scannerPaths = regexp.MustCompile(`(?i)wp-login|\.env|phpmyadmin`)
	owningTeam   = map[string]string{"checkout": "money", "billing": "money", "payments": "money", "search": "discovery", "catalog": "discovery", "gateway": "platform"}
	crawlerWords = []string{"bot", "spider", "crawl", "python-requests"}
	fillerWords  = map[string]struct{}{"for": {}, "in": {}, "to": {}, "at": {}, "on": {}, "the": {}}
)

// nthColumn returns the column of a line, counted from 0, or "" past its end.
func nthColumn(l, separator string, n int) string {
	columns := strings.Split(l, separator)
	if n >= len(columns) {
		return ""
	}
	return columns[n]
}

func numberOr(s string, fallback int) int {
	if n, err := strconv.Atoi(s); err == nil {
		return n
	}
	return fallback
}

func logfmtLookup(l, key string) (string, bool) {
	for l != "" {
		var word string
		word, l, _ = strings.Cut(l, " ")
		if k, v, _ := strings.Cut(word, "="); k == key {
			return v, true
		}
	}
	return "", false
}

type appEntry struct {
	level, service, message string
	ms                      int
}

func newAppEntry(l string) *appEntry {
	f := strings.SplitN(l, "\t", 5)
	if len(f) != 5 {
		return nil
	}
	return &appEntry{level: f[0], service: f[1], ms: numberOr(f[3], 0), message: f[4]}
}

func (e *appEntry) overBudget() bool {
	if e.service == "gateway" {
		return e.ms > 100
	}
	return e.ms > 400
}

// unseenClosures are like logClosures, but the compiler has not been tuned on them.
var unseenClosures = map[string][]named{
	"access.log": {
		{"crawler by word list", func(l string) bool {
			agent := strings.ToLower(nthColumn(l, `"`, 5))
			return slices.ContainsFunc(crawlerWords, func(w string) bool { return strings.Contains(agent, w) })
		}},
		{"scanner that got through", func(l string) bool { return scannerPaths.MatchString(l) && !strings.Contains(l, `" 404 `) }},
		{"class of status", func(l string) string {
			if status := nthColumn(l, " ", 8); len(status) == 3 {
				return status[:1] + "xx"
			}
			return "unknown"
		}},
		{"last octet hidden", func(l string) string {
			space := strings.Index(l, " ")
			if space < 0 {
				return l
			}
			return l[:strings.LastIndex(l[:space], ".")+1] + "0" + l[space:]
		}},
		{"section and kilobytes", func(l string) (string, int) {
			f := strings.Split(l, " ")
			if len(f) < 10 {
				return "", 0
			}
			section := strings.TrimPrefix(f[6], "/")
			if i := strings.IndexAny(section, "/?"); i != -1 {
				section = section[:i]
			}
			return "/" + section, (numberOr(f[9], 0) + 1023) / 1024
		}},
		{"depth of path", func(l string) int { return strings.Count(strings.TrimRight(nthColumn(l, " ", 6), "/"), "/") }},
		{"minute of the day", func(l string) (int, int) {
			clock := strings.SplitN(l, ":", 4)
			if len(clock) < 4 {
				return -1, 1
			}
			return numberOr(clock[1], 0)*60 + numberOr(clock[2], 0), 1
		}},
		{"weekday", func(l string) string {
			start := strings.IndexByte(l, '[') + 1
			if start == 0 || start+11 > len(l) {
				return ""
			}
			day, err := time.Parse("02/Jan/2006", l[start:start+11])
			if err != nil {
				return ""
			}
			return day.Weekday().String()
		}},
		{"search words unescaped", func(l string) []string {
			_, query, found := strings.Cut(l, "?q=")
			if !found {
				return nil
			}
			if end := strings.IndexAny(query, `& "`); end >= 0 {
				query = query[:end]
			}
			text, err := url.QueryUnescape(query)
			if err != nil {
				return nil
			}
			return strings.Fields(text)
		}},
		{"major version of Chrome", func(l string) int {
			i := strings.Index(l, "Chrome/")
			if i == -1 {
				return 0
			}
			version := 0
			for i += len("Chrome/"); i < len(l) && '0' <= l[i] && l[i] <= '9'; i++ {
				version = version*10 + int(l[i]-'0')
			}
			return version
		}},
		{"reordered as CSV", func(l string) string {
			f := strings.Fields(l)
			if len(f) < 10 {
				return ""
			}
			return strings.Join([]string{f[8], strings.TrimLeft(f[5], `"`), f[6], f[0]}, ",")
		}},
		{"signed in and refused", func(l string) bool {
			f := strings.Fields(l)
			if len(f) < 9 || f[2] == "-" {
				return false
			}
			switch f[8] {
			case "401", "403", "429":
				return true
			default:
				return false
			}
		}},
		{"sample by hash of client", func(l string) bool {
			hash := uint32(2166136261)
			for _, b := range []byte(nthColumn(l, " ", 0)) {
				hash = (hash ^ uint32(b)) * 16777619
			}
			return hash%100 < 5
		}},
	},
	"app.log": {
		{"over its budget", func(l string) bool { e := newAppEntry(l); return e != nil && e.overBudget() }},
		{"latency by team", func(l string) (string, int) {
			team, ok := owningTeam[nthColumn(l, "\t", 1)]
			if !ok {
				team = "unowned"
			}
			return team, numberOr(nthColumn(l, "\t", 3), 0)
		}},
		{"address in the message", func(l string) string { return dottedQuad.FindString(l) }},
		{"digits collapsed with a builder", func(l string) string {
			var b strings.Builder
			inNumber := false
			for _, r := range nthColumn(l, "\t", 4) {
				if !unicode.IsDigit(r) {
					b.WriteRune(r)
				} else if !inNumber {
					b.WriteByte('#')
				}
				inNumber = unicode.IsDigit(r)
			}
			return b.String()
		}},
		{"pairs of words", func(l string) []string {
			words := strings.Fields(nthColumn(l, "\t", 4))
			pairs := make([]string, 0, len(words))
			for i := 1; i < len(words); i++ {
				pairs = append(pairs, words[i-1]+" "+words[i])
			}
			return pairs
		}},
		{"longest word that matters", func(l string) string {
			longest := ""
			for w := range strings.FieldsSeq(l[strings.LastIndex(l, "\t")+1:]) {
				if _, filler := fillerWords[w]; !filler && len(w) > len(longest) {
					longest = w
				}
			}
			return longest
		}},
		{"band of fifty milliseconds", func(l string) string {
			low := numberOr(nthColumn(l, "\t", 3), 0) / 50 * 50
			return fmt.Sprintf("%04d-%04d ms", low, low+49)
		}},
		{"when the work began", func(l string) (time.Time, int) {
			f := strings.Split(l, "\t")
			if len(f) < 4 {
				return time.Time{}, 0
			}
			ended, _ := time.Parse("2006-01-02T15:04:05.000Z", f[2])
			ms := numberOr(f[3], 0)
			return ended.Add(-time.Duration(ms) * time.Millisecond), ms
		}},
		{"level in any case", func(l string) bool {
			return len(l) >= 5 && (strings.EqualFold(l[:5], "error") || strings.EqualFold(l[:5], "fatal"))
		}},
	},
	"events.jsonl": {
		{"JSON decoded user and status", func(l string) (string, int) {
			var e struct {
				User   string `json:"user"`
				Status int    `json:"status"`
			}
			if json.Unmarshal([]byte(l), &e) != nil {
				return "", 0
			}
			return e.User, e.Status
		}},
		{"JSON hour by position", func(l string) string {
			const prefix = `{"time":"`
			if !strings.HasPrefix(l, prefix) || len(l) < len(prefix)+13 {
				return ""
			}
			return strings.Replace(l[len(prefix):len(prefix)+13], "T", " ", 1) + ":00"
		}},
		{"JSON tags by hand", func(l string) []string {
			parts := strings.SplitN(l, `"tags":[`, 2)
			if len(parts) < 2 {
				return nil
			}
			list := strings.Split(parts[1], "]")[0]
			return strings.Split(strings.ReplaceAll(list, `"`, ""), ",")
		}},
		{"JSON escapes or other scripts", func(l string) bool {
			for i := 0; i < len(l); i++ {
				if l[i] == '\\' || l[i] >= 0x80 {
					return true
				}
			}
			return false
		}},
	},
	"events.logfmt": {
		{"logfmt method and path", func(l string) (string, string) {
			method, _ := logfmtLookup(l, "method")
			target, ok := logfmtLookup(l, "path")
			if !ok {
				target = "-"
			}
			return method, strings.ToLower(strings.Split(target, "?")[0])
		}},
		{"logfmt sorted keys", func(l string) string {
			var keys []string
			for _, word := range strings.Fields(l) {
				if eq := strings.IndexRune(word, '='); eq > 0 {
					keys = append(keys, word[:eq])
				}
			}
			sort.Strings(keys)
			return strings.Join(keys, " ")
		}},
		{"logfmt satisfaction score", func(l string) (string, int) {
			service, _ := logfmtLookup(l, "service")
			latency, _ := logfmtLookup(l, "latency_ms")
			switch ms := numberOr(latency, -1); {
			case ms < 0 || ms > 400:
				return service, 0
			case ms > 100:
				return service, 50
			}
			return service, 100
		}},
		{"logfmt pairs outside quotes", func(l string) int {
			pairs, quoted := 0, false
			for _, r := range l {
				if r == '"' {
					quoted = !quoted
				} else if r == '=' && !quoted {
					pairs++
				}
			}
			return pairs
		}},
	},
}
