//go:build !purego

#include "textflag.h"
#include "masks_amd64.h"

// func marksAVX2(out *int, rows *string, n int, ordinals *int, stop int, spaces *[16]byte, sep byte)
//
// Each step takes 128 bytes of a row. R10 and R11 are its marks, BX its offset
// in the row, CX what is left of the row, R8 the marks before it, R9 the next
// ordinal. Y7 gathers the row's top bits, and R12 is 1 inside white space.
TEXT ·marksAVX2(SB), NOSPLIT, $272-49
	MOVQ           out+0(FP), DI
	MOVQ           rows+8(FP), R14
	MOVQ           n+16(FP), AX
	SHLQ           $4, AX
	ADDQ           R14, AX
	MOVQ           AX, 256(SP)
	LEAQ           sep+48(FP), AX
	VPBROADCASTB   (AX), Y8
	MOVQ           spaces+40(FP), AX
	TESTQ          AX, AX
	JZ             row
	VBROADCASTI128 (AX), Y8

row:
	MOVQ  8(R14), CX
	MOVQ  ordinals+24(FP), R9
	XORL  BX, BX
	XORL  R8, R8
	MOVL  $1, R12
	VPXOR X7, X7, X7
	TESTQ CX, CX
	JZ    missing

step:
	MOVQ (R14), SI
	ADDQ BX, SI
	MOVL SI, AX
	ANDL $4095, AX
	CMPL AX, $3968
	JA   pageEnd

load:
	VMOVDQU  (SI), Y0
	VMOVDQU  32(SI), Y1
	VMOVDQU  64(SI), Y2
	VMOVDQU  96(SI), Y3
	CMPQ     spaces+40(FP), $0
	JNE      edges
	VPCMPEQB Y0, Y8, Y0
	VPCMPEQB Y1, Y8, Y1
	VPCMPEQB Y2, Y8, Y2
	VPCMPEQB Y3, Y8, Y3
	MASK64(Y0, Y1, R10, AX)
	MASK64(Y2, Y3, R11, DX)
	JMP      clip

edges:
	VPOR     Y0, Y1, Y4
	VPOR     Y2, Y3, Y5
	VPOR     Y4, Y7, Y7
	VPOR     Y5, Y7, Y7
	VPSHUFB  Y0, Y8, Y4
	VPSHUFB  Y1, Y8, Y5
	VPCMPEQB Y0, Y4, Y0
	VPCMPEQB Y1, Y5, Y1
	VPSHUFB  Y2, Y8, Y4
	VPSHUFB  Y3, Y8, Y5
	VPCMPEQB Y2, Y4, Y2
	VPCMPEQB Y3, Y5, Y3
	MASK64(Y0, Y1, R10, AX)
	MASK64(Y2, Y3, R11, DX)
	LEAQ     (R12)(R10*2), AX
	MOVQ     R10, DX
	SHRQ     $63, DX
	LEAQ     (DX)(R11*2), DX
	MOVQ     R11, R12
	SHRQ     $63, R12
	XORQ     AX, R10
	XORQ     DX, R11

clip:
	MOVL    $128, AX
	CMPQ    CX, AX
	CMOVQLT CX, AX
	BZHIQ   AX, R10, R10
	XORL    DX, DX
	SUBQ    $64, AX
	CMOVQLT DX, AX
	BZHIQ   AX, R11, R11
	POPCNTQ R10, R13
	POPCNTQ R11, R15
	ADDQ    R8, R13      // marks before the second half
	ADDQ    R13, R15     // marks before the next step

pick:
	MOVQ    (R9), AX
	CMPQ    AX, R15
	JGE     picked
	CMPQ    AX, R13
	CMOVQGE R13, R8
	CMOVQGE R11, R10
	LEAQ    64(BX), SI
	CMOVQLT BX, SI
	SUBQ    R8, AX
	MOVL    $1, DX
	SHLXQ   AX, DX, DX
	PDEPQ   R10, DX, DX
	TZCNTQ  DX, DX
	ADDQ    SI, DX
	MOVQ    DX, (DI)
	ADDQ    $8, DI
	ADDQ    $8, R9
	JMP     pick

picked:
	MOVQ R15, R8
	CMPQ R8, stop+32(FP)
	JGE  finish
	ADDQ $128, BX
	SUBQ $128, CX
	JG   step

missing:
	MOVQ 8(R14), DX
	MOVQ $0x7fffffffffffffff, AX

fill:
	CMPQ (R9), AX
	JEQ  finish
	MOVQ DX, (DI)
	ADDQ $8, DI
	ADDQ $8, R9
	JMP  fill

finish:
	VPMOVMSKB Y7, AX
	NEGL      AX
	SBBQ      AX, AX
	XORQ      AX, R8
	MOVQ      R8, (DI)
	ADDQ      $8, DI
	ADDQ      $16, R14
	CMPQ      R14, 256(SP)
	JB        row
	VZEROUPPER
	RET

	// The step would cross into a page that the row may not reach: work on a copy of the bytes that end the row.
pageEnd:
	CMPQ    CX, $128
	JGE     load
	VMOVDQU -128(SI)(CX*1), Y0
	VMOVDQU -96(SI)(CX*1), Y1
	VMOVDQU -64(SI)(CX*1), Y2
	VMOVDQU -32(SI)(CX*1), Y3
	VMOVDQU Y0, (SP)
	VMOVDQU Y1, 32(SP)
	VMOVDQU Y2, 64(SP)
	VMOVDQU Y3, 96(SP)
	LEAQ    128(SP), SI
	SUBQ    CX, SI
	JMP     load
