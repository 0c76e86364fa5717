package field

// Kind says how a value was written.
type Kind uint8

// Formats other than JSON need only Absent, Text and Escaped.
const (
	Absent    Kind = iota // missing, or JSON's null
	Text                  // the value itself, without any quotes
	Escaped               // the same, once Options.Unescape has read it
	Integer               // a valid JSON integer of at most IntegerBytes
	Number                // any other valid JSON number
	Boolean               // JSON's true or false
	Composite             // a valid JSON array or object
	Flag                  // a key with no value, which stands for true
)

// IntegerBytes is the length up to which an integer surely fits an int64.
const IntegerBytes = 18

// Span locates a value in its line: from the lowest bit up, 32 bits of start,
// 28 of length, and the Kind. The zero Span is absent.
type Span uint64

// KindShift is where a Span keeps its Kind.
const KindShift = 60

// MaxLine is the length of the longest line that a Span can describe.
const MaxLine = 1<<28 - 1

// NewSpan returns the span of line[start:end].
func NewSpan(start, end int, kind Kind) Span {
	return Span(start) | Span(end-start)<<32 | Span(kind)<<KindShift
}

// Kind returns how the value was written.
func (s Span) Kind() Kind { return Kind(s >> KindShift) }

// Start returns the index of the value's first byte.
func (s Span) Start() int { return int(uint32(s)) }

// Len returns the value's length.
func (s Span) Len() int { return int(s >> 32 & MaxLine) }

// End returns the index after the value's last byte.
func (s Span) End() int { return s.Start() + s.Len() }

// In returns the value as it is written in line.
func (s Span) In(line string) string { return line[s.Start():s.End()] }

// NumberKind is the Kind of a valid JSON number of the given length.
func NumberKind(integer bool, length int) Kind {
	if integer && length <= IntegerBytes {
		return Integer
	}
	return Number
}

// TextKind is the Kind of a string that does or does not hold escapes.
func TextKind(escaped bool) Kind {
	if escaped {
		return Escaped
	}
	return Text
}
