package rdd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
	"github.com/gospark/gospark/rdd/shuffle"
	"github.com/gospark/gospark/rdd/source"
)

// maxSaveAttempts bounds how often a save starts again because a block was lost under it.
const maxSaveAttempts = 4

var errRestart = errors.New("scratch files kept being lost during the save")

// errReplanned starts a save again without counting against it, since a step changes its plan only once.
var errReplanned = errors.New("a step changed its plan during the save")

// Save writes the records, described by t, to a file or a directory of parts: all of them or nothing.
func (d *Dataset) Save(call Action, t *column.Type, format table.Format, path string) error {
	if strings.EqualFold(filepath.Ext(path), ".parquet") {
		return fmt.Errorf("%s: it does not write Parquet, as the name %s says; use SaveAsParquet, or another name", call.Name, path)
	}
	if format == table.CSV && namesTSV(path) {
		format = table.TabbedCSV
	}
	options := source.SaveOptions{
		Header:    table.NewEncoder(format, t).Header(),
		Extension: map[table.Format]string{table.JSON: ".jsonl", table.CSV: ".csv", table.TabbedCSV: ".tsv"}[format],
	}
	var spreader *table.Spreader // of maps that get a column for each key
	open := func(a *action, options source.SaveOptions) (_ target, err error) {
		if (format == table.CSV || format == table.TabbedCSV) && table.Spreads(t) {
			if spreader, err = a.spreader(d, t); err != nil {
				return nil, err
			} else if spreader != nil {
				options.Header = table.NewEncoder(format, spreader.Type).Header()
			}
		}
		return source.NewSink(path, options)
	}
	return d.save(call, options, open, func(w io.Writer, read func(column.Emit) error) error {
		if spreader == nil {
			return read(writeRows(format, t, w))
		}
		write, spread := writeRows(format, spreader.Type, w), column.NewBatch(spreader.Type, column.All(spreader.Type))
		return read(func(b *column.Batch) error {
			first, err := spreader.Spread(b.Vectors[0].Data(), b.Rows)
			if err != nil {
				return err
			}
			spread.Load(spreader.Type, first, b.Rows)
			return write(spread)
		})
	})
}

// namesTSV reports whether a path ends in .tsv, before any extension of a compressed file.
func namesTSV(path string) bool {
	return regexp.MustCompile(`(?i)\.tsv(\.(gz|gzip|zst|zstd|xz))?$`).MatchString(path)
}

// spreader reads a dataset of maps for their keys.
func (a *action) spreader(d *Dataset, t *column.Type) (*table.Spreader, error) {
	partials, err := perPartition(a, d, column.All(d.Type), func(in shuffle.Input) (table.KeySet, error) {
		keys := table.KeySet{}
		return keys, in(func(b *column.Batch) error {
			keys.Add(t, b.Vectors[0].Data(), b.Rows)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	keys := table.KeySet{}
	for _, partial := range partials {
		maps.Copy(keys, partial)
	}
	return table.NewSpreader(t, keys), nil
}

// writeRows returns an Emit that encodes its batches to w.
func writeRows(format table.Format, t *column.Type, w io.Writer) column.Emit {
	encoder := table.NewEncoder(format, t)
	var text []byte
	return func(b *column.Batch) (err error) {
		if text, err = encoder.Append(text[:0], b); err == nil {
			_, err = w.Write(text)
		}
		return err
	}
}

// partWriter writes what read gives as one part of a save.
type partWriter func(w io.Writer, read func(column.Emit) error) error

// target takes the parts of a save, as a source.Sink does.
type target interface {
	Part(partition int) (io.WriteCloser, error)
	Commit() error
	Abort()
}

func (d *Dataset) save(call Action, options source.SaveOptions, open func(*action, source.SaveOptions) (target, error), write partWriter) error {
	options.Partitions, options.Overwrite = d.Partitions, d.context.Overwrite
	_, err := run(d, call, func(a *action) (_ struct{}, err error) {
		if options.Overwrite {
			if options.Inputs, err = d.inputPaths(call.Context); err != nil {
				return struct{}{}, err
			}
		}
		for losses := 0; losses < maxSaveAttempts; {
			var sink target
			if sink, err = open(a, options); err != nil {
				break
			}
			if err = a.save(d, sink, write); errors.Is(err, errRestart) {
				losses++
			} else if !errors.Is(err, errReplanned) {
				break
			}
		}
		return struct{}{}, err
	})
	return err
}

func (a *action) save(d *Dataset, sink target, write partWriter) error {
	defer sink.Abort()
	begun := make([]atomic.Bool, d.Partitions)
	var replanned atomic.Bool
	err := a.job.Scan(d, AllPartitions(d.Partitions), column.All(d.Type), func(partition int, read func(column.Emit) error) error {
		// What has been written cannot be taken back.
		if begun[partition].Swap(true) {
			return errRestart
		}
		part, err := sink.Part(partition)
		if err != nil {
			return err
		}
		err = write(part, func(emit column.Emit) error { return read(inLightPieces(d.Type, emit)) })
		if _, ok := errors.AsType[*ReplanError](err); ok {
			replanned.Store(true)
		}
		return cmp.Or(err, part.Close())
	})
	if errors.Is(err, errRestart) && replanned.Load() {
		return errReplanned
	}
	if err != nil {
		return err
	}
	if _, unparsed := d.remarks(); unparsed != nil {
		return unparsed
	}
	return sink.Commit()
}

// inputPaths lists the files that d is made from. It fixes them first, since a glob takes in new files until then.
func (d *Dataset) inputPaths(ctx context.Context) (paths []string, err error) {
	for _, step := range d.sieves() {
		if step.Source != nil {
			if err := step.Source.Prepare(ctx); err != nil {
				return nil, err
			}
			paths = append(paths, step.Source.Paths()...)
		}
	}
	return paths, nil
}
