package logs

import (
	"strings"
	"time"
)

const (
	millisecondTime = "2006-01-02T15:04:05.000Z"

	orderHeader   = "order_id,time,customer,product_id,country,quantity,price,status,note\n"
	productHeader = "product_id,name,category,weight\n"
	products      = 10_000
)

// access writes the combined log format.
func (g *generator) access() {
	g.client()
	g.text(" - ")
	if g.percent(5) {
		g.text(g.pick(g.words.logins))
	} else {
		g.text("-")
	}
	g.clock(" [02/Jan/2006:15:04:05 -0700] \"")
	g.text(g.method(), " ")
	g.fill(g.pick(g.words.paths))
	g.text(" ", g.pick(g.words.protocols), `" `)
	status := g.status()
	g.integer(status)
	g.text(" ")
	if status == 304 {
		g.integer(0)
	} else {
		g.integer(g.logNormal(6000, 1.5))
	}
	g.text(` "`)
	g.fill(g.pick(g.words.referers))
	g.text(`" "`, g.pick(g.words.agents), `"`)
}

func (g *generator) method() string {
	if g.percent(80) {
		return "GET"
	}
	return g.pick(g.words.otherMethods)
}

// application writes level, service, time, latency in milliseconds and message, separated by tabs.
func (g *generator) application() {
	level := g.level()
	g.text(level, "\t", g.pick(g.words.services), "\t")
	g.clock(millisecondTime)
	g.text("\t")
	g.integer(g.latency())
	g.text("\t")
	g.message(level)
}

func (g *generator) message(level string) {
	if level == "ERROR" || level == "WARN" {
		g.fill(g.pick(g.words.troubles))
	} else {
		g.fill(g.pick(g.words.messages))
	}
}

func (g *generator) json() {
	level := g.level()
	g.text(`{"time":"`)
	g.clock(millisecondTime)
	g.text(`","level":"`, strings.ToLower(level), `","service":"`, g.pick(g.words.services), `","user":"`)
	g.user()
	g.text(`","status":`)
	g.integer(g.status())
	g.text(`,"latency_ms":`)
	g.integer(g.latency())
	g.text(`,"http":{"method":"`, g.method(), `","path":"`)
	g.fill(g.pick(g.words.paths))
	g.text(`"},`)
	if g.percent(4) {
		g.text(`"retry":true,"tags":["`, g.pick(g.words.nouns), `","`, g.pick(g.words.hosts), `"],`)
	}
	g.text(`"msg":"`)
	g.message(level)
	if g.percent(2) {
		g.text(` (\"`, g.pick(g.words.nouns), `\")`)
	}
	g.text(`"}`)
}

func (g *generator) logfmt() {
	level := g.level()
	g.text("time=")
	g.clock(millisecondTime)
	g.text(" level=", strings.ToLower(level), " service=", g.pick(g.words.services), " method=", g.method(), " path=")
	g.fill(g.pick(g.words.paths))
	g.text(" status=")
	g.integer(g.status())
	g.text(" latency_ms=")
	g.integer(g.latency())
	g.text(" session=")
	g.session()
	g.text(` msg="`)
	g.message(level)
	g.text(`"`)
}

func (g *generator) order() {
	g.integer(10_000_000 + g.number)
	g.text(",")
	g.clock(time.DateTime)
	g.text(",")
	g.user()
	g.text(",")
	g.integer(g.skewed(products) + 1)
	g.text(",", g.pick(g.words.countries), ",")
	g.integer(g.skewed(12) + 1)
	g.text(",")
	g.hundredths(g.logNormal(2500, 0.9) + 50)
	g.text(",", g.pick(g.words.orderStates), ",")
	g.fill(g.pick(g.words.orderNotes))
}

func (g *generator) product() {
	g.integer(g.number)
	g.fill(",{word} {word} {n},")
	g.text(g.pick(g.words.categories), ",")
	g.hundredths(g.logNormal(80, 1) + 1)
}

func (g *generator) syslog() {
	g.clock(time.Stamp)
	g.text(" ", g.pick(g.words.hosts), " ")
	g.fill(g.pick(g.words.syslogEvents))
}
