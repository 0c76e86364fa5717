package rdd

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/times"
	"github.com/gospark/gospark/rdd/function"
)

// Between keeps the records whose first time field is at or after from and before to. An empty bound is none.
func (d *Dataset) Between(from, to string) (*Dataset, error) {
	leaf := slices.IndexFunc(d.Type.Leaves, func(leaf column.Leaf) bool {
		return leaf.Type.Kind == column.Time || leaf.Type.Kind == column.Pointer && leaf.Type.Elem.Kind == column.Time
	})
	if leaf < 0 {
		return nil, fmt.Errorf("it needs records with a time.Time field, and these are of type %s: parse the lines first", d.Type.Name)
	}
	var bounds [2]time.Time
	for i, text := range []string{from, to} {
		if text != "" {
			var err error
			if bounds[i], err = times.Bound(text, d.context.Now, d.context.Zone); err != nil {
				return nil, err
			}
		}
	}
	if from != "" && to != "" && bounds[1].Before(bounds[0]) {
		return nil, fmt.Errorf("%q is after %q, so nothing lies between them; give the earlier time first", from, to)
	}
	within := func(t *time.Time) bool {
		return t != nil && (from == "" || !t.Before(bounds[0])) && (to == "" || t.Before(bounds[1]))
	}
	reads := column.None(d.Type)
	reads[leaf] = true
	return d.choose("Between", func(*Task) (column.Mask, selector) {
		var rows []int32
		return reads, func(b *column.Batch) ([]int32, error) {
			v := b.Vectors[leaf]
			rows = rows[:0]
			switch p := v.Period; {
			case p == nil:
			case within(&p.Earliest) && within(&p.Latest):
				rows = column.Scratch(rows, b.Rows)
				countFrom(rows, 0)
				return rows, nil
			case from != "" && p.Latest.Before(bounds[0]), to != "" && !p.Earliest.Before(bounds[1]):
				return nil, nil
			}
			for row := range b.Rows {
				t := (*time.Time)(v.At(row))
				if v.Type.Kind == column.Pointer {
					t = *(**time.Time)(v.At(row))
				}
				if within(t) {
					rows = append(rows, int32(row))
				}
			}
			return rows, nil
		}
	}), nil
}

// maxSteps is the most steps that a timeline may have.
const maxSteps = 1_000_000

// clock cuts time into steps that follow the wall clock of a zone.
type clock struct {
	step time.Duration
	zone *time.Location
}

// span returns the step that holds t. Steps of up to an hour are all of one length, so the
// hour that summer time repeats is there twice. Longer ones keep to the wall clock.
func (c clock) span(t time.Time) (from, to time.Time) {
	t = t.In(c.zone)
	_, seconds := t.Zone()
	offset := time.Duration(seconds) * time.Second
	wall := t.UTC().Add(offset).Truncate(c.step)
	if c.step <= time.Hour {
		from = wall.Add(-offset).In(c.zone)
		return from, from.Add(c.step)
	}
	return c.atWall(wall), c.atWall(wall.Add(c.step))
}

// atWall returns when the zone's clocks show wall or, if they skip it, jump past it.
func (c clock) atWall(wall time.Time) time.Time {
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), c.zone)
	if start, end := t.ZoneBounds(); t.Hour() != wall.Hour() {
		if end.Sub(t) <= t.Sub(start) {
			return end
		}
		return start
	}
	return t
}

type timelineStep struct {
	Key   time.Time
	Value int
}

