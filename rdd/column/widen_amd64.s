//go:build !purego

#include "textflag.h"

// WIDEN extends 16 numbers of WIDTH bytes at SI, adds Y4 to them, and stores them at DI, until CX are done.
// It fetches the next batch's, since the processor's own prefetcher stops at the end of each page.
#define WIDEN(EXTEND, WIDTH, AGAIN) \
	PREFETCHT0 (1024*WIDTH)(SI) \
	EXTEND  (0*WIDTH)(SI), Y0  \
	EXTEND  (4*WIDTH)(SI), Y1  \
	EXTEND  (8*WIDTH)(SI), Y2  \
	EXTEND  (12*WIDTH)(SI), Y3 \
	VPADDQ  Y4, Y0, Y0         \
	VPADDQ  Y4, Y1, Y1         \
	VPADDQ  Y4, Y2, Y2         \
	VPADDQ  Y4, Y3, Y3         \
	VMOVDQU Y0, 0(DI)          \
	VMOVDQU Y1, 32(DI)         \
	VMOVDQU Y2, 64(DI)         \
	VMOVDQU Y3, 96(DI)         \
	ADDQ    $(16*WIDTH), SI    \
	ADDQ    $128, DI           \
	SUBQ    $16, CX            \
	JNZ     AGAIN              \
	VZEROUPPER                 \
	RET

// func widenAVX2(out *int64, in unsafe.Pointer, n, width int, low int64)
TEXT ·widenAVX2(SB), NOSPLIT, $0-40
	MOVQ         out+0(FP), DI
	MOVQ         in+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         low+32(FP), X4
	VPBROADCASTQ X4, Y4
	CMPQ         width+24(FP), $2
	JEQ          two
	JGT          four

one:
	WIDEN(VPMOVZXBQ, 1, one)

two:
	WIDEN(VPMOVZXWQ, 2, two)

four:
	WIDEN(VPMOVZXDQ, 4, four)

// func widenCodesAVX2(out *uint16, in *uint8, n int)
TEXT ·widenCodesAVX2(SB), NOSPLIT, $0-24
	MOVQ out+0(FP), DI
	MOVQ in+8(FP), SI
	MOVQ n+16(FP), CX

again:
	PREFETCHT0 2048(SI)
	VPMOVZXBW (SI), Y0
	VMOVDQU   Y0, (DI)
	ADDQ      $16, SI
	ADDQ      $32, DI
	SUBQ      $16, CX
	JNZ       again
	VZEROUPPER
	RET

// func narrowCodesAVX2(out *uint16, in *int32, n int) (greatest uint32)
TEXT ·narrowCodesAVX2(SB), NOSPLIT, $0-28
	MOVQ  out+0(FP), DI
	MOVQ  in+8(FP), SI
	MOVQ  n+16(FP), CX
	VPXOR Y2, Y2, Y2

again:
	VMOVDQU   (SI), Y0
	VMOVDQU   32(SI), Y1
	VPMAXUD   Y0, Y1, Y3
	VPMAXUD   Y3, Y2, Y2
	VPACKUSDW Y1, Y0, Y0
	VPERMQ    $0xd8, Y0, Y0
	VMOVDQU   Y0, (DI)
	ADDQ      $64, SI
	ADDQ      $32, DI
	SUBQ      $16, CX
	JNZ       again

	VEXTRACTI128 $1, Y2, X0
	VPMAXUD      X0, X2, X2
	VPSHUFD      $0x4e, X2, X0
	VPMAXUD      X0, X2, X2
	VPSHUFD      $0xb1, X2, X0
	VPMAXUD      X0, X2, X2
	VMOVD        X2, AX
	MOVL         AX, greatest+24(FP)
	VZEROUPPER
	RET

// func prefetch(bytes []byte)
TEXT ·prefetch(SB), NOSPLIT, $0-24
	MOVQ bytes_base+0(FP), SI
	MOVQ bytes_len+8(FP), CX

again:
	PREFETCHT1 (SI)
	ADDQ       $64, SI
	SUBQ       $64, CX
	JG         again
	RET
