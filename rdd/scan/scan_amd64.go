//go:build !purego

package scan

import "golang.org/x/sys/cpu"

var (
	vectorized = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT
	// VBMI2 also marks the processors that run AVX-512 without slowing their clocks.
	wide = vectorized && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI2
)

// lineEndsAVX2 reads n bytes, a multiple of 64, or stops after the block that takes it to limit offsets.
//
//go:noescape
func lineEndsAVX2(dst *uint32, limit int, text *byte, n int) (found, covered int, plain bool)

// candidatesAVX2 tries n starts, a multiple of 64, or stops after the block that takes it to limit offsets.
//
//go:noescape
func candidatesAVX2(dst *uint32, limit int, text *byte, n int, p *probes) (found, covered int)

//go:noescape
func indexSetAVX2(text *byte, n int, rows *[2][16]byte) int

//go:noescape
func bitmapAVX2(dst *uint64, text *byte, blocks int, rows *[2][16]byte)

// marksAVX2 marks the edges of the white space in the table spaces, or, if that is nil, each sep.
//
//go:noescape
func marksAVX2(out *int, rows *string, n int, ordinals *int, stop int, spaces *[16]byte, sep byte)

// foldAVX2 folds n bytes, a multiple of checksumStep, into 64-bit lanes: each is scrambled, then its next word is added.
//
//go:noescape
func foldAVX2(lanes *[checksumStep]byte, data *byte, n int)

//go:noescape
func lineEndsAVX512(dst *uint32, limit int, text *byte, n int) (found, covered int, plain bool)

//go:noescape
func candidatesAVX512(dst *uint32, limit int, text *byte, n int, p *probes) (found, covered int)

// firstCandidateAVX2 tries n starts, a multiple of 64, and returns the first that fits, or n.
//
//go:noescape
func firstCandidateAVX2(text *byte, n int, p *probes) int

// firstCandidatesAVX2 gives the first start that fits in each of n > 0 rows, or -1.
// It stops at a row that ends too near the end of a page, and returns how many it did.
//
//go:noescape
func firstCandidatesAVX2(out *int, rows *string, n, size int, p *probes) int

// headsAVX2 stops at a row that is empty or starts too near the end of a page, and returns how many of n > 0 it did.
//
//go:noescape
func headsAVX2(out *Head, rows *string, n int, a, b byte) int

// lastIndexSetAVX2 needs n > 0, and returns a negative number if no byte is in the set.
//
//go:noescape
func lastIndexSetAVX2(text *byte, n int, rows *[2][16]byte) int

// allMarksAVX2 takes no step that starts with limit offsets or more in out. If wide is set, it lists them with AVX-512.
//
//go:noescape
func allMarksAVX2(out *uint32, limit int, counts *int, rows *string, n int, spaces *[16]byte, sep byte, wide bool) int

// sameAVX2 returns how many of n > 0 pairs it found equal. It also stops at one that starts too near the end of a page.
//
//go:noescape
func sameAVX2(a, b *string, n int) int
