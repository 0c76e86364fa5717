package logs

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// Every log covers the same two days, however many lines it has.
const span = 48 * time.Hour

// generator builds one line at a time from a seeded stream.
type generator struct {
	random *rand.Rand
	words  vocabulary
	lines  int // in the whole log; the number of distinct keys grows with it
	number int // of the current line, from 1
	now    time.Time
	line   []byte
}

func newGenerator(seed, stream uint64, lines int) *generator {
	return &generator{
		random: rand.New(rand.NewPCG(seed, stream)),
		words:  newVocabulary(),
		lines:  max(lines, 1),
		now:    time.Date(2024, time.March, 4, 0, 0, 0, 0, time.UTC),
		line:   make([]byte, 0, 1024),
	}
}

func (g *generator) next() {
	g.line = g.line[:0]
	g.number++
	g.now = g.now.Add(time.Duration(g.random.Int64N(2*int64(span)/int64(g.lines) + 1)))
}

// skewed draws from [0, n) with a chance that falls as 1/k, as the popularity of clients and pages does.
func (g *generator) skewed(n int) int {
	return min(int(math.Exp(g.random.Float64()*math.Log(float64(n+1))))-1, n-1)
}

func (g *generator) percent(p int) bool { return g.random.IntN(100) < p }

func (g *generator) pick(choices []string) string { return choices[g.skewed(len(choices))] }

// scramble maps ranks to unrelated-looking numbers, one to one.
func scramble(rank int) uint32 {
	x := uint32(rank+1) * 0x9e3779b1
	x ^= x >> 15
	return x * 0x85ebca6b
}

func (g *generator) text(parts ...string) {
	for _, p := range parts {
		g.line = append(g.line, p...)
	}
}

func (g *generator) integer(n int) { g.line = strconv.AppendInt(g.line, int64(n), 10) }

func (g *generator) hundredths(n int) {
	g.integer(n / 100)
	g.line = append(g.line, '.', byte('0'+n/10%10), byte('0'+n%10))
}

func (g *generator) hex(n uint64, digits int) {
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		g.line = append(g.line, "0123456789abcdef"[n>>shift&15])
	}
}

func (g *generator) clock(layout string) { g.line = g.now.AppendFormat(g.line, layout) }

func (g *generator) address(rank int) {
	x := scramble(rank)
	g.integer(int(x>>24)%223 + 1)
	for shift := 16; shift >= 0; shift -= 8 {
		g.text(".")
		g.integer(int(x >> shift & 255))
	}
}

func (g *generator) client() { g.address(g.skewed(g.lines/10 + 1)) }

func (g *generator) user() {
	g.text("u")
	g.integer(int(scramble(g.skewed(g.lines/5+1)) % 100_000_000))
}

// session has about 0.4 distinct values per line.
func (g *generator) session() {
	rank := g.random.IntN(g.lines/2 + 1)
	g.hex(uint64(scramble(rank))<<16|uint64(rank&0xffff), 12)
}

// logNormal draws a long-tailed whole number around median.
func (g *generator) logNormal(median, spread float64) int {
	return int(median * math.Exp(spread*g.random.NormFloat64()))
}

func (g *generator) latency() int { return g.logNormal(40, 1.1) + 1 }

func (g *generator) level() string {
	switch n := g.random.IntN(100); {
	case n < 3:
		return "ERROR"
	case n < 10:
		return "WARN"
	case n < 25:
		return "DEBUG"
	}
	return "INFO"
}

func (g *generator) status() int {
	if g.percent(84) {
		return 200
	}
	others := [...]int{304, 404, 301, 500, 302, 503, 403, 401, 206, 502, 429}
	return others[g.skewed(len(others))]
}

// fill writes a template, replacing each {slot} with a fresh value.
func (g *generator) fill(template string) {
	for {
		before, rest, found := strings.Cut(template, "{")
		g.text(before)
		if !found {
			return
		}
		var slot string
		slot, template, _ = strings.Cut(rest, "}")
		switch slot {
		case "n":
			g.integer(g.skewed(500) + 1)
		case "id":
			g.integer(g.skewed(100_000) + 1)
		case "port":
			g.integer(1024 + g.random.IntN(64_000))
		case "hex":
			g.hex(g.random.Uint64(), 16)
		case "ip":
			g.client()
		case "user":
			g.user()
		case "session":
			g.session()
		case "login":
			g.text(g.pick(g.words.logins))
		case "word":
			g.text(g.pick(g.words.nouns))
		case "host":
			g.text(g.pick(g.words.hosts))
		default:
			panic("logs: unknown slot " + slot)
		}
	}
}
