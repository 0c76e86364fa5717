#include "textflag.h"

// DEAL sends the eight lanes in Y7 to Yes if their bits in AX are set and else to No, and moves on.
#define DEAL \
	VPMOVZXBD (R10)(AX*8), Y2 \
	VPADDD    Y7, Y2, Y2 \
	VMOVDQU   Y2, (R8) \
	POPCNTL   AX, BX \
	LEAQ      (R8)(BX*4), R8 \
	XORL      $255, AX \
	VPMOVZXBD (R10)(AX*8), Y2 \
	VPADDD    Y7, Y2, Y2 \
	VMOVDQU   Y2, (R9) \
	POPCNTL   AX, BX \
	LEAQ      (R9)(BX*4), R9 \
	VPADDD    Y6, Y7, Y7 \
	ADDQ      $64, SI \
	DECQ      CX

#define START \
	VPXOR        Y7, Y7, Y7 \
	MOVL         $8, AX \
	VMOVD        AX, X6 \
	VPBROADCASTD X6, Y6 \
	MOVQ         R8, R11

#define MASK \
	VMOVMSKPD Y0, AX \
	VMOVMSKPD Y1, BX \
	SHLL      $4, BX \
	ORL       BX, AX

// func dealIntsAVX2(values *int, groups int, low, high int, f Fork, positions *[256][8]uint8) int
TEXT ·dealIntsAVX2(SB), NOSPLIT, $0-64
	MOVQ         values+0(FP), SI
	MOVQ         groups+8(FP), CX
	VPBROADCASTQ low+16(FP), Y4
	VPBROADCASTQ high+24(FP), Y5
	MOVQ         f_Yes+32(FP), R8
	MOVQ         f_No+40(FP), R9
	MOVQ         positions+48(FP), R10
	START

loop:
	VMOVDQU  (SI), Y2
	VMOVDQU  32(SI), Y3
	VPCMPGTQ Y2, Y4, Y0
	VPCMPGTQ Y3, Y4, Y1
	VPCMPGTQ Y5, Y2, Y2
	VPCMPGTQ Y5, Y3, Y3
	VPOR     Y2, Y0, Y0
	VPOR     Y3, Y1, Y1
	MASK
	XORL     $255, AX
	DEAL
	JNZ      loop

	SUBQ R11, R8
	SHRQ $2, R8
	MOVQ R8, ret+56(FP)
	VZEROUPPER
	RET

// func dealFloatsAVX2(values *float64, groups int, low, high float64, f Fork, positions *[256][8]uint8) int
TEXT ·dealFloatsAVX2(SB), NOSPLIT, $0-64
	MOVQ         values+0(FP), SI
	MOVQ         groups+8(FP), CX
	VBROADCASTSD low+16(FP), Y4
	VBROADCASTSD high+24(FP), Y5
	MOVQ         f_Yes+32(FP), R8
	MOVQ         f_No+40(FP), R9
	MOVQ         positions+48(FP), R10
	START

loop:
	VMOVUPD (SI), Y2
	VMOVUPD 32(SI), Y3
	VCMPPD  $0x12, Y2, Y4, Y0 // low <= x, and false of NaN
	VCMPPD  $0x12, Y3, Y4, Y1
	VCMPPD  $0x12, Y5, Y2, Y2
	VCMPPD  $0x12, Y5, Y3, Y3
	VANDPD  Y2, Y0, Y0
	VANDPD  Y3, Y1, Y1
	MASK
	DEAL
	JNZ     loop

	SUBQ R11, R8
	SHRQ $2, R8
	MOVQ R8, ret+56(FP)
	VZEROUPPER
	RET

// func selectCodesAVX2(rows *int32, codes *uint16, groups int, low, span int, positions *[256][8]uint8) int
TEXT ·selectCodesAVX2(SB), NOSPLIT, $0-56
	MOVQ         rows+0(FP), R8
	MOVQ         codes+8(FP), SI
	MOVQ         groups+16(FP), CX
	MOVQ         low+24(FP), AX
	VMOVD        AX, X4
	VPBROADCASTW X4, X4
	MOVQ         span+32(FP), AX
	VMOVD        AX, X5
	VPBROADCASTW X5, X5
	MOVQ         positions+40(FP), R10
	START

loop:
	VMOVDQU   (SI), X0
	VPSUBW    X4, X0, X0
	VPMINUW   X5, X0, X1
	VPCMPEQW  X1, X0, X0
	VPACKSSWB X0, X0, X0
	VPMOVMSKB X0, AX
	MOVBLZX   AL, AX
	VPMOVZXBD (R10)(AX*8), Y2
	VPADDD    Y7, Y2, Y2
	VMOVDQU   Y2, (R8)
	POPCNTL   AX, BX
	LEAQ      (R8)(BX*4), R8
	VPADDD    Y6, Y7, Y7
	ADDQ      $16, SI
	DECQ      CX
	JNZ       loop

	SUBQ R11, R8
	SHRQ $2, R8
	MOVQ R8, ret+48(FP)
	VZEROUPPER
	RET
