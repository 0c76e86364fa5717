//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// FOUR loads into y the values of four of the lanes at DI.
#define FOUR(at, x, y) \
	MOVL        (at)(DI), AX \
	MOVL        (at+4)(DI), BX \
	VMOVQ       (SI)(AX*8), x \
	VMOVHPD     (SI)(BX*8), x, x \
	MOVL        (at+8)(DI), AX \
	MOVL        (at+12)(DI), BX \
	VMOVQ       (SI)(AX*8), X0 \
	VMOVHPD     (SI)(BX*8), X0, X0 \
	VINSERTF128 $1, X0, y, y

// LOAD puts the next eight lanes in Y7, and their values in Y2 and Y3. DX is zero unless the lanes are in a row.
#define LOAD \
	VMOVDQU (DI), Y7 \
	TESTQ   DX, DX \
	JZ      scattered \
	PREFETCHT0 4096(SI) \
	VMOVDQU (SI), Y2 \
	VMOVDQU 32(SI), Y3 \
	ADDQ    $64, SI \
	JMP     loaded \
scattered: \
	FOUR(0, X2, Y2) \
	FOUR(16, X3, Y3) \
loaded:

#define MASK \
	VMOVMSKPD Y0, AX \
	VMOVMSKPD Y1, BX \
	SHLL      $4, BX \
	ORL       BX, AX

// INTS and FLOATS set a bit of AX for each value in Y2 and Y3 that lies from Y4 to Y5, as NaN does not.
#define INTS \
	VPCMPGTQ Y2, Y4, Y0 \
	VPCMPGTQ Y3, Y4, Y1 \
	VPCMPGTQ Y5, Y2, Y2 \
	VPCMPGTQ Y5, Y3, Y3 \
	VPOR     Y2, Y0, Y0 \
	VPOR     Y3, Y1, Y1 \
	MASK \
	XORL $255, AX

#define FLOATS \
	VCMPPD $0x12, Y2, Y4, Y0 \
	VCMPPD $0x12, Y3, Y4, Y1 \
	VCMPPD $0x12, Y5, Y2, Y2 \
	VCMPPD $0x12, Y5, Y3, Y3 \
	VANDPD Y2, Y0, Y0 \
	VANDPD Y3, Y1, Y1 \
	MASK

// SEND appends to a list the lanes of Y7 whose bits in AX are set.
#define SEND(list) \
	VPMOVZXBD (R10)(AX*8), Y2 \
	VPERMD    Y7, Y2, Y2 \
	VMOVDQU   Y2, (list) \
	POPCNTL   AX, BX \
	LEAQ      (list)(BX*4), list

// BOTH sends the lanes in AX to Yes and the others to No, unless that is nil, and loops.
#define BOTH \
	SEND(R8) \
	TESTQ R9, R9 \
	JZ    sent \
	XORL  $255, AX \
	SEND(R9) \
sent: \
	ADDQ  $32, DI \
	DECQ  CX \
	JNZ   loop \
	SUBQ  R11, R8 \
	SHRQ  $2, R8 \
	VZEROUPPER

// func dealIntsAVX2(values *int, sel *int32, groups int, dense bool, low, high int, f Fork, positions *[256][8]uint8) int
TEXT ·dealIntsAVX2(SB), NOSPLIT, $0-80
	MOVQ         values+0(FP), SI
	MOVQ         sel+8(FP), DI
	MOVQ         groups+16(FP), CX
	MOVBQZX      dense+24(FP), DX
	VBROADCASTSD low+32(FP), Y4
	VBROADCASTSD high+40(FP), Y5
	MOVQ         f_Yes+48(FP), R8
	MOVQ         f_No+56(FP), R9
	MOVQ         positions+64(FP), R10
	MOVQ         R8, R11

loop:
	LOAD
	INTS
	BOTH
	MOVQ R8, ret+72(FP)
	RET

// func dealFloatsAVX2(values *float64, sel *int32, groups int, dense bool, low, high float64, f Fork, positions *[256][8]uint8) int
TEXT ·dealFloatsAVX2(SB), NOSPLIT, $0-80
	MOVQ         values+0(FP), SI
	MOVQ         sel+8(FP), DI
	MOVQ         groups+16(FP), CX
	MOVBQZX      dense+24(FP), DX
	VBROADCASTSD low+32(FP), Y4
	VBROADCASTSD high+40(FP), Y5
	MOVQ         f_Yes+48(FP), R8
	MOVQ         f_No+56(FP), R9
	MOVQ         positions+64(FP), R10
	MOVQ         R8, R11

loop:
	LOAD
	FLOATS
	BOTH
	MOVQ R8, ret+72(FP)
	RET

// MARK stores at DI the bits that TEST gives for each of CX groups of eight values at SI.
#define MARK(TEST) \
loop: \
	PREFETCHT0 4096(SI) \
	VMOVDQU    (SI), Y2 \
	VMOVDQU    32(SI), Y3 \
	TEST \
	MOVB       AX, (DI) \
	ADDQ       $64, SI \
	INCQ       DI \
	DECQ       CX \
	JNZ        loop \
	VZEROUPPER

// func markIntsAVX2(bits *uint64, values *int, groups int, low, high int)
TEXT ·markIntsAVX2(SB), NOSPLIT, $0-40
	MOVQ         bits+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         groups+16(FP), CX
	VBROADCASTSD low+24(FP), Y4
	VBROADCASTSD high+32(FP), Y5
	MARK(INTS)
	RET

