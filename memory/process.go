package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// programImage is allowed for the executable's own pages, which Go's limit does not count.
	programImage = 48 * MiB
	// minGarbage may pile up between collections however small the heap is. More would cost more
	// in page faults than it saves in collections.
	minGarbage = 64 * MiB
	// goMinHeap is Go's smallest heap goal at a GC percent of 100. It scales with the percent.
	goMinHeap = 4 * MiB
)

// heapLimit is the part of a budget that the Go runtime may use. The limit is soft, so a tenth
// is kept for what tasks allocate while a collection is under way.
func heapLimit(budget int64) int64 {
	return max(budget-budget/10-programImage, budget/2)
}

// LimitProcess makes Go's collector keep the process within the budget, and otherwise run
// rarely: a short job never collects. It affects the whole process, so only main calls it, once.
// GOMEMLIMIT and GOGC, where set, are left in force.
func LimitProcess(budget int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(heapLimit(budget))
	}
	if os.Getenv("GOGC") == "" {
		paceCollector(0, 0)
	}
}

// paceCollector sets how far the heap may grow before the next cycle, and does so again after it.
// Blocks and pages hold no pointers, so a cycle costs little however large they are, while garbage
// costs fresh memory. The allowance therefore follows what has to be scanned more than what is live.
func paceCollector(live, scanned int64) {
	allowance := max(minGarbage, scanned, live/4)
	debug.SetGCPercent(int(100 * allowance / max(live, goMinHeap)))
	// An object with a pointer is never batched with others, so it dies in the next cycle.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector(LiveHeap(), readMetric("/gc/scan/heap:bytes")) }, struct{}{})
}

// LiveHeap is what the last collection found reachable.
func LiveHeap() int64 { return readMetric("/gc/heap/live:bytes") }

func readMetric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// HasRoom reports whether the session's variables can grow by n bytes within the budget.
// It counts the real heap, and collects garbage before it says no.
func (m *Manager) HasRoom(n int64) bool {
	fits := func() bool {
		return readMetric("/memory/classes/heap/objects:bytes")+n <= heapLimit(m.config.Budget)
	}
	if fits() {
		return true
	}
	runtime.GC()
	return fits()
}

// runtimeResident is what the Go runtime has mapped and not returned to the system.
func runtimeResident() int64 {
	return readMetric("/memory/classes/total:bytes") - readMetric("/memory/classes/heap/released:bytes")
}
