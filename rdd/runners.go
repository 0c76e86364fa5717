package rdd

import (
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// Runners keeps started functions, with their buffers and what they have worked out about dictionaries,
// for the later tasks of one goroutine. Those tasks must share one Stop flag.
type Runners map[function.Func][]*runner

// keptRunners bounds the idle runners of one function.
const keptRunners = 4

type runner struct {
	function.Runner
	env  function.Env
	f    function.Func
	use  function.Use
	need column.Mask
}

// runner returns f, started for the task's step, which holds it until it finishes.
func (t *Task) runner(f function.Func, use function.Use, need column.Mask) function.Runner {
	idle := t.Runners[f]
	var r *runner
	if i := slices.IndexFunc(idle, func(r *runner) bool { return r.use == use && slices.Equal(r.need, need) }); i >= 0 {
		r = idle[i]
		t.Runners[f] = slices.Delete(idle, i, i+1)
	} else {
		r = &runner{env: function.Env{Stop: t.Stop}, f: f, use: use, need: slices.Clone(need)}
		r.Runner = f.Start(&r.env, use, r.need)
	}
	t.started = append(t.started, r)
	return r.Runner
}

// release gives back the step's runners, and returns what they added to accumulators.
func (t *Task) release() []function.Addition {
	var total function.Env
	for _, r := range t.started {
		for _, added := range r.env.Added {
			total.Add(added.To, added.Int, added.Float)
		}
		r.env.Added = nil
		if t.Runners != nil && len(t.Runners[r.f]) < keptRunners {
			t.Runners[r.f] = append(t.Runners[r.f], r)
		}
	}
	t.started = nil
	return total.Added
}
