package interp

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"time"

	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd/function"
)

// pool and job have the layouts of the API's Pool and Job.
type (
	pool struct {
		Name             string
		Size, Used, Peak int64
	}
	job struct {
		Stages, SkippedStages, Tasks, CacheHits, CacheMisses, Evictions, Rejects, Interpreted int
		BytesRead, BytesShuffled, BytesSpilled                                                int64
		Elapsed                                                                               time.Duration
	}
)

// sessionOperation returns the operation, named as "Receiver.Name", that neither defines nor uses a dataset; or nil.
func sessionOperation(name string) operation {
	switch name {
	case "Context.Memory":
		return func(c *call) (reflect.Value, error) {
			var pools []pool
			c.session.engine.Release()
			for _, p := range c.session.engine.Memory().Pools() {
				pools = append(pools, pool{p.Name, p.Size, p.Used, p.Peak})
			}
			return reflect.ValueOf(pools), nil
		}
	case "Context.LastJob":
		return func(c *call) (reflect.Value, error) { return reflect.ValueOf(c.session.lastJob()), nil }
	case "Context.SetCheckpointDir":
		return setCheckpointDir
	case "Context.Broadcast":
		return func(c *call) (reflect.Value, error) {
			return reflect.ValueOf(value.Handle{Ref: &function.Broadcast{Value: c.copied(0)}}), nil
		}
	case "Broadcast.Value":
		return func(c *call) (reflect.Value, error) {
			if c.env == nil {
				return c.self.(*function.Broadcast).Outside(), nil
			}
			return c.self.(*function.Broadcast).Value, nil
		}
	case "Context.Accumulator":
		return func(*call) (reflect.Value, error) {
			return reflect.ValueOf(value.Handle{Ref: &function.Accumulator{}}), nil
		}
	case "Accumulator.Add":
		return addToAccumulator
	case "Accumulator.Value":
		return func(c *call) (reflect.Value, error) {
			if c.env != nil {
				return reflect.Value{}, errors.New("an accumulator's Value cannot be read inside a dataset's function: read it after the action")
			}
			n, x := c.self.(*function.Accumulator).Value()
			if c.result().Kind.Float() {
				return reflect.ValueOf(x), nil
			}
			return reflect.ValueOf(n), nil
		}
	case ".Show":
		return show
	}
	return nil
}

func setCheckpointDir(c *call) (reflect.Value, error) {
	// On a cluster the directory is Spark's to make, and may be a URL.
	if c.session.cluster == nil {
		if err := os.MkdirAll(c.string(0), 0o700); err != nil {
			return reflect.Value{}, fmt.Errorf("%s: %w", c.name(), err)
		}
	}
	c.session.context.SetCheckpointDir(c.string(0))
	return reflect.Value{}, nil
}

func addToAccumulator(c *call) (reflect.Value, error) {
	n, x := 0, 0.0
	if c.args[0].CanInt() {
		n = c.int(0)
	} else {
		x = c.args[0].Float()
	}
	if accumulator := c.self.(*function.Accumulator); c.env != nil {
		c.env.Add(accumulator, n, x)
	} else {
		accumulator.Add(n, x)
	}
	return reflect.Value{}, nil
}

func show(c *call) (reflect.Value, error) {
	s, v := c.session, value.Addressable(c.args[0])
	shown := Value{s.machine.Universe.Describe(c.site.Params[0]), v}
	if v.Kind() == reflect.Interface && !v.IsNil() {
		shown = Value{s.machine.Universe.DescribeDynamic(v.Elem().Type()), value.Addressable(v.Elem())}
	}
	if isHandle(shown.Value.Type()) {
		if h, ok := refOf(shown.Value).(*handle); ok {
			_, err := fmt.Fprintln(s.options.Stdout, s.describeDataset("RDD["+h.dataset.Type.Name+"]", h.dataset))
			return reflect.Value{}, err
		}
	}
	return reflect.Value{}, s.show(shown, false)
}

func (s *Session) show(v Value, more bool) error {
	if s.options.Show == nil {
		return nil
	}
	return s.options.Show(v, more)
}
