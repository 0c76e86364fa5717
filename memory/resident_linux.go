package memory

import (
	"fmt"
	"os"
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
