// Package pipelinetest makes seeded random pipelines, as scripts, together with the
// output that a plain model on slices gives for them.
package pipelinetest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Pipeline is a script that reads Input as its lines, and must print Want.
type Pipeline struct {
	Input, Script, Want string
}

type pair struct {
	key   string
	value int
}

// dataset is a variable of type PairRDD[string, int], and its model.
type dataset struct {
	name  string
	pairs []pair
	// ordered says that the API promises the pairs' order.
	ordered bool
	// stored says that :drop has something to drop.
	stored bool
}

// maxPairs stops joins from multiplying without end.
const maxPairs = 20_000

// Generate returns the pipeline of a seed. With drops, it throws stored partitions away between its actions.
func Generate(seed uint64, drops bool) Pipeline {
	r := rand.New(rand.NewPCG(seed, 0))
	var input, script, want strings.Builder
	source := dataset{name: "d0", ordered: true}
	keys := []int{1, 7, 300, 5000}[r.IntN(4)]
	for range []int{0, 3, 200, 6000}[min(r.IntN(6), 3)] {
		p := pair{fmt.Sprint("key-", r.IntN(r.IntN(keys)+1)), r.IntN(2001) - 1000}
		source.pairs = append(source.pairs, p)
		fmt.Fprintln(&input, p.key, p.value)
	}
	script.WriteString(`d0 := lines.MapToPair(func(l string) (string, int) { f := strings.Fields(l); n, _ := strconv.Atoi(f[1]); return f[0], n })
func digest(d PairRDD[string, int]) int { return d.Map(func(k string, v int) int { return (len(k)*7 + int(k[len(k)-1])) * (v%1009 + 3) }).Sum() }
`)
	datasets, all := []dataset{source}, steps()
	for length := 2 + r.IntN(6); len(datasets) <= length; {
		a, b := datasets[len(datasets)-1-r.IntN(min(2, len(datasets)))], datasets[r.IntN(len(datasets))]
		s, n := all[r.IntN(len(all))], 1+r.IntN(7)
		if s.order == needsOrder && !a.ordered || strings.Contains(s.code, "Join") && matches(a.pairs, b.pairs) > maxPairs {
			continue
		}
		d := dataset{name: fmt.Sprint("d", len(datasets)), pairs: s.model(a.pairs, b.pairs, n)}
		d.ordered = s.order == sorts || s.order == keepsOrder && a.ordered
		code := strings.NewReplacer("$A", a.name, "$B", b.name, "$N", fmt.Sprint(n)).Replace(s.code)
		if d.stored = r.IntN(3) == 0; d.stored {
			code += ".Persist(" + []string{"MemoryOnly", "MemoryOnlySer", "MemoryAndDisk", "MemoryAndDiskSer", "DiskOnly", "OffHeap", "MemoryOnly2"}[r.IntN(7)] + ")"
		}
		if r.IntN(10) == 0 {
			code += ".Checkpoint()"
		}
		fmt.Fprintf(&script, "%s := %s\n", d.name, code)
		datasets = append(datasets, d)
		if r.IntN(2) == 0 || len(datasets) > length {
			act(r, d, &script, &want)
			if victim := datasets[r.IntN(len(datasets))]; drops && victim.stored {
				fmt.Fprintf(&script, ":drop %s %s\n", victim.name, []string{"", "0"}[r.IntN(2)])
			}
			act(r, d, &script, &want)
		}
	}
	return Pipeline{input.String(), script.String(), want.String()}
}

func matches(a, b []pair) (n int) {
	right := group(b)
	for _, p := range a {
		n += len(right[p.key])
	}
	return n
}

func byKeyThenValue(a, b pair) int {
	return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value))
}

// act adds a random action on d to the script, and its answer to want.
func act(r *rand.Rand, d dataset, script, want *strings.Builder) {
	print := func(code string, answer any) {
		fmt.Fprintf(script, "fmt.Println(%s)\n", strings.ReplaceAll(code, "$D", d.name))
		fmt.Fprintln(want, answer)
	}
	sorted := slices.SortedFunc(slices.Values(d.pairs), byKeyThenValue)
	first := func(pairs []pair, n int) []pair { return pairs[:min(n, len(pairs))] }
	total := 0
	for _, p := range d.pairs {
		total += (len(p.key)*7 + int(p.key[len(p.key)-1])) * (p.value%1009 + 3)
	}
	print("digest($D)", total)
	switch choice := r.IntN(6); {
	case choice == 0:
		print("$D.Count()", len(d.pairs))
	case choice == 1:
		slices.SortStableFunc(sorted, func(a, b pair) int { return cmp.Compare(b.value, a.value) })
		print("$D.TopByValue(5)", first(sorted, 5))
	case choice == 2:
		values := group(sorted)["key-1"]
		print(`slices.Sorted(slices.Values($D.Lookup("key-1")))`, values)
	case choice == 3 && d.ordered:
		print("$D.Take(1500)", first(d.pairs, 1500))
	case d.ordered:
		print("$D.Collect()", d.pairs)
	default:
		print("$D.TakeOrdered(1 << 20)", sorted)
	}
}
