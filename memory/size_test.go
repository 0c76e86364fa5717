package memory

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// Scenario 27.
func TestTracker(t *testing.T) {
	var size int64
	var measuredAt []int
	counter := 1
	tracker := NewTracker(func() int64 {
		measuredAt = append(measuredAt, counter)
		return size
	})
	var estimates []int64
	for _, record := range append(slices.Repeat([]int64{10}, 10), 100, 100, 100) {
		size += record
		counter++
		tracker.Update()
		estimates = append(estimates, tracker.Estimate())
	}
	if !slices.Equal(estimates[10:], []int64{110, 300, 400}) || !slices.Equal(measuredAt, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13}) {
		t.Errorf("estimates %v, measured at %v", estimates, measuredAt)
	}
}

func TestSizeOfIsCloseToTheHeapsGrowth(t *testing.T) {
	type node struct {
		next *node
		at   time.Time
	}
	const n = 50_000
	for name, build := range map[string]func() any{
		"strings": func() any {
			all := make([]string, n)
			for i := range all {
				all[i] = strings.Repeat("x", 32+i%5*16)
			}
			return all
		},
		"shared": func() any { return slices.Repeat([]any{&[MiB]byte{}}, n) },
		"small maps": func() any {
			all := make([]map[string]int, n)
			for i := range all {
				all[i] = map[string]int{fmt.Sprintf("%016d", i): i}
			}
			return all
		},
		"large map": func() any {
			all := map[int][]int64{}
			for i := range n {
				all[i] = make([]int64, 8)
			}
			return all
		},
		"ring": func() any {
			first := &node{}
			last := first
			for range n {
				last = &node{last, time.Now()}
			}
			first.next = last
			return first
		},
	} {
		runtime.GC()
		before := LiveHeap()
		value := build()
		runtime.GC()
		grown, estimate := LiveHeap()-before, SizeOf(value)
		if ratio := float64(estimate) / float64(grown); ratio < 0.85 || ratio > 1.15 {
			t.Errorf("%s: estimated %d, and the heap grew by %d", name, estimate, grown)
		}
	}
}

func TestHasRoomCountsTheRealHeap(t *testing.T) {
	m := mustConfigure(t, 128*MiB, 2, "gospark.memory.reserved=32m")
	held := make([]byte, 40*MiB)
	if m.HasRoom(40 * MiB) {
		t.Error("room for 80 MiB beside the program")
	}
	runtime.KeepAlive(held)
	if !m.HasRoom(40 * MiB) {
		t.Error("garbage took the room")
	}
	if now, peak := Resident(); now < MiB || peak < now {
		t.Errorf("resident size is %d, at its peak %d", now, peak)
	}
}
