package rdd

import "slices"

// Label gives d, and every step that was made for it and has no site yet, the
// operation and site of the user's call. All but d become Internal.
func (d *Dataset) Label(operation string, site Site) {
	if d.Site != (Site{}) {
		return
	}
	d.Operation, d.Site = operation, site
	var labelShuffle func(*Shuffle)
	labelParent := func(parent *Dataset) {
		if parent.Site == (Site{}) {
			parent.Label(operation, site)
			parent.Internal = true
		}
	}
	labelShuffle = func(s *Shuffle) {
		if s.Site == (Site{}) {
			s.Operation, s.Site = operation, site
			labelParent(s.Parent)
			for _, earlier := range s.After {
				labelShuffle(earlier)
			}
		}
	}
	for _, dep := range d.Dependencies {
		labelParent(dep.Parent)
		if dep.Shuffle != nil {
			labelShuffle(dep.Shuffle)
		}
	}
}

// Lineage returns d and all that it depends on, each once, parents before children.
func (d *Dataset) Lineage() []*Dataset {
	return d.Walk(func(*Dataset, Dependency) bool { return true })
}

// Walk is Lineage along those dependencies of a dataset that follow accepts.
func (d *Dataset) Walk(follow func(*Dataset, Dependency) bool) []*Dataset {
	type visit struct {
		d        *Dataset
		expanded bool
	}
	var order []*Dataset
	seen := map[*Dataset]bool{}
	for stack := []visit{{d: d}}; len(stack) > 0; {
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if top.expanded {
			order = append(order, top.d)
		} else if !seen[top.d] {
			seen[top.d] = true
			stack = append(stack, visit{top.d, true})
			for _, dep := range slices.Backward(top.d.Dependencies) {
				if follow(top.d, dep) {
					stack = append(stack, visit{d: dep.Parent})
				}
			}
		}
	}
	return order
}

// OwnShuffles returns the shuffles of the operation that made d.
func (d *Dataset) OwnShuffles() (shuffles []*Shuffle) {
	for _, step := range d.Walk(func(_ *Dataset, dep Dependency) bool { return dep.Parent.Internal }) {
		for _, dep := range step.Dependencies {
			if dep.Shuffle != nil && !slices.Contains(shuffles, dep.Shuffle) {
				shuffles = append(shuffles, dep.Shuffle)
			}
		}
	}
	return shuffles
}
