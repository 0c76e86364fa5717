package kernel_test

import (
	"fmt"
	"math"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// The rest of this file is also typed into a session.

var (
	tookPattern  = regexp.MustCompile(`after (\d+) ms calling (\S+)`)
	digitRuns    = regexp.MustCompile(`[0-9]+`)
	severityRank = map[string]int{"DEBUG": 0, "INFO": 1, "WARN": 2, "ERROR": 3}
	assetEndings = []string{".css", ".js", ".jpg", ".png", ".ico"}
	sizeBounds   = []int{1 << 10, 10 << 10, 100 << 10, 1 << 20}
)

// textBetween returns what lies between the first left and the next right.
func textBetween(s, left, right string) string {
	_, after, ok := strings.Cut(s, left)
	if !ok {
		return ""
	}
	inside, _, _ := strings.Cut(after, right)
	return inside
}

func onlyDigits(s string) bool {
	for i := 0; i < len(s); i++ {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return s != ""
}

type requestLine struct{ verb, target, version string }

func readRequestLine(l string) (requestLine, bool) {
	parts := strings.Split(textBetween(l, `"`, `"`), " ")
	if len(parts) != 3 {
		return requestLine{}, false
	}
	return requestLine{parts[0], parts[1], parts[2]}, true
}

func (r requestLine) changes() bool { return r.verb != "GET" && r.verb != "HEAD" }

// logClosures take lines of the benchmark's logs, by the name of the log.
var logClosures = map[string][]named{
	"access.log": {
		{"private client", func(l string) bool {
			octets := strings.SplitN(l, ".", 3)
			if len(octets) < 3 {
				return false
			}
			second, _ := strconv.Atoi(octets[1])
			return octets[0] == "10" || octets[0] == "192" && second == 168 || octets[0] == "172" && second >= 16 && second < 32
		}},
		{"write to the API", func(l string) bool {
			r, ok := readRequestLine(l)
			return ok && r.changes() && strings.HasPrefix(r.target, "/api/")
		}},
		{"status after the request", func(l string) int {
			i := strings.Index(l, `" `)
			if i < 0 || i+5 > len(l) {
				return 0
			}
			status, _ := strconv.Atoi(l[i+2 : i+5])
			return status
		}},
		{"bytes by extension", func(l string) (string, int) {
			f := strings.Fields(l)
			if len(f) < 10 {
				return "", 0
			}
			target, _, _ := strings.Cut(f[6], "?")
			size, _ := strconv.Atoi(f[9])
			return path.Ext(target), size
		}},
		{"mask numeric segments", func(l string) string {
			r, _ := readRequestLine(l)
			segments := strings.Split(r.target, "/")
			for i, s := range segments {
				if onlyDigits(s) {
					segments[i] = "{id}"
				}
			}
			return strings.Join(segments, "/")
		}},
		{"referring host", func(l string) string {
			quoted := strings.Split(l, `"`)
			if len(quoted) < 4 {
				return "none"
			}
			u, err := url.Parse(quoted[3])
			if err != nil || u.Host == "" {
				return "none"
			}
			return u.Hostname()
		}},
		{"quarter of an hour", func(l string) (time.Time, int) {
			t, err := time.Parse("02/Jan/2006:15:04:05 -0700", textBetween(l, "[", "]"))
			if err != nil {
				return time.Time{}, 0
			}
			return t.UTC().Truncate(15 * time.Minute), 1
		}},
		{"operating system", func(l string) string {
			switch {
			case strings.Contains(l, "Windows NT"):
				return "windows"
			case strings.Contains(l, "iPhone"), strings.Contains(l, "iPad"):
				return "ios"
			case strings.Contains(l, "Macintosh"):
				return "macos"
			case strings.Contains(l, "Linux"):
				return "linux"
			}
			return "other"
		}},
		{"address as a number", func(l string) int {
			n, octet := 0, 0
			for _, c := range l {
				if c == ' ' {
					break
				}
				if c == '.' {
					n, octet = n<<8|octet, 0
					continue
				}
				octet = octet*10 + int(c-'0')
			}
			return n<<8 | octet
		}},
		{"query parameter names", func(l string) []string {
			var names []string
			for _, pair := range strings.Split(textBetween(l, "?", " "), "&") {
				if name, _, ok := strings.Cut(pair, "="); ok {
					names = append(names, name)
				}
			}
			return names
		}},
		{"asks for an asset", func(l string) bool {
			f := strings.SplitN(l, " ", 8)
			if len(f) < 8 {
				return false
			}
			for _, ending := range assetEndings {
				if strings.HasSuffix(f[6], ending) {
					return true
				}
			}
			return false
		}},
		{"size bucket", func(l string) (int, int) {
			f := strings.Fields(l)
			if len(f) < 10 {
				return -1, 0
			}
			size, _ := strconv.Atoi(f[9])
			bucket := 0
			for bucket < len(sizeBounds) && size >= sizeBounds[bucket] {
				bucket++
			}
			return bucket, size
		}},
		{"client and day", func(l string) string {
			ip, rest, _ := strings.Cut(l, " ")
			return ip + "@" + textBetween(rest, "[", ":")
		}},
	},
	"app.log": {
		{"warning or worse", func(l string) bool {
			level, _, _ := strings.Cut(l, "\t")
			return severityRank[level] >= severityRank["WARN"]
		}},
		{"timeout by upstream", func(l string) (string, int) {
			if m := tookPattern.FindStringSubmatch(l); m != nil {
				ms, _ := strconv.Atoi(m[1])
				return m[2], ms
			}
			return "", 0
		}},
		{"message without numbers", func(l string) string {
			return digitRuns.ReplaceAllString(l[strings.LastIndexByte(l, '\t')+1:], "N")
		}},
		{"power of two of latency", func(l string) (int, int) {
			f := strings.Split(l, "\t")
			if len(f) < 5 {
				return 0, 0
			}
			ms, _ := strconv.ParseFloat(f[3], 64)
			return int(math.Log2(math.Max(ms, 1))), 1
		}},
		{"service and level label", func(l string) string {
			f := strings.SplitN(l, "\t", 3)
			if len(f) < 3 {
				return "?"
			}
			return fmt.Sprintf("%s[%s]", f[1], strings.ToLower(f[0]))
		}},
		{"long words trimmed", func(l string) []string {
			var words []string
			for _, w := range strings.Fields(l) {
				if w = strings.Trim(w, ".,:;()"); len(w) > 5 {
					words = append(words, w)
				}
			}
			return words
		}},
		{"percent of capitals", func(l string) int {
			upper, letters := 0, 0
			for _, r := range l {
				if unicode.IsLetter(r) {
					letters++
					if unicode.IsUpper(r) {
						upper++
					}
				}
			}
			return 100 * upper / max(letters, 1)
		}},
		{"word after user", func(l string) string {
			words := strings.Fields(l)
			if i := slices.Index(words, "user"); i >= 0 && i+1 < len(words) {
				return strings.TrimRight(words[i+1], ",:")
			}
			return ""
		}},
		{"night shift", func(l string) bool {
			f := strings.Split(l, "\t")
			if len(f) < 3 {
				return false
			}
			t, err := time.Parse(time.RFC3339, f[2])
			return err == nil && (t.Hour() >= 22 || t.Hour() < 6)
		}},
	},
	"events.jsonl": {
		{"JSON error without retry", func(l string) bool {
			return strings.Contains(l, `"level":"error"`) && !strings.Contains(l, `"retry":true`)
		}},
		{"JSON service and latency", func(l string) (string, int) {
			ms, _ := strconv.Atoi(textBetween(l, `"latency_ms":`, ","))
			return textBetween(l, `"service":"`, `"`), ms
		}},
		{"JSON depth", func(l string) int {
			depth, deepest := 0, 0
			for i := range len(l) {
				switch l[i] {
				case '{', '[':
					depth++
					deepest = max(deepest, depth)
				case '}', ']':
					depth--
				}
			}
			return deepest
		}},
		{"JSON cut short", func(l string) bool {
			return strings.Count(l, "{") != strings.Count(l, "}") || !strings.HasSuffix(strings.TrimSpace(l), "}")
		}},
	},
	"events.logfmt": {
		{"logfmt into a map", func(l string) (string, string) {
			values := map[string]string{}
			for _, word := range strings.Fields(l) {
				if k, v, ok := strings.Cut(word, "="); ok {
					values[k] = v
				}
			}
			return values["service"], values["status"]
		}},
		{"logfmt slow", func(l string) bool {
			for _, word := range strings.Split(l, " ") {
				if v, ok := strings.CutPrefix(word, "latency_ms="); ok {
					ms, err := strconv.Atoi(v)
					return err == nil && ms >= 500
				}
			}
			return false
		}},
		{"logfmt message shortened", func(l string) string {
			msg := textBetween(l, `msg="`, `"`)
			if len(msg) > 24 {
				msg = msg[:24] + "..."
			}
			return msg
		}},
		{"logfmt session shard", func(l string) (int, int) {
			id, err := strconv.ParseUint(textBetween(l, " session=", " "), 16, 64)
			if err != nil {
				return -1, 1
			}
			return int(id % 16), 1
		}},
	},
}
