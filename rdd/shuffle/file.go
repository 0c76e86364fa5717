package shuffle

import (
	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/rdd/column"
)

// chunker encodes rows as chunks of about a given size.
type chunker struct {
	encoder *column.Encoder
	limit   int64
	// step is how many rows to add at once. It keeps a batch of long rows from making one huge chunk.
	step int
	rows []int32
}

func newChunker(t *column.Type, limit int64) *chunker {
	return &chunker{encoder: column.NewEncoder(t, false), limit: limit, step: 16}
}

// add encodes b's rows, or those listed if rows is not nil, and writes each chunk that fills.
func (c *chunker) add(b *column.Batch, rows []int32, write func(column.Chunk) error) error {
	if rows == nil && b.Rows > c.step {
		c.rows = sequence(c.rows, 0, b.Rows)
		rows = c.rows
	}
	for {
		n := min(len(rows), c.step)
		c.encoder.Append(b, rows[:n])
		held, size := c.encoder.Rows(), c.encoder.Size()
		if size >= c.limit || held >= column.MaxChunkRows {
			c.step = int(int64(held)*c.limit/max(size, 1)) + 1
			if err := c.flush(write); err != nil {
				return err
			}
		} else {
			c.step = max(c.step, min(2*held, column.MaxChunkRows))
		}
		if rows = rows[n:]; len(rows) == 0 {
			return nil
		}
	}
}

func (c *chunker) flush(write func(column.Chunk) error) error {
	if c.encoder.Rows() == 0 {
		return nil
	}
	return write(c.encoder.Finish())
}

// fileChunkBytes is small, because a merge holds a chunk of each of its files.
const fileChunkBytes = 96 << 10

// file is a spill of rows: written, then read any number of times. The task's end removes it.
type file struct {
	env     Env
	record  *column.Type
	chunker *chunker
	spill   *cache.Spill // nil until there is a chunk
}

func newFile(env Env, record *column.Type) *file { return &file{env: env, record: record} }

// add appends b's rows, or those listed if rows is not nil.
func (f *file) add(b *column.Batch, rows []int32) error {
	if f.chunker == nil {
		f.chunker = newChunker(f.record, fileChunkBytes)
	}
	return f.chunker.add(b, rows, f.write)
}

func (f *file) addAll(b *column.Batch) error { return f.add(b, nil) }

func (f *file) write(c column.Chunk) (err error) {
	if f.spill == nil {
		if f.spill, err = f.env.Scratch.NewSpill(f.env.Memory); err != nil {
			return err
		}
	}
	f.env.Spilled(int64(len(c.Bytes)))
	return f.spill.Append(c.Frame())
}

// finish ends the writing and frees its buffers.
func (f *file) finish() error {
	if f.chunker == nil {
		return nil
	}
	err := f.chunker.flush(f.write)
	if f.chunker = nil; err != nil || f.spill == nil {
		return err
	}
	return f.spill.Finish()
}

func (f *file) remove() {
	if f.spill != nil {
		f.spill.Remove()
		f.spill = nil
	}
}

// scan passes every row of a finished file to emit.
func (f *file) scan(emit column.Emit) error {
	r, err := f.open()
	if err != nil {
		return err
	}
	defer r.close()
	for {
		b, err := r.next()
		if b == nil {
			return err
		}
		if err := emit(b); err != nil {
			return err
		}
	}
}

type fileReader struct {
	env     Env
	frames  *cache.Reader // nil for an empty file
	frame   int
	decoder *column.Decoder
}

func (f *file) open() (r *fileReader, err error) {
	r = &fileReader{env: f.env}
	if f.spill != nil {
		r.decoder = column.NewDecoder(f.record, column.All(f.record))
		r.frames, err = f.spill.Reader()
	}
	return r, err
}

// next returns the next batch, which lasts until the next call, or nil at the end.
func (r *fileReader) next() (*column.Batch, error) {
	if r.frames == nil {
		return nil, nil
	}
	for {
		if b := r.decoder.Next(); b != nil || r.frame == r.frames.Len() {
			return b, nil
		}
		if err := r.env.stopped(); err != nil {
			return nil, err
		}
		frame, err := r.frames.Frame(r.frame)
		if err != nil {
			return nil, err
		}
		r.frame++
		r.decoder.Open(column.ChunkOf(frame))
	}
}

func (r *fileReader) close() {
	if r.frames != nil {
		r.frames.Close()
	}
}
