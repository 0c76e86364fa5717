package interp

import (
	"errors"
	"time"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format"
	"github.com/gospark/gospark/rdd/function"
)

// transform defines a dataset from the receiver of a call.
type transform func(c *call, d *rdd.Dataset) (*rdd.Dataset, error)

// transformation returns the method of RDD or PairRDD that returns a dataset, or nil.
func transformation(name string) transform {
	for _, family := range []func(string) transform{recordwise, parsing, byKey, rearranging, persisting} {
		if t := family(name); t != nil {
			return t
		}
	}
	return nil
}

// The adapters below each serve the operators that take one shape of arguments.

func plain(op func(*rdd.Dataset) *rdd.Dataset) transform {
	return func(_ *call, d *rdd.Dataset) (*rdd.Dataset, error) { return op(d), nil }
}

func checked(op func(*rdd.Dataset) (*rdd.Dataset, error)) transform {
	return func(_ *call, d *rdd.Dataset) (*rdd.Dataset, error) { return op(d) }
}

func applying(op func(*rdd.Dataset, function.Func) *rdd.Dataset) transform {
	return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) { return op(d, c.f()), nil }
}

func withFunction(op func(*rdd.Dataset, function.Func) (*rdd.Dataset, error)) transform {
	return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) { return op(d, c.f()) }
}

func withOther(op func(d, other *rdd.Dataset) (*rdd.Dataset, error)) transform {
	return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) { return op(d, c.other(0)) }
}

func withCount(op func(*rdd.Dataset, int) (*rdd.Dataset, error)) transform {
	return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) { return op(d, c.int(0)) }
}

func recordwise(name string) transform {
	switch name {
	case "Map", "MapToPair":
		return applying((*rdd.Dataset).Map)
	case "Filter":
		return applying((*rdd.Dataset).Filter)
	case "FlatMap", "FlatMapToPair":
		return applying((*rdd.Dataset).FlatMap)
	case "KeyBy":
		return applying((*rdd.Dataset).KeyBy)
	case "MapValues":
		return applying((*rdd.Dataset).MapValues)
	case "FlatMapValues":
		return applying((*rdd.Dataset).FlatMapValues)
	case "TryMap":
		return applying((*rdd.Dataset).TryMap)
	case "Pairs":
		return plain(func(d *rdd.Dataset) *rdd.Dataset { return d })
	case "Keys":
		return plain((*rdd.Dataset).Keys)
	case "Values":
		return plain((*rdd.Dataset).Values)
	case "StripANSI":
		return checked((*rdd.Dataset).StripANSI)
	case "Grep", "GrepV":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) { return d.Grep(c.string(0), name == "GrepV") }
	case "Between":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) { return d.Between(c.string(0), c.string(1)) }
	case "Sample":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) {
			return d.Sample(c.args[0].Bool(), c.args[1].Float(), c.int(2))
		}
	case "SampleByKey":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) {
			return d.SampleByKey(c.args[0].Bool(), c.args[1], c.int(2))
		}
	}
	return nil
}

func parsing(name string) transform {
	var newParser func(*column.Type, format.Options) (*format.Parser, error)
	switch name {
	case "Rejects":
		return checked((*rdd.Dataset).Rejects)
	case "ParseAccess":
		newParser = format.Access
	case "ParseSyslog":
		newParser = format.Syslog
	case "ParseJSON":
		newParser = format.JSON
	case "ParseLogfmt":
		newParser = format.Logfmt
	case "ParseRegexp":
	default:
		return nil
	}
	return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) {
		record, err := c.parsedRecord()
		if err != nil {
			return nil, err
		}
		options := format.Options{Zone: c.session.context.Zone, Now: c.session.context.Now}
		var parser *format.Parser
		if newParser != nil {
			parser, err = newParser(record, options)
		} else {
			parser, err = format.Regexp(record, c.string(0), options)
		}
		if err != nil {
			return nil, err
		}
		return d.Parse(parser)
	}
}

