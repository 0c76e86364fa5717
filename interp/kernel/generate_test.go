package kernel_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// prelude is what every generated function may use.
const prelude = `
type Inner struct { B uint8; F float64 }
type P struct { A int; S string; In Inner }
type Shape interface { Size() int }
type Word string
func (w Word) Size() int { return len(w) }
func (p P) Size() int { return p.A + int(p.In.B) }
func (p *P) Bump(n int) { p.A += n; p.In.B++ }
func clip(s string) string { if len(s) > 24 { return s[:24] }; return s }
func odd(n int) bool { return n&1 == 1 || n == 4 }
func nth(s string, n int) string { return strings.Split(s, " ")[n] }
func atoi(s string) int { n, err := strconv.Atoi(s); if err != nil { return -1 }; return n }
func find(xs []int, x int) (int, bool) { for i, v := range xs { if v == x { return i, true } }; return 0, false }
func depth(n int) int { if n <= 0 { return 1 }; return depth(n-1)*2 + n }
func apply(f func(int) int, n int) int { return f(f(n)) }
`

const locals = `	a, b, c := n, len(s), 3
	var i8, u32, u = int8(n), uint32(n), uint64(n)
	x, t, ok := float64(n)/4, "a b", n > 2
	xs, words, arr := []int{n, 2, 5}, []string{"GET", s}, [3]int{1, n}
	p, m := P{A: n, S: s}, map[string]int{"a": 1}
	q, fs, grid := &p, []float64{x, 1.5, -2}, [][]float64{{1, 2, x}, {x, 0, 4, 8}}
	_, _ = fs, grid
	var shape Shape = Word(s)
	_, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _ = a, b, c, i8, u32, u, x, t, ok, xs, words, arr, p, m, q, shape
`

// generator writes random functions of a string and an int. A statement has at most one
// operation that may panic, as Go leaves the order of several open.
type generator struct {
	*rand.Rand
	productions map[string][]string
	results     []string // the kinds of the function's results
	mayPanic    bool
	counters    []string
	loops       []string
	names       int
}

// generate returns a function whose name ends with its seed.
func generate(seed int) string {
	g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), productions: productions()}
	g.results = [][]string{{"int", "string", "float64"}, {"int", "string", "P"}, {"bool"}, {"[]string"}}[g.IntN(4)]
	body := g.block(g.IntN(4))
	return fmt.Sprintf("func f%d(s string, n int) (%s) {\n%s%s%s\n}\n", seed, strings.Join(g.results, ", "), locals, body, g.expand("@return", 2))
}

