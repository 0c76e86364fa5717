//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "masks_amd64.h"

// EMIT stores BX plus the lowest bit of AX at off(DI), and clears that bit.
#define EMIT(off) \
	TZCNTQ AX, DX      \
	ADDL   BX, DX      \
	MOVL   DX, off(DI) \
	BLSRQ  AX, AX

// FLATTEN appends the bits of AX as offsets at DI, and goes on to the next
// block while there is one and room for it, or else to done. It writes two offsets at a time,
// wanted or not, so that a sparse mask costs no unpredictable branch.
#define FLATTEN(block, more) \
	POPCNTQ AX, R10          \
	LEAQ    (DI)(R10*4), R10 \
more:                        \
	EMIT(0)                  \
	EMIT(4)                  \
	LEAQ    8(DI), DI        \
	JNZ     more             \
	MOVQ    R10, DI          \
	ADDQ    $64, BX          \
	CMPQ    DI, R8           \
	JAE     done             \
	CMPQ    BX, CX           \
	JB      block            \
	JMP     done

DATA ·offsets+0(SB)/8, $0x0706050403020100
DATA ·offsets+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA ·offsets+16(SB)/8, $0x1716151413121110
DATA ·offsets+24(SB)/8, $0x1f1e1d1c1b1a1918
DATA ·offsets+32(SB)/8, $0x2726252423222120
DATA ·offsets+40(SB)/8, $0x2f2e2d2c2b2a2928
DATA ·offsets+48(SB)/8, $0x3736353433323130
DATA ·offsets+56(SB)/8, $0x3f3e3d3c3b3a3938
GLOBL ·offsets(SB), RODATA|NOPTR, $64

// lineEnds has LF and CR at their own places, so shuffling it by text gives those two bytes back, and no other.
DATA lineEnds<>+0(SB)/8, $0x0000000000000001
DATA lineEnds<>+8(SB)/8, $0x00000d00000a0000
GLOBL lineEnds<>(SB), RODATA|NOPTR, $16

// func lineEndsAVX2(dst *uint32, limit int, text *byte, n int) (found, covered int, plain bool)
//
// Y9 keeps the greatest line end, and Y10 the least byte.
TEXT ·lineEndsAVX2(SB), NOSPLIT, $0-49
	MOVQ dst+0(FP), DI
	MOVQ limit+8(FP), R8
	LEAQ (DI)(R8*4), R8
	MOVQ text+16(FP), SI
	MOVQ n+24(FP), CX
	VBROADCASTI128 lineEnds<>(SB), Y8
	VPBROADCASTB lineEnds<>+10(SB), Y11
	VMOVDQU Y11, Y9
	VMOVDQU Y11, Y10
	XORL BX, BX
	PCALIGN $32

block:
	VMOVDQU  (SI)(BX*1), Y0
	VMOVDQU  32(SI)(BX*1), Y1
	VPMINUB  Y0, Y1, Y4
	VPMINUB  Y4, Y10, Y10
	VPSHUFB  Y0, Y8, Y2
	VPSHUFB  Y1, Y8, Y3
	VPCMPEQB Y0, Y2, Y0
	VPCMPEQB Y1, Y3, Y1
	VPAND    Y0, Y2, Y2
	VPAND    Y1, Y3, Y3
	VPMAXUB  Y2, Y3, Y2
	VPMAXUB  Y2, Y9, Y9
	MASK64(Y0, Y1, AX, DX)
	FLATTEN(block, more)

done:
	SUBQ dst+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, found+32(FP)
	MOVQ BX, covered+40(FP)
	VPXOR    Y0, Y0, Y0
	VPCMPEQB Y0, Y10, Y0
	VPXOR    Y11, Y9, Y9
	VPOR     Y9, Y0, Y0
	VPTEST   Y0, Y0
	SETEQ    plain+48(FP)
	VZEROUPPER
	RET

// func lineEndsAVX512(dst *uint32, limit int, text *byte, n int) (found, covered int, plain bool)
TEXT ·lineEndsAVX512(SB), NOSPLIT, $0-49
	MOVQ dst+0(FP), DI
	MOVQ limit+8(FP), R8
	LEAQ (DI)(R8*4), R8
	MOVQ text+16(FP), SI
	MOVQ n+24(FP), CX
	VBROADCASTI32X4 lineEnds<>(SB), Z8
	VPBROADCASTB lineEnds<>+10(SB), Z11
	VMOVDQU64 Z11, Z9
	VMOVDQU64 Z11, Z10
	VMOVDQU64 ·offsets(SB), Z12
	XORL BX, BX
	PCALIGN $32

