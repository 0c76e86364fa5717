//go:build !purego

#include "textflag.h"

// func prefetchMasked(first unsafe.Pointer, size uintptr, hashes []uint64, mask uint64)
TEXT ·prefetchMasked(SB), NOSPLIT, $0-48
	MOVQ first+0(FP), DI
	MOVQ size+8(FP), BX
	MOVQ hashes_base+16(FP), SI
	MOVQ hashes_len+24(FP), CX
	MOVQ mask+40(FP), DX
	TESTQ CX, CX
	JZ   done
	PCALIGN $32

next:
	MOVQ       (SI), AX
	ANDQ       DX, AX
	IMULQ      BX, AX
	PREFETCHT0 (DI)(AX*1)
	ADDQ       $8, SI
	DECQ       CX
	JNZ        next

done:
	RET

// func prefetchIndexed(first unsafe.Pointer, size uintptr, ids []int32)
TEXT ·prefetchIndexed(SB), NOSPLIT, $0-40
	MOVQ first+0(FP), DI
	MOVQ size+8(FP), BX
	MOVQ ids_base+16(FP), SI
	MOVQ ids_len+24(FP), CX
	TESTQ CX, CX
	JZ   done
	PCALIGN $32

next:
	MOVLQSX    (SI), AX
	IMULQ      BX, AX
	PREFETCHT0 (DI)(AX*1)
	ADDQ       $4, SI
	DECQ       CX
	JNZ        next

done:
	RET
