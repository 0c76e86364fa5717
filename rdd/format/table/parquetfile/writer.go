package parquetfile

import (
	"fmt"
	"io"
	"reflect"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
)

// A row group is held in memory, compressed, until it has this many rows or had this many bytes.
const (
	groupRows  = 128 << 10
	groupBytes = 32 << 20
)

// quickSnappy is the library's Snappy at the usual level of effort, where its own searches harder.
type quickSnappy struct{ compress.Codec }

func (quickSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

// Writer writes batches of one type as one Parquet file. It belongs to one goroutine.
type Writer struct {
	t        *column.Type
	shredder shredder
	file     *parquet.GenericWriter[any]
	records  reflect.Value // a slice that holds the batch as rows
	rows     int           // in the open row group
}

// NewWriter starts a file of records of type t. It fails if they have no columns.
func NewWriter(w io.Writer, t *column.Type, nanos *NanoColumns) (*Writer, error) {
	root, schema := planRecord(t, nanos)
	if schema == nil {
		return nil, fmt.Errorf("%s has no fields to save as Parquet", t.Name)
	}
	writer := &Writer{t: t, records: reflect.New(reflect.SliceOf(t.Go)).Elem()}
	writer.shredder = shredder{root: root, values: make([][]parquet.Value, root.to), nanos: nanos, printer: table.Printer{Tag: "parquet"}}
	// Dictionaries have no limit but the row group's: Append cannot copy a column that has changed its encoding midway.
	writer.file = parquet.NewGenericWriter[any](w, schema, parquet.Compression(quickSnappy{&parquet.Snappy}), parquet.DataPageVersion(1), parquet.DataPageStatistics(false))
	return writer, nil
}

// Write adds the rows of a batch, which must have all its vectors. Its error may be ErrNeedsNanos.
func (w *Writer) Write(b *column.Batch) error {
	w.records.Grow(max(b.Rows, 1))
	records := w.records.UnsafePointer()
	b.Store(w.t, records, 0, b.Rows)
	s := &w.shredder
	s.reset()
	if err := s.shredAll(s.root, records, w.t.Size, b.Rows); err != nil {
		return err
	}
	for i, out := range w.file.ColumnWriters() {
		if _, err := out.WriteRowValues(s.values[i]); err != nil {
			return err
		}
	}
	if w.rows += b.Rows; w.rows < groupRows && s.bytes < groupBytes {
		return nil
	}
	w.rows, s.bytes = 0, 0
	return w.file.Flush()
}

// Append adds the row groups of a file that another Writer of the same type wrote, without decoding them.
func (w *Writer) Append(part io.ReaderAt, size int64) error {
	file, err := parquet.OpenFile(part, size)
	if err != nil {
		return err
	}
	for _, group := range file.RowGroups() {
		if _, err := w.file.WriteRowGroup(group); err != nil {
			return err
		}
	}
	return nil
}

// Close writes the end of the file. It does not close the underlying writer.
func (w *Writer) Close() error { return w.file.Close() }