block:
	VMOVDQU64 (SI)(BX*1), Z0
	VPSHUFB   Z0, Z8, Z1
	VPCMPEQB  Z0, Z1, K1
	VPMINUB   Z0, Z10, Z10
	VPMAXUB   Z0, Z9, K1, Z9
	KMOVQ     K1, AX
	POPCNTQ   AX, R10
	CMPQ      R10, $8
	JA        dense

	// Up to eight offsets are packed at once, so short lines cost no unpredictable branch either.
	VPCOMPRESSB.Z Z12, K1, Z0
	VPBROADCASTD  BX, Y1
	VPMOVZXBD     X0, Y0
	VPADDD        Y1, Y0, Y0
	VMOVDQU       Y0, (DI)
	LEAQ          (DI)(R10*4), DI
	ADDQ          $64, BX
	CMPQ          DI, R8
	JAE           done
	CMPQ          BX, CX
	JB            block
	JMP           done

dense:
	FLATTEN(block, more)

done:
	SUBQ dst+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, found+32(FP)
	MOVQ BX, covered+40(FP)
	VPTESTNMB Z10, Z10, K1
	VPCMPUB   $4, Z11, Z9, K2
	KORTESTQ  K1, K2
	SETEQ     plain+48(FP)
	VZEROUPPER
	RET

// LOADPROBES spreads the probes at AX over vectors, and points SI, R11 and R12 at the bytes that each sees first.
#define LOADPROBES(value0, value1, value2, fold0, fold1, fold2) \
	MOVQ         probes_offset+8(AX), R11   \
	MOVQ         probes_offset+16(AX), R12  \
	ADDQ         SI, R11                    \
	ADDQ         SI, R12                    \
	ADDQ         probes_offset(AX), SI      \
	VPBROADCASTB probes_value(AX), value0   \
	VPBROADCASTB probes_value+1(AX), value1 \
	VPBROADCASTB probes_value+2(AX), value2 \
	VPBROADCASTB probes_fold(AX), fold0     \
	VPBROADCASTB probes_fold+1(AX), fold1   \
	VPBROADCASTB probes_fold+2(AX), fold2   \
	XORL         BX, BX

// PROBE compares 64 bytes at base+BX, with the bits of fold set, to value.
#define PROBE(base, fold, value, lo, hi) \
	VPOR     (base)(BX*1), fold, lo   \
	VPOR     32(base)(BX*1), fold, hi \
	VPCMPEQB lo, value, lo            \
	VPCMPEQB hi, value, hi

// CANDIDATES sets AX to the mask of the starts, from BX on, where all three probes fit.
#define CANDIDATES \
	PROBE(SI, Y11, Y8, Y0, Y1)   \
	PROBE(R11, Y12, Y9, Y2, Y3)  \
	PROBE(R12, Y13, Y10, Y4, Y5) \
	VPAND Y2, Y0, Y0             \
	VPAND Y3, Y1, Y1             \
	VPAND Y4, Y0, Y0             \
	VPAND Y5, Y1, Y1             \
	MASK64(Y0, Y1, AX, DX)

// func candidatesAVX2(dst *uint32, limit int, text *byte, n int, p *probes) (found, covered int)
TEXT ·candidatesAVX2(SB), NOSPLIT, $0-56
	MOVQ dst+0(FP), DI
	MOVQ limit+8(FP), R8
	LEAQ (DI)(R8*4), R8
	MOVQ text+16(FP), SI
	MOVQ n+24(FP), CX
	MOVQ p+32(FP), AX
	LOADPROBES(Y8, Y9, Y10, Y11, Y12, Y13)
	PCALIGN $32

block:
	PREFETCHT0 1024(SI)(BX*1)
	CANDIDATES
	FLATTEN(block, more)

done:
	SUBQ dst+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, found+40(FP)
	MOVQ BX, covered+48(FP)
	VZEROUPPER
	RET

