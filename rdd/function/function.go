// Package function is all that the engine knows of a user's function: something
// that maps batches to batches.
//
// Arguments and results are flattened. The leaves of a function's argument batch
// are those of its parameters in order, and likewise for its results, so a
// func(K, V) takes the very batches that hold Pair[K, V].
package function

import (
	"sync/atomic"

	"github.com/gospark/gospark/rdd/column"
)

// Func is a function frozen with the values that it captured. Many tasks use it at once.
type Func interface {
	Info() *Info
	// Reads returns the argument leaves that the function needs in order to give
	// the needed result leaves, and to panic wherever Go would.
	Reads(use Use, need column.Mask) column.Mask
	// Start returns a Runner for one task at a time, on which only the method named by use will be called.
	Start(env *Env, use Use, need column.Mask) Runner
}

// Use names the method of Runner that a step calls, and says what its need mask is over.
type Use uint8

// The uses of a function.
const (
	Map    Use = iota // need is over the leaves of the results
	Select            // need is nil
	Expand            // need is over the leaves of the elements of the one slice result
	Fold              // need is nil; the first parameter is the accumulator
)

// Info is what is known of a function before it runs.
type Info struct {
	Params, Results []*column.Type
	// Backend is "vector", "row" or "yaegi".
	Backend string
	// Why gives the position and reason that a function runs in yaegi.
	Why string
	// MutatesArguments is true if the function may write through a slice, map or
	// pointer that it is given. The engine then gives it deep copies.
	MutatesArguments bool
	// Prints is true if the function may write to standard output or to a file. Its
	// stage then runs one task at a time, so that what it writes comes in order.
	Prints bool
	// Reduction is set for a func(T, T) T that cannot panic and treats each leaf of T on its own.
	// It has an entry for each leaf.
	Reduction []Reduce
	// Borrows is true if Fold neither changes its rows nor keeps any part of them, so that it needs no copies.
	Borrows bool
	// Copies is set for a function that does nothing but return leaves of its arguments: result leaf i is argument leaf Copies[i].
	Copies []int
	// Twins, if set, gives for each result leaf the first one that always has the same value, which may be itself.
	Twins []int
}

// Interpreted reports whether the function runs in yaegi.
func (i *Info) Interpreted() bool { return i.Backend == "yaegi" }

// Reduce is what a recognised reducer does to one leaf, exactly as Go would.
type Reduce uint8

// The recognised reductions. Min and Max are the built-in functions, on numbers and strings.
const (
	Sum Reduce = iota + 1 // of numbers only
	Min
	Max
	First // keeps the left operand
	Last  // keeps the right operand
)

// Runner applies a function to batches, for one task. Its input is read-only. What it returns
// belongs to it, may point into the input, and dies at its next call; it leaves Origin unset.
//
// If the function panics, the error is a *Panic for the first such row, and the
// results cover exactly the rows before it. The Runner can be used again after that.
// If Env.Stop is set, it gives up with ErrStopped.
type Runner interface {
	// Map returns one row of results for each row of in.
	Map(in *column.Batch) (*column.Batch, error)
	// Select returns the rows for which the function is true, in order.
	Select(in *column.Batch) ([]int32, error)
	// Expand returns the elements of the slices that the function gives, one after
	// another, and for each of them the row of in that gave it.
	Expand(in *column.Batch) (out *column.Batch, parents []int32, err error)
	// Fold does acc[groups[i]] = f(acc[groups[i]], in[i]) for each row i in order, skipping rows
	// whose group is negative. acc holds the leaves of the first parameter, as plain vectors
	// that Fold writes; in holds those of the other parameters. What Fold stores must outlive
	// the call, so it allocates on Go's heap; where the accumulator could keep a part of
	// a row, the caller passes rows that it owns, and which the function may change.
	Fold(acc *column.Batch, groups []int32, in *column.Batch) error
}

// Env is what the engine offers to a Runner.
type Env struct {
	// Stop becomes true when the job is cancelled. Check it on back edges and calls.
	Stop *atomic.Bool
	// Added holds what the function has added to each accumulator.
	Added []Addition
}

// Addition is an amount added to an accumulator, in whichever field its type uses.
type Addition struct {
	To    *Accumulator
	Int   int
	Float float64
}

// Add is Accumulator.Add, as called from inside a function.
func (e *Env) Add(to *Accumulator, n int, x float64) {
	for i := range e.Added {
		if a := &e.Added[i]; a.To == to {
			a.Int += n
			a.Float += x
			return
		}
	}
	e.Added = append(e.Added, Addition{to, n, x})
}
