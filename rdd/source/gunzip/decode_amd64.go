//go:build !purego

package gunzip

//go:noescape
func decodeAVX2(c *cursor, t *tables, input *byte, inLimit int, output *byte, outLimit int) stopReason
