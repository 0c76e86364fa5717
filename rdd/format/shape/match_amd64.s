//go:build !purego

#include "textflag.h"
#include "go_asm.h"

#define NODES  R8
#define NODE   BX
#define LINE   R9  // the line's first byte
#define LIMIT  R10 // the byte after its last
#define HERE   SI  // where the current edge starts; never past LIMIT
#define FROM   DI  // where its value starts
#define UPTO   DX  // where its value ends
#define KIND   R11
#define SPANS  R12 // the row's span in slot 0
#define STRIDE R13
#define LINES  R14

#define QUOTES      Y8
#define BACKSLASHES Y9
#define CONTROLS    Y10
#define SPACES      Y11
#define ZEROS       Y12
#define NINES       Y13

#define SPLAT(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x;      \
	VPBROADCASTB x, y

// STOPS sets a bit of mask for each quote, backslash and byte up to most, of the 32 at address.
#define STOPS(address, most, mask) \
	VMOVDQU   address, Y0;          \
	VPCMPEQB  Y0, QUOTES, Y1;       \
	VPCMPEQB  Y0, BACKSLASHES, Y2;  \
	VPMINUB   Y0, most, Y3;         \
	VPCMPEQB  Y0, Y3, Y3;           \
	VPOR      Y1, Y2, Y1;           \
	VPOR      Y1, Y3, Y1;           \
	VPMOVMSKB Y1, mask

// SKIP moves UPTO over as many as 64 bytes that are not stops, and sets the carry flag if there was none.
#define SKIP(most) \
	STOPS((UPTO), most, AX);   \
	STOPS(32(UPTO), most, CX); \
	SHLQ   $32, CX;            \
	ORQ    CX, AX;             \
	TZCNTQ AX, AX;             \
	LEAQ   (UPTO)(AX*1), UPTO

// DIGITS moves UPTO over as many as 32 digits of the line, leaves their count in AX, and fails the edge on none.
#define DIGITS \
	VMOVDQU   (UPTO), Y0;    \
	VPSUBB    ZEROS, Y0, Y0; \
	VPMINUB   Y0, NINES, Y1; \
	VPCMPEQB  Y0, Y1, Y1;    \
	VPMOVMSKB Y1, AX;        \
	NOTL      AX;            \
	TZCNTL    AX, AX;        \
	JCS       unreadable;    \
	JEQ       other;         \
	ADDQ      AX, UPTO;      \
	CMPQ      UPTO, LIMIT;   \
	JHI       unreadable

// STORE puts the span from FROM to UPTO in the edge's slot.
#define STORE \
	MOVQ  UPTO, AX;            \
	SUBQ  FROM, AX;            \
	SUBQ  LINE, FROM;          \
	SHLQ  $32, AX;             \
	ORQ   KIND, FROM;          \
	ORQ   FROM, AX;            \
	MOVL  node_slot(NODE), CX; \
	IMULQ STRIDE, CX;          \
	MOVQ  AX, (SPANS)(CX*8)

// FOLLOW goes to the edge that the node's link names.
#define FOLLOW(link) \
	MOVLQSX link(NODE), NODE; \
	TESTQ   NODE, NODE;       \
	JS      mismatch;         \
	ADDQ    NODES, NODE;      \
	JMP     edge

// HEX fails the line unless the byte at offset from UPTO is a hexadecimal digit.
#define HEX(offset) \
	MOVBLZX offset(UPTO), AX; \
	LEAL    -48(AX), CX;      \
	ORL     $0x20, AX;        \
	SUBL    $97, AX;          \
	CMPL    CX, $10;          \
	SETCS   CX;               \
	CMPL    AX, $6;           \
	SETCS   AX;               \
	ORB     CX, AX;           \
	JEQ     mismatch

// Every load starts at or before LIMIT, and takes at most 64 bytes. What is rare and
// awkward here, such as a number of 32 digits, is left to the portable twin as unreadable.
//
// func matchAVX2(nodes *node, first int, lines []string, textEnd uintptr, spans *field.Span, stride int) (done int, unreadable bool)
TEXT ·matchAVX2(SB), NOSPLIT, $8-73
	MOVQ nodes+0(FP), NODES
	MOVQ lines_base+16(FP), LINES
	MOVQ lines_len+24(FP), AX
	SHLQ $4, AX
	ADDQ LINES, AX
	MOVQ AX, last-8(SP)
	MOVQ spans+48(FP), SPANS
	MOVQ stride+56(FP), STRIDE
	MOVB $0, unreadable+72(FP)
	SPLAT(0x22, X8, QUOTES)
	SPLAT(0x5c, X9, BACKSLASHES)
	SPLAT(0x1f, X10, CONTROLS)
	SPLAT(0x20, X11, SPACES)
	SPLAT(0x30, X12, ZEROS)
	SPLAT(9, X13, NINES)

line:
	MOVQ (LINES), LINE
	MOVQ 8(LINES), LIMIT
	LEAQ -1(LIMIT), AX
	CMPQ AX, $const_maxLine
	JCC  unreadable
	ADDQ LINE, LIMIT
	MOVQ LINE, HERE
	MOVQ first+8(FP), NODE
	ADDQ NODES, NODE
	LEAQ 64(LIMIT), AX
	CMPQ AX, textEnd+40(FP)
	JLS  edge
	LEAQ -1(LIMIT), AX
	ANDL $4095, AX
	CMPL AX, $(4095-64)
	JHI  unreadable

