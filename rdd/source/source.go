// Package source reads files as partitions, and saves partitions as files.
//
// A source's partition count is settled when it is defined, from the sizes of
// its files. Its bytes are fixed at its first read: later reads see the same
// bytes, even if a file has grown or been renamed, or else they fail. No
// descriptor of a named file is held between reads.
package source

import (
	"context"
	"io"
	"sync"

	"github.com/gospark/gospark/rdd/column"
)

// A Source is a dataset's first step. Embedding *Files gives all of it but Type and Read.
type Source interface {
	Type() *column.Type
	// Partitions never changes, and depends on the input alone.
	Partitions() int
	// Size is the bytes of input, as stored. Pipes are left out.
	Size() int64
	// Paths lists the absolute paths of the files.
	Paths() []string
	// Prepare runs before each job, and the first time it fixes the bytes that the partitions share out.
	Prepare(ctx context.Context) error
	// Read passes a partition to emit. Many may run at once.
	Read(ctx context.Context, partition int, need column.Mask, report *column.Report, emit column.Emit) error
	// Changed says, as a sentence for the user, how the files differ from the fixed bytes; "" if they do not.
	Changed() string
	// Refresh fixes the files as they are now, and reports whether that changed anything. No job may be running.
	Refresh(ctx context.Context) (bool, error)
}

// Config is what a session tells its sources.
type Config struct {
	// SplitSize is the bytes of input in a partition; 0 means a 32nd of the input, within 4 to 64 MiB.
	SplitSize int64
	// Stdin is what the path "-" reads; nil means that there is nothing to read.
	Stdin io.Reader
	// ScratchDir returns the directory for the spools of pipes; nil means the system's.
	ScratchDir func() (string, error)
}

// An Opener defines a session's sources. They share its buffers and its spools, since a pipe can be read only once.
type Opener struct {
	followed                            *Layout // on a cluster's worker
	config                              Config
	windows, blocks, handovers, gunzips sync.Pool
	renames                             renames

	mu     sync.Mutex
	spools map[string]*spool // by path
}

// NewOpener returns an Opener. It reads nothing.
func NewOpener(config Config) *Opener {
	return &Opener{config: config, spools: map[string]*spool{}}
}

// Close drops the spools, after which their sources cannot be read.
func (o *Opener) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, s := range o.spools {
		s.close()
	}
}

// pooled takes a value from a pool, or makes a zero one.
func pooled[T any](pool *sync.Pool) *T {
	if v, ok := pool.Get().(*T); ok {
		return v
	}
	return new(T)
}
