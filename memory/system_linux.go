package memory

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const maxRSSUnit = KiB

func residentNow() int64 {
	var size, resident int64
	statm, err := os.ReadFile("/proc/self/statm")
	if err == nil {
		_, err = fmt.Sscan(string(statm), &size, &resident)
	}
	if err != nil {
		return runtimeResident()
	}
	return resident * int64(os.Getpagesize())
}

// adviseHugePages saves a large buffer most of its page faults and TLB misses.
func adviseHugePages(buffer []byte) {
	if len(buffer) >= hugePageSize {
		_ = unix.Madvise(buffer, unix.MADV_HUGEPAGE) // only a hint
	}
}