edge:
	VMOVDQU   (HERE), Y0
	VPCMPEQB  node_literal(NODE), Y0, Y0
	VPMOVMSKB Y0, AX
	ANDNL     node_mask(NODE), AX, AX
	JNE       other
	MOVL      node_length(NODE), FROM
	ADDQ      HERE, FROM
	CMPQ      FROM, LIMIT
	JHI       other
	MOVQ      FROM, UPTO
	MOVBLZX   node_value(NODE), AX
	CMPL      AX, $const_Word
	JHI       notText
	MOVQ      $const_textSpan, KIND
	JEQ       word

quoted:
	SKIP(CONTROLS)
	JCS  longQuoted
	CMPQ UPTO, LIMIT
	JCC  mismatch
	CMPB (UPTO), $0x22
	JNE  escape
	LEAQ 1(UPTO), HERE
	STORE
	FOLLOW(node_next)

longQuoted:
	CMPQ UPTO, LIMIT
	JCS  quoted
	JMP  mismatch

escape:
	CMPB    (UPTO), $0x5c
	JNE     mismatch
	MOVQ    $const_escapedSpan, KIND
	MOVBLZX 1(UPTO), AX
	ADDQ    $2, UPTO
	CMPL    AX, $0x22
	JEQ     longQuoted
	CMPL    AX, $0x2f
	JEQ     longQuoted
	SUBL    $0x5c, AX
	CMPL    AX, $(0x75-0x5c)
	JHI     mismatch
	JEQ     codeUnit
	MOVL    $0x1440441, CX // the backslash, b, f, n, r and t
	BTL     AX, CX
	JCS     longQuoted
	JMP     mismatch

codeUnit:
	HEX(0)
	HEX(1)
	HEX(2)
	HEX(3)
	ADDQ $4, UPTO
	JMP  longQuoted

word:
	MOVBLZX node_back(NODE), AX
	SUBQ    AX, FROM
	CMPB    (UPTO), $0x22
	JNE     moreWord
	CMPQ    UPTO, LIMIT
	JCS     other

moreWord:
	SKIP(SPACES)
	JCS  longWord
	CMPQ UPTO, LIMIT
	JHI  rest

store:
	MOVQ UPTO, HERE
	STORE
	FOLLOW(node_next)

longWord:
	CMPQ UPTO, LIMIT
	JCS  moreWord

rest:
	MOVQ $const_textSpan, KIND
	MOVQ LIMIT, UPTO
	JMP  store

notText:
	CMPL AX, $const_Suffix
	JHI  notValue
	JEQ  suffix
	CMPB (UPTO), $0x2d
	JEQ  negative

unsigned:
	MOVBLZX (UPTO), CX
	DIGITS
	XORL    $0x30, CX
	CMPL    AX, $1
	CMOVLEQ AX, CX
	TESTL   CX, CX
	JEQ     unreadable               // a leading zero
	MOVQ    $const_integerSpan, KIND
	MOVQ    UPTO, AX
	SUBQ    FROM, AX
	CMPQ    AX, $const_integerBytes
	JLS     fraction
	MOVQ    $const_numberSpan, KIND

fraction:
	CMPB (UPTO), $0x2e
	JNE  exponent
	MOVQ $const_numberSpan, KIND
	INCQ UPTO
	CMPQ UPTO, LIMIT
	JHI  unreadable
	DIGITS

exponent:
	MOVBLZX (UPTO), AX
	ORL     $0x20, AX
	CMPL    AX, $0x65
	JNE     store
	MOVQ    $const_numberSpan, KIND
	MOVBLZX 1(UPTO), AX
	INCQ    UPTO
	SUBL    $0x2b, AX
	ANDL    $~2, AX
	JNE     power
	INCQ    UPTO                    // a plus or a minus

power:
	CMPQ UPTO, LIMIT
	JHI  unreadable
	DIGITS
	JMP  store

negative:
	INCQ UPTO
	CMPQ UPTO, LIMIT
	JLS  unsigned
	JMP  other

suffix:
	MOVQ    FROM, HERE
	MOVBLZX node_back(NODE), AX
	SUBQ    LINE, FROM
	SUBQ    AX, FROM
	ORQ     node_span(NODE), FROM
	MOVL    node_slot(NODE), CX
	IMULQ   STRIDE, CX
	MOVQ    FROM, (SPANS)(CX*8)
	FOLLOW(node_next)

notValue:
	CMPL AX, $const_Closing
	JHI  rest
	JEQ  closing
	CMPQ FROM, LIMIT
	JNE  other
	ADDQ $8, SPANS
	ADDQ $16, LINES
	CMPQ LINES, last-8(SP)
	JCS  line
	JMP  mismatch

closing:
	MOVL  node_slot(NODE), CX
	IMULQ STRIDE, CX
	MOVL  (SPANS)(CX*8), FROM
	ADDQ  LINE, FROM
	MOVQ  node_span(NODE), KIND
	JMP   store

other:
	FOLLOW(node_other)

unreadable:
	MOVB $1, unreadable+72(FP)

mismatch:
	SUBQ lines_base+16(FP), LINES
	SHRQ $4, LINES
	MOVQ LINES, done+64(FP)
	VZEROUPPER
	RET
