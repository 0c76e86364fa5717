package shuffle

import "unsafe"

// A loop that looks rows up has only the next few dozen in flight, of which few miss the cache, so it waits
// for each miss almost alone. Prefetching a whole batch first lets them all overlap.

// Tables up to these sizes stay in the processor's cache by themselves. Most slots are empty, and never read.
const (
	cachedSlotBytes = 512 << 10
	cachedItemBytes = 128 << 10
)

// prefetchSlots starts to load the first slot of each hash.
func prefetchSlots(slots []slot, hashes []uint64) {
	if len(slots)*int(unsafe.Sizeof(slot{})) > cachedSlotBytes {
		prefetchMasked(unsafe.Pointer(&slots[0]), unsafe.Sizeof(slot{}), hashes, uint64(len(slots)-1))
	}
}

// prefetchItems starts to load items[id] for each id, which may be absent.
func prefetchItems[T any](items []T, ids []int32) {
	var item T
	if len(items)*int(unsafe.Sizeof(item)) > cachedItemBytes {
		prefetchIndexed(unsafe.Pointer(&items[0]), unsafe.Sizeof(item), ids)
	}
}
