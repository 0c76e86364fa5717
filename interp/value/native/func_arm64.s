#include "textflag.h"
#include "entries.h"

// Callers use Go's register convention: R26 holds the closure, and R16 is free.
// The load from the table takes two instructions.
#define ENTRY(i) PCALIGN $16; MOVD ·entryTargets+((i)*8)(SB), R26; MOVD (R26), R16; JMP (R16)

TEXT ·entries(SB), NOSPLIT|NOFRAME, $0-0
	ENTRIES

TEXT ·forward(SB), NOSPLIT|NOFRAME, $0-0
	MOVD 8(R26), R26
	MOVD (R26), R16
	JMP  (R16)

TEXT ·entriesAddress(SB), NOSPLIT, $0-8
	MOVD $·entries(SB), R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·forwardAddress(SB), NOSPLIT, $0-8
	MOVD $·forward(SB), R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·Goroutine(SB), NOSPLIT, $0-8
	MOVD g, R0
	MOVD R0, ret+0(FP)
	RET
