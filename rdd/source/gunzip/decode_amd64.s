//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// SI and DI are the input and output, R8 and R9 their limits, and R13 the floor.
// R10 is the bits, and the low byte of R11 their count. R12 points at the tables.
// AX is the current entry, and BX the bits as they were before it was dropped.

#define REFILL \
	SHLXQ R11, (SI), DX \
	ORQ   DX, R10       \
	MOVL  R11, DX       \
	NOTL  DX            \
	ANDL  $56, DX       \
	SHRL  $3, DX        \
	ADDQ  DX, SI        \
	ORL   $56, R11

#define LOOKUP(table, firstBits) \
	MOVL R10, AX                 \
	ANDL $((1<<firstBits)-1), AX \
	MOVL table(R12)(AX*4), AX

#define DROP \
	MOVQ  R10, BX      \
	SHRXQ AX, R10, R10 \
	SUBL  AX, R11

// FOLLOW replaces a link, already dropped, with the entry that it leads to, and drops that.
#define FOLLOW(table) \
	RORXL $8, AX, DX           \
	ANDL  $15, DX              \
	BZHIQ DX, R10, DX          \
	SHRL  $16, AX              \
	ADDL  DX, AX               \
	MOVL  table(R12)(AX*4), AX \
	DROP

#define VALUE(to) \
	BZHIQ AX, BX, to \
	RORXL $8, AX, DX \
	SHRXQ DX, to, to \
	SHRL  $16, AX    \
	ADDQ  AX, to

// LITERAL drops the entry, and leaves for match unless it is a literal.
#define LITERAL \
	DROP           \
	TESTL AX, AX   \
	JNS   match    \
	PUT

#define PUT \
	SHRL $16, AX  \
	MOVB AX, (DI) \
	INCQ DI       \
	LOOKUP(tables_lengths, const_lengthBits)

// func decodeAVX2(c *cursor, t *tables, input *byte, inLimit int, output *byte, outLimit int) stopReason
TEXT ·decodeAVX2(SB), NOSPLIT, $0-52
	MOVQ c+0(FP), AX
	MOVQ t+8(FP), R12
	MOVQ input+16(FP), SI
	MOVQ inLimit+24(FP), R8
	ADDQ SI, R8
	ADDQ cursor_in(AX), SI
	MOVQ output+32(FP), DI
	MOVQ outLimit+40(FP), R9
	ADDQ DI, R9
	MOVQ cursor_floor(AX), R13
	ADDQ DI, R13
	ADDQ cursor_out(AX), DI
	MOVQ cursor_bits(AX), R10
	MOVQ cursor_count(AX), R11
	CMPQ SI, R8
	JAE  limit
	REFILL
	LOOKUP(tables_lengths, const_lengthBits)
	PCALIGN $32

	// The 56 bits of a refill cover two literals, a length, and the index of its distance.
next:
	CMPQ DI, R9
	JAE  limit
	CMPQ SI, R8
	JAE  limit
	REFILL
	LITERAL
	LITERAL
	LITERAL
	JMP  next

match:
	TESTL $const_isSpecial, AX
	JNZ   special

length:
	VALUE(R14)
	LOOKUP(tables_distances, const_distanceBits)
	REFILL
	DROP
	TESTL $const_isSpecial, AX
	JNZ   farDistance

distance:
	VALUE(CX)
	LOOKUP(tables_lengths, const_lengthBits)
	MOVQ    DI, BX
	SUBQ    CX, BX
	CMPQ    BX, R13
	JLT     bad
	ADDQ    DI, R14
	CMPQ    CX, $32
	JB      near

vectors:
	VMOVDQU (BX), Y0
	VMOVDQU Y0, (DI)
	VMOVDQU 32(BX), Y0
	VMOVDQU Y0, 32(DI)
	ADDQ    $64, BX
	ADDQ    $64, DI
	CMPQ    DI, R14
	JB      vectors
	MOVQ    R14, DI
	JMP     next

	// The match may overlap itself. Only the first CX bytes of each copy are
	// right, and each doubles the distance at which the text repeats.
near:
	VMOVDQU (BX), Y0
	VMOVDQU Y0, (DI)
	ADDQ    CX, DI
	ADDQ    CX, CX
	CMPQ    DI, R14
	JAE     copied
	CMPQ    CX, $32
	JB      near
	JMP     vectors

copied:
	MOVQ R14, DI
	JMP  next

special:
	TESTL $const_isLink, AX
	JZ    stop
	FOLLOW(tables_lengths)
	TESTL $const_isSpecial, AX
	JNZ   stop
	TESTL AX, AX
	JNS   length
	PUT
	JMP   next

farDistance:
	TESTL $const_isLink, AX
	JZ    bad
	FOLLOW(tables_distances)
	TESTL $const_isSpecial, AX
	JZ    distance

bad:
	MOVL $(const_badSymbol<<16), AX
	JMP  stop

limit:
	MOVL $(const_atLimit<<16), AX

stop:
	SHRL $16, AX
	MOVL AX, ret+48(FP)
	MOVQ c+0(FP), AX
	SUBQ input+16(FP), SI
	MOVQ SI, cursor_in(AX)
	SUBQ output+32(FP), DI
	MOVQ DI, cursor_out(AX)
	MOVQ R10, cursor_bits(AX)
	ANDL $63, R11
	MOVQ R11, cursor_count(AX)
	VZEROUPPER
	RET