func byKey(name string) transform {
	switch name {
	case "CountBy":
		return withFunction((*rdd.Dataset).CountBy)
	case "SumBy":
		return withFunction((*rdd.Dataset).SumBy)
	case "Summarize":
		return withFunction((*rdd.Dataset).Summarize)
	case "GroupBy":
		return withFunction((*rdd.Dataset).GroupBy)
	case "CountDistinctByKey":
		return checked((*rdd.Dataset).CountDistinctByKey)
	case "Timeline":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) { return d.Timeline(c.f(), time.Duration(c.int(1))) }
	case "TopByKey":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) { return d.TopByKey(c.int(0), c.f()) }
	case "ReduceByKey", "GroupByKey":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) {
			partitions, err := c.optional(len(c.args)-1, "partitions")
			if err != nil {
				return nil, err
			}
			if name == "GroupByKey" {
				return d.GroupByKey(partitions)
			}
			return d.ReduceByKey(c.f(), partitions)
		}
	case "FoldByKey":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) { return d.FoldByKey(c.copied(0), c.f()) }
	case "AggregateByKey":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) {
			return d.AggregateByKey(c.copied(0), c.functions[0], c.functions[1])
		}
	case "CombineByKey":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) {
			return d.CombineByKey(c.functions[0], c.functions[1], c.functions[2])
		}
	case "StatsByKey":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) {
			return d.StatsByKey(c.resultRecord().Fields[1].Type)
		}
	case "QuantilesByKey":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) { return d.QuantilesByKey(c.floats(0)) }
	case "Join":
		return withOther((*rdd.Dataset).Join)
	case "LeftOuterJoin":
		return withOther((*rdd.Dataset).LeftOuterJoin)
	case "RightOuterJoin":
		return withOther((*rdd.Dataset).RightOuterJoin)
	case "FullOuterJoin":
		return withOther((*rdd.Dataset).FullOuterJoin)
	case "Cogroup":
		return withOther((*rdd.Dataset).Cogroup)
	case "SubtractByKey":
		return withOther((*rdd.Dataset).SubtractByKey)
	}
	return nil
}

func rearranging(name string) transform {
	switch name {
	case "MapPartitions", "MapPartitionsWithIndex":
		return applying((*rdd.Dataset).MapPartitions)
	case "Glom":
		return plain((*rdd.Dataset).Glom)
	case "ZipWithIndex":
		return plain((*rdd.Dataset).ZipWithIndex)
	case "Distinct":
		return checked((*rdd.Dataset).Distinct)
	case "Intersection":
		return withOther((*rdd.Dataset).Intersection)
	case "Subtract":
		return withOther((*rdd.Dataset).Subtract)
	case "Cartesian":
		return withOther((*rdd.Dataset).Cartesian)
	case "Zip":
		return withOther((*rdd.Dataset).Zip)
	case "SortBy":
		return withFunction((*rdd.Dataset).SortBy)
	case "SortByDesc":
		return withFunction((*rdd.Dataset).SortByDesc)
	case "SortByKey":
		return checked((*rdd.Dataset).SortByKey)
	case "SortByKeyDesc":
		return checked((*rdd.Dataset).SortByKeyDesc)
	case "Coalesce":
		return withCount((*rdd.Dataset).Coalesce)
	case "Repartition":
		return withCount((*rdd.Dataset).Repartition)
	case "Pipe":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) { return d.Pipe(c.string(0), c.strings(1)) }
	case "Union":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) {
			var others []*rdd.Dataset
			for _, other := range as[[]value.Handle](c.args[0]) {
				others = append(others, other.Ref.(*handle).dataset)
			}
			return d.Union(others...)
		}
	case "PartitionBy":
		return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) {
			switch len(c.functions) {
			case 0:
				return d.PartitionBy(c.int(0), nil)
			case 1:
				return d.PartitionBy(c.int(0), c.f())
			}
			return nil, errors.New("give at most one route")
		}
	}
	return nil
}

func persisting(name string) transform {
	var change func(*call, *rdd.Dataset) error
	switch name {
	case "Cache":
		change = func(_ *call, d *rdd.Dataset) error { return d.Persist(cache.MemoryOnly) }
	case "Persist":
		change = func(c *call, d *rdd.Dataset) error { return d.Persist(cache.Level(c.int(0))) }
	case "Priority":
		change = func(c *call, d *rdd.Dataset) error { d.SetPriority(c.int(0)); return nil }
	case "Unpersist":
		change = func(_ *call, d *rdd.Dataset) error { d.Unpersist(); return nil }
	case "Checkpoint":
		change = func(_ *call, d *rdd.Dataset) error { d.Checkpoint(); return nil }
	default:
		return nil
	}
	return func(c *call, d *rdd.Dataset) (*rdd.Dataset, error) { return d, change(c, d) }
}
