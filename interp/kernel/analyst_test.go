package kernel_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"net"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// The rest of this file is also typed into a session, so each closure runs both as a kernel and as compiled Go.

type Hit struct {
	IP, Method, Path string
	Time             time.Time
	Status, Bytes    int
	Agent            string
}

func (h Hit) Failed() bool { return h.Status >= 500 }

type Class int

func (c Class) String() string {
	return []string{"other", "info", "ok", "moved", "client", "server"}[c]
}

type Count struct {
	Key string
	N   int
}

type Point struct {
	X []float64
	Y float64
}

type Rule interface{ Matches(Hit) bool }

type pathRule string

func (p pathRule) Matches(h Hit) bool { return strings.HasPrefix(h.Path, string(p)) }

type sizeRule struct{ over int }

func (s sizeRule) Matches(h Hit) bool { return h.Bytes > s.over }

var (
	request   = regexp.MustCompile(`"(GET|POST|PUT) (\S+) [^"]*" (\d+)`)
	digits    = regexp.MustCompile(`\d+`)
	attacks   = []*regexp.Regexp{regexp.MustCompile(`(?i)union\s+select`), regexp.MustCompile(`\.\./`), regexp.MustCompile(`\.php\b`)}
	stopWords = map[string]bool{"-": true, "HTTP/1.1\"": true, "+0000]": true}
	owners    = map[string]Count{"/api": {"backend", 1}, "/static": {"web", 2}}
	office    = netip.MustParsePrefix("10.0.0.0/10")
	cutoff    = time.Date(2024, 3, 4, 0, 10, 0, 0, time.UTC)
	cleaner   = strings.NewReplacer("[", "", "]", "", "\"", "")
	rules     = []Rule{pathRule("/admin"), sizeRule{40000}}
	tests     = map[string]func(Hit) bool{"GET": func(h Hit) bool { return h.Bytes > 9000 }, "POST": Hit.Failed}
	weights   = []float64{0.1, -0.2, 0.3, 0.4, -0.5, 0.6, 0.7, -0.8, 0.9, 1}
)

func makeCentres() (centres [][]float64) {
	for k := range 10 {
		centres = append(centres, slices.Concat(weights[k:], weights[:k]))
	}
	return centres
}

var centres = makeCentres()

func between(s, from, to string) string {
	_, s, _ = strings.Cut(s, from)
	s, _, _ = strings.Cut(s, to)
	return s
}

func parseHit(l string) (Hit, error) {
	f := strings.Fields(l)
	if len(f) < 10 {
		return Hit{}, errors.New("short line")
	}
	status, err := strconv.Atoi(f[8])
	if err != nil {
		return Hit{}, fmt.Errorf("status: %w", err)
	}
	size, _ := strconv.Atoi(f[9])
	return Hit{IP: f[0], Method: f[5][1:], Path: f[6], Status: status, Bytes: size}, nil
}

func containing(word string) func(string) bool {
	return func(l string) bool { return strings.Contains(l, word) }
}

func distance(a, b []float64) (sum float64) {
	for i := range a {
		d := a[i] - b[i]
		sum += d * d
	}
	return sum
}

