package shuffle

import (
	"errors"
	"slices"

	"github.com/gospark/gospark/rdd/column"
)

const (
	// Combine looks at its table after every combineRows rows. Counting rows rather than
	// batches or capacity makes it flush at the same rows on every run.
	combineRows = 32 << 10
	// It flushes a table that has outgrown the processor's caches.
	combineKeys, combineBytes = 224 << 10, 8 << 20
	// After a table that hardly shrank its input, it lets this many rows through before it tries again.
	bypassRows = 16 * combineRows
	// Where a table is flushed decides how floats round, so a table of those must not be flushed for want of
	// memory. It may overdraw by this much, which covers the bounds above while its arrays double.
	roundingOverdraft = 48 << 20
)

// Combine shrinks in on the map side of a shuffle, in bounded memory and with no spill.
// It emits states, each of consecutive rows of its key, in order.
func (g Aggregation) Combine(env Env, in Input, emit column.Emit) error {
	a := newAccount(env, "map-side combine", nil)
	defer a.close()
	c := &combiner{
		aggregateTable: g.newTable(&keyTable{index: newIndex(a, g.Key), emit: emit}, false),
		rowsAreStates:  slices.Equal(g.In(), g.State()),
		untilCheck:     combineRows,
	}
	if c.rounds = slices.ContainsFunc(g.Accumulators, func(a Accumulator) bool { return a.rounds }); c.rounds {
		a.limit = roundingOverdraft
	}
	part := g.In().NewBatch()
	err := in(func(b *column.Batch) error {
		if b.Rows <= c.untilCheck {
			return c.add(b)
		}
		for from := 0; from < b.Rows; from += part.Rows {
			part.View(b, from, min(b.Rows, from+c.untilCheck))
			if err := c.add(part); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.emitStates()
}

type combiner struct {
	*aggregateTable
	rowsAreStates bool
	rounds        bool
	bypass        bool
	untilCheck    int
	rows          int // in the table
}

func (c *combiner) add(b *column.Batch) (err error) {
	if b.Rows == 0 {
		return nil
	}
	if c.bypass {
		err = c.emit(b)
	} else if err = c.aggregateTable.add(rowInput, b); errors.Is(err, errNoRoom) {
		if err = c.flush(); err == nil {
			err = c.aggregateTable.add(rowInput, b)
		}
	}
	c.rows += b.Rows
	if c.untilCheck -= b.Rows; c.untilCheck > 0 || err != nil {
		return err
	}
	return c.check()
}

// check decides whether to flush the table, and whether to let the next rows bypass it.
func (c *combiner) check() error {
	c.untilCheck = combineRows
	if c.bypass {
		c.bypass, c.rows = false, 0
		return nil
	}
	full := c.len >= combineKeys || c.bytes() >= combineBytes
	if c.rowsAreStates && (c.len*10 > c.rows*9 || full && c.len*10 > c.rows*7) {
		c.bypass, c.untilCheck = true, bypassRows
	}
	if c.bypass || full {
		return c.flush()
	}
	return nil
}

// bytes measures the table. If its states round, the measure depends on nothing but the rows.
func (c *combiner) bytes() int64 {
	if c.rounds {
		return c.account.content + int64(c.len)*int64(c.State().Type().Size)
	}
	return c.account.content + c.account.sampled
}

func (c *combiner) emitStates() error {
	c.expectAgain()
	return c.states(false, c.emit)
}

func (c *combiner) flush() error {
	err := c.emitStates()
	c.truncate(0)
	for _, a := range c.accumulators {
		a.reset()
	}
	c.rows, c.account.content, c.account.sampled = 0, 0, 0
	if c.account.overdraft > c.account.limit {
		// Arrays that a first batch forced would leave no room for a second.
		c.account.limit = c.account.overdraft + overdraftLimit/4
	}
	return err
}
