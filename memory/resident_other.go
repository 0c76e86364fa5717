//go:build !linux

package memory

import "golang.org/x/sys/unix"

// Resident returns the process's resident size, now and at its highest.
// The first is the runtime's own figure, since macOS tells the real one only through cgo.
func Resident() (now, peak int64) {
	now = runtimeResident()
	var usage unix.Rusage
	if err := unix.Getrusage(unix.RUSAGE_SELF, &usage); err != nil {
		return now, now
	}
	return now, max(now, usage.Maxrss)
}
