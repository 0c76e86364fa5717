package shell

import (
	"sync"
	"time"

	"github.com/gospark/gospark/interp/render"
)

const (
	progressDelay    = 300 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// watchProgress keeps a progress bar on the terminal while jobs run, until stop is called.
func (sh *shell) watchProgress() (stop func()) {
	c, session := sh.console, sh.session
	if c.err.terminal == nil || c.dumb || sh.settings.quiet {
		return func() {}
	}
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		defer c.showProgress("")
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-done:
				return
			case <-time.After(wait):
			}
			line := ""
			if p, running := session.Progress(); running {
				line = c.screen(c.err).ProgressLine(render.Progress{
					Stage: p.Stage, Stages: p.Stages, Tasks: p.Tasks, TasksDone: p.Done, Bytes: p.Bytes, BytesDone: p.BytesRead, Elapsed: p.Elapsed,
				})
			}
			c.showProgress(line)
		}
	})
	return func() {
		close(done)
		watcher.Wait()
	}
}
