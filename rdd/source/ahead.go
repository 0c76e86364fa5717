package source

import (
	"context"
	"io"
)

// A handover is large because waking the parser for each costs the decoder tens of microseconds.
type handover [1 << 20]byte

// aheadReader decodes on a goroutine of its own, so that decoding overlaps with parsing.
type aheadReader struct {
	opener  *Opener
	filled  chan []byte
	err     error // why filled was closed
	current []byte
	taken   int
}

func readAhead(ctx context.Context, from io.Reader, opener *Opener) *aheadReader {
	const depth = 3
	r := &aheadReader{opener: opener, filled: make(chan []byte, depth)}
	go func() {
		defer close(r.filled)
		for r.err == nil {
			buffer, n := pooled[handover](&opener.handovers)[:], 0
			for more := 0; n < len(buffer) && r.err == nil; n += more {
				if more, r.err = from.Read(buffer[n:min(n+readSize, len(buffer))]); r.err == nil {
					r.err = ctx.Err()
				}
			}
			r.filled <- buffer[:n]
		}
	}()
	return r
}

func (r *aheadReader) Read(p []byte) (int, error) {
	for r.taken == len(r.current) {
		if !r.next() {
			return 0, r.err
		}
	}
	n := copy(p, r.current[r.taken:])
	r.taken += n
	return n, nil
}

func (r *aheadReader) next() (ok bool) {
	if r.current != nil {
		r.opener.handovers.Put((*handover)(r.current[:cap(r.current)]))
	}
	r.current, ok = <-r.filled
	r.taken = 0
	return ok
}

// wait returns when the goroutine, whose context has been cancelled, has ended.
func (r *aheadReader) wait() {
	for r.next() {
	}
}
