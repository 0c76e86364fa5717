//go:build !purego

#include "textflag.h"
#include "masks_amd64.h"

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

// func lastIndexSetAVX2(text *byte, n int, rows *[2][16]byte) int
TEXT ·lastIndexSetAVX2(SB), NOSPLIT, $0-32
	MOVQ text+0(FP), SI
	MOVQ n+8(FP), CX
	MOVQ rows+16(FP), AX
	LOADSET(AX)

	// Aligned blocks cross no page. BX is a block's offset in the text, and may be negative.
	LEAQ -1(SI)(CX*1), BX
	ANDQ $-64, BX
	SUBQ SI, BX
	SUBQ BX, CX

block:
	VMOVDQU (SI)(BX*1), Y0
	VMOVDQU 32(SI)(BX*1), Y1
	MEMBERS(Y0)
	MEMBERS(Y1)
	MASK64(Y0, Y1, AX, DX)
	BZHIQ   CX, AX, AX
	JNZ     found
	MOVL    $64, CX
	SUBQ    $64, BX
	CMPQ    BX, $-64
	JG      block
	JMP     done

found:
	BSRQ AX, AX
	ADDQ AX, BX

done:
	MOVQ BX, ret+24(FP)
	VZEROUPPER
	RET
