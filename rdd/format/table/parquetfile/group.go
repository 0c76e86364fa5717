package parquetfile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
)

// spelledBytes ends a batch early, where spelled rows are long.
const spelledBytes = 1 << 20

// groupReader reads the row groups of one file for one task. It is their column.Origin and Piece: rows have no lines.
type groupReader struct {
	*parquetSource
	columns []*parquet.Column
	implied map[int]string
	piece   column.Piece
	stored  counted

	batch, kept *column.Batch // of the fitting fields
	joined      column.Batch
	fitting     []int // the fields that are read directly, or have no column
	spelled     []int // the others, which builder fills
	builder     *field.Builder

	direct  []*directReader // by fitting field; nil if it is not read
	nodes   []*spelledNode  // by spelled field
	closers []func() error

	text  []byte
	ends  []int
	lines []string
	spans [][]field.Span
	rows  []int32
}

func newGroupReader(s *parquetSource, file *footer, piece column.Piece, stored counted, need column.Mask) *groupReader {
	t := s.binding.Type
	r := &groupReader{parquetSource: s, columns: file.columns, implied: file.implied, piece: piece, stored: stored}
	converted, convertedNeed, directNeed := *s.binding, column.None(t), slices.Clone(need)
	converted.Fields = nil
	for i, f := range s.binding.Fields {
		_, implied := r.implied[i]
		if c := r.columns[i]; c == nil && !implied || c != nil && c.Leaf() && !c.Repeated() && leafOf(c.Type(), nil).fits(f) {
			r.fitting = append(r.fitting, i)
			continue
		}
		r.spelled, converted.Fields = append(r.spelled, i), append(converted.Fields, f)
		end := f.Leaf + len(f.Type.Leaves)
		copy(convertedNeed[f.Leaf:end], need[f.Leaf:end])
		clear(directNeed[f.Leaf:end])
	}
	r.batch, r.kept = column.NewBatch(t, directNeed), column.NewBatch(t, directNeed)
	r.batch.Origin = r
	if len(r.spelled) > 0 {
		r.builder, r.spans = converted.Start(convertedNeed, stored.report, s.options), make([][]field.Span, len(r.spelled))
	}
	return r
}

func (r *groupReader) Place(int) column.Place { return column.Place{Piece: r} }
func (r *groupReader) File() string           { return r.piece.File() }
func (r *groupReader) FirstLine() int         { return 0 }
func (r *groupReader) Modified() time.Time    { return r.piece.Modified() }

