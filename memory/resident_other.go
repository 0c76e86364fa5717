//go:build !linux

package memory

const maxRSSUnit = 1

// residentNow is the runtime's own figure, since macOS tells the real one only through cgo.
func residentNow() int64 { return runtimeResident() }
