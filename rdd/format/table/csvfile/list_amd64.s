//go:build !purego

#include "textflag.h"

// Entries are written in fixed runs, wanted or not, since a loop that stopped
// at the last bit would mispredict on every word.

// CELL stores the offset of the lowest stop in AX, and clears that bit.
#define CELL(off) \
	TZCNTQ AX, DX      \
	ADDL   BX, DX      \
	MOVL   DX, off(DI) \
	BLSRQ  AX, AX

// ROW stores the count of stops up to the lowest break in R12, and clears that bit.
#define ROW(off) \
	BLSMSKQ R12, DX     \
	ANDQ    AX, DX      \
	POPCNTQ DX, DX      \
	ADDL    R11, DX     \
	MOVL    DX, off(R8) \
	BLSRQ   R12, R12

// func listEndsBMI(cellEnds, rowEnds *uint32, stops, breaks *uint64, words int)
TEXT ·listEndsBMI(SB), NOSPLIT, $0-40
	MOVQ cellEnds+0(FP), DI
	MOVQ rowEnds+8(FP), R8
	MOVQ stops+16(FP), SI
	MOVQ breaks+24(FP), R9
	MOVQ words+32(FP), CX
	XORL BX, BX             // the word's offset
	XORL R11, R11           // the stops before it

word:
	MOVQ    (SI), AX
	MOVQ    (R9), R12
	POPCNTQ R12, R10
	LEAQ    (R8)(R10*4), R10

rows:
	ROW(0)
	ROW(4)
	LEAQ    8(R8), R8
	JNZ     rows
	MOVQ    R10, R8
	POPCNTQ AX, R10
	ADDL    R10, R11
	LEAQ    (DI)(R10*4), R10

cells:
	CELL(0)
	CELL(4)
	CELL(8)
	CELL(12)
	CELL(16)
	CELL(20)
	CELL(24)
	CELL(28)
	CELL(32)
	CELL(36)
	CELL(40)
	CELL(44)
	LEAQ 48(DI), DI
	JNZ  cells
	MOVQ R10, DI
	ADDQ $8, SI
	ADDQ $8, R9
	ADDL $64, BX
	DECQ CX
	JNZ  word
	RET
