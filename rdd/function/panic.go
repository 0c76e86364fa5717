package function

import "errors"

// ErrStopped is what a Runner returns when it finds Env.Stop set.
var ErrStopped = errors.New("interrupted")

// Panic is a panic of a user's function on one row.
type Panic struct {
	Row int
	// Message is what Go would print after "panic: ". It is not borrowed.
	Message string
}

func (p *Panic) Error() string { return "panic: " + p.Message }
