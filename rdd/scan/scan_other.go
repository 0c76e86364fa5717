//go:build !amd64 || purego

package scan

const vectorized, wide = false, false

// These are never called: they let the callers compile on every processor.

func lineEndsAVX2(*uint32, int, *byte, int) (int, int, bool)        { panic("scan: no AVX2") }
func candidatesAVX2(*uint32, int, *byte, int, *probes) (int, int)   { panic("scan: no AVX2") }
func indexSetAVX2(*byte, int, *[2][16]byte) int                     { panic("scan: no AVX2") }
func bitmapAVX2(*uint64, *byte, int, *[2][16]byte)                  { panic("scan: no AVX2") }
func marksAVX2(*int, *string, int, *int, int, *[16]byte, byte)      { panic("scan: no AVX2") }
func foldAVX2(*[checksumStep]byte, *byte, int)                      { panic("scan: no AVX2") }
func lineEndsAVX512(*uint32, int, *byte, int) (int, int, bool)      { panic("scan: no AVX-512") }
func candidatesAVX512(*uint32, int, *byte, int, *probes) (int, int) { panic("scan: no AVX-512") }
func firstCandidateAVX2(*byte, int, *probes) int                    { panic("scan: no AVX2") }
func firstCandidatesAVX2(*int, *string, int, int, *probes) int      { panic("scan: no AVX2") }
func headsAVX2(*Head, *string, int, byte, byte) int                 { panic("scan: no AVX2") }
func lastIndexSetAVX2(*byte, int, *[2][16]byte) int                 { panic("scan: no AVX2") }
func allMarksAVX2(*uint32, int, *int, *string, int, *[16]byte, byte, bool) int {
	panic("scan: no AVX2")
}
func sameAVX2(*string, *string, int) int { panic("scan: no AVX2") }
