//go:build !purego

#include "textflag.h"
#include "masks_amd64.h"

// Both routines take a row 128 bytes at a step. R14 points at the row, BX is the
// step's offset in it, and CX what is left of it. Y7 gathers the row's top bits,
// and R12 is 1 inside white space. 256(SP) is the end of the rows, and 264(SP)
// is the table of white space, or 0.

// SETUP takes the number of rows in AX, the address of the separator in BX, and the table in CX.
#define SETUP \
	SHLQ           $4, AX      \
	ADDQ           R14, AX     \
	MOVQ           AX, 256(SP) \
	VPBROADCASTB   (BX), Y8    \
	MOVQ           CX, 264(SP) \
	TESTQ          CX, CX      \
	JZ             row         \
	VBROADCASTI128 (CX), Y8

#define STARTROW \
	MOVQ  8(R14), CX \
	XORL  BX, BX     \
	MOVL  $1, R12    \
	VPXOR X7, X7, X7

// STEP sets R10 and R11 to the marks in the step's two halves.
#define STEP \
	MOVQ     (R14), SI        \
	ADDQ     BX, SI           \
	MOVL     SI, AX           \
	ANDL     $4095, AX        \
	CMPL     AX, $3968        \
	JA       pageEnd          \
load:                         \
	VMOVDQU  (SI), Y0         \
	VMOVDQU  32(SI), Y1       \
	VMOVDQU  64(SI), Y2       \
	VMOVDQU  96(SI), Y3       \
	CMPQ     264(SP), $0      \
	JNE      edges            \
	VPCMPEQB Y0, Y8, Y0       \
	VPCMPEQB Y1, Y8, Y1       \
	VPCMPEQB Y2, Y8, Y2       \
	VPCMPEQB Y3, Y8, Y3       \
	MASK64(Y0, Y1, R10, AX)   \
	MASK64(Y2, Y3, R11, DX)   \
	JMP      clip             \
edges:                        \
	VPOR     Y0, Y1, Y4       \
	VPOR     Y2, Y3, Y5       \
	VPOR     Y4, Y7, Y7       \
	VPOR     Y5, Y7, Y7       \
	VPSHUFB  Y0, Y8, Y4       \
	VPSHUFB  Y1, Y8, Y5       \
	VPCMPEQB Y0, Y4, Y0       \
	VPCMPEQB Y1, Y5, Y1       \
	VPSHUFB  Y2, Y8, Y4       \
	VPSHUFB  Y3, Y8, Y5       \
	VPCMPEQB Y2, Y4, Y2       \
	VPCMPEQB Y3, Y5, Y3       \
	MASK64(Y0, Y1, R10, AX)   \
	MASK64(Y2, Y3, R11, DX)   \
	LEAQ     (R12)(R10*2), AX \
	MOVQ     R10, DX          \
	SHRQ     $63, DX          \
	LEAQ     (DX)(R11*2), DX  \
	MOVQ     R11, R12         \
	SHRQ     $63, R12         \
	XORQ     AX, R10          \
	XORQ     DX, R11          \
clip:                         \
	MOVL     $128, AX         \
	CMPQ     CX, AX           \
	CMOVQLT  CX, AX           \
	BZHIQ    AX, R10, R10     \
	XORL     DX, DX           \
	SUBQ     $64, AX          \
	CMOVQLT  DX, AX           \
	BZHIQ    AX, R11, R11

// PAGEEND serves a step that would cross into a page that the row may not
// reach, by pointing it at a copy of the bytes that end the row.
#define PAGEEND \
pageEnd:                       \
	CMPQ    CX, $128           \
	JGE     load               \
	VMOVDQU -128(SI)(CX*1), Y0 \
	VMOVDQU -96(SI)(CX*1), Y1  \
	VMOVDQU -64(SI)(CX*1), Y2  \
	VMOVDQU -32(SI)(CX*1), Y3  \
	VMOVDQU Y0, (SP)           \
	VMOVDQU Y1, 32(SP)         \
	VMOVDQU Y2, 64(SP)         \
	VMOVDQU Y3, 96(SP)         \
	LEAQ    128(SP), SI        \
	SUBQ    CX, SI             \
	JMP     load

// FLAGWIDE complements count if the row may have bytes outside ASCII.
#define FLAGWIDE(count) \
	VPMOVMSKB Y7, AX \
	NEGL      AX     \
	SBBQ      AX, AX \
	XORQ      AX, count

// func marksAVX2(out *int, rows *string, n int, ordinals *int, stop int, spaces *[16]byte, sep byte)
//
// R8 counts the marks before the step, and R9 points at the next ordinal.
TEXT ·marksAVX2(SB), NOSPLIT, $272-49
	MOVQ out+0(FP), DI
	MOVQ rows+8(FP), R14
	MOVQ n+16(FP), AX
	LEAQ sep+48(FP), BX
	MOVQ spaces+40(FP), CX
	SETUP

