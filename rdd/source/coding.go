package source

import (
	"bufio"
	"compress/bzip2"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// longestMagic is how many bytes tell a compression or a byte-order mark.
const longestMagic = 10

// coding is what the first bytes of a file or stream say about the rest. At most one field is set.
type coding struct {
	compression *compression
	charset     encoding.Encoding
	bom         int    // the length of a UTF-8 byte-order mark
	container   string // an archive format that cannot be read as text
}

func (c coding) plain() bool { return c.compression == nil && c.charset == nil && c.container == "" }

type compression struct {
	name string
	// open returns the inflated stream, and what frees it.
	open func(o *Opener, stored *bufio.Reader) (io.Reader, func(), error)
}

func codingOf(head []byte) coding {
	has := func(offset int, magic string) bool {
		return len(head) >= offset+len(magic) && string(head[offset:offset+len(magic)]) == magic
	}
	switch {
	case has(0, "\x1f\x8b"):
		return coding{compression: &compression{"gzip", openGzip}}
	case has(0, "\x28\xb5\x2f\xfd"), has(1, "\x2a\x4d\x18") && head[0]>>4 == 5: // a frame, or a skippable one
		return coding{compression: &compression{"zstd", openZstd}}
	case has(0, "BZh") && (has(4, "1AY&SY") || has(4, "\x17\x72\x45\x38\x50\x90")): // a block, or the end
		return coding{compression: &compression{"bzip2", openBzip2}}
	case has(0, "\xfd7zXZ\x00"):
		return coding{compression: &compression{"xz", openXZ}}
	case has(0, "\xef\xbb\xbf"):
		return coding{bom: 3}
	case has(0, "\xff\xfe\x00\x00"), has(0, "\x00\x00\xfe\xff"):
		return coding{charset: utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM)}
	case has(0, "\xff\xfe"), has(0, "\xfe\xff"):
		return coding{charset: unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)}
	case has(0, "PK\x03\x04"):
		return coding{container: "a zip archive or a spreadsheet, not text; unpack or export it first"}
	case has(257, "ustar\x0000"), has(257, "ustar  \x00"):
		return coding{container: "a tar archive, not text; unpack it first"}
	case has(0, "\x04\x22\x4d\x18"):
		return coding{container: "compressed with lz4; pipe it in through lz4cat"}
	case has(0, "PAR1\x15"):
		return coding{container: "a Parquet file, not text; use sc.ParquetFile"}
	}
	return coding{}
}

func openGzip(o *Opener, stored *bufio.Reader) (io.Reader, func(), error) {
	r := pooled[gzip.Reader](&o.gunzips)
	return r, func() { o.gunzips.Put(r) }, r.Reset(stored)
}

func openZstd(_ *Opener, stored *bufio.Reader) (io.Reader, func(), error) {
	const largestWindow = 256 << 20
	r, err := zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow), zstd.WithDecoderLowmem(false))
	return r, r.Close, err
}

func openBzip2(_ *Opener, stored *bufio.Reader) (io.Reader, func(), error) {
	return bzip2.NewReader(stored), func() {}, nil
}

func openXZ(_ *Opener, stored *bufio.Reader) (io.Reader, func(), error) {
	r, err := xz.NewReader(stored)
	return r, func() {}, err
}

// compressorFor returns what compresses a file with the given name, or nil. Its streams may be concatenated.
func compressorFor(name string) (func(io.Writer) (io.WriteCloser, error), error) {
	switch extension := name[strings.LastIndexByte(name, '.')+1:]; strings.ToLower(extension) {
	case "gz", "gzip":
		return func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil }, nil
	case "zst", "zstd":
		return func(w io.Writer) (io.WriteCloser, error) {
			return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
		}, nil
	case "xz":
		return func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) }, nil
	case "bz2", "lz4", "zip", "tgz", "7z":
		return nil, fmt.Errorf("%s: cannot write .%s; use .gz, .zst or .xz", name, extension)
	}
	return nil, nil
}
