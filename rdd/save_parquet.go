package rdd

import (
	"cmp"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table/parquetfile"
	"github.com/gospark/gospark/rdd/source"
)

// maxJoinedParts bounds the parts of one Parquet file. Each costs a scratch file and a row group, of which a file may have 32,767.
const maxJoinedParts = 1024

// SaveParquet is Save for Parquet.
func (d *Dataset) SaveParquet(call Action, t *column.Type, path string) (err error) {
	if source.SavesOneFile(path) && d.Partitions > maxJoinedParts && !d.context.Remote {
		if d, err = d.Coalesce(maxJoinedParts); err != nil {
			return err
		}
	}
	nanos := new(parquetfile.NanoColumns)
	open := func(_ *action, options source.SaveOptions) (target, error) {
		if !source.SavesOneFile(path) || d.Partitions == 1 {
			return source.NewSink(path, options)
		}
		scratch, err := d.context.ScratchDir()
		if err != nil {
			return nil, err
		}
		options.Partitions = 1
		joined := &joinedParquet{record: t, nanos: nanos, sums: make([]hash.Hash32, d.Partitions)}
		if joined.sink, err = source.NewSink(path, options); err != nil {
			return nil, err
		}
		if joined.dir, err = os.MkdirTemp(scratch, "parquet"); err != nil {
			joined.sink.Abort()
		}
		return joined, err
	}
	return d.save(call, source.SaveOptions{Extension: ".parquet"}, open, func(w io.Writer, read func(column.Emit) error) error {
		err := writeParquet(w, t, nanos, func(writer *parquetfile.Writer) error { return read(writer.Write) })
		if errors.Is(err, parquetfile.ErrNeedsNanos) {
			return errReplanned
		}
		return err
	})
}

func writeParquet(w io.Writer, t *column.Type, nanos *parquetfile.NanoColumns, fill func(*parquetfile.Writer) error) error {
	writer, err := parquetfile.NewWriter(w, t, nanos)
	if err != nil {
		return err
	}
	if err := fill(writer); err != nil {
		return err
	}
	return writer.Close()
}

// joinedParquet makes one file of many partitions. Parquet files cannot be put end to end, so
// each partition writes its own in scratch, and Commit copies their row groups.
type joinedParquet struct {
	sink   *source.Sink
	record *column.Type
	nanos  *parquetfile.NanoColumns
	dir    string
	sums   []hash.Hash32 // of each part, since row groups are copied unread
}

func (j *joinedParquet) partName(partition int) string {
	return filepath.Join(j.dir, strconv.Itoa(partition))
}

func (j *joinedParquet) Part(partition int) (io.WriteCloser, error) {
	file, err := os.Create(j.partName(partition))
	if err != nil {
		return nil, restartIfMissing(err)
	}
	j.sums[partition] = crc32.NewIEEE()
	return struct {
		io.Writer
		io.Closer
	}{io.MultiWriter(file, j.sums[partition]), file}, nil
}

func restartIfMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return errRestart
	}
	return err
}

func (j *joinedParquet) Commit() error {
	out, err := j.sink.Part(0)
	if err != nil {
		return err
	}
	err = writeParquet(out, j.record, j.nanos, func(writer *parquetfile.Writer) (err error) {
		for partition := 0; partition < len(j.sums) && err == nil; partition++ {
			err = appendParquet(writer, j.partName(partition), j.sums[partition].Sum32())
		}
		return err
	})
	if err := cmp.Or(err, out.Close()); err != nil {
		return err
	}
	return j.sink.Commit()
}

func appendParquet(writer *parquetfile.Writer, name string, written uint32) error {
	file, err := os.Open(name)
	if err != nil {
		return restartIfMissing(err)
	}
	defer func() { _ = file.Close() }() // it is only read
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, file)
	if err != nil {
		return err
	}
	if sum.Sum32() != written {
		return errRestart
	}
	return writer.Append(file, size)
}

func (j *joinedParquet) Abort() {
	j.sink.Abort()
	_ = os.RemoveAll(j.dir) // the scratch directory goes at exit in any case
}
