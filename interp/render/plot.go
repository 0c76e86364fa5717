package render

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
)

// Plot draws a slice of pairs whose values are numbers: as a chart over time
// if the keys are times, and otherwise as bars. A limit above 0 says how
// many bars, in place of the screen. Formats for programs get the pairs themselves.
func (o Output) Plot(ctx context.Context, t *column.Type, v reflect.Value, limit int) error {
	r := rowsOf(locate(t, v))
	if o.Format != Table || r.n == 0 {
		return o.Print(ctx, t, v)
	}
	key, value := r.t.Fields[0], r.t.Fields[1]
	if !value.Type.Kind.Numeric() {
		return fmt.Errorf("Plot draws numbers, and these values are of type %s; pick one with MapValues", value.Type.Name)
	}
	number := func(i int) float64 { return table.Float(value.Type.Kind, unsafe.Add(r.at(i), value.Offset)) }

	var points []point
	for i := 0; i < r.n && key.Type.Kind == column.Time; i++ {
		if x := number(i); !math.IsNaN(x) && !math.IsInf(x, 0) {
			points = append(points, point{*(*time.Time)(unsafe.Add(r.at(i), key.Offset)), x})
		}
	}
	if len(points) > 1 {
		slices.SortStableFunc(points, func(a, b point) int { return a.at.Compare(b.at) })
		if value.Type.IsDuration() {
			return o.Write(o.Screen.timeChart(points, duration))
		}
		return o.Write(o.Screen.timeChart(points, figure))
	}

	var printer table.Printer
	keyColumns := table.Columns(key.Type)
	if limit <= 0 && o.Screen.Height > 0 {
		limit = o.Screen.BodyRows() + 4 // bars have no frame
	} else if limit <= 0 {
		limit = r.n
	}
	order := make([]int, r.n)
	for i := range order {
		order[i] = i
	}
	// The first few of pairs in no order would say nothing of the rest.
	note := leftOut(limit, r.n)
	byValue := func(i, j int) int { return cmp.Compare(number(j), number(i)) }
	if r.n > limit && !isMonotonic(order, byValue) && !isMonotonic(order, r.byKey) {
		slices.SortStableFunc(order, byValue)
		note = "the largest " + note
	}
	var items []labelled
	for _, i := range order[:min(r.n, limit)] {
		cells := make([]string, len(keyColumns))
		for c := range keyColumns {
			cells[c] = string(printer.AppendCell(nil, &keyColumns[c], unsafe.Add(r.at(i), key.Offset)))
		}
		item := labelled{strings.Join(cells, " "), figure(number(i)), number(i)}
		if !value.Type.Kind.Float() {
			item.figure = string(printer.AppendText(nil, value.Type, unsafe.Add(r.at(i), value.Offset)))
		}
		items = append(items, item)
	}
	text := o.Screen.bars(items)
	if len(items) < r.n {
		text += o.Screen.Paint(Dim, o.Screen.clip("  "+note)) + "\n"
	}
	return o.Write(text)
}

func isMonotonic(order []int, compare func(i, j int) int) bool {
	return slices.IsSortedFunc(order, compare) || slices.IsSortedFunc(order, func(i, j int) int { return compare(j, i) })
}

// byKey compares two pairs by the first column of their keys. Keys that are neither numbers nor strings are all equal.
func (r rows) byKey(i, j int) int {
	key := r.t.Leaves[0]
	a, b := unsafe.Add(r.at(i), key.Offset), unsafe.Add(r.at(j), key.Offset)
	switch kind := key.Type.Kind; {
	case kind == column.String:
		return cmp.Compare(*(*string)(a), *(*string)(b))
	case kind.Numeric():
		return cmp.Compare(table.Float(kind, a), table.Float(kind, b))
	}
	return 0
}

// bucket has the layout of the Bucket that Histogram returns.
type bucket struct {
	From, To float64
	Count    int
}

func isBucket(t *column.Type) bool {
	return t.Name == "Bucket" && t.Go.ConvertibleTo(reflect.TypeFor[bucket]())
}

func bucketBars(r rows) []labelled {
	buckets := unsafe.Slice((*bucket)(r.first), r.n)
	// Bounds get the decimals that tell them apart, and none that are all zero.
	decimals := 0
	step := buckets[0].To - buckets[0].From
	if step > 0 {
		decimals = min(max(2-int(math.Floor(math.Log10(step))), 0), 20)
	}
	bound := func(x float64) string { return strconv.FormatFloat(x, 'f', decimals, 64) }
	for decimals > 0 && !slices.ContainsFunc(buckets, func(b bucket) bool {
		return !strings.HasSuffix(bound(b.From), "0") || !strings.HasSuffix(bound(b.To), "0")
	}) {
		decimals--
	}
	if isNanoseconds(r.t.Fields[0].Type) {
		unit := max(math.Pow(10, math.Floor(math.Log10(step))-2), 1)
		bound = func(x float64) string { return duration(math.Round(x/unit) * unit) }
	}
	width := 0
	for _, b := range buckets {
		width = max(width, Width(bound(b.From)), Width(bound(b.To)))
	}
	items := make([]labelled, len(buckets))
	for i, b := range buckets {
		items[i] = labelled{padLeft(bound(b.From), width) + " – " + padLeft(bound(b.To), width), strconv.Itoa(b.Count), float64(b.Count)}
	}
	return items
}
