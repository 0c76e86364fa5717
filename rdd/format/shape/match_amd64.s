//go:build !purego

#include "textflag.h"
#include "go_asm.h"

#define NODE   BX
#define NEXT   SI  // the cursor being moved
#define ONWARD R8
#define LINE   R9  // the line's first byte
#define LIMIT  R10 // the line's length
#define FROM   DI  // where the value starts; never past LIMIT
#define UPTO   DX  // where it ends
#define KIND   R11
#define ROW    R12
#define LINES  R13
#define COLUMN R14
#define KEPT   R15 // where the next cursor goes that must try another edge

#define LITERAL     Y8
#define BACKSLASHES Y9
#define FLIP        Y10
#define BOUND       Y11
#define SPACES      Y12
#define SHIFT       Y13
#define DIGITBOUND  Y14

#define SPLAT(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x;      \
	VPBROADCASTB x, y

// QUOTED sets a bit of mask for each quote, backslash and control character, of the 32 bytes at offset.
// Flipping a bit puts the quote next to the controls, and flipping the sign makes the comparison unsigned.
#define QUOTED(offset, mask) \
	VMOVDQU   offset(LINE)(UPTO*1), Y0; \
	VPXOR     Y0, FLIP, Y1;             \
	VPCMPEQB  Y0, BACKSLASHES, Y2;      \
	VPCMPGTB  Y1, BOUND, Y1;            \
	VPOR      Y1, Y2, Y1;               \
	VPMOVMSKB Y1, mask

// DIGITS moves UPTO over as many as 32 digits of the line, leaves their count in AX, and fails the edge on none.
#define DIGITS \
	VPADDB    (LINE)(UPTO*1), SHIFT, Y0; \
	VPCMPGTB  DIGITBOUND, Y0, Y0;        \
	VPMOVMSKB Y0, AX;                    \
	TZCNTL    AX, AX;                    \
	JCS       fall;                      \
	JEQ       other;                     \
	ADDQ      AX, UPTO;                  \
	CMPQ      UPTO, LIMIT;               \
	JHI       fall

// BEGIN loads the next line, and sets FROM and UPTO to the end of the literal, or goes to other.
#define BEGIN \
	MOVL      cursor_position(NEXT), FROM;  \
	MOVL      cursor_row(NEXT), ROW;        \
	LEAQ      (ROW)(ROW*1), AX;             \
	MOVQ      (LINES)(AX*8), LINE;          \
	MOVQ      8(LINES)(AX*8), LIMIT;        \
	VPCMPEQB  (LINE)(FROM*1), LITERAL, Y0;  \
	VPMOVMSKB Y0, AX;                       \
	ANDNL     node_mask(NODE), AX, AX;      \
	JNE       other;                        \
	ADDL      node_length(NODE), FROM;      \
	CMPQ      FROM, LIMIT;                  \
	JHI       other;                        \
	MOVQ      FROM, UPTO

// PASS stores the span from FROM to UPTO, sends the line on from the position at, and loops.
#define PASS(at, loop) \
	MOVL at, cursor_position(ONWARD); \
	MOVL ROW, cursor_row(ONWARD);     \
	ADDQ $cursor__size, ONWARD;       \
	SUBQ FROM, UPTO;                  \
	SHLQ $32, UPTO;                   \
	ORQ  KIND, FROM;                  \
	ORQ  FROM, UPTO;                  \
	MOVQ UPTO, (COLUMN)(ROW*8);       \
	ADDQ $cursor__size, NEXT;         \
	CMPQ NEXT, last-8(SP);            \
	JCS  loop;                        \
	JMP  done

// HEX drops the line unless the byte at offset from UPTO is a hexadecimal digit.
#define HEX(offset) \
	MOVBLZX offset(LINE)(UPTO*1), AX; \
	LEAL    -48(AX), CX;              \
	ORL     $0x20, AX;                \
	SUBL    $97, AX;                  \
	CMPL    CX, $10;                  \
	SETCS   CX;                       \
	CMPL    AX, $6;                   \
	SETCS   AX;                       \
	ORB     CX, AX;                   \
	JEQ     fall

// Every vector load starts at or before LIMIT, and together they take at most 64 bytes.
//
// func step(n *node, list []cursor, lines []string, column *field.Span, onward, fallen *cursor) (passed, failed, fell int)
TEXT ·step(SB), NOSPLIT, $8-104
	MOVQ    n+0(FP), NODE
	MOVQ    list_base+8(FP), NEXT
	MOVQ    list_len+16(FP), AX
	LEAQ    (NEXT)(AX*8), AX
	MOVQ    AX, last-8(SP)
	MOVQ    NEXT, KEPT
	MOVQ    lines_base+32(FP), LINES
	MOVQ    column+56(FP), COLUMN
	MOVQ    onward+64(FP), ONWARD
	MOVQ    $0, fell+96(FP)
	VMOVDQU node_literal(NODE), LITERAL
	SPLAT(0x5c, X9, BACKSLASHES)
	SPLAT(0x82, X10, FLIP)
	SPLAT(0xa1, X11, BOUND)
	SPLAT(0x20, X12, SPACES)
	SPLAT(0x50, X13, SHIFT)
	SPLAT(0x89, X14, DIGITBOUND)

dispatch:
	MOVBLZX node_value(NODE), AX
	CMPL    AX, $const_Word
	JEQ     word
	JCS     quoted
	CMPL    AX, $const_Number
	JEQ     number

literalOnly:
	BEGIN
	MOVBLZX node_value(NODE), AX
	CMPL    AX, $const_End
	JEQ     end
	MOVQ    node_span(NODE), KIND
	CMPL    AX, $const_Closing
	JEQ     closing
	JHI     rest
	MOVBLZX node_back(NODE), AX
	SUBQ    AX, FROM
	PASS(UPTO, literalOnly)