// WIDECANDIDATES sets mask to the starts, of the 64 from BX+at on, where all three probes fit.
#define WIDECANDIDATES(at, mask) \
	PREFETCHT0 (1024+at)(SI)(BX*1)    \
	VPORQ      at(SI)(BX*1), Z11, Z0  \
	VPORQ      at(R11)(BX*1), Z12, Z1 \
	VPORQ      at(R12)(BX*1), Z13, Z2 \
	VPCMPEQB   Z0, Z8, mask           \
	VPCMPEQB   Z1, Z9, mask, mask     \
	VPCMPEQB   Z2, Z10, mask, mask

// func candidatesAVX512(dst *uint32, limit int, text *byte, n int, p *probes) (found, covered int)
TEXT ·candidatesAVX512(SB), NOSPLIT, $0-56
	MOVQ dst+0(FP), DI
	MOVQ limit+8(FP), R8
	LEAQ (DI)(R8*4), R8
	MOVQ text+16(FP), SI
	MOVQ n+24(FP), CX
	MOVQ p+32(FP), AX
	LOADPROBES(Z8, Z9, Z10, Z11, Z12, Z13)
	PCALIGN $32

	// Four blocks are tried at once, since most often none of them has a candidate.
group:
	LEAQ     256(BX), AX
	CMPQ     AX, CX
	JA       last
	WIDECANDIDATES(0, K1)
	WIDECANDIDATES(64, K2)
	WIDECANDIDATES(128, K3)
	WIDECANDIDATES(192, K4)
	KORQ     K1, K2, K5
	KORQ     K3, K4, K6
	KORTESTQ K5, K6
	JNZ      first
	MOVQ     AX, BX
	CMPQ     BX, CX
	JB       group
	JMP      done

first:
	KMOVQ K1, AX
	FLATTEN(second, moreFirst)

second:
	KMOVQ K2, AX
	FLATTEN(third, moreSecond)

third:
	KMOVQ K3, AX
	FLATTEN(fourth, moreThird)

last:
	WIDECANDIDATES(0, K4)

fourth:
	KMOVQ K4, AX
	FLATTEN(group, moreFourth)

done:
	SUBQ dst+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, found+40(FP)
	MOVQ BX, covered+48(FP)
	VZEROUPPER
	RET

// func firstCandidateAVX2(text *byte, n int, p *probes) int
TEXT ·firstCandidateAVX2(SB), NOSPLIT, $0-32
	MOVQ text+0(FP), SI
	MOVQ n+8(FP), CX
	MOVQ p+16(FP), AX
	LOADPROBES(Y8, Y9, Y10, Y11, Y12, Y13)

block:
	CANDIDATES
	JNZ  found
	ADDQ $64, BX
	CMPQ BX, CX
	JB   block
	MOVQ BX, ret+24(FP)
	VZEROUPPER
	RET

found:
	TZCNTQ AX, AX
	ADDQ   AX, BX
	MOVQ   BX, ret+24(FP)
	VZEROUPPER
	RET

// func firstCandidatesAVX2(out *int, rows *string, n, size int, p *probes) int
//
// R8 is the end of the rows, R13 the size less one, and CX the number of the row's starts.
// (SP), R14 and R15 hold the probes' offsets.
TEXT ·firstCandidatesAVX2(SB), NOSPLIT, $8-48
	MOVQ p+32(FP), AX
	XORL SI, SI
	LOADPROBES(Y8, Y9, Y10, Y11, Y12, Y13)
	MOVQ SI, (SP)
	MOVQ R11, R14
	MOVQ R12, R15
	MOVQ out+0(FP), DI
	MOVQ rows+8(FP), R9
	MOVQ n+16(FP), R8
	SHLQ $4, R8
	ADDQ R9, R8
	MOVQ size+24(FP), R13
	DECQ R13
	MOVQ $-1, R10
	PCALIGN $32

row:
	MOVQ (R9), SI
	MOVQ 8(R9), CX
	LEAL -1(SI)(CX*1), AX
	XORL BX, BX
	SUBQ R13, CX
	JLE  absent
	ANDL $4095, AX
	CMPL AX, $(4096-64)
	JA   done
	LEAQ (SI)(R14*1), R11
	LEAQ (SI)(R15*1), R12
	ADDQ (SP), SI

