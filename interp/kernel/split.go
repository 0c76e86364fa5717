package kernel

import (
	"slices"

	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// split runs a Map in parts, so that a result which depends on one dictionary-encoded
// leaf has a dictionary too, though other results depend on more. Most often it is a key.
type split struct {
	tried   bool
	byEntry []*runner // for each result leaf, or nil
	rest    *runner   // nil if nothing is gained
	out     column.Batch
}

// mapApart returns the results for in, or nil if the function has to run whole, as it does to find a panic.
func (r *runner) mapApart(in *column.Batch) *column.Batch {
	s := &r.split
	if !r.vectorizes(in) {
		return nil
	}
	if !s.tried {
		r.planSplit(in)
	}
	if s.rest == nil {
		return nil
	}
	for _, part := range s.byEntry {
		if part != nil && !part.runByEntry(in) {
			return nil
		}
	}
	if !s.rest.runVector(in) {
		return nil
	}
	s.out.Rows, s.out.Vectors = in.Rows, append(s.out.Vectors[:0], s.rest.output(in, in.Rows).Vectors...)
	for k, part := range s.byEntry {
		if part != nil {
			s.out.Vectors[k] = part.output(in, in.Rows).Vectors[k]
		}
	}
	return &s.out
}

// planSplit chooses the parts by the first batch in which an operand has a dictionary.
func (r *runner) planSplit(in *column.Batch) {
	p, s := r.plan, &r.split
	if s.tried = p.sole != none || len(p.computed) < 2 || p.f.Has(op.Impure|op.Writes); s.tried {
		return
	}
	for k, operand := range p.operands {
		s.tried = s.tried || operand && in.Vectors[k].Dictionary != nil
	}
	if !s.tried {
		return
	}
	rest := make(column.Mask, len(p.outputs))
	s.byEntry = make([]*runner, len(p.outputs))
	for k, out := range p.outputs {
		if out.computed != none && out.choices == nil && p.results[k].Class == op.String {
			alone := make(column.Mask, len(p.outputs))
			alone[k] = true
			if part := p.plan(function.Map, alone); part.sole != none && in.Vectors[part.sole].Dictionary != nil {
				s.byEntry[k] = r.owner.newRunner(r.env, part)
				continue
			}
		}
		rest[k] = r.out.Vectors[k] != nil
	}
	if slices.ContainsFunc(s.byEntry, func(part *runner) bool { return part != nil }) {
		s.rest = r.owner.newRunner(r.env, p.plan(function.Map, rest))
	}
}