end:
	CMPQ FROM, LIMIT
	JNE  other
	ADDQ $cursor__size, NEXT
	CMPQ NEXT, last-8(SP)
	JCS  literalOnly
	JMP  done

closing:
	MOVL (COLUMN)(ROW*8), FROM
	PASS(UPTO, literalOnly)

rest:
	MOVQ $const_textSpan, KIND
	MOVQ LIMIT, UPTO
	PASS(UPTO, dispatch)

quoted:
	BEGIN
	MOVQ $const_textSpan, KIND

moreQuoted:
	QUOTED(0, AX)
	QUOTED(32, CX)
	SHLQ   $32, CX
	ORQ    CX, AX
	TZCNTQ AX, AX
	LEAQ   (UPTO)(AX*1), UPTO
	JCS    longQuoted
	CMPQ   UPTO, LIMIT
	JCC    fall
	CMPB   (LINE)(UPTO*1), $0x22
	JNE    escape
	LEAQ   1(UPTO), AX
	PASS(AX, quoted)

longQuoted:
	CMPQ UPTO, LIMIT
	JCS  moreQuoted
	JMP  fall

escape:
	CMPB    (LINE)(UPTO*1), $0x5c
	JNE     fall
	MOVQ    $const_escapedSpan, KIND
	MOVBLZX 1(LINE)(UPTO*1), AX
	ADDQ    $2, UPTO
	CMPL    AX, $0x22
	JEQ     longQuoted
	CMPL    AX, $0x2f
	JEQ     longQuoted
	SUBL    $0x5c, AX
	CMPL    AX, $(0x75-0x5c)
	JHI     fall
	JEQ     codeUnit
	MOVL    $0x1440441, CX           // the backslash, b, f, n, r and t
	BTL     AX, CX
	JCS     longQuoted
	JMP     fall

codeUnit:
	HEX(0)
	HEX(1)
	HEX(2)
	HEX(3)
	ADDQ $4, UPTO
	JMP  longQuoted

word:
	BEGIN
	MOVQ    $const_textSpan, KIND
	MOVBLZX node_back(NODE), AX
	SUBQ    AX, FROM
	CMPB    (LINE)(UPTO*1), $0x22
	JEQ     wordAtQuote

moreWord:
	VMOVDQU   (LINE)(UPTO*1), Y0
	VPXOR     Y0, FLIP, Y1
	VPCMPEQB  Y0, BACKSLASHES, Y2
	VPCMPEQB  Y0, SPACES, Y3
	VPCMPGTB  Y1, BOUND, Y1
	VPOR      Y2, Y3, Y2
	VPOR      Y1, Y2, Y1
	VPMOVMSKB Y1, AX
	TZCNTL    AX, AX
	LEAQ      (UPTO)(AX*1), UPTO
	JCS       longWord

endWord:
	CMPQ    UPTO, LIMIT
	CMOVQHI LIMIT, UPTO
	PASS(UPTO, word)

longWord:
	CMPQ UPTO, LIMIT
	JCS  moreWord
	JMP  endWord

wordAtQuote:
	CMPQ UPTO, LIMIT
	JCS  other
	JMP  endWord

number:
	BEGIN
	CMPB (LINE)(UPTO*1), $0x2d
	JEQ  negative

unsigned:
	MOVBLZX (LINE)(UPTO*1), CX
	DIGITS
	XORL    $0x30, CX
	CMPL    AX, $1
	CMOVLEQ AX, CX
	TESTL   CX, CX
	JEQ     fall                      // a leading zero
	MOVQ    $const_integerSpan, KIND
	LEAQ    const_integerBytes(FROM), AX
	CMPQ    UPTO, AX
	JHI     longNumber

fraction:
	MOVBLZX (LINE)(UPTO*1), AX
	CMPL    AX, $0x2e
	JNE     exponent
	MOVQ    $const_numberSpan, KIND
	INCQ    UPTO
	CMPQ    UPTO, LIMIT
	JHI     fall
	DIGITS
	MOVBLZX (LINE)(UPTO*1), AX

exponent:
	ORL  $0x20, AX
	CMPL AX, $0x65
	JEQ  power
	PASS(UPTO, number)

power:
	MOVQ    $const_numberSpan, KIND
	INCQ    UPTO
	MOVBLZX (LINE)(UPTO*1), AX
	SUBL    $0x2b, AX
	ANDL    $~2, AX
	JNE     powerDigits
	INCQ    UPTO                    // a plus or a minus

powerDigits:
	CMPQ UPTO, LIMIT
	JHI  fall
	DIGITS
	PASS(UPTO, number)

longNumber:
	MOVQ $const_numberSpan, KIND
	JMP  fraction

negative:
	INCQ UPTO
	CMPQ UPTO, LIMIT
	JLS  unsigned

other:
	MOVQ (NEXT), AX
	MOVQ AX, (KEPT)
	ADDQ $cursor__size, KEPT

skip:
	ADDQ $cursor__size, NEXT
	CMPQ NEXT, last-8(SP)
	JCS  dispatch

done:
	SUBQ onward+64(FP), ONWARD
	SHRQ $3, ONWARD
	MOVQ ONWARD, passed+80(FP)
	SUBQ list_base+8(FP), KEPT
	SHRQ $3, KEPT
	MOVQ KEPT, failed+88(FP)
	VZEROUPPER
	RET

fall:
	MOVQ (NEXT), AX
	MOVQ fallen+72(FP), CX
	MOVQ fell+96(FP), UPTO
	MOVQ AX, (CX)(UPTO*8)
	INCQ fell+96(FP)
	JMP  skip
