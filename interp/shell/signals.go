package shell

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// interruptibly gives work a context that Ctrl-C cancels.
func (sh *shell) interruptibly(ctx context.Context, work func(context.Context) error) error {
	sh.trapping.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	sh.interrupt.Store(&cancel)
	defer sh.interrupt.Store(nil)
	defer cancel(nil)
	return work(ctx)
}

// patience is how long code that cannot be stopped may ignore signals before the next one ends the process.
const patience = 2 * time.Second

// handleSignals turns signals into cancellations, so that scratch files are removed and the terminal restored.
func (sh *shell) handleSignals(stop context.CancelCauseFunc) {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if s != syscall.SIGHUP || !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	// With this, a write to a closed pipe is an error, and does not kill the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		var interrupted *context.CancelCauseFunc
		var since time.Time
		for s := range signals {
			status := statusSignalBase + int(s.(syscall.Signal))
			switch cancel := sh.interrupt.Load(); {
			case s != syscall.SIGINT:
				stop(exitError(status))
				time.AfterFunc(patience, func() { os.Exit(status) })
			case cancel == nil && !sh.interactive.Load():
				stop(errInterrupted)
			case cancel == nil:
			case cancel != interrupted:
				interrupted, since = cancel, time.Now()
				(*cancel)(errInterrupted)
			case time.Since(since) > patience:
				fmt.Fprintln(sh.process.Stderr, "\ngospark-shell: the entry does not stop; leaving")
				os.Exit(status)
			}
		}
	}()
}