// func markFloatsAVX2(bits *uint64, values *float64, groups int, low, high float64)
TEXT ·markFloatsAVX2(SB), NOSPLIT, $0-40
	MOVQ         bits+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         groups+16(FP), CX
	VBROADCASTSD low+24(FP), Y4
	VBROADCASTSD high+32(FP), Y5
	MARK(FLOATS)
	RET

// WITHIN marks in y those of sixteen codes that are at most Y5 above Y4.
#define WITHIN(at, y) \
	VMOVDQU  (at)(SI), y \
	VPSUBW   Y4, y, y \
	VPMINUW  Y5, y, Y1 \
	VPCMPEQW Y1, y, y

// STARTLIST readies LIST to write at R8 from row 0 on, and keeps that place in R11.
#define STARTLIST \
	VPXOR        Y7, Y7, Y7 \
	MOVL         $8, AX \
	VMOVD        AX, X6 \
	VPBROADCASTD X6, Y6 \
	MOVQ         R8, R11

// LIST appends to R8 those of the eight rows from Y7 on whose bits are set in the low byte of DX, and moves on to the next eight.
#define LIST \
	MOVBLZX   DL, AX \
	SHRL      $8, DX \
	VPMOVZXBD (R10)(AX*8), Y2 \
	VPADDD    Y7, Y2, Y2 \
	VMOVDQU   Y2, (R8) \
	POPCNTL   AX, BX \
	LEAQ      (R8)(BX*4), R8 \
	VPADDD    Y6, Y7, Y7

// func selectCodesAVX2(rows *int32, codes *uint16, groups int, low, span int, positions *[256][8]uint8) int
TEXT ·selectCodesAVX2(SB), NOSPLIT, $0-56
	MOVQ         rows+0(FP), R8
	MOVQ         codes+8(FP), SI
	MOVQ         groups+16(FP), CX
	MOVQ         low+24(FP), AX
	VMOVD        AX, X4
	VPBROADCASTW X4, Y4
	MOVQ         span+32(FP), AX
	VMOVD        AX, X5
	VPBROADCASTW X5, Y5
	MOVQ         positions+40(FP), R10
	STARTLIST

loop:
	PREFETCHT0 4096(SI)
	WITHIN(0, Y0)
	WITHIN(32, Y2)
	VPACKSSWB Y2, Y0, Y0
	VPERMQ    $0xd8, Y0, Y0
	VPMOVMSKB Y0, DX
	LIST
	LIST
	LIST
	LIST
	ADDQ      $64, SI
	DECQ      CX
	JNZ       loop

	SUBQ R11, R8
	SHRQ $2, R8
	MOVQ R8, ret+48(FP)
	VZEROUPPER
	RET

// func listMarksAVX2(lanes *int32, marks *uint64, halves int, positions *[256][8]uint8) int
TEXT ·listMarksAVX2(SB), NOSPLIT, $0-40
	MOVQ lanes+0(FP), R8
	MOVQ marks+8(FP), SI
	MOVQ halves+16(FP), CX
	MOVQ positions+24(FP), R10
	STARTLIST

loop:
	MOVL (SI), DX
	LIST
	LIST
	LIST
	LIST
	ADDQ $4, SI
	DECQ CX
	JNZ  loop

	SUBQ R11, R8
	SHRQ $2, R8
	MOVQ R8, ret+32(FP)
	VZEROUPPER
	RET

// func dealAffixAVX2(values *string, sel *int32, n int, t *affixTest, f Fork) int
//
// A row of the wrong length has t.other read in its place, which spares a branch.
TEXT ·dealAffixAVX2(SB), NOSPLIT, $0-56
	MOVQ    values+0(FP), SI
	MOVQ    sel+8(FP), DI
	MOVQ    n+16(FP), AX
	LEAQ    (DI)(AX*4), R15
	MOVQ    t+24(FP), AX
	MOVQ    affixTest_len(AX), R10
	MOVQ    affixTest_mostSpare(AX), R11
	MOVQ    affixTest_skip(AX), R12
	LEAQ    affixTest_other(AX), R13
	VMOVDQU affixTest_want+32(AX), Y8
	VMOVDQU affixTest_want(AX)(R10*1), Y9
	MOVQ    $-1, R14
	BZHIQ   R10, R14, R14
	MOVQ    f_Yes+32(FP), R8
	MOVQ    f_No+40(FP), R9
	PCALIGN $32

row:
	MOVL      (DI), AX
	MOVL      AX, (R8)
	MOVL      AX, (R9)
	ADDQ      AX, AX
	MOVQ      8(SI)(AX*8), DX
	SUBQ      R10, DX
	MOVQ      DX, BX
	ANDQ      R12, BX
	ADDQ      (SI)(AX*8), BX
	PREFETCHT0 2048(BX)
	CMPQ      DX, R11
	CMOVQHI   R13, BX
	LEAL      32(BX), DX
	TESTL     $0xfe0, DX
	JZ        pageEnd
	VPCMPEQB  (BX), Y8, Y0
	VPMOVMSKB Y0, AX

compared:
	XORL  DX, DX
	ANDNL R14, AX, AX
	SETNE DL
	LEAQ  (R9)(DX*4), R9
	XORL  $1, DX
	LEAQ  (R8)(DX*4), R8
	ADDQ  $4, DI
	CMPQ  DI, R15
	JB    row

	SUBQ f_Yes+32(FP), R8
	SHRQ $2, R8
	MOVQ R8, ret+48(FP)
	VZEROUPPER
	RET

	// The next page may not be there, so the load ends where the wanted bytes do.
pageEnd:
	VPCMPEQB  -32(BX)(R10*1), Y9, Y0
	VPMOVMSKB Y0, AX
	SHLXQ     R10, AX, AX
	SHRQ      $32, AX
	JMP       compared
