package render

import (
	"fmt"
	"strings"
)

// Node is one step of a lineage, in raw text.
type Node struct {
	Name    string   // its variable, if it has one
	Code    string   // what defined it
	Facts   []string // its entry, type and partitions, which may differ between repetitions
	State   []string // what is stored, and what the next action would skip
	Stored  bool
	Skipped bool
	Inputs  []Edge
}

// Edge leads to a step's input.
type Edge struct {
	From int    // index of the input, which comes earlier in the Graph
	Wide string // describes the shuffle; empty for a narrow edge
}

// Graph is a lineage: every node follows its inputs, and the last is the dataset itself.
type Graph []Node

// labelWidth bounds the source text in an exported graph's boxes.
const labelWidth = 60

// label returns the escaped lines of a node's box.
func (n Node) label() []string {
	title := Excerpt(oneLine(n.Code), labelWidth)
	if n.Name != "" {
		title = n.Name + " = " + title
	}
	lines := []string{title, Escape(strings.Join(n.Facts, " · "))}
	if len(n.State) > 0 {
		lines = append(lines, Escape(strings.Join(n.State, " · ")))
	}
	return lines
}

// notation is a language for graphs. Its formats take a node's number and label, or an edge's two ends and label.
type notation struct {
	header, footer         string
	plain, stored, skipped string
	narrow, wide           string
	quote                  *strings.Replacer
}

// DOT returns the graph in Graphviz's language.
func (g Graph) DOT() string {
	return g.write(notation{
		header:  "digraph lineage {\n  node [shape=box];\n",
		plain:   `n%d [label="%s"];`,
		stored:  `n%d [label="%s", style=filled, fillcolor=palegreen];`,
		skipped: `n%d [label="%s", style=dashed];`,
		narrow:  `n%d -> n%d;`,
		wide:    `n%d -> n%d [label="%s", penwidth=3];`,
		footer:  "}\n",
		quote:   strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`),
	})
}

// Mermaid returns the graph as a Mermaid flowchart.
func (g Graph) Mermaid() string {
	return g.write(notation{
		header:  "flowchart TD\n  classDef stored fill:#cfc,color:#000\n  classDef skipped stroke-dasharray:4\n",
		plain:   `n%d["%s"]`,
		stored:  `n%d["%s"]:::stored`,
		skipped: `n%d["%s"]:::skipped`,
		narrow:  `n%d --> n%d`,
		wide:    `n%[1]d ==>|"%[3]s"| n%[2]d`,
		quote: strings.NewReplacer(`"`, "#quot;", "#", "#35;", "&", "#amp;", "<", "#lt;", ">", "#gt;",
			"`", "#96;", "%", "#37;", "$", "#36;", "*", "#42;", `\`, "#92;", "\n", "<br>"),
	})
}

func (g Graph) write(in notation) string {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, "  "+format+"\n", args...) }
	for i, node := range g {
		format := in.plain
		if node.Stored {
			format = in.stored
		} else if node.Skipped {
			format = in.skipped
		}
		line(format, i, in.quote.Replace(strings.Join(node.label(), "\n")))
		for _, edge := range node.Inputs {
			if edge.Wide == "" {
				line(in.narrow, edge.From, i)
			} else {
				line(in.wide, edge.From, i, in.quote.Replace(Escape(edge.Wide)))
			}
		}
	}
	return in.header + out.String() + in.footer
}
