package render

import (
	"strings"
	"testing"
)

func TestTreeFoldsALoop(t *testing.T) {
	g := Graph{
		{Name: "links", Code: "TextFile()", Facts: []string{"entry 1", "4 partitions"}, State: []string{"cached 4/4"}, Stored: true},
		{Code: "MapValues(one)", Inputs: []Edge{{From: 0}}},
	}
	for range 5000 {
		g = append(g, Node{Code: "Join(ranks)", Inputs: []Edge{{From: 0}, {From: len(g) - 1}}})
		g = append(g, Node{Code: "ReduceByKey(\n\tadd)", Inputs: []Edge{{From: len(g) - 1, Wide: "shuffle"}}})
	}
	g = append(g, Node{Code: "Range(0, 9)"})
	g = append(g, Node{Name: "all", Code: "Join(ids)", Inputs: []Edge{{From: len(g) - 2}, {From: len(g) - 1, Wide: "shuffle"}}})
	expect(t, Screen{}.Tree(g), `
○ all = Join(ids)
├─ ╪═ shuffle
│  ○ Range(0, 9)
○ ReduceByKey( add)
╪═ shuffle
○ Join(ranks)
├─ ↓ links (below)
┆ the 2 steps above repeat 4,999 more times
○ MapValues(one)
● links = TextFile()
    entry 1 · 4 partitions
    cached 4/4
`)
}

func TestTreeDrawsASharedInputOnce(t *testing.T) {
	g := Graph{{Code: "Range(0, 9)"}}
	for range 60 {
		g = append(g, Node{Code: "Union(x)", Inputs: []Edge{{From: len(g) - 1}, {From: len(g) - 1}}})
	}
	if got := (Screen{}).Tree(g); strings.Count(got, "\n") > 10 {
		t.Errorf("got:\n%s", got)
	}
}

func TestExportsKeepTextAsText(t *testing.T) {
	g := Graph{
		{Name: "a", Code: `Grep("\"];<b>#` + "\x1b`", Facts: []string{"entry 1"}, Stored: true},
		{Code: "Distinct()", Inputs: []Edge{{From: 0, Wide: "shuffle"}}, Facts: []string{"entry 2"}},
	}
	expect(t, g.DOT(), `
digraph lineage {
  node [shape=box];
  n0 [label="a = Grep(\"\\\"];<b>#\\x1b`+"`"+`\nentry 1", style=filled, fillcolor=palegreen];
  n1 [label="Distinct()\nentry 2"];
  n0 -> n1 [label="shuffle", penwidth=3];
}
`)
	expect(t, g.Mermaid(), `
flowchart TD
  classDef stored fill:#cfc,color:#000
  classDef skipped stroke-dasharray:4
  n0["a = Grep(#quot;#92;#quot;];#lt;b#gt;#35;#92;x1b#96;<br>entry 1"]:::stored
  n1["Distinct()<br>entry 2"]
  n0 ==>|"shuffle"| n1
`)
}