row:
	STARTROW
	MOVQ  ordinals+24(FP), R9
	XORL  R8, R8
	TESTQ CX, CX
	JZ    missing

step:
	STEP
	POPCNTQ R10, R13
	POPCNTQ R11, R15
	ADDQ    R8, R13  // marks before the second half
	ADDQ    R13, R15 // marks before the next step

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
	FLAGWIDE(R8)
	MOVQ R8, (DI)
	ADDQ $8, DI
	ADDQ $16, R14
	CMPQ R14, 256(SP)
	JB   row
	VZEROUPPER
	RET

	PAGEEND

#define EMIT(mask, off) \
	TZCNTQ mask, DX    \
	ADDL   BX, DX      \
	MOVL   DX, off(DI) \
	BLSRQ  mask, mask

// FLATTEN appends the bits of mask as offsets at DI, twelve at a time, and moves BX past them.
#define FLATTEN(mask, more) \
	POPCNTQ mask, R13        \
	LEAQ    (DI)(R13*4), R13 \
more:                        \
	EMIT(mask, 0)            \
	EMIT(mask, 4)            \
	EMIT(mask, 8)            \
	EMIT(mask, 12)           \
	EMIT(mask, 16)           \
	EMIT(mask, 20)           \
	EMIT(mask, 24)           \
	EMIT(mask, 28)           \
	EMIT(mask, 32)           \
	EMIT(mask, 36)           \
	EMIT(mask, 40)           \
	EMIT(mask, 44)           \
	ADDQ    $48, DI          \
	CMPQ    DI, R13          \
	JB      more             \
	MOVQ    R13, DI          \
	ADDQ    $64, BX

// WIDEFLATTEN is FLATTEN sixteen at a time. Z9 holds the offsets from 0 to 63.
#define WIDEFLATTEN(mask, more) \
	POPCNTQ       mask, R13        \
	LEAQ          (DI)(R13*4), R13 \
	KMOVQ         mask, K1         \
	VPCOMPRESSB.Z Z9, K1, Z0       \
	VPBROADCASTD  BX, Z1           \
more:                              \
	VPMOVZXBD     X0, Z2           \
	VPADDD        Z1, Z2, Z2       \
	VMOVDQU32     Z2, (DI)         \
	VALIGND       $4, Z0, Z0, Z0   \
	ADDQ          $64, DI          \
	CMPQ          DI, R13          \
	JB            more             \
	MOVQ          R13, DI          \
	ADDQ          $64, BX

// func allMarksAVX2(out *uint32, limit int, counts *int, rows *string, n int, spaces *[16]byte, sep byte, wide bool) int
//
// R8 points at the row's first mark, R9 at its count, and R15 at the limit.
TEXT ·allMarksAVX2(SB), NOSPLIT, $272-64
	MOVQ out+0(FP), DI
	MOVQ limit+8(FP), R15
	LEAQ (DI)(R15*4), R15
	MOVQ counts+16(FP), R9
	MOVQ rows+24(FP), R14
	MOVQ n+32(FP), AX
	LEAQ sep+48(FP), BX
	MOVQ spaces+40(FP), CX
	SETUP

row:
	STARTROW
	MOVQ  DI, R8
	CMPQ  DI, R15
	JAE   done
	TESTQ CX, CX
	JZ    finish
	CMPQ  CX, $0x7fffffff
	JA    done

step:
	CMPQ DI, R15
	JAE  done
	STEP
	CMPB wide+49(FP), $0
	JEQ  narrow
	VMOVDQU64 ·offsets(SB), Z9
	WIDEFLATTEN(R10, wideLow)
	WIDEFLATTEN(R11, wideHigh)
	JMP  stepped

narrow:
	FLATTEN(R10, low)
	CMPQ CX, $64
	JLE  finish
	FLATTEN(R11, high)

stepped:
	SUBQ $128, CX
	JG   step

finish:
	MOVQ 8(R14), AX
	MOVL AX, (DI)
	MOVQ DI, DX
	SUBQ R8, DX
	SHRQ $2, DX
	FLAGWIDE(DX)
	MOVQ DX, (R9)
	ADDQ $4, DI
	ADDQ $8, R9
	ADDQ $16, R14
	CMPQ R14, 256(SP)
	JB   row

done:
	SUBQ rows+24(FP), R14
	SHRQ $4, R14
	MOVQ R14, ret+56(FP)
	VZEROUPPER
	RET

	PAGEEND
