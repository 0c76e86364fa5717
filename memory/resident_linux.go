package memory

import (
	"fmt"
	"os"
	"strings"
)

// Resident returns the process's real resident size, now and at its highest.
// It does not ask getrusage, whose peak starts at that of the parent process.
func Resident() (now, peak int64) {
	status, _ := os.ReadFile("/proc/self/status")
	for line := range strings.Lines(string(status)) {
		// A line that is about something else leaves both as they are.
		_, _ = fmt.Sscanf(line, "VmRSS: %d", &now)
		_, _ = fmt.Sscanf(line, "VmHWM: %d", &peak)
	}
	if now == 0 {
		return runtimeResident(), runtimeResident()
	}
	return now * KiB, peak * KiB
}
