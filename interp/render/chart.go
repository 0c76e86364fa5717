package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// chartWidth is the width of charts that go to a file or a pipe.
const chartWidth = 80

// labelled is one bar of a bar chart.
type labelled struct {
	label, figure string // raw text
	value         float64
}

// bars draws one row for each item. Negative values get bars of their size, in another shade.
func (s Screen) bars(items []labelled) string {
	width := min(cmp.Or(s.Width, chartWidth), 120) - 1
	labels := make([]string, len(items))
	labelWidth, figureWidth, largest := 0, 0, 0.0
	for _, item := range items {
		figureWidth = max(figureWidth, Width(Escape(item.figure)))
		if !math.IsInf(item.value, 0) && !math.IsNaN(item.value) {
			largest = max(largest, math.Abs(item.value))
		}
	}
	for i, item := range items {
		if labels[i] = Escape(item.label); s.Width > 0 {
			labels[i] = Clip(labels[i], max((width-figureWidth)*3/5, 4))
		}
		labelWidth = min(max(labelWidth, Width(labels[i])), alignedWidth)
	}
	room := width - labelWidth - figureWidth - 3
	if s.Width == 0 {
		room = max(room, chartWidth/4)
	}
	var out strings.Builder
	for i, item := range items {
		drawn := s.Paint(Cyan, bar(item.value/largest, max(room, 1)))
		if item.value < 0 {
			drawn = s.Paint(Red, strings.Repeat("▒", Width(bar(-item.value/largest, max(room, 1)))))
		}
		line := PadRight(labels[i], labelWidth) + "  " + padLeft(Escape(item.figure), figureWidth) + " " + drawn
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

// point is one value of a chart over time.
type point struct {
	at    time.Time
	value float64
}

const chartHeight = 8

// timeChart draws points, which are in time order, as columns on a time axis.
// Where several share a column it shows the largest, so that no spike is hidden.
func (s Screen) timeChart(points []point, spell func(float64) string) string {
	first, last := points[0].at, points[len(points)-1].at
	peak, low := points[0], 0.0
	step := max(last.Sub(first), 1)
	for i, p := range points {
		if p.value > peak.value {
			peak = p
		}
		low = min(low, p.value)
		if gap := p.at.Sub(points[max(i-1, 0)].at); gap > 0 {
			step = min(step, gap)
		}
	}
	high := max(peak.value, 0)
	axis := [chartHeight]string{0: spell(high), chartHeight - 1: spell(low)}
	margin := max(Width(axis[0]), Width(axis[chartHeight-1]))
	room := max(cmp.Or(s.Width, chartWidth)-margin-3, 10)

	slot := func(at time.Time) int { return int(math.Round(float64(at.Sub(first)) / float64(step))) }
	slots := slot(last) + 1
	columns := slices.Repeat([]float64{low}, min(slots, room))
	columnOf := func(p point) int {
		return min(int((float64(slot(p.at))+0.5)*float64(len(columns))/float64(slots)), len(columns)-1)
	}
	for _, p := range points {
		c := columnOf(p)
		columns[c] = max(columns[c], p.value)
	}
	thickness := min(room/len(columns), 6)

	var out strings.Builder
	for row, label := range axis {
		var line strings.Builder
		for _, value := range columns {
			eighths := 0
			if value > low {
				eighths = max(int(math.Round((value-low)/(high-low)*8*chartHeight)), 1)
			}
			block := [...]string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}[min(max(eighths-8*(chartHeight-1-row), 0), 8)]
			if thickness > 2 {
				line.WriteString(strings.Repeat(block, thickness-1) + " ")
			} else {
				line.WriteString(strings.Repeat(block, thickness))
			}
		}
		tick := "│"
		if label != "" {
			tick = "┤"
		}
		fmt.Fprintf(&out, "%*s %s%s\n", margin, label, tick, s.Paint(Cyan, strings.TrimRight(line.String(), " ")))
	}

	layout := timeLayout(points)
	width, labelWidth := len(columns)*thickness, len(layout)
	rule, labels := slices.Repeat([]rune{'─'}, width), ""
	for c := range columns {
		if x := c * thickness; c == 0 || x >= len(labels)+3 && x+labelWidth <= room {
			// Label the column with its first point, whose zone offset may differ from the chart's first.
			i, _ := slices.BinarySearchFunc(points, c, func(p point, c int) int { return columnOf(p) - c })
			if i < len(points) && columnOf(points[i]) == c {
				rule[x], labels = '┬', PadRight(labels, x)+points[i].at.Format(layout)
			}
		}
	}
	fmt.Fprintf(&out, "%*s └%s\n%*s  %s\n", margin, "", string(rule), margin, "", labels)

	notes := []string{fmt.Sprintf("peak %s at %s", spell(peak.value), peak.at.Format(layout+" MST")), Count(len(points), "point")}
	notes = append(notes, "step "+shortDuration(step))
	if slots > len(columns) {
		notes = append(notes, "a column shows the largest of its points")
	}
	for _, note := range Wrap(notes, " · ", room) {
		fmt.Fprintf(&out, "%*s  %s\n", margin, "", s.Paint(Dim, note))
	}
	return out.String()
}

// timeLayout is the shortest layout that tells the points' times in full.
func timeLayout(points []point) string {
	layout := time.DateOnly
	for _, p := range points {
		hour, minute, second := p.at.Clock()
		switch {
		case p.at.Nanosecond() != 0:
			return time.DateTime + ".000"
		case second != 0:
			layout = time.DateTime
		case hour+minute != 0 && layout == time.DateOnly:
			layout = "2006-01-02 15:04"
		}
	}
	return layout
}

// shortDuration drops the zero units that Go leaves in "2h0m0s".
func shortDuration(d time.Duration) string {
	text := d.String()
	if d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// figure spells a number on a chart, to five significant digits or a whole number.
func figure(v float64) string {
	if math.Abs(v) >= 1e4 && math.Abs(v) < 1e15 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 5, 64)
}
