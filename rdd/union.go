package rdd

import (
	"slices"

	"github.com/gospark/gospark/rdd/column"
)

// Union returns the records of d and then those of the others. Datasets that share a
// partitioner are merged partition by partition, and keep it.
func (d *Dataset) Union(others ...*Dataset) (*Dataset, error) {
	if len(others) == 0 {
		return d, nil
	}
	parents := append([]*Dataset{d}, others...)
	aligned := !slices.ContainsFunc(parents, func(parent *Dataset) bool { return !parent.placedBy(d.Partitioner) })
	own := newUnionParts(parents, aligned)
	union := &Dataset{Operation: "Union", Type: d.Type, Partitions: own.starts[len(parents)], isUnion: true}
	if aligned {
		union.Partitions, union.Partitioner = d.Partitions, d.Partitioner
	}
	for i, parent := range parents {
		union.Dependencies = append(union.Dependencies, own.dependency(i))
		union.Bytes += parent.Bytes
	}
	if slices.ContainsFunc(parents, func(parent *Dataset) bool { return parent.Bytes == 0 }) {
		union.Bytes = 0
	}
	nested := slices.ContainsFunc(parents, own.canFlatten)
	union.compute = func(t *Task, need column.Mask, emit column.Emit) error {
		if !nested {
			return own.read(t, need, emit)
		}
		flat, err := shared(t, func(t *Task) (*unionParts, error) { return own.flatten(t.Executor), nil })
		if err != nil {
			return err
		}
		return flat.read(t, need, emit)
	}
	return d.context.add(union), checkPartitions(union.Partitions)
}

// unionParts are the datasets that a union reads: side by side if they are aligned, and else one after another.
type unionParts struct {
	parts   []*Dataset
	aligned bool
	starts  []int // the first partition of each part, if they are not aligned
}

func newUnionParts(parts []*Dataset, aligned bool) *unionParts {
	counts := make([]int, len(parts))
	for i, part := range parts {
		counts[i] = part.Partitions
	}
	return &unionParts{parts, aligned, startsOf(counts)}
}

func (u *unionParts) dependency(part int) Dependency {
	dep := narrow(u.parts[part])
	if first, end := u.starts[part], u.starts[part+1]; !u.aligned {
		dep.reads = func(child Span) Span { return Span{max(child.From, first) - first, min(child.To, end) - first} }
	}
	return dep
}

func (u *unionParts) read(t *Task, need column.Mask, emit column.Emit) error {
	if !u.aligned {
		after, _ := slices.BinarySearch(u.starts, t.Partition+1)
		return t.Read(u.parts[after-1], t.Partition-u.starts[after-1], need, emit)
	}
	for _, part := range u.parts {
		if err := t.Read(part, t.Partition, need, emit); err != nil {
			return err
		}
	}
	return nil
}

func (u *unionParts) canFlatten(part *Dataset) bool {
	return part.isUnion && (part.Partitioner != nil) == u.aligned
}

// flatten replaces the parts that are unions with their own, so that a record does not pass through every union
// that a loop has piled up. It is done for each stage, since any of them may have been persisted meanwhile.
func (u *unionParts) flatten(e Executor) *unionParts {
	var flat []*Dataset
	pending := slices.Clone(u.parts)
	slices.Reverse(pending)
	for len(pending) > 0 {
		part := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !u.canFlatten(part) || e.Keeps(part) || len(flat) > maxPartitions {
			flat = append(flat, part)
			continue
		}
		for _, dep := range slices.Backward(part.Dependencies) {
			pending = append(pending, dep.Parent)
		}
	}
	return newUnionParts(flat, u.aligned)
}
