package cache

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/gospark/gospark/memory"
)

// Tasks acquire, spill, cache, read and drop at random. The bubble turns a deadlock into a failure.
func TestConcurrentTasksKeepTheInvariants(t *testing.T) {
	const workers, tasksEach = 6, 40
	configs := []memory.Config{withOffHeap(unified(40_000, 20_000), 20_000), unified(20_000, 0), static(20_000, 10_000)}
	for seed := range 6 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				config := configs[seed%len(configs)]
				config.Warn = func(message string) { t.Error(message) }
				f := newFixture(t, config)
				var group sync.WaitGroup
				for worker := range workers {
					group.Go(func() {
						random := rand.New(rand.NewPCG(uint64(seed), uint64(worker)))
						for range tasksEach {
							if err := f.runRandomTask(random); err != nil && !errors.Is(err, context.Canceled) {
								t.Error(err)
							}
						}
					})
				}
				group.Wait()

				pools := f.manager.Pools()
				stored := f.store.Total(Cached).MemoryBytes + f.store.Total(Shuffle).MemoryBytes
				if used := pools[0].Used + pools[2].Used; used != stored {
					t.Errorf("storage holds %d bytes for blocks of %d", used, stored)
				}
				if c := f.store.Counters(); c.Evictions == 0 || c.Hits == 0 || c.Lost != 0 {
					t.Errorf("counters are %+v", c)
				}
				for dataset := range randomDatasets {
					f.store.Remove(Cached, dataset)
					f.store.Remove(Shuffle, dataset)
				}
				f.expectEmpty()
			})
		})
	}
}

const randomDatasets = 6

func (f *fixture) runRandomTask(random *rand.Rand) error {
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	task := f.manager.NewTask(ctx)
	defer task.End()
	var consumers [2]*memory.Consumer
	for i := range consumers {
		consumers[i] = task.NewConsumer("test", f.manager.PageMode()*memory.Mode(i), func(int64, *memory.Consumer) error {
			consumers[i].Release(consumers[i].Used())
			return nil
		})
	}
	for range 12 {
		consumer := consumers[random.IntN(2)]
		id := BlockID{Kind(random.IntN(4) / 3), random.IntN(randomDatasets), random.IntN(3)}
		var err error
		switch n := random.IntN(100); {
		case n < 30:
			_, err = consumer.Acquire(random.Int64N(12_000))
		case n < 40:
			consumer.Release(random.Int64N(consumer.Used() + 1))
		case n < 90:
			err = f.getOrCompute(task, id, consumer, random)
		case n < 96:
			f.store.Drop(id)
		case n < 98:
			f.store.Remove(id.Kind, id.Dataset)
		default:
			cancel()
		}
		if err = errors.Join(err, checkPools(f.manager)); err != nil {
			return err
		}
		runtime.Gosched()
	}
	return nil
}

func (f *fixture) getOrCompute(task *memory.Task, id BlockID, consumer *memory.Consumer, random *rand.Rand) error {
	level := MemoryOnly + Level(id.Dataset)
	if level == OffHeap && f.manager.Config().Static {
		level = MemoryOnly
	}
	var frames [][]byte
	for i := range 1 + id.Partition {
		frames = append(frames, noise(id.Dataset*10+i, 1500))
	}
	r, w, err := f.store.Open(task, id, Policy{Level: level, Priority: id.Dataset % 2})
	if err != nil {
		return err
	}
	if r != nil {
		if random.IntN(4) > 0 {
			defer r.Close() // the others stay pinned until the task ends
		}
		return compareFrames(r, frames)
	}
	defer w.Abort()
	for _, frame := range frames {
		// The operators downstream take memory while the block is being written.
		if _, err := consumer.Acquire(random.Int64N(2000)); err != nil {
			return err
		}
		if err := w.Append(Frame{Bytes: frame}); err != nil || random.IntN(20) == 0 {
			return err
		}
		runtime.Gosched()
	}
	return w.Commit()
}

func checkPools(m *memory.Manager) error {
	pools := m.Pools()
	for i, pool := range pools {
		other := pools[i^1]
		if pool.Used < 0 || pool.Used > pool.Size || pool.Size+other.Size != pool.Initial+other.Initial {
			return fmt.Errorf("broken pools: %+v", pools)
		}
	}
	return nil
}
