package shuffle

import (
	"errors"

	"github.com/gospark/gospark/rdd/column"
)

// BuiltJoin is a join whose right side has been read once, for many tasks to probe at the same time.
// Its left side must not be Optional, since no one task can tell which right rows match nothing.
type BuiltJoin struct {
	lists *lists
}

// Build reads the right side, and returns nil if that does not fit. Its memory is held until env's task ends.
func (j Join) Build(env Env, right Input) (*BuiltJoin, error) {
	a := newAccount(env, "join", nil)
	held := newLists(&keyTable{index: newIndex(a, j.Key)}, j.Right.Values)
	if err := right(held.add); err != nil {
		a.close()
		if errors.Is(err, errNoRoom) {
			return nil, nil
		}
		return nil, err
	}
	held.seal()
	env.Memory.OnEnd(a.close)
	return &BuiltJoin{lists: held}, a.err
}

// Run is j.Run, for a j with the right side that was built.
func (b *BuiltJoin) Run(env Env, j Join, left Input, emit column.Emit) error {
	own := *b.lists
	own.keyTable, own.records = &keyTable{index: own.reader(&account{env: env})}, own.records.reader()
	t := &joinTable{lists: &own, pairs: j.newPairs(false, emit), sealed: true}
	return left(func(batch *column.Batch) error { return t.add(leftInput, batch) })
}