func (r *groupReader) read(ctx context.Context, group parquet.RowGroup, emit column.Emit) (err error) {
	defer func() {
		for _, closeColumn := range r.closers {
			if closeErr := closeColumn(); err == nil {
				err = closeErr
			}
		}
		r.closers = nil
	}()
	if err := guard(r.File(), func() error { r.open(group); return nil }); err != nil {
		return err
	}
	for left := group.NumRows(); left > 0; {
		n := int(min(left, column.BatchRows))
		if err := guard(r.File(), func() (err error) { n, err = r.decode(n); return err }); err != nil {
			return err
		}
		left -= int64(n)
		if batch := r.assemble(n); batch.Rows > 0 {
			if err := emit(batch); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	r.countFitting(group)
	return nil
}

func chunkOf(group parquet.RowGroup, c *parquet.Column) *parquet.FileColumnChunk {
	return group.ColumnChunks()[c.Index()].(*parquet.FileColumnChunk)
}

func (r *groupReader) open(group parquet.RowGroup) {
	r.direct, r.nodes = r.direct[:0], r.nodes[:0]
	for _, f := range r.fitting {
		var reader *directReader
		if c := r.columns[f]; c != nil && r.batch.Vectors[r.binding.Fields[f].Leaf] != nil {
			reader = newDirectReader(chunkOf(group, c).PagesFrom(r.stored), c, leafOf(c.Type(), r.options.Zone), r.batch.Vectors[r.binding.Fields[f].Leaf], &r.scratches[f])
			r.closers = append(r.closers, reader.close)
		}
		r.direct = append(r.direct, reader)
	}
	for _, f := range r.spelled {
		if r.columns[f] == nil {
			r.nodes = append(r.nodes, &spelledNode{scratch: []byte(r.implied[f])})
			continue
		}
		node := newSpelledNode(r.columns[f], func(c *parquet.Column) *cursor {
			next := &cursor{leaf: leafOf(c.Type(), r.options.Zone), pages: chunkOf(group, c).PagesFrom(r.stored)}
			r.closers = append(r.closers, next.close)
			return next
		})
		node.markBinary(r.binding.Fields[f].Type)
		r.nodes = append(r.nodes, node)
	}
}

// decode reads up to n rows of every column, and returns how many.
func (r *groupReader) decode(n int) (_ int, err error) {
	for _, reader := range r.direct {
		if reader != nil {
			available, err := reader.available()
			if n = min(n, available); err != nil {
				return 0, err
			}
		}
	}
	if len(r.nodes) > 0 {
		if n, err = r.spell(n); err != nil {
			return 0, err
		}
	}
	r.batch.Resize(n) // what no column fills stays zero
	for _, reader := range r.direct {
		if reader != nil {
			if err := reader.read(n); err != nil {
				return 0, err
			}
		}
	}
	return n, nil
}

// spell writes up to n rows of the spelled columns as lines, and returns how many.
func (r *groupReader) spell(n int) (int, error) {
	r.text, r.ends, r.lines = r.text[:0], r.ends[:0], r.lines[:0]
	for len(r.ends) < n && len(r.text) < spelledBytes {
		line := len(r.text)
		for i, node := range r.nodes {
			if i > 0 {
				r.text = append(r.text, '\t')
			}
			start := len(r.text)
			var kind field.Kind
			if r.text, kind = node.appendRow(r.text); kind == field.Composite && r.binding.Fields[r.spelled[i]].Type.Kind == column.String {
				kind = field.Text
			}
			r.spans[i] = append(r.spans[i][:len(r.ends)], field.NewSpan(start-line, len(r.text)-line, kind))
		}
		if r.ends = append(r.ends, len(r.text)); len(r.text)-line > field.MaxLine {
			return 0, errors.New("a row is longer than the limit of 256 MiB")
		}
	}
	start := 0
	for _, end := range r.ends {
		r.lines, start = append(r.lines, asString(r.text[start:end])), end
	}
	for _, node := range r.nodes {
		for _, c := range node.cursors {
			if c.err != nil && !errors.Is(c.err, io.EOF) {
				return 0, c.err
			}
		}
	}
	return len(r.lines), nil
}

// assemble converts the spelled columns, and joins them to the others in the rows that it keeps.
func (r *groupReader) assemble(n int) *column.Batch {
	if r.builder == nil {
		return r.batch
	}
	r.builder.Begin(r.lines, r)
	for i, spans := range r.spans {
		r.builder.Fill(i, spans)
	}
	converted, direct := r.builder.Finish(), r.batch
	if converted.Rows < n {
		r.rows = r.rows[:0]
		for row := range n {
			if !r.builder.Dropped(row) {
				r.rows = append(r.rows, int32(row))
			}
		}
		r.kept.Gather(r.batch, r.rows)
		direct = r.kept
	}
	r.joined = column.Batch{Rows: converted.Rows, Origin: r, Vectors: r.joined.Vectors[:0]}
	for i, v := range direct.Vectors {
		r.joined.Vectors = append(r.joined.Vectors, cmp.Or(v, converted.Vectors[i]))
	}
	return &r.joined
}

// countFitting reports the nulls of the fields that were read directly, or that the file's statistics tell of.
func (r *groupReader) countFitting(group parquet.RowGroup) {
	rows := int(group.NumRows())
	for i, index := range r.fitting {
		f, absent := r.binding.Fields[index], rows
		if r.direct[i] != nil {
			absent = r.direct[i].nulls
		} else if c := r.columns[index]; c != nil {
			absent = int(chunkOf(group, c).NullCount())
		}
		if f.Name != "" {
			skews := f.Type.Kind.Numeric() || f.Type.Kind == column.Time
			r.stored.report.CountField(f.Name, column.FieldCount{Present: rows - absent, Absent: absent, Skews: skews})
		}
	}
}
