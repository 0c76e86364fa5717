#include "textflag.h"
#include "entries.h"

// Callers use Go's register convention: DX holds the closure, and R12 is free.
#define ENTRY(i) PCALIGN $16; MOVQ ·entryTargets+((i)*8)(SB), DX; MOVQ (DX), R12; JMP R12

TEXT ·entries(SB), NOSPLIT|NOFRAME, $0-0
	ENTRIES

TEXT ·forward(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ 8(DX), DX
	MOVQ (DX), R12
	JMP  R12

TEXT ·entriesAddress(SB), NOSPLIT, $0-8
	LEAQ ·entries(SB), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·forwardAddress(SB), NOSPLIT, $0-8
	LEAQ ·forward(SB), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·Goroutine(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET
