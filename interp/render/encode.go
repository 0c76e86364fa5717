package render

import (
	"context"
	"slices"
	"sync"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
)

// pieceRows is how many rows are encoded between writes.
const pieceRows = 4 * column.BatchRows

// pieceEncoder encodes one piece of a result at a time.
type pieceEncoder struct {
	rows    rows
	encoder *table.Encoder
	batch   *column.Batch
	text    []byte
	err     error
	busy    sync.WaitGroup
}

func (p *pieceEncoder) encode(from int) {
	p.text = p.text[:0]
	for end := min(from+pieceRows, p.rows.n); from < end && p.err == nil; from += column.BatchRows {
		p.batch.Load(p.rows.t, p.rows.at(from), min(column.BatchRows, end-from))
		p.text, p.err = p.encoder.Append(p.text, p.batch)
	}
}

// encode streams rows through the encoders that saves use. Pieces are encoded ahead, on several cores, and written in order.
func (o Output) encode(ctx context.Context, r rows, header bool) error {
	format, workers := o.Format.Encoding(), 1
	if isPlainData(r.t) {
		workers = max(min(o.Cores, r.n/pieceRows), 1)
	}
	pieces := make([]pieceEncoder, workers)
	start := func(p *pieceEncoder, from int) {
		if workers == 1 {
			p.encode(from)
		} else {
			p.busy.Go(func() { p.encode(from) })
		}
	}
	for i := range pieces {
		p := &pieces[i]
		p.rows, p.encoder, p.batch = r, table.NewEncoder(format, r.t), column.NewBatch(r.t, column.All(r.t))
		defer p.busy.Wait()
		if i == 0 && header {
			if err := o.WriteEncoded(p.encoder.Header()); err != nil {
				return err
			}
		}
		start(p, i*pieceRows)
	}
	for i := 0; i*pieceRows < r.n; i++ {
		p := &pieces[i%workers]
		if p.busy.Wait(); p.err != nil {
			return p.err
		} else if err := ctx.Err(); err != nil {
			return err
		} else if err := o.WriteEncoded(p.text); err != nil {
			return err
		}
		start(p, (i+workers)*pieceRows)
	}
	return nil
}

// Encoding returns how f writes a record on a line. The formats that lay out all their rows together give way to text.
func (f Format) Encoding() table.Format {
	switch f {
	case JSON:
		return table.JSON
	case CSV:
		return table.CSV
	case TSV:
		return table.TSV
	}
	return table.Text
}

// WriteEncoded writes encoded lines, escaped if they go to a terminal.
func (o Output) WriteEncoded(text []byte) error {
	if o.Screen.Width > 0 {
		return o.Write(EscapeLines(string(text)))
	}
	_, err := o.Writer.Write(text)
	return err
}

// isPlainData reports whether encoding a type surely calls none of the user's methods, which must run one at a time.
func isPlainData(t *column.Type) bool {
	switch m := t.Methods; {
	case t.Kind == column.Time, t.IsDuration():
		return true
	case m.String != nil, m.MarshalJSON != nil, m.MarshalText != nil:
		return false
	case t.Kind == column.Struct:
		return !slices.ContainsFunc(t.Fields, func(f column.Field) bool { return !isPlainData(f.Type) })
	case t.Kind == column.Pointer, t.Kind == column.Slice:
		return t.Elem.Kind <= column.Time && isPlainData(t.Elem) // no deeper, as the type may hold itself
	}
	return t.Kind <= column.String
}
