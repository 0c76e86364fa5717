// MASK64 gathers the top bits of the bytes of lo and hi in mask.
#define MASK64(lo, hi, mask, tmp) \
	VPMOVMSKB lo, mask \
	VPMOVMSKB hi, tmp  \
	SHLQ      $32, tmp \
	ORQ       tmp, mask