// productions holds the spellings of each kind. One that starts with "!" may panic, and the first two end at once.
func productions() map[string][]string {
	return map[string][]string{
		"int": {
			"@ivar", "@ivar", "(@ivar + @k)", "(@ivar - @int)", "(@int * @ivar)", "(@ivar ^ @int)", "(@ivar & @k)", "(@ivar &^ @int)", "-(@int)",
			"(@ivar % 7)", "(@ivar / 3)", "(@ivar << (@int & 63))", "(@ivar >> 2)", "min(@int, @ivar)", "max(@ivar, @k)",
			"int(i8)", "int(u32)", "int(u>>3)", "int(int16(@int))", "int(p.In.B)", "p.A", "q.A", "len(xs)", "len(words)", "len(m)", "len(@svar + @string)",
			"m[@string]", "arr[@int&1]", "atoi(@string)", "strings.Index(@string, @lit)", "len(strings.Fields(@string))", "strings.Count(@string, @lit)",
			"depth(@int & 3)", "p.Size()", "shape.Size()", "apply(func(v int) int { return v*2 + a }, @int)",
			"!(@int / @ivar)", "!(@int % @ivar)", "!xs[@int]", "!xs[@small]", "!arr[@int]", "!int(@svar[@int])", "!(@ivar << @int)", "!shape.(P).A",
		},
		"string": {
			"@svar", "@svar", "@lit", "clip(@string + @string)", "clip(@svar + @lit + @string)", "strings.ToLower(@string)", "strings.ToUpper(@string)",
			"strconv.Itoa(@int)", "strings.TrimSpace(@string)", "strings.TrimSuffix(@string, @lit)", "q.S", "string(rune(@int&127))", "clip(strings.Join(words, @lit))", "clip(strings.ReplaceAll(@string, @lit, @lit))",
			`clip(fmt.Sprintf("%s:%d %5.1f|%-3s|%03d", @string, @int, x, @svar, i8))`, "clip(fmt.Sprint(@int, @bool))", "string([]byte(@string))", "string([]rune(@string))",
			"!@svar[@small:]", "!@svar[:@int]", "!strings.Fields(@string)[@small]", "!strings.Split(@svar, @lit)[@small]", "!strings.SplitN(@svar, @lit, 2)[@small]", "!words[@int]", "!nth(@string, @small)",
		},
		"bool": {
			"ok", "(@ivar > @k)", "(@int < @int)", "(@int == @int)", "(@int >= @int)", "(@string == @string)", "(@string < @svar)", "(@svar != @lit)", "!!(@bool)",
			"(@bool && @bool)", "(@bool || @bool)", "(@bool && @bool || @bool)", "odd(@int)", "(x < @float64)", "(u > 5)", "(u32 > 7 && u32/3 < 1<<30)", "(p.In.B%5 <= 2)", "(a/3 == @k)", "(@k < n/2)", "(b/2 <= @k)", "(n == @k || n == 3 || n > 6)", "(a >= @k && a < 7)", "(c != 3 && @k <= c && c != 5)", "(i8 < 0)", "(p == P{A: @int, S: s})",
			"strings.Contains(@string, @lit)", "strings.Contains(strings.ToLower(@svar), @lit)", "strings.HasPrefix(@string, @lit)", "strings.HasSuffix(s, @string)",
			"(strings.Index(@svar, @lit) >= 0)", "(len(strings.Split(s, @lit)) > @small)", "slices.Contains(xs, @int)", "(q == &p)",
		},
		"float64":  {"x", "p.In.F", "float64(@int)", "(x * @float64)", "(@float64 + 0.5)", "(@float64 / x)", "-(@float64)", "math.Abs(@float64)", "float64(float32(@float64))", "float64(u)", "max(x, @float64)"},
		"P":        {"p", "*q", "P{A: @int, S: @string}", "P{In: Inner{uint8(@int), @float64}}"},
		"[]string": {"words", "words", "strings.Fields(@string)", "strings.Split(@string, @lit)", "[]string{@string, @lit}", "nil", "!words[@small:]"},
		"simple": {
			"a = @int", "b += @int", "c = @int", "a, b = b, a", "a, b, c = b, c, a", "c++", "i8 += int8(@int)", "i8 *= 37", "u32 = u32*2654435761 + uint32(@int)", "u = u/3 - uint64(@int)",
			"x = @float64", "t = @string", "s, t = t, s", "ok = @bool", "p.A = @int", "p.S = @string", "p.In.B += uint8(@int)", "p = @P", "q.Bump(@int)", "q = &P{A: @int}", "q = &p",
			"if len(xs) < 9 { xs = append(xs, @int) }", "if len(words) < 9 { words = append(words, @string, t) }", "words = strings.Fields(@string)", "arr[@int&1] = a", "arr = [3]int{arr[2], arr[0], @int}",
			"m[@string]++", "delete(m, @string)", "c, ok = m[@string]", "a, ok = find(xs, @int)", "t, s, ok = strings.Cut(@string, @lit)", "t, ok = strings.CutPrefix(@string, @lit)", "sort.Ints(xs)", "shape = @P", "_, ok = shape.(Word)",
			"for i := range xs { c += xs[i] * xs[i] }", "for i, v := range xs { xs[i] = v + a*xs[i] }", "for _, v := range fs { x += v }", "for i := range len(fs) { fs[i] /= x }",
			"!for i := 0; i < n&7; i++ { d := fs[i] - grid[a&1][i]; x += d * d }", "!for i := range n & 3 { grid[1][i] = fs[i] * x }", "!for i := b & 1; i < len(fs); i++ { xs[i] = b }", "fs = grid[@int&1]",
			"func() { b += c }()", "sort.Slice(xs, func(i, j int) bool { return xs[i] > xs[j] })",
			"if f := strings.Split(s, @lit); len(f) > @small { t = clip(f[len(f)-1] + f[0]) }", "if f := strings.Fields(s); len(f) >= 3 { t, c = f[2], atoi(f[1]) }",
			"!xs[@small] = @int", "!xs = xs[@small:]", "!_ = @svar[@small]", `!if @bool { panic("at " + t) }`,
		},
	}
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// expand replaces each @kind in a template.
func (g *generator) expand(template string, depth int) string {
	before, rest, found := strings.Cut(template, "@")
	if !found {
		return template
	}
	end := strings.IndexFunc(rest+" ", func(c rune) bool { return (c|32 < 'a' || c|32 > 'z') && c != '6' && c != '4' })
	return before + g.produce(rest[:end], depth) + g.expand(rest[end:], depth)
}

func (g *generator) produce(kind string, depth int) string {
	switch kind {
	case "ivar":
		return g.pick(append([]string{"a", "b", "c", "n"}, g.counters...)...)
	case "svar":
		return g.pick("s", "s", "t", "p.S")
	case "k":
		return g.pick("0", "1", "2", "5", "-3", "255", "9223372036854775807")
	case "small":
		return strconv.Itoa(g.IntN(3))
	case "lit":
		return strconv.Quote(g.pick(" ", " ", "a", "get", "/", "", "é", "1"))
	case "return":
		g.mayPanic = g.IntN(3) == 0
		var values []string
		for _, result := range g.results {
			values = append(values, g.produce(result, depth))
		}
		return "return " + strings.Join(values, ", ")
	}
	choices := g.productions[kind]
	if depth <= 0 {
		choices = choices[:2]
	}
	for {
		choice, risky := strings.CutPrefix(g.pick(choices...), "!")
		if risky = risky && choice[0] != '!'; !risky || g.mayPanic {
			g.mayPanic = g.mayPanic && !risky
			return g.expand(choice, depth-1)
		}
	}
}

func (g *generator) block(depth int) string {
	var out strings.Builder
	for range 1 + g.IntN(4) {
		out.WriteString(g.statement(depth) + "\n")
	}
	return out.String()
}

func (g *generator) statement(depth int) string {
	g.mayPanic = g.IntN(5) == 0
	kind := g.IntN(12)
	switch {
	case depth == 0 || kind < 3:
		return g.expand("@simple", 3)
	case kind < 5:
		return g.expand("if @bool {\n", 2) + g.block(depth-1) + "}"
	case kind == 5:
		return g.expand("if @bool {\n", 2) + g.block(depth-1) + "} else {\n" + g.block(depth-1) + "}"
	case kind == 6:
		return g.expand("switch @int & 3 {\ncase 0:\n", 1) + g.block(depth-1) + g.pick("", "fallthrough\n") + "case 1, 2:\n" + g.block(depth-1) + "}"
	case kind == 7 && len(g.loops) > 0:
		return g.expand("if @bool { ", 2) + g.pick("break ", "continue ") + g.pick(g.loops...) + " }"
	case kind == 7:
		return g.expand("if @bool { ", 2) + g.expand("@return }", 2)
	}
	return g.loop(depth)
}

func (g *generator) loop(depth int) string {
	g.names++
	counter, label := fmt.Sprint("k", g.names), fmt.Sprint("L", g.names)
	head := g.expand(g.pick(
		"for # := 0; # < 3; #++ {", "for # := range 4 {", "for # := range @int & 3 {", "for # := @int & 3; # >= 0; #-- {", "for # := range xs {",
		"for #, r := range clip(t)[:min(len(t), 3)] { c += int(r);", "for #, w := range words { t = w;", "for # := 0; ; #++ { if # > 2 || @bool { break };",
		"for # := range slices.Values([]int{1, a}) {",
	), 1)
	head = strings.ReplaceAll(head, "#", counter)
	g.counters, g.loops = append(g.counters, counter), append(g.loops, label)
	body := g.block(depth - 1)
	if g.mayPanic = false; g.IntN(4) == 0 {
		body += g.expand("if @bool { ", 1) + g.expand("@return }\n", 1)
	}
	g.counters, g.loops = g.counters[:len(g.counters)-1], g.loops[:len(g.loops)-1]
	if strings.Contains(body, " "+label+" ") {
		head = label + ": " + head
	}
	return fmt.Sprintf("%s\n_ = %s\n%s}", head, counter, body)
}
