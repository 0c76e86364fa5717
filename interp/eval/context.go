package eval

import "context"

// Context is that of the entry on whose behalf the calling goroutine runs.
func (m *Machine) Context() context.Context { return m.threadOrDefault().run.ctx }
