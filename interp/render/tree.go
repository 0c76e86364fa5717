package render

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// longestPeriod is the most steps that a loop's body may have for its turns to be folded.
	longestPeriod = 64
	fewestRepeats = 3
)

// block is the rows of one step of a trunk, with those of the branches that join it.
type block struct {
	rows []treeRow
	key  string // equal for steps that repeat one another
}

type treeRow struct {
	indent, mark, name, text string
	style                    Style
}

type treeDrawing struct {
	graph   Graph
	width   int
	depth   []int
	placed  []bool // has a place in the tree, above or below
	written []bool
}

// Tree draws a graph from the dataset down to its sources. The longest path
// is the trunk, other inputs branch off it, and the turns of a loop are folded.
func (s Screen) Tree(g Graph) string {
	d := treeDrawing{g, s.Width, make([]int, len(g)), make([]bool, len(g)), make([]bool, len(g))}
	for i, node := range g {
		for _, edge := range node.Inputs {
			d.depth[i] = max(d.depth[i], d.depth[edge.From]+1)
		}
	}
	var out strings.Builder
	for _, row := range d.trunk(len(g)-1, 0).rows {
		text := Escape(row.text)
		if s.Width > 0 {
			text = Clip(text, s.Width-Width(row.indent+row.mark+row.name))
		}
		if row.style == Plain {
			text = s.Code(text)
		}
		line := row.indent + row.mark + s.Paint(Bold, row.name) + s.Paint(row.style, text)
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

// trunk draws a node and the longest path of its inputs that has no place yet, nested in level branches.
func (d *treeDrawing) trunk(top, level int) block {
	path, mainInputs := []int{top}, []int{}
	for d.placed[top] = true; ; {
		main, inputs := -1, d.graph[path[len(path)-1]].Inputs
		for i, edge := range inputs {
			if !d.placed[edge.From] && (main < 0 || d.depth[edge.From] > d.depth[inputs[main].From]) {
				main = i
			}
		}
		if mainInputs = append(mainInputs, main); main < 0 {
			break
		}
		path, d.placed[inputs[main].From] = append(path, inputs[main].From), true
	}
	blocks := make([]block, len(path))
	for i, node := range path {
		blocks[i] = d.step(node, mainInputs[i], level)
	}
	return fold(blocks)
}

// step draws a node, its branches, and the edge to its main input, if it has one.
func (d *treeDrawing) step(index, main, level int) block {
	node := d.graph[index]
	d.written[index] = true
	title := treeRow{mark: "○ ", text: oneLine(node.Code)}
	if node.Stored {
		title.mark = "● "
	}
	if node.Name != "" {
		title.name, title.text = node.Name, " = "+title.text
	}
	b := block{[]treeRow{title}, fmt.Sprint(title, node.Stored, node.Skipped)}

	stem := "│   "
	if len(node.Inputs) == 0 {
		stem = "    "
	}
	room := max(d.width-3*level-Width(stem), min(d.width, 20))
	for _, line := range Wrap(node.Facts, " · ", room) {
		b.rows = append(b.rows, treeRow{mark: stem, text: line, style: Dim})
	}
	for _, line := range Wrap(node.State, " · ", room) {
		style := Green
		if node.Skipped {
			style = Dim
		}
		b.rows = append(b.rows, treeRow{mark: stem, text: line, style: style})
	}

	for i, edge := range node.Inputs {
		if i == main {
			continue
		}
		branch := d.branch(edge, level+1)
		first, rest := "├─ ", "│  "
		if main < 0 && i == len(node.Inputs)-1 {
			first, rest = "└─ ", "   "
		}
		for _, row := range branch.rows {
			row.indent, first = first+row.indent, rest
			b.rows = append(b.rows, row)
		}
		b.key += "(" + branch.key + ")"
	}
	if main >= 0 && node.Inputs[main].Wide != "" {
		b.rows, b.key = append(b.rows, boundary(node.Inputs[main])), b.key+node.Inputs[main].Wide
	}
	return b
}

func (d *treeDrawing) branch(edge Edge, level int) block {
	var b block
	if input := d.graph[edge.From]; !d.placed[edge.From] {
		b = d.trunk(edge.From, level)
	} else {
		row := treeRow{mark: "↓ ", name: input.Name, text: " (below)", style: Dim}
		if d.written[edge.From] {
			row.mark, row.text = "↑ ", " (above)"
		}
		if input.Name == "" {
			row.text = oneLine(input.Code) + row.text
		}
		b = block{[]treeRow{row}, row.name + row.text}
	}
	if edge.Wide != "" {
		b = block{append([]treeRow{boundary(edge)}, b.rows...), edge.Wide + b.key}
	}
	return b
}

func boundary(edge Edge) treeRow { return treeRow{mark: "╪═ ", text: edge.Wide, style: Yellow} }

// fold joins blocks, keeping only the first turn of each run of repetitions.
func fold(blocks []block) block {
	var joined block
	var key strings.Builder
	sameKey := func(a, b block) bool { return a.key == b.key }
	for len(blocks) > 0 {
		period, turns := 1, 1
		for p := 1; p <= min(longestPeriod, len(blocks)/fewestRepeats); p++ {
			n := 1
			for (n+1)*p <= len(blocks) && slices.EqualFunc(blocks[:p], blocks[n*p:(n+1)*p], sameKey) {
				n++
			}
			if n >= fewestRepeats && n*p > turns*period {
				period, turns = p, n
			}
		}
		for _, b := range blocks[:period] {
			joined.rows = append(joined.rows, b.rows...)
			key.WriteString(b.key)
		}
		if turns > 1 {
			what := "the step above repeats"
			if period > 1 {
				what = fmt.Sprintf("the %d steps above repeat", period)
			}
			joined.rows = append(joined.rows, treeRow{mark: "┆ ", text: what + " " + Count(turns-1, "more time"), style: Cyan})
			fmt.Fprint(&key, turns)
		}
		blocks = blocks[period*turns:]
	}
	joined.key = key.String()
	return joined
}
