package shuffle

import (
	"errors"

	"github.com/gospark/gospark/rdd/column"
)

// BuiltJoin is a join whose right side has been read once, for many tasks to probe at the same time.
// Its left side must not be Optional, since no one task can tell which right rows match nothing.
type BuiltJoin struct {
	lists *lists // nil if the right side did not fit
}

// Build reads the right side. Its memory is held until env's task ends.
func (j Join) Build(env Env, right Input) (*BuiltJoin, error) {
	a := newAccount(env, "join", nil)
	held := newLists(&keyTable{index: newIndex(a, j.Key)}, j.Right.Values)
	if err := right(held.add); err != nil {
		a.close()
		if errors.Is(err, errNoRoom) {
			return &BuiltJoin{}, nil
		}
		return nil, err
	}
	held.seal()
	env.Memory.OnEnd(a.close)
	return &BuiltJoin{lists: held}, a.err
}

// Run is j.Run, for a j with the right side that was built. It reads right again only if that did not fit.
func (b *BuiltJoin) Run(env Env, j Join, left, right Input, emit column.Emit) error {
	if b.lists == nil {
		return j.Run(env, left, right, emit)
	}
	own := *b.lists
	own.keyTable, own.records = &keyTable{index: own.reader(&account{env: env})}, own.records.reader()
	t := &joinTable{lists: &own, pairs: j.newPairs(false, emit), sealed: true}
	return left(func(batch *column.Batch) error { return t.add(leftInput, batch) })
}
