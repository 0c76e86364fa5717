//go:build !purego

#include "textflag.h"
#include "go_asm.h"

#define NODE   BX
#define NEXT   SI  // the cursor being moved
#define ONWARD R8
#define HERE   R9  // its address, from which FROM, UPTO and LIMIT count
#define LIMIT  R10 // the end of the line, in the low half; the high half is the row
#define FROM   DI  // where the value starts, which is the same for every line
#define UPTO   DX  // where it ends
#define KIND   R11
#define LAST   R12 // the end of the list
#define LINES  R13
#define COLUMN R14 // zero if the values are not wanted
#define KEPT   R15 // where the next cursor goes that must try another edge

#define LITERAL     Y8
#define BACKSLASHES Y9
#define MOST        Y10
#define SHIFT       Y13
#define DIGITBOUND  Y14

#define SPLAT(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x;      \
	VPBROADCASTB x, y

// STOPS sets a bit of mask for each backslash, and each byte that is at most
// what the low four of its bits select from MOST, of the 32 bytes at offset.
#define STOPS(offset, mask) \
	VMOVDQU   offset(HERE)(UPTO*1), Y0; \
	VPSHUFB   Y0, MOST, Y1;             \
	VPCMPEQB  Y0, BACKSLASHES, Y2;      \
	VPMINUB   Y0, Y1, Y1;               \
	VPCMPEQB  Y0, Y1, Y1;               \
	VPOR      Y1, Y2, Y1;               \
	VPMOVMSKB Y1, mask

// The tables for MOST stop at control characters and the quote; a word's also at the space.
DATA most<>+0(SB)/8, $0x1f1f1f1f1f221f1f
DATA most<>+8(SB)/8, $0x1f1f1f1f1f1f1f1f
DATA most<>+16(SB)/8, $0x1f1f1f1f1f221f20
DATA most<>+24(SB)/8, $0x1f1f1f1f1f1f1f1f
GLOBL most<>(SB), RODATA|NOPTR, $32

// DIGITS moves UPTO over as many as 32 digits of the line, leaves their count in AX, and fails the edge on none.
#define DIGITS \
	VPADDB    (HERE)(UPTO*1), SHIFT, Y0; \
	VPCMPGTB  DIGITBOUND, Y0, Y0;        \
	VPMOVMSKB Y0, AX;                    \
	TZCNTL    AX, AX;                    \
	JCS       fall;                      \
	JEQ       other;                     \
	ADDQ      AX, UPTO;                  \
	CMPL      UPTO, LIMIT;               \
	JHI       fall

// BEGIN loads the next cursor, and sets UPTO to the end of the literal, or goes to other.
#define BEGIN \
	MOVQ      cursor_at(NEXT), HERE;    \
	MOVQ      cursor_left(NEXT), LIMIT; \
	VPCMPEQB  (HERE), LITERAL, Y0;      \
	VPMOVMSKB Y0, AX;                   \
	ANDNL     node_mask(NODE), AX, AX;  \
	JNE       other;                    \
	MOVL      node_length(NODE), UPTO;  \
	CMPL      UPTO, LIMIT;              \
	JHI       other

// STORE puts the span from FROM to UPTO in the column, unless it can go straight to unwanted.
#define STORE(unwanted) \
	TESTQ COLUMN, COLUMN;       \
	JEQ   unwanted;             \
	MOVL  cursor_row(NEXT), CX; \
	CMPQ  (COLUMN)(CX*8), $0;   \
	JNE   fall;                 \
	MOVQ  UPTO, AX;             \
	SUBQ  FROM, AX;             \
	SHLQ  $32, AX;              \
	ORQ   KIND, AX;             \
	ADDQ  HERE, AX;             \
	ADDQ  FROM, AX;             \
	ADDQ  CX, CX;               \
	SUBQ  (LINES)(CX*8), AX;    \
	MOVQ  AX, (COLUMN)(CX*4)

// PASS sends the line on from UPTO, and loops.
#define PASS(loop) \
	ADDQ UPTO, HERE;                 \
	SUBQ UPTO, LIMIT;                \
	MOVQ HERE, cursor_at(ONWARD);    \
	MOVQ LIMIT, cursor_left(ONWARD); \
	ADDQ $cursor__size, ONWARD;      \
	ADDQ $cursor__size, NEXT;        \
	CMPQ NEXT, LAST;                 \
	JCS  loop;                       \
	JMP  done

// HEX drops the line unless the byte at offset from UPTO is a hexadecimal digit.
#define HEX(offset) \
	MOVBLZX offset(HERE)(UPTO*1), AX; \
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
TEXT ·step(SB), NOSPLIT, $0-104
	MOVQ    n+0(FP), NODE
	MOVQ    list_base+8(FP), NEXT
	MOVQ    list_len+16(FP), LAST
	SHLQ    $4, LAST
	ADDQ    NEXT, LAST
	MOVQ    NEXT, KEPT
	MOVQ    lines_base+32(FP), LINES
	MOVQ    column+56(FP), COLUMN
	MOVQ    onward+64(FP), ONWARD
	MOVQ    $0, fell+96(FP)
	MOVL    node_length(NODE), FROM
	MOVBLZX node_back(NODE), AX
	SUBQ    AX, FROM
	VMOVDQU node_literal(NODE), LITERAL
	SPLAT(0x5c, X9, BACKSLASHES)
	SPLAT(0x50, X13, SHIFT)
	SPLAT(0x89, X14, DIGITBOUND)

