package interp

import (
	"cmp"
	"fmt"
	"math"
	"reflect"

	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
)

// shownRows is how many rows a dataset's Show prints unless it is told.
const shownRows = 20

// action returns the method of RDD or PairRDD that returns no one dataset, or nil.
func action(name string) operation {
	switch name {
	case "NumPartitions":
		return func(c *call) (reflect.Value, error) { return reflect.ValueOf(c.dataset().Partitions), nil }
	case "RandomSplit":
		return randomSplit
	case "Count":
		return returning((*rdd.Dataset).Count)
	case "IsEmpty":
		return returning((*rdd.Dataset).IsEmpty)
	case "Stats":
		return returning((*rdd.Dataset).Stats)
	case "CountApproxDistinct":
		return returning((*rdd.Dataset).CountApproxDistinct)
	case "Mean":
		return returning(func(d *rdd.Dataset, a rdd.Action) (float64, error) {
			stats, err := d.Stats(a)
			return stats.Mean, err
		})
	case "Histogram":
		return func(c *call) (reflect.Value, error) {
			buckets, err := c.dataset().Histogram(c.action(), c.int(0))
			return reflect.ValueOf(buckets), err
		}
	case "Collect":
		return func(c *call) (reflect.Value, error) { return c.dataset().Collect(c.action()) }
	case "First":
		return func(c *call) (reflect.Value, error) { return c.dataset().First(c.action()) }
	case "Sum":
		return func(c *call) (reflect.Value, error) { return c.dataset().Sum(c.action()) }
	case "Min", "Max":
		return func(c *call) (reflect.Value, error) { return c.dataset().Extreme(c.action(), name == "Max") }
	case "Take":
		return func(c *call) (reflect.Value, error) { return c.dataset().Take(c.action(), c.int(0)) }
	case "TakeSample":
		return func(c *call) (reflect.Value, error) {
			return c.dataset().TakeSample(c.action(), c.args[0].Bool(), c.int(1), c.int(2))
		}
	case "Top", "TakeOrdered":
		return func(c *call) (reflect.Value, error) { return c.dataset().Top(c.action(), c.int(0), name == "Top") }
	case "TopBy":
		return func(c *call) (reflect.Value, error) { return c.dataset().TopBy(c.action(), c.int(0), c.f()) }
	case "TopByValue":
		return func(c *call) (reflect.Value, error) { return c.dataset().TopByValue(c.action(), c.int(0)) }
	case "Quantiles":
		return func(c *call) (reflect.Value, error) { return c.dataset().Quantiles(c.action(), c.floats(0)) }
	case "Lookup":
		return func(c *call) (reflect.Value, error) { return c.dataset().Lookup(c.action(), c.copied(0)) }
	case "Reduce":
		return func(c *call) (reflect.Value, error) { return c.dataset().Reduce(c.action(), c.f()) }
	case "Fold", "Aggregate":
		return func(c *call) (reflect.Value, error) {
			return c.dataset().Aggregate(c.action(), c.copied(0), c.f(), c.functions[len(c.functions)-1])
		}
	case "Foreach":
		return func(c *call) (reflect.Value, error) { return reflect.Value{}, c.dataset().Foreach(c.action(), c.f()) }
	case "CollectAsMap":
		return func(c *call) (reflect.Value, error) { return c.dataset().CollectAsMap(c.action(), c.result().Go) }
	case "CountByKey":
		return func(c *call) (reflect.Value, error) { return c.dataset().CountByKey(c.action(), c.result().Go) }
	case "CountByValue":
		return func(c *call) (reflect.Value, error) { return c.dataset().CountByValue(c.action()) }
	case "All":
		return all
	case "Show":
		return showRows
	case "Print":
		return printAll
	case "Plot":
		return plot
	case "SaveAsTextFile":
		return saving(table.Text)
	case "SaveAsJSON":
		return saving(table.JSON)
	case "SaveAsCSV":
		return saving(table.CSV)
	case "SaveAsParquet":
		return func(c *call) (reflect.Value, error) {
			return reflect.Value{}, c.saveTo(func(path string) error { return c.dataset().SaveParquet(c.action(), c.record(), path) })
		}
	}
	return nil
}

func returning[T any](act func(*rdd.Dataset, rdd.Action) (T, error)) operation {
	return func(c *call) (reflect.Value, error) {
		result, err := act(c.dataset(), c.action())
		return reflect.ValueOf(result), err
	}
}

func saving(format table.Format) operation {
	return func(c *call) (reflect.Value, error) {
		return reflect.Value{}, c.saveTo(func(path string) error { return c.dataset().Save(c.action(), c.record(), format, path) })
	}
}

func randomSplit(c *call) (reflect.Value, error) {
	splits, err := c.dataset().RandomSplit(c.floats(0), c.int(1))
	if err != nil {
		return reflect.Value{}, fmt.Errorf("%s: %w", c.name(), err)
	}
	handles := make([]value.Handle, len(splits))
	for i, split := range splits {
		handles[i] = c.publish(split)
	}
	return reflect.ValueOf(handles), nil
}

func showRows(c *call) (reflect.Value, error) {
	n, err := c.optional(0, "rows")
	if err != nil {
		return reflect.Value{}, fmt.Errorf("%s: %w", c.name(), err)
	}
	n = min(cmp.Or(n, shownRows), math.MaxInt-1)
	rows, err := c.dataset().Take(c.action(), n+1)
	if err != nil {
		return reflect.Value{}, err
	}
	shown := c.records(rows.Slice(0, min(n, rows.Len())))
	if holdsStatsOfDurations(c.dataset()) {
		shown.Type = inNanoseconds(shown.Type, "Stats")
	}
	return reflect.Value{}, c.session.show(shown, rows.Len() > n)
}

func printAll(c *call) (reflect.Value, error) {
	if c.session.options.Print == nil {
		return reflect.Value{}, nil
	}
	format, write := c.session.options.Print()
	return reflect.Value{}, c.dataset().Print(c.action(), c.record(), format, write)
}

func plot(c *call) (reflect.Value, error) {
	n, err := c.optional(0, "rows")
	if err == nil {
		err = rdd.CheckNumbers(c.record().Fields[1].Type)
	}
	if err != nil {
		return reflect.Value{}, fmt.Errorf("%s: %w", c.name(), err)
	}
	pairs, err := c.dataset().Collect(c.action())
	if err != nil || c.session.options.Plot == nil {
		return reflect.Value{}, err
	}
	return reflect.Value{}, c.session.options.Plot(c.records(pairs), n)
}

// records describes a slice of the receiver's records.
func (c *call) records(slice reflect.Value) Value {
	t := column.SliceOf(c.record())
	return Value{t, value.Addressable(value.As(slice, t.Go))}
}

// all returns the iterator of All. Each range over it is a job.
func all(c *call) (reflect.Value, error) {
	return reflect.MakeFunc(c.result().Go, func(args []reflect.Value) []reflect.Value {
		yield, one := c.session.machine.Caller(args[0]), make([]reflect.Value, 1)
		a := c.action()
		a.Context = c.session.machine.Context()
		if err := c.dataset().All(a, func(record reflect.Value) bool {
			one[0] = record
			return yield(one)[0].Bool()
		}); err != nil {
			eval.Fail(err)
		}
		return nil
	}), nil
}