func dot(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

type named struct {
	Name string
	F    any
}

var analystClosures = []named{
	{"prefix and contains", func(l string) bool { return strings.HasPrefix(l, "10.") && strings.Contains(l, "POST") }},
	{"returned closure", containing("Googlebot")},
	{"ignoring case", func(l string) bool { return strings.Contains(strings.ToLower(l), "curl") }},
	{"method value", request.MatchString},
	{"library function", strings.Fields},
	{"first field", func(l string) string { return strings.Split(l, " ")[0] }},
	{"up to a space", func(l string) string { return l[:strings.IndexByte(l, ' ')] }},
	{"last field", func(l string) string { f := strings.Fields(l); return f[len(f)-1] }},
	{"awk fields", func(l string) (string, string) { return Field(l, 1), Field(l, 9) }},
	{"split and parse", func(l string) (string, int) {
		f := strings.Split(l, " ")
		n, _ := strconv.Atoi(f[9])
		return f[8], n
	}},
	{"SplitN twice", func(l string) string { return strings.SplitN(strings.SplitN(l, "\"", 3)[1], " ", 3)[1] }},
	{"cut twice", func(l string) string { return between(l, "[", "]") }},
	{"parse to a struct", parseHit},
	{"regexp groups", func(l string) (string, int) {
		m := request.FindStringSubmatch(l)
		if m == nil {
			return "", 0
		}
		status, _ := strconv.Atoi(m[3])
		return m[2], status
	}},
	{"any of some regexps", func(l string) bool {
		return slices.ContainsFunc(attacks, func(re *regexp.Regexp) bool { return re.MatchString(l) })
	}},
	{"all numbers", func(l string) []string { return digits.FindAllString(l, 5) }},
	{"parse the time", func(l string) (time.Time, int) {
		t, _ := time.Parse("02/Jan/2006:15:04:05 -0700", between(l, "[", "]"))
		return t.UTC().Truncate(time.Minute), 1
	}},
	{"words to pairs", func(l string) []Count {
		var out []Count
		for _, w := range strings.Fields(l) {
			out = append(out, Count{w, 1})
		}
		return out
	}},
	{"words without stop words", func(l string) (out []string) {
		for _, w := range strings.Fields(strings.ToLower(l)) {
			if w = strings.Trim(w, `"();,`); len(w) > 2 && !stopWords[w] {
				out = append(out, w)
			}
		}
		return out
	}},
	{"bigrams", func(l string) (out []string) {
		f := strings.Split(l, " ")
		for i := 1; i < len(f); i++ {
			out = append(out, f[i-1]+" "+f[i])
		}
		return out
	}},
	{"FieldsFunc", func(l string) []string {
		return strings.FieldsFunc(l, func(c rune) bool { return !unicode.IsLetter(c) })
	}},
	{"SplitSeq", func(l string) (longest int) {
		for part := range strings.SplitSeq(l, " ") {
			longest = max(longest, len(part))
		}
		return longest
	}},
	{"rest of the line", func(l string) string { return strings.Join(strings.Fields(l)[11:], " ") }},
	{"replacer", func(l string) string { return cleaner.Replace(l) }},
	{"byte loop", func(l string) (n int) {
		for i := 0; i < len(l); i++ {
			if l[i] >= '0' && l[i] <= '9' {
				n++
			}
		}
		return n
	}},
	{"local map", func(l string) int {
		seen := map[string]int{}
		for _, w := range strings.Fields(l) {
			seen[w]++
		}
		return len(seen)
	}},
	{"sorted words", func(l string) string {
		f := strings.Fields(l)
		sort.Strings(f)
		return f[len(f)/2]
	}},
	{"longest word", func(l string) string {
		return slices.MaxFunc(strings.Fields(l), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	}},
	{"Sscanf", func(l string) (a, b int) { _, _ = fmt.Sscanf(l, "%d.%d", &a, &b); return a, b }},
	{"numeric filter", func(h Hit) bool { return h.Status >= 400 && h.Bytes > 1000 }},
	{"method", func(h Hit) bool { return h.Failed() || h.Method == "DELETE" }},
	{"switch", func(h Hit) (string, int) {
		switch {
		case h.Status >= 500:
			return "server", 1
		case h.Status >= 400:
			return "client", 1
		}
		return "fine", 1
	}},
	{"Stringer", func(h Hit) string { return Class(h.Status / 100).String() }},
	{"kilobytes", func(h Hit) (int, float64) { return h.Status / 100 * 100, float64(h.Bytes) / 1024 }},
	{"size bucket", func(h Hit) int { return int(math.Log2(float64(h.Bytes + 1))) }},
	{"concatenated key", func(h Hit) string { return h.Method + " " + h.Path + " " + strconv.Itoa(h.Status) }},
	{"Sprintf key", func(h Hit) string { return fmt.Sprintf("%s %dxx %02d", h.Method, h.Status/100, h.Time.Hour()) }},
	{"day", func(h Hit) string { return h.Time.Format("2006-01-02 15:04") }},
	{"office hours", func(h Hit) bool {
		return h.Time.Weekday() != time.Sunday && h.Time.Hour() < 18 && h.Time.After(cutoff)
	}},
	{"minutes since", func(h Hit) float64 { return h.Time.Sub(cutoff).Minutes() }},
	{"browser", func(h Hit) string {
		for _, name := range []string{"Firefox", "Chrome", "Safari", "curl"} {
			if strings.Contains(h.Agent, name) {
				return name
			}
		}
		return "other"
	}},
	{"literal table", func(h Hit) bool { return map[string]bool{".css": true, ".js": true, ".png": true}[path.Ext(h.Path)] }},
	{"captured table", func(h Hit) (string, int) {
		if o, ok := owners["/"+strings.Split(h.Path, "/")[1]]; ok {
			return o.Key, o.N
		}
		return "nobody", 0
	}},
	{"subnet", func(h Hit) string { return h.IP[:strings.LastIndex(h.IP, ".")] + ".0/24" }},
	{"netip", func(h Hit) bool { a, err := netip.ParseAddr(h.IP); return err == nil && office.Contains(a) }},
	{"net.IP", func(h Hit) bool { return net.ParseIP(h.IP).IsPrivate() }},
	{"query parameter", func(h Hit) string {
		u, err := url.Parse(h.Path)
		if err != nil {
			return ""
		}
		return u.Query().Get("q")
	}},
	{"mask numbers", func(h Hit) string { return digits.ReplaceAllString(h.Path, ":id") }},
	{"builder and rune loop", func(h Hit) string {
		var b strings.Builder
		for _, c := range h.Path {
			if !unicode.IsDigit(c) {
				b.WriteRune(c)
			}
		}
		return b.String()
	}},
	{"anonymise", func(h Hit) Hit {
		sum := sha256.Sum256([]byte(h.IP))
		h.IP = hex.EncodeToString(sum[:4])
		return h
	}},
	{"sample by hash", func(h Hit) bool {
		f := fnv.New32a()
		_, _ = f.Write([]byte(h.IP))
		return f.Sum32()%10 == 0
	}},
	{"entropy by rune loop", func(h Hit) (bits float64) {
		var counts [128]int
		for _, c := range h.Path {
			counts[c&127]++
		}
		for _, n := range counts {
			if p := float64(n) / float64(len(h.Path)); n > 0 {
				bits -= p * math.Log2(p)
			}
		}
		return math.Round(bits * 100)
	}},
	{"interfaces", func(h Hit) bool { return slices.ContainsFunc(rules, func(r Rule) bool { return r.Matches(h) }) }},
	{"table of functions", func(h Hit) bool { test := tests[h.Method]; return test != nil && test(h) }},
	{"JSON both ways", func(h Hit) (float64, error) {
		text, _ := json.Marshal(Count{h.Path, h.Bytes})
		var fields map[string]any
		err := json.Unmarshal(text, &fields)
		n, _ := fields["N"].(float64)
		return n, err
	}},
	{"sorted keys", func(h Hit) string {
		return strings.Join(slices.Sorted(maps.Keys(map[string]int{h.Method: 1, h.IP: 2})), ",")
	}},
	{"recover", func(h Hit) (part string) {
		defer func() { _ = recover() }()
		return strings.Split(h.Path, "/")[2]
	}},
	{"nearest centre", func(p Point) (int, Point) {
		best, least := 0, math.Inf(1)
		for k, c := range centres {
			if d := distance(p.X, c); d < least {
				best, least = k, d
			}
		}
		return best, p
	}},
	{"gradient", func(p Point) ([]float64, int) {
		scale := (1/(1+math.Exp(-p.Y*dot(weights, p.X))) - 1) * p.Y
		g := make([]float64, len(p.X))
		for i := range g {
			g[i] = p.X[i] * scale
		}
		return g, 1
	}},
	{"share out a rank", func(p Point) []Count {
		out := make([]Count, 0, len(p.X))
		for _, x := range p.X {
			out = append(out, Count{"", int(100 * x * p.Y / float64(len(p.X)))})
		}
		return out
	}},
}
