//go:build !amd64 || purego

package gunzip

// decodeAVX2 is never called: it lets its caller compile on every processor.
func decodeAVX2(*cursor, *tables, *byte, int, *byte, int) stopReason { panic("gunzip: no AVX2") }
