package kernel

import (
	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// byEntry holds what a function of one leaf gives for every entry of a dictionary.
type byEntry struct {
	runner     *runner
	dictionary *column.Dictionary
	rows       int // seen with this dictionary
	tried, ok  bool
	results    []*column.Dictionary
	keeps      op.CodeSet
}

// runByEntry answers from the dictionary of the plan's sole operand, so that the results have
// dictionaries too. It reports false if that is not worth it yet, or if an entry panics.
func (r *runner) runByEntry(in *column.Batch) bool {
	e, v := &r.entries, in.Vectors[r.plan.sole]
	if v.Dictionary == nil {
		return false
	}
	if v.Dictionary != e.dictionary {
		e.dictionary, e.rows, e.tried, e.ok = v.Dictionary, 0, false, false
	}
	if e.rows += in.Rows; !e.tried && op.WorthWhole(e.dictionary, e.rows, in.Rows) {
		if e.runner == nil {
			e.runner = r.owner.newRunner(r.env, r.plan)
		}
		e.tried, e.ok = true, e.evaluate()
	}
	if !e.ok {
		return false
	}
	for k, d := range e.results {
		r.computed[k].WrapCodes(d, v.Codes)
	}
	if r.plan.use == function.Select {
		r.kept = e.keeps.Select(r.kept, v.Codes)
	}
	return true
}

// evaluate runs a filter on a batch of entries at a time, and a map on all at once, as its results have to last.
func (e *byEntry) evaluate() bool {
	r, entries := e.runner, e.dictionary.Entries
	size := entries.Len()
	if r.plan.use == function.Select {
		e.keeps.Reset(size)
		size = column.BatchRows
	}
	part, batch := column.NewVector(entries.Type), &column.Batch{Vectors: make([]*column.Vector, len(r.plan.inputs))}
	batch.Vectors[r.plan.sole] = part
	for from := 0; from < entries.Len(); from += size {
		part.View(entries, from, min(from+size, entries.Len()))
		part.Text, batch.Rows = entries.Text, part.Len()
		if !r.runVector(batch) {
			return false
		}
		for _, row := range r.kept {
			e.keeps.Add(from + int(row))
		}
	}
	e.results = e.results[:0]
	for _, v := range r.computed {
		e.results = append(e.results, &column.Dictionary{Entries: new(*v)})
	}
	return true
}