// Timeline counts the records by step, in time order, empty steps included. Records with a zero time are set aside.
func (d *Dataset) Timeline(at function.Func, step time.Duration) (*Dataset, error) {
	if step <= 0 {
		return nil, fmt.Errorf("the step must be positive, such as time.Minute, and is %v", step)
	}
	c := clock{step, d.context.Zone}
	instants, stepType := d.instants(at), column.PairOf(resultType(at), column.TypeFor[int]())
	counted := instants.newShuffle("Timeline", 1, func(t *Task, out ChunkWriter) error {
		counts := map[time.Time]*int{}
		var from, to time.Time
		var current *int
		err := t.Read(instants, t.Partition, column.All(instants.Type), func(b *column.Batch) error {
			for _, instant := range column.Values[time.Time](b.Vectors[0]) {
				if current == nil || instant.Before(from) || !instant.Before(to) {
					from, to = c.span(instant)
					if current = counts[from]; current == nil {
						current = new(int)
						counts[from] = current
					}
				}
				*current++
			}
			if len(counts) > maxSteps {
				return t.fail(c.checkSteps(slices.SortedFunc(maps.Keys(counts), time.Time.Compare)))
			}
			return nil
		})
		if err != nil {
			return err
		}
		var steps []timelineStep
		for _, from := range slices.SortedFunc(maps.Keys(counts), time.Time.Compare) {
			steps = append(steps, timelineStep{from, *counts[from]})
		}
		return sendRows(stepType, steps, out)
	})
	return d.context.add(&Dataset{
		Operation: "Timeline", Type: stepType, Partitions: 1, Dependencies: []Dependency{wide(counted)},
		compute: func(t *Task, need column.Mask, emit column.Emit) error {
			steps, err := fetchRows[timelineStep](t, counted, stepType)
			if err != nil {
				return err
			}
			return c.fill(t, steps, newRowWriter[timelineStep](stepType, need, emit))
		},
	}), nil
}

// instants returns the times of the records, other than zero times.
func (d *Dataset) instants(at function.Func) *Dataset {
	timeType := resultType(at)
	return d.derive("Timeline", timeType, nil, at).sift(false, func(t *Task, need column.Mask, report *column.Report, emit column.Emit) error {
		apply := t.start(at, function.Map, column.All(timeType))
		kept := column.NewBatch(timeType, need)
		var rows []int32
		return t.Read(d, t.Partition, apply.reads, func(in *column.Batch) error {
			out, err := apply.Map(in)
			if out.Rows == 0 || !slices.ContainsFunc(column.Values[time.Time](out.Vectors[0]), time.Time.IsZero) {
				return deliver(out, err, emit)
			}
			rows = rows[:0]
			for row, instant := range column.Values[time.Time](out.Vectors[0]) {
				if instant.IsZero() {
					report.Reject(in.Place(row), describeRecord(d.Type.Leaves, apply.reads, in, row), "its time is zero, so it has no place in a timeline")
				} else {
					rows = append(rows, int32(row))
				}
			}
			kept.Gather(out, rows)
			return deliver(kept, err, emit)
		})
	})
}

// checkSteps refuses a timeline through these times, in order, if it would be too long.
func (c clock) checkSteps(starts []time.Time) error {
	first, last := starts[0], starts[len(starts)-1]
	seconds := float64(last.Unix()-first.Unix()) + float64(last.Nanosecond()-first.Nanosecond())/1e9
	if len(starts) <= maxSteps && seconds/c.step.Seconds() < maxSteps {
		return nil
	}
	return fmt.Errorf("from %s to %s there are over %d steps of %v: take a longer step, or narrow the range with Between",
		first.Format(time.RFC3339), last.Format(time.RFC3339), maxSteps, c.step)
}

// fill adds up the partitions' counts, and writes them with the empty steps between.
func (c clock) fill(t *Task, steps []timelineStep, out *rowWriter[timelineStep]) error {
	if len(steps) == 0 {
		return nil
	}
	counts := map[time.Time]int{}
	for _, step := range steps {
		counts[step.Key.In(c.zone)] += step.Value
	}
	starts := slices.SortedFunc(maps.Keys(counts), time.Time.Compare)
	if err := c.checkSteps(starts); err != nil {
		return t.fail(err)
	}
	next := starts[0]
	for _, start := range starts {
		for next.Before(start) {
			if err := out.write(timelineStep{next, 0}); err != nil {
				return err
			}
			next = c.after(next)
		}
		if err := out.write(timelineStep{start, counts[start]}); err != nil {
			return err
		}
		next = c.after(start)
	}
	return out.flush()
}

// after returns the start of the step that follows the one starting at from.
func (c clock) after(from time.Time) time.Time {
	if _, to := c.span(from); to.After(from) {
		return to
	}
	return from.Add(c.step)
}
