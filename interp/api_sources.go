package interp

import (
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/table/csvfile"
	"github.com/gospark/gospark/rdd/format/table/parquetfile"
	"github.com/gospark/gospark/rdd/source"
)

// origin returns the method of Context that defines a dataset, or nil.
func origin(name string) func(*call) (*rdd.Dataset, error) {
	switch name {
	case "TextFile":
		return reading(func(c *call, _ *source.Opener) (source.Source, error) { return c.session.textFile(c.ctx, c.strings(0)) })
	case "NumberedLines":
		return reading(func(c *call, o *source.Opener) (source.Source, error) { return o.NumberedLines(c.strings(0)...) })
	case "WholeTextFiles":
		return reading(func(c *call, o *source.Opener) (source.Source, error) { return o.WholeTextFiles(c.strings(0)...) })
	case "MultilineFile":
		return reading(func(c *call, o *source.Opener) (source.Source, error) {
			return o.MultilineFile(c.string(0), c.strings(1)...)
		})
	case "CSVFile":
		return reading(func(c *call, o *source.Opener) (source.Source, error) {
			record, err := c.parsedRecord()
			if err != nil {
				return nil, err
			}
			return csvfile.Open(o, record, c.fieldOptions(), c.strings(0)...)
		})
	case "ParquetFile":
		return reading(func(c *call, o *source.Opener) (source.Source, error) {
			record, err := c.parsedRecord()
			if err != nil {
				return nil, err
			}
			return parquetfile.Open(o, record, c.fieldOptions(), c.strings(0)...)
		})
	case "Parallelize":
		return func(c *call) (*rdd.Dataset, error) {
			partitions, err := c.optional(1, "partitions")
			if err != nil {
				return nil, err
			}
			return c.session.context.Parallelize(c.resultRecord(), c.args[0], partitions)
		}
	case "Range":
		return func(c *call) (*rdd.Dataset, error) {
			partitions, err := c.optional(2, "partitions")
			if err != nil {
				return nil, err
			}
			return c.session.context.Range(c.int(0), c.int(1), partitions)
		}
	}
	return nil
}

func reading(open func(*call, *source.Opener) (source.Source, error)) func(*call) (*rdd.Dataset, error) {
	return func(c *call) (*rdd.Dataset, error) {
		if err := c.checkPaths(); err != nil {
			return nil, err
		}
		files, err := open(c, c.session.opener)
		if err != nil {
			return nil, err
		}
		d := c.session.context.FromSource(files)
		c.session.watch(d)
		return d, nil
	}
}

func (c *call) fieldOptions() field.Options {
	return field.Options{Zone: c.session.context.Zone, Now: c.session.context.Now}
}
