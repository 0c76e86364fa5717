//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA marks<>+0(SB)/4, $0x000d0a22 // a quote, LF and CR
GLOBL marks<>(SB), RODATA|NOPTR, $4

// MASK gathers the top bits of the bytes of lo and hi in mask.
#define MASK(lo, hi, mask) \
	VPMOVMSKB lo, mask \
	VPMOVMSKB hi, DX   \
	SHLQ      $32, DX  \
	ORQ       DX, mask

// Entries are written in fixed runs, wanted or not, since a loop that stopped
// at the last bit would mispredict on every block.

// CELL stores the offset of the lowest stop in AX, and clears that bit.
#define CELL(off) \
	TZCNTQ AX, DX       \
	ADDL   BX, DX       \
	MOVL   DX, off(R10) \
	BLSRQ  AX, AX

// ROW stores the count of stops up to the lowest break in R12, and clears that bit.
#define ROW(off) \
	BLSMSKQ R12, DX      \
	ANDQ    AX, DX       \
	POPCNTQ DX, DX       \
	ADDL    DI, DX       \
	MOVL    DX, off(R10) \
	BLSRQ   R12, R12

// func addBlocksAVX2(x *index)
TEXT ·addBlocksAVX2(SB), NOSPLIT, $0-8
	MOVQ         x+0(FP), R9
	MOVQ         index_text(R9), SI
	MOVQ         index_offset(R9), BX
	MOVQ         index_cellEnds+8(R9), DI // cells so far
	MOVQ         index_rowEnds+8(R9), R8  // rows so far
	MOVQ         index_inside(R9), R13
	MOVQ         index_closing(R9), R14
	VPBROADCASTB marks<>+0(SB), Y8
	VPBROADCASTB marks<>+1(SB), Y9
	VPBROADCASTB marks<>+2(SB), Y10
	VPBROADCASTB index_separator(R9), Y11
	VPCMPEQB     X12, X12, X12
	PCALIGN      $32

block:
	LEAQ 64(BX), DX
	CMPQ DX, index_text+8(R9)
	JA   done
	LEAQ 80(DI), DX
	CMPQ DX, index_cellEnds+16(R9)
	JA   done
	LEAQ 80(R8), DX
	CMPQ DX, index_rowEnds+16(R9)
	JA   done

	VMOVDQU  (SI)(BX*1), Y0
	VMOVDQU  32(SI)(BX*1), Y1
	VPCMPEQB Y0, Y8, Y2
	VPCMPEQB Y1, Y8, Y3
	MASK(Y2, Y3, R11)           // quotes
	VPCMPEQB Y0, Y9, Y2
	VPCMPEQB Y1, Y9, Y3
	VPCMPEQB Y0, Y10, Y4
	VPCMPEQB Y1, Y10, Y5
	VPOR     Y4, Y2, Y2
	VPOR     Y5, Y3, Y3
	MASK(Y2, Y3, R12)           // breaks
	VPCMPEQB Y0, Y11, Y2
	VPCMPEQB Y1, Y11, Y3
	MASK(Y2, Y3, AX)
	ORQ      R12, AX            // stops

	// A carry-less product with all ones is the prefix XOR.
	VMOVQ      R11, X2
	VPCLMULQDQ $0, X12, X2, X2
	VMOVQ      X2, CX
	XORQ       R13, CX          // inside
	TESTQ      CX, R12
	JNZ        done             // a quoted line end
	ANDNQ      R11, CX, R15     // closing
	MOVQ       AX, R10
	ORQ        R15, R10
	LEAQ       (R10)(R10*1), DX
	ORQ        index_mayOpen(R9), DX
	ANDNQ      R11, DX, DX
	TESTQ      CX, DX
	JNZ        done             // a stray quote
	LEAQ       (R14)(R15*2), DX // after a closing quote
	ANDNQ      DX, AX, DX
	VMOVQ      DX, X2
	ANDNQ      DX, R11, DX
	JNZ        done             // text there
	VMOVQ      X2, DX
	ORQ        DX, index_doubled(R9)
	SHRQ       $63, R10
	MOVQ       R10, index_mayOpen(R9)
	SHRQ       $63, R15
	MOVQ       R15, R14
	ANDNQ      AX, CX, AX
	SARQ       $63, CX
	MOVQ       CX, R13

	MOVQ    index_rowEnds(R9), R10
	LEAQ    (R10)(R8*4), R10
	POPCNTQ R12, DX
	ADDQ    DX, R8

rows:
	ROW(0)
	ROW(4)
	LEAQ    8(R10), R10
	JNZ     rows
	MOVQ    index_cellEnds(R9), R10
	LEAQ    (R10)(DI*4), R10
	POPCNTQ AX, DX
	ADDQ    DX, DI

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
	LEAQ 48(R10), R10
	JNZ  cells
	ADDQ $64, BX
	JMP  block

done:
	MOVQ BX, index_offset(R9)
	MOVQ DI, index_cellEnds+8(R9)
	MOVQ R8, index_rowEnds+8(R9)
	MOVQ R13, index_inside(R9)
	MOVQ R14, index_closing(R9)
	VZEROUPPER
	RET
