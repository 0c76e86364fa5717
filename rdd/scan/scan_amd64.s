//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// MASK64 gathers the top bits of the bytes of lo and hi in mask.
#define MASK64(lo, hi, mask, tmp) \
	VPMOVMSKB lo, mask \
	VPMOVMSKB hi, tmp  \
	SHLQ      $32, tmp \
	ORQ       tmp, mask

// EMIT stores BX plus the lowest bit of AX at off(DI), and clears that bit.
#define EMIT(off) \
	TZCNTQ AX, DX      \
	ADDL   BX, DX      \
	MOVL   DX, off(DI) \
	BLSRQ  AX, AX

// FLATTEN appends the bits of AX as offsets at DI. It writes two at a time,
// wanted or not, so that a sparse mask costs no unpredictable branch.
#define FLATTEN(again) \
	POPCNTQ AX, R10          \
	LEAQ    (DI)(R10*4), R10 \
again:                       \
	EMIT(0)                  \
	EMIT(4)                  \
	LEAQ    8(DI), DI        \
	JNZ     again            \
	MOVQ    R10, DI

// func positionsAVX2(dst *uint32, limit int, text *byte, n int, a, b byte) (found, covered int)
TEXT ·positionsAVX2(SB), NOSPLIT, $0-56
	MOVQ         dst+0(FP), DI
	MOVQ         limit+8(FP), R8
	LEAQ         (DI)(R8*4), R8
	MOVQ         text+16(FP), SI
	MOVQ         n+24(FP), CX
	LEAQ         a+32(FP), AX
	VPBROADCASTB (AX), Y8
	VPBROADCASTB 1(AX), Y9
	XORL         BX, BX
	PCALIGN      $32

block:
	VMOVDQU  (SI)(BX*1), Y0
	VMOVDQU  32(SI)(BX*1), Y1
	VPCMPEQB Y0, Y8, Y2
	VPCMPEQB Y1, Y8, Y3
	VPCMPEQB Y0, Y9, Y0
	VPCMPEQB Y1, Y9, Y1
	VPOR     Y2, Y0, Y0
	VPOR     Y3, Y1, Y1
	MASK64(Y0, Y1, AX, DX)
	FLATTEN(more)
	ADDQ     $64, BX
	CMPQ     DI, R8
	JAE      done
	CMPQ     BX, CX
	JB       block

done:
	SUBQ dst+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, found+40(FP)
	MOVQ BX, covered+48(FP)
	VZEROUPPER
	RET

// PROBE compares 64 bytes at base+BX, with the bits of fold set, to value.
#define PROBE(base, fold, value, lo, hi) \
	VPOR     (base)(BX*1), fold, lo   \
	VPOR     32(base)(BX*1), fold, hi \
	VPCMPEQB lo, value, lo            \
	VPCMPEQB hi, value, hi

// func candidatesAVX2(dst *uint32, limit int, text *byte, n int, p *probes) (found, covered int)
TEXT ·candidatesAVX2(SB), NOSPLIT, $0-56
	MOVQ         dst+0(FP), DI
	MOVQ         limit+8(FP), R8
	LEAQ         (DI)(R8*4), R8
	MOVQ         text+16(FP), SI
	MOVQ         n+24(FP), CX
	MOVQ         p+32(FP), AX
	MOVQ         probes_offset+8(AX), R11
	MOVQ         probes_offset+16(AX), R12
	ADDQ         SI, R11
	ADDQ         SI, R12
	ADDQ         probes_offset(AX), SI
	VPBROADCASTB probes_value(AX), Y8
	VPBROADCASTB probes_value+1(AX), Y9
	VPBROADCASTB probes_value+2(AX), Y10
	VPBROADCASTB probes_fold(AX), Y11
	VPBROADCASTB probes_fold+1(AX), Y12
	VPBROADCASTB probes_fold+2(AX), Y13
	XORL         BX, BX
	PCALIGN      $32

block:
	PREFETCHT0 1024(SI)(BX*1)
	PROBE(SI, Y11, Y8, Y0, Y1)
	PROBE(R11, Y12, Y9, Y2, Y3)
	PROBE(R12, Y13, Y10, Y4, Y5)
	VPAND Y2, Y0, Y0
	VPAND Y3, Y1, Y1
	VPAND Y4, Y0, Y0
	VPAND Y5, Y1, Y1
	MASK64(Y0, Y1, AX, DX)
	FLATTEN(more)
	ADDQ  $64, BX
	CMPQ  DI, R8
	JAE   done
	CMPQ  BX, CX
	JB    block

done:
	SUBQ dst+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, found+40(FP)
	MOVQ BX, covered+48(FP)
	VZEROUPPER
	RET

// The bit that stands for each high nibble, then the bytes 0x80 and 0x0f.
DATA nibbles<>+0(SB)/8, $0x8040201008040201
DATA nibbles<>+8(SB)/8, $0x8040201008040201
DATA nibbles<>+16(SB)/8, $0x0f80
GLOBL nibbles<>(SB), RODATA|NOPTR, $24

