package complete

import (
	"slices"
	"strings"
)

// Nearest returns the name that a misspelt or Spark-spelt one most likely means, or "".
func Nearest(misspelt string, names []string) string {
	folded := fold(misspelt)
	if i := slices.IndexFunc(names, func(name string) bool { return name != misspelt && fold(name) == folded }); i >= 0 {
		return names[i]
	}
	for _, name := range strings.Fields(synonyms(folded)) {
		if slices.Contains(names, name) {
			return name
		}
	}
	nearest, least := "", min(len(folded)/3, 3)+1
	for _, name := range names {
		if d := distance(folded, fold(name)); name != misspelt && (d < least || d == least && name < nearest) {
			nearest, least = name, d
		}
	}
	return nearest
}

// synonyms gives our names for what Spark, SQL and data frames call otherwise, best first.
func synonyms(folded string) string {
	switch folded {
	case "where":
		return "Filter"
	case "select":
		return "Map"
	case "head", "limit":
		return "Take"
	case "size", "len", "length":
		return "Count"
	case "orderby", "sort", "sortbyvalue":
		return "SortBy"
	case "countbyvalue", "valuecounts":
		return "CountByValue CountBy"
	case "unique", "uniq", "dropduplicates":
		return "Distinct"
	case "avg", "average":
		return "Mean"
	case "stdev", "variance", "describe":
		return "Stats"
	case "median", "percentile", "approxquantile":
		return "Quantiles"
	case "getnumpartitions", "partitions":
		return "NumPartitions"
	case "tolocaliterator":
		return "All"
	case "toarray", "tolist":
		return "Collect"
	case "treereduce":
		return "Reduce"
	case "treeaggregate":
		return "Aggregate"
	case "localcheckpoint":
		return "Checkpoint"
	case "leftjoin":
		return "LeftOuterJoin"
	case "groupwith":
		return "Cogroup"
	case "reducebykey", "groupbykey", "sortbykey", "mapvalues", "join":
		return "MapToPair" // they are a PairRDD's, and this is the way to one
	case "spark":
		return "sc"
	case "longaccumulator", "doubleaccumulator":
		return "Accumulator"
	}
	return ""
}

// distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			replace := old[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