block:
	CANDIDATES
	JZ      more
	TZCNTQ  AX, AX
	ADDQ    AX, BX
	CMPQ    BX, CX
	CMOVQGE R10, BX

next:
	MOVQ BX, (DI)
	ADDQ $8, DI
	ADDQ $16, R9
	CMPQ R9, R8
	JB   row

done:
	SUBQ rows+8(FP), R9
	SHRQ $4, R9
	MOVQ R9, ret+40(FP)
	VZEROUPPER
	RET

more:
	ADDQ $64, BX
	CMPQ BX, CX
	JB   block

absent:
	MOVQ R10, BX
	JMP  next

// func headsAVX2(out *Head, rows *string, n int, a, b byte) int
TEXT ·headsAVX2(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ rows+8(FP), R9
	MOVQ n+16(FP), R8
	SHLQ $4, R8
	ADDQ R9, R8
	LEAQ a+24(FP), AX
	VPBROADCASTB (AX), Y8
	VPBROADCASTB 1(AX), Y9
	MOVL $64, R10

row:
	MOVQ     (R9), SI
	MOVQ     8(R9), CX
	MOVL     SI, AX
	ANDL     $4095, AX
	CMPL     AX, $(4096-64)
	JA       done
	TESTQ    CX, CX
	JZ       done
	CMPQ     CX, R10
	CMOVQGT  R10, CX
	VPCMPEQB (SI), Y8, Y0
	VPCMPEQB 32(SI), Y8, Y1
	VPCMPEQB (SI), Y9, Y2
	VPCMPEQB 32(SI), Y9, Y3
	MASK64(Y0, Y1, AX, DX)
	MASK64(Y2, Y3, BX, DX)
	BZHIQ    CX, AX, AX
	BZHIQ    CX, BX, BX
	MOVQ     AX, Head_A(DI)
	MOVQ     BX, Head_B(DI)
	ADDQ     $Head__size, DI
	ADDQ     $16, R9
	CMPQ     R9, R8
	JB       row

done:
	SUBQ rows+8(FP), R9
	SHRQ $4, R9
	MOVQ R9, ret+32(FP)
	VZEROUPPER
	RET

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

// func sameAVX2(a, b *string, n int) int
TEXT ·sameAVX2(SB), NOSPLIT, $0-32
	MOVQ a+0(FP), R8
	MOVQ b+8(FP), R9
	MOVQ n+16(FP), R10
	SHLQ $4, R10
	XORL R11, R11
	PCALIGN $32

row:
	MOVQ  (R8)(R11*1), SI
	MOVQ  (R9)(R11*1), DI
	MOVQ  8(R8)(R11*1), CX
	CMPQ  CX, 8(R9)(R11*1)
	JNE   done
	LEAQ  -1(CX), AX
	CMPQ  AX, $32
	JAE   longOrEmpty
	LEAL  32(SI), AX
	TESTL $0xfe0, AX
	JZ    done
	LEAL  32(DI), AX
	TESTL $0xfe0, AX
	JZ    done
	VMOVDQU   (SI), Y0
	VPCMPEQB  (DI), Y0, Y0
	VPMOVMSKB Y0, AX
	NOTL      AX
	BZHIQ     CX, AX, AX
	JNZ       done

next:
	ADDQ $16, R11
	CMPQ R11, R10
	JB   row

done:
	SHRQ $4, R11
	MOVQ R11, ret+24(FP)
	VZEROUPPER
	RET

	// A turn takes four vectors, none past the end, so most strings take one turn whatever their length.
longOrEmpty:
	SUBQ $32, CX
	JLT  next
	XORL BX, BX
	VPXOR Y1, Y1, Y1

#define DIFFER \
	CMPQ    BX, CX              \
	CMOVQGT CX, BX              \
	VMOVDQU (SI)(BX*1), Y0      \
	VPXOR   (DI)(BX*1), Y0, Y0  \
	VPOR    Y0, Y1, Y1          \
	ADDQ    $32, BX

long:
	DIFFER
	DIFFER
	DIFFER
	DIFFER
	LEAQ   -32(BX), AX
	CMPQ   AX, CX
	JLT    long
	VPTEST Y1, Y1
	JZ     next
	JMP    done