// LOADSET prepares Y8 to Y12 for MEMBERS from the rows of a Set.
#define LOADSET(rows) \
	VBROADCASTI128 (rows), Y8            \
	VBROADCASTI128 16(rows), Y9          \
	VBROADCASTI128 nibbles<>(SB), Y10    \
	VPBROADCASTB   nibbles<>+16(SB), Y11 \
	VPBROADCASTB   nibbles<>+17(SB), Y12

// MEMBERS replaces each byte of v with 0xff if it is in the set, or else 0.
#define MEMBERS(v) \
	VPXOR    v, Y11, Y5  \
	VPSHUFB  v, Y8, Y4   \
	VPSHUFB  Y5, Y9, Y5  \
	VPSRLW   $4, v, v    \
	VPOR     Y5, Y4, Y4  \
	VPAND    Y12, v, v   \
	VPSHUFB  v, Y10, v   \
	VPAND    v, Y4, Y4   \
	VPCMPEQB v, Y4, v

// func indexSetAVX2(text *byte, n int, rows *[2][16]byte) int
TEXT ·indexSetAVX2(SB), NOSPLIT, $0-32
	MOVQ  text+0(FP), SI
	MOVQ  n+8(FP), CX
	TESTQ CX, CX
	JZ    empty
	MOVQ  rows+16(FP), AX
	LOADSET(AX)
	XORL  BX, BX

block:
	LEAQ    (SI)(BX*1), DI
	MOVL    DI, DX
	ANDL    $4095, DX
	CMPL    DX, $4032
	JA      pageEnd
	VMOVDQU (DI), Y0
	VMOVDQU 32(DI), Y1
	MEMBERS(Y0)
	MEMBERS(Y1)
	MASK64(Y0, Y1, AX, DX)
	JNZ     found
	ADDQ    $64, BX

next:
	CMPQ BX, CX
	JB   block
	VZEROUPPER

empty:
	MOVQ CX, ret+24(FP)
	RET

	// Read the last block of the page, and drop the bytes that come too early.
pageEnd:
	ANDQ    $-64, DI
	VMOVDQU (DI), Y0
	VMOVDQU 32(DI), Y1
	MEMBERS(Y0)
	MEMBERS(Y1)
	MASK64(Y0, Y1, AX, R8)
	SHRXQ   DX, AX, AX
	TESTQ   AX, AX
	JNZ     found
	LEAQ    64(DI), BX
	SUBQ    SI, BX
	JMP     next

found:
	TZCNTQ  AX, AX
	ADDQ    AX, BX
	CMPQ    BX, CX
	CMOVQHI CX, BX
	MOVQ    BX, ret+24(FP)
	VZEROUPPER
	RET

// func bitmapAVX2(dst *uint64, text *byte, blocks int, rows *[2][16]byte)
TEXT ·bitmapAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ text+8(FP), SI
	MOVQ blocks+16(FP), CX
	MOVQ rows+24(FP), AX
	LOADSET(AX)

block:
	VMOVDQU   (SI), Y0
	VMOVDQU   32(SI), Y1
	MEMBERS(Y0)
	MEMBERS(Y1)
	VPMOVMSKB Y0, AX
	VPMOVMSKB Y1, DX
	MOVL      AX, (DI)
	MOVL      DX, 4(DI)
	ADDQ      $64, SI
	ADDQ      $8, DI
	DECQ      CX
	JNZ       block
	VZEROUPPER
	RET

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

#define FOLD(off, lane) \
	VPSRLQ   $29, lane, Y8   \
	VPMULUDQ Y9, lane, lane  \
	VPADDQ   off(SI), Y8, Y8 \
	VPADDQ   Y8, lane, lane

// func foldAVX2(lanes *[256]byte, data *byte, n int)
TEXT ·foldAVX2(SB), NOSPLIT, $0-24
	MOVQ lanes+0(FP), DI
	MOVQ data+8(FP), SI
	MOVQ n+16(FP), CX
	VZEROALL
	MOVL $0x9e3779b1, AX
	VMOVQ AX, X9
	VPBROADCASTQ X9, Y9

step:
	FOLD(0, Y0)
	FOLD(32, Y1)
	FOLD(64, Y2)
	FOLD(96, Y3)
	FOLD(128, Y4)
	FOLD(160, Y5)
	FOLD(192, Y6)
	FOLD(224, Y7)
	ADDQ    $256, SI
	SUBQ    $256, CX
	JNZ     step
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VMOVDQU Y2, 64(DI)
	VMOVDQU Y3, 96(DI)
	VMOVDQU Y4, 128(DI)
	VMOVDQU Y5, 160(DI)
	VMOVDQU Y6, 192(DI)
	VMOVDQU Y7, 224(DI)
	VZEROUPPER
	RET
