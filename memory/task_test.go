package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

// withExecution returns a static manager whose execution pools both have this size.
func withExecution(t *testing.T, size int64) *Manager {
	return mustConfigure(t, 32*MiB, 2, fmt.Sprintf(
		"%s spark.shuffle.safetyFraction=1 spark.shuffle.memoryFraction=%v spark.memory.offHeap.size=%d spark.buffer.pageSize=4096",
		legacy, float64(size)/float64(32*MiB), size))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Scenario 24.
func TestSpillOrder(t *testing.T) {
	m := withExecution(t, 100)
	task := m.NewTask(t.Context())
	consumers := map[string]*Consumer{}
	var spilled string
	for _, name := range []string{"p", "q", "r", "s"} {
		consumers[name] = task.NewConsumer(name, OnHeap, func(int64, *Consumer) error {
			spilled += name
			consumers[name].Release(consumers[name].Used())
			return nil
		})
	}
	for _, step := range []struct {
		name   string
		asks   int64
		spills string
	}{{"p", 50, ""}, {"q", 30, ""}, {"r", 20, ""}, {"s", 25, "q"}, {"p", 40, "sr"}, {"p", 20, "p"}} {
		spilled = ""
		if got, err := consumers[step.name].Acquire(step.asks); got != step.asks || err != nil || spilled != step.spills {
			t.Fatalf("%+v: got %d, error %v, spills %q", step, got, err, spilled)
		}
	}
	if held, used := consumers["p"].Used(), m.Pools()[1].Used; held != 20 || used != 20 {
		t.Errorf("p holds %d of %d", held, used)
	}
}

// Scenario 25.
func TestPageNumbersAndLeaks(t *testing.T) {
	for mode := range modeCount {
		m := withExecution(t, 20_000)
		task := m.NewTask(t.Context())
		c := task.NewConsumer("test", mode, nil)
		var pages []*Page
		allocate := func(number int) {
			page, err := c.AllocatePage(1)
			if err != nil || page.Number != number || len(page.Bytes) != 4096 {
				t.Fatalf("page %d: error %v", number, err)
			}
			page.Bytes[64] = byte(number)
			pages = append(pages, page)
		}
		allocate(0)
		allocate(1)
		allocate(2)
		must(t, c.FreePage(pages[1]))
		allocate(1)
		if c.FreePage(pages[1]) == nil || task.NewConsumer("other", mode, nil).FreePage(pages[0]) == nil {
			t.Error("a page was freed twice, or by a stranger")
		}
		at := pages[2].Address(64)
		if got := task.pages.slots[at.Page()].Bytes[at.Offset()]; got != 2 {
			t.Errorf("the address leads to %d", got)
		}
		if leaked, used := task.End(), m.Pools()[1+2*mode].Used; leaked != 12_288 || used != 0 {
			t.Errorf("leaked %d, and %d are still used", leaked, used)
		}
	}
}

// Scenario 26.
func TestAddress(t *testing.T) {
	a := (&Page{Number: 3}).Address(64)
	if a != 0x0018000000000040 || a.Page() != 3 || a.Offset() != 64 {
		t.Errorf("address is %#x", a)
	}
}

func TestShortAndRefusedPages(t *testing.T) {
	m := withExecution(t, 6000)
	c := m.NewTask(t.Context()).NewConsumer("sorter", OnHeap, nil)
	_, err := c.AllocatePage(10)
	must(t, err)
	if ok, err := c.TryAcquire(4096); ok || err != nil {
		t.Errorf("TryAcquire beyond the pool: %v", err)
	}
	_, err = c.AllocatePage(2000)
	if _, ok := errors.AsType[*OutOfMemoryError](err); !ok || !strings.Contains(err.Error(), "sorter holds 4.0 KiB") {
		t.Errorf("error is %v", err)
	}
	if page, err := c.AllocatePage(10); err != nil || len(page.Bytes) != 6000-4096 {
		t.Errorf("no short page: %v", err)
	}
	if _, err := c.AllocatePage(maxPageSize + 1); err == nil {
		t.Error("an oversized page was allocated")
	}
	c.Close()
	if pool := m.Pools()[1]; pool.Used != 0 || pool.JobPeak != 6000 {
		t.Errorf("pool is %+v", pool)
	}
	m.ResetJobPeaks()
	if pool := m.Pools()[1]; pool.Peak != 6000 || pool.JobPeak != 0 {
		t.Errorf("after a reset the pool is %+v", pool)
	}
}

func TestAFullPageTableGivesTheGrantBack(t *testing.T) {
	task := withExecution(t, MiB).NewTask(t.Context())
	c := task.NewConsumer("test", OnHeap, nil)
	for range MaxPages {
		_, err := c.AllocateExact(8)
		must(t, err)
	}
	if _, err := c.AllocateExact(8); !errors.Is(err, errPageTableFull) || task.Used() != 8*MaxPages {
		t.Errorf("error is %v, and %d bytes are held", err, task.Used())
	}
}

func TestAFailedSpillFailsTheRequest(t *testing.T) {
	task := withExecution(t, 100).NewTask(t.Context())
	diskFull := errors.New("disk full")
	must(t, task.NewConsumer("first", OnHeap, func(int64, *Consumer) error { return diskFull }).Require(80))
	if err := task.NewConsumer("second", OnHeap, nil).Require(50); !errors.Is(err, diskFull) || task.Used() != 80 {
		t.Errorf("error is %v, and %d bytes are held", err, task.Used())
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := withExecution(t, 100)
		must(t, m.NewTask(t.Context()).NewConsumer("first", OnHeap, nil).Require(100))
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- m.NewTask(ctx).NewConsumer("second", OnHeap, nil).Require(10) }()
		synctest.Wait()
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("error is %v", err)
		}
	})
}

func TestCleanupsRunOnceLatestFirst(t *testing.T) {
	task := withExecution(t, 100).NewTask(t.Context())
	var ran []int
	var cancels []func()
	for i := range 3 {
		cancels = append(cancels, task.OnEnd(func() { ran = append(ran, i) }))
	}
	cancels[1]()
	task.End()
	task.End()
	if !slices.Equal(ran, []int{2, 0}) {
		t.Errorf("ran %v", ran)
	}
}

func TestReleasingTooMuchWarns(t *testing.T) {
	config := NewConfig(GiB, 2)
	var warning string
	config.Warn = func(message string) { warning = message }
	m, err := NewManager(config)
	must(t, err)
	m.ReleaseStorage(5, OnHeap)
	if warning == "" || m.Pools()[0].Used != 0 {
		t.Errorf("warning %q, pool %+v", warning, m.Pools()[0])
	}
}