dispatch:
	MOVQ           $const_textSpan, KIND
	MOVBLZX        node_value(NODE), AX
	VBROADCASTI128 most<>+16(SB), MOST
	CMPL           AX, $const_Word
	JEQ            word
	VBROADCASTI128 most<>+0(SB), MOST
	JCS            quoted
	CMPL           AX, $const_Suffix
	JCS            number
	JEQ            suffix
	CMPL           AX, $const_Closing
	JEQ            closing
	JHI            rest

end:
	BEGIN
	CMPL UPTO, LIMIT
	JNE  other
	ADDQ $cursor__size, NEXT
	CMPQ NEXT, LAST
	JCS  end
	JMP  done

suffix:
	BEGIN
	MOVQ node_span(NODE), KIND
	STORE(passSuffix)

passSuffix:
	PASS(suffix)

closing:
	BEGIN
	TESTQ COLUMN, COLUMN
	JEQ   passClosing
	MOVL  cursor_row(NEXT), CX
	MOVL  (COLUMN)(CX*8), FROM
	MOVQ  $0, (COLUMN)(CX*8)
	ADDQ  CX, CX
	ADDQ  (LINES)(CX*8), FROM
	SUBQ  HERE, FROM
	MOVQ  node_span(NODE), KIND
	STORE(passClosing)

passClosing:
	PASS(closing)

rest:
	BEGIN
	MOVL LIMIT, UPTO
	STORE(passRest)

passRest:
	PASS(rest)

quoted:
	BEGIN
	MOVQ $const_textSpan, KIND

moreQuoted:
	STOPS(0, AX)
	STOPS(32, CX)
	SHLQ   $32, CX
	ORQ    CX, AX
	TZCNTQ AX, AX
	LEAQ   (UPTO)(AX*1), UPTO
	JCS    longQuoted
	CMPL   UPTO, LIMIT
	JCC    fall
	CMPB   (HERE)(UPTO*1), $0x22
	JNE    escape
	STORE(passQuoted)

passQuoted:
	INCQ UPTO
	PASS(quoted)

longQuoted:
	CMPL UPTO, LIMIT
	JCS  moreQuoted
	JMP  fall

escape:
	CMPB    (HERE)(UPTO*1), $0x5c
	JNE     fall
	MOVQ    $const_escapedSpan, KIND
	MOVBLZX 1(HERE)(UPTO*1), AX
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
	STOPS(0, AX)
	TZCNTL AX, AX
	LEAQ   (UPTO)(AX*1), UPTO
	JLS    oddWord

endWord:
	CMPL    UPTO, LIMIT
	CMOVLHI LIMIT, UPTO
	STORE(passWord)

passWord:
	PASS(word)

oddWord:
	JCS  longWord
	CMPB (HERE)(UPTO*1), $0x22 // the word is empty
	JNE  endWord
	CMPL UPTO, LIMIT
	JCS  other
	JMP  endWord

longWord:
	CMPL   UPTO, LIMIT
	JCC    endWord
	STOPS(0, AX)
	TZCNTL AX, AX
	LEAQ   (UPTO)(AX*1), UPTO
	JCS    longWord
	JMP    endWord

number:
	BEGIN
	CMPB (HERE)(UPTO*1), $0x2d
	JEQ  negative

unsigned:
	MOVBLZX (HERE)(UPTO*1), CX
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
	MOVBLZX (HERE)(UPTO*1), AX
	CMPL    AX, $0x2e
	JNE     exponent
	MOVQ    $const_numberSpan, KIND
	INCQ    UPTO
	CMPL    UPTO, LIMIT
	JHI     fall
	DIGITS
	MOVBLZX (HERE)(UPTO*1), AX

exponent:
	ORL  $0x20, AX
	CMPL AX, $0x65
	JEQ  power

endNumber:
	STORE(passNumber)

passNumber:
	PASS(number)

power:
	MOVQ    $const_numberSpan, KIND
	INCQ    UPTO
	MOVBLZX (HERE)(UPTO*1), AX
	SUBL    $0x2b, AX
	ANDL    $~2, AX
	JNE     powerDigits
	INCQ    UPTO                    // a plus or a minus

powerDigits:
	CMPL UPTO, LIMIT
	JHI  fall
	DIGITS
	JMP endNumber

longNumber:
	MOVQ $const_numberSpan, KIND
	JMP  fraction

negative:
	INCQ UPTO
	CMPL UPTO, LIMIT
	JLS  unsigned

other:
	VMOVDQU (NEXT), X0
	VMOVDQU X0, (KEPT)
	ADDQ    $cursor__size, KEPT

skip:
	ADDQ $cursor__size, NEXT
	CMPQ NEXT, LAST
	JCS  dispatch

done:
	SUBQ onward+64(FP), ONWARD
	SHRQ $4, ONWARD
	MOVQ ONWARD, passed+80(FP)
	SUBQ list_base+8(FP), KEPT
	SHRQ $4, KEPT
	MOVQ KEPT, failed+88(FP)
	VZEROUPPER
	RET

fall:
	MOVQ    fell+96(FP), CX
	SHLQ    $4, CX
	ADDQ    fallen+72(FP), CX
	VMOVDQU (NEXT), X0
	VMOVDQU X0, (CX)
	INCQ    fell+96(FP)
	JMP     skip
