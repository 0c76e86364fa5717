package rdd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format"
	"github.com/gospark/gospark/rdd/function"
)

// Parse returns the records that a parser finds in a dataset of strings, and sets the other lines aside.
func (d *Dataset) Parse(parser *format.Parser) (*Dataset, error) {
	if d.Type.Kind != column.String {
		return nil, fmt.Errorf("it needs strings, and these are of type %s: Map them to their text first", d.Type.Name)
	}
	parsed := d.derive("Parse", parser.Type(), nil)
	parsed.Bytes = d.Bytes
	return parsed.sift(true, func(t *Task, need column.Mask, report *column.Report, emit column.Emit) error {
		reader := parser.Start(need, report)
		return t.Read(d, t.Partition, column.All(d.Type), func(lines *column.Batch) error { return emit(reader.Parse(lines)) })
	}), nil
}

// TryMap is Map with a function that also returns an error. Records on which it fails or panics are set aside.
func (d *Dataset) TryMap(f function.Func) *Dataset {
	resultType, all := f.Info().Results[0], column.All(d.Type)
	split := len(resultType.Leaves)
	tried := d.derive("TryMap", resultType, nil, f)
	tried.Bytes = d.Bytes
	return tried.sift(false, func(t *Task, need column.Mask, report *column.Report, emit column.Emit) error {
		apply := t.start(f, function.Map, slices.Concat(need, column.Mask{true}))
		rest, kept := column.NewBatch(d.Type, all), column.NewBatch(resultType, need)
		var rows []int32
		return apply.readPaced(d, all, func(in *column.Batch) error {
			for from := 0; from < in.Rows; {
				rest.View(in, from, in.Rows)
				out, err := apply.Map(rest)
				p, panicked := errors.AsType[*function.Panic](err)
				if err != nil && !panicked {
					return err
				}
				rows = rows[:0]
				for row := range out.Rows {
					if failure := *(*error)(out.Vectors[split].At(row)); failure != nil {
						report.Reject(rest.Place(row), recordText(d.Type, rest, row), fmt.Sprint(failure))
					} else {
						rows = append(rows, int32(row))
					}
				}
				if from += out.Rows; panicked {
					report.Reject(rest.Place(p.Row), recordText(d.Type, rest, p.Row), p.Error())
					from++
				}
				kept.Gather(out, rows)
				if err := emit(kept); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// recordText is a line itself, or a description of any other record.
func recordText(t *column.Type, b *column.Batch, row int) string {
	if t.Kind == column.String {
		return *(*string)(b.Vectors[0].At(row))
	}
	return describeRecord(t.Leaves, column.All(t), b, row)
}
