// Package gunzip reads gzip streams (RFC 1952 around RFC 1951).
//
// It exists because inflating bounds every question about a compressed log. It
// gains on the libraries by working between two large buffers with slack at
// their ends, so that the loop over symbols takes input a word at a time and
// copies matches in whole vectors.
package gunzip

import (
	"errors"
	"hash/crc32"
	"io"

	"github.com/gospark/gospark/rdd/scan"
)

const (
	historySize = 32 << 10  // how far back a match may reach
	outputSize  = 128 << 10 // inflated at a time
	inputSize   = 64 << 10

	// One turn of the loop over symbols reads less than inputSlack and writes less than outputSlack.
	inputSlack  = 32
	outputSlack = 384
)

var (
	errHeader   = errors.New("not a gzip header")
	errCorrupt  = errors.New("invalid compressed data")
	errChecksum = errors.New("wrong checksum")
)

// A Reader inflates a stream of gzip members. Reset makes the zero Reader ready.
// A stream that is cut short gives io.ErrUnexpectedEOF.
type Reader struct {
	stream
	tables
	input  [inputSize + 3*inputSlack]byte
	output [historySize + outputSize + outputSlack]byte
}

// stream is all of a Reader that Reset clears.
type stream struct {
	cursor
	vectorized bool
	source     io.Reader
	filled     int   // input[:filled] came from source; once that has ended, zeros follow
	ended      error // what ended source

	step      func(*Reader) error // does what comes next in the stream
	members   int
	lastBlock bool
	fixed     bool // the tables hold the fixed codes
	stored    int  // what is left of a stored block

	returned, summed int // offsets in output
	checksum, size   uint32
	err              error
}

// cursor is the state of the loop over symbols.
type cursor struct {
	bits  uint64 // the next input, lowest bit first
	count uint64 // how many of bits have been taken from input
	in    int
	out   int
	floor int // where the member starts in output, or 0 if that is further back
}

// Reset starts on a new stream.
func (r *Reader) Reset(source io.Reader) {
	r.stream = stream{vectorized: scan.Vectorized(), source: source, step: (*Reader).header}
}

func (r *Reader) Read(p []byte) (int, error) {
	for r.returned == r.out {
		if r.err != nil {
			return 0, r.err
		}
		r.inflateSome()
	}
	n := copy(p, r.output[r.returned:r.out])
	r.returned += n
	return n, nil
}

func (r *Reader) inflateSome() {
	if r.out >= historySize+outputSize {
		dropped := r.out - historySize
		copy(r.output[:], r.output[dropped:r.out])
		r.out, r.returned, r.summed, r.floor = historySize, historySize, historySize, max(r.floor-dropped, 0)
	}
	// A step that runs past the end of the input decodes zeros, so whatever it made of them is void.
	if r.err = r.step(r); r.position() > r.filled*8 {
		if r.out, r.err = r.returned, r.ended; errors.Is(r.err, io.EOF) {
			r.err = io.ErrUnexpectedEOF
		}
		return
	}
	fresh := r.output[r.summed:r.out]
	r.checksum, r.size, r.summed = crc32.Update(r.checksum, crc32.IEEETable, fresh), r.size+uint32(len(fresh)), r.out
}

// position returns the offset in input, in bits, of the next to be used.
func (r *Reader) position() int { return r.in*8 - int(r.count) }

// inputLimit reads more if little is left, and returns the offset in input below which inputSlack bytes may be read.
func (r *Reader) inputLimit() int {
	if r.ended == nil && r.filled-r.in <= inputSlack {
		const kept = 8 // the bytes that may be in bits
		from := max(r.in-kept, 0)
		r.filled, r.in = copy(r.input[:], r.input[from:r.filled]), r.in-from
		for n := 0; r.ended == nil && r.filled-r.in <= inputSlack; r.filled += n {
			n, r.ended = r.source.Read(r.input[r.filled : inputSize+inputSlack])
		}
		if r.ended != nil {
			clear(r.input[r.filled:][:2*inputSlack])
		}
	}
	if r.ended != nil {
		return r.filled + inputSlack/2
	}
	return r.filled - inputSlack
}

// peek returns at least the next 32 bits, which past the end are zeros.
func (r *Reader) peek() uint64 {
	if r.count < 32 {
		if limit := r.inputLimit(); r.in >= limit {
			r.count = 56 // position stays past the end
		} else {
			r.refill(&r.input)
		}
	}
	return r.bits
}

func (r *Reader) take(n uint64) uint64 {
	value := r.peek() & (1<<n - 1)
	r.drop(n)
	return value
}

// align moves to the next whole byte, and gives the bytes in bits back to input.
func (r *Reader) align() { r.in, r.bits, r.count = (r.position()+7)/8, 0, 0 }

func (r *Reader) header() error {
	// Tapes and some writers pad a file with zeros.
	for r.inputLimit(); r.members > 0 && r.in < r.filled && r.input[r.in] == 0; r.inputLimit() {
		r.in++
	}
	if r.in == r.filled && r.members > 0 {
		return r.ended
	}
	const magicAndMethod, hasCRC, hasExtra, hasName, hasComment = 0x088b1f, 2, 4, 8, 16
	if r.take(24) != magicAndMethod {
		return errHeader
	}
	flags := r.take(8)
	r.skip(6) // the time, and hints
	if flags&hasExtra != 0 {
		r.skip(r.take(16))
	}
	for _, text := range []uint64{hasName, hasComment} {
		for flags&text != 0 && r.take(8) != 0 {
		}
	}
	if flags&hasCRC != 0 {
		r.skip(2)
	}
	r.members++
	r.floor, r.checksum, r.size, r.lastBlock, r.step = r.out, 0, 0, false, (*Reader).block
	return nil
}

func (r *Reader) skip(bytes uint64) {
	for range bytes {
		r.take(8)
	}
}

// block starts the next block, or ends the member.
func (r *Reader) block() error {
	if r.lastBlock {
		r.align()
		checksum, size := uint32(r.take(32)), uint32(r.take(32))
		if r.align(); checksum != r.checksum || size != r.size {
			return errChecksum
		}
		r.step = (*Reader).header
		return nil
	}
	r.lastBlock, r.step = r.take(1) == 1, (*Reader).symbols
	switch r.take(2) {
	case 0:
		r.align()
		length, complement := r.take(16), r.take(16)
		if r.align(); length^complement != 0xffff {
			return errCorrupt
		}
		r.stored, r.step = int(length), (*Reader).copyStored
		return nil
	case 1:
		r.useFixedCodes()
		return nil
	case 2:
		return r.readCodes()
	}
	return errCorrupt
}

func (r *Reader) copyStored() error {
	r.inputLimit()
	n := min(r.stored, max(r.filled-r.in, 1), historySize+outputSize-r.out) // at least one, to run past the end if it has come
	copy(r.output[r.out:], r.input[r.in:r.in+n])
	if r.in, r.out, r.stored = r.in+n, r.out+n, r.stored-n; r.stored == 0 {
		r.step = (*Reader).block
	}
	return nil
}

func (r *Reader) symbols() error {
	var stop stopReason
	if limit := r.inputLimit(); r.vectorized {
		stop = decodeAVX2(&r.cursor, &r.tables, &r.input[0], limit, &r.output[0], historySize+outputSize)
	} else {
		stop = r.decodePortable(limit, historySize+outputSize)
	}
	switch stop {
	case endOfBlock:
		r.step = (*Reader).block
	case badSymbol:
		return errCorrupt
	}
	return nil
}
