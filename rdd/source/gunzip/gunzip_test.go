package gunzip

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"testing/iotest"

	fast "github.com/klauspost/compress/gzip"
)

func (r *Reader) readAll(source io.Reader) ([]byte, error) {
	r.Reset(source)
	return io.ReadAll(r)
}

// randomData mixes skewed literals, which make long codes, with matches of every length and distance.
func randomData(r *rand.Rand) []byte {
	var data []byte
	for size, literals := r.IntN(1<<r.IntN(20)), r.IntN(10); len(data) < size; {
		switch {
		case literals == 9:
			data = append(data, byte(r.Uint32()))
		case len(data) == 0 || r.IntN(9) < literals:
			data = append(data, byte(r.ExpFloat64()*6))
		default:
			distance := 1 + r.IntN(min(len(data), 1<<r.IntN(16)))
			for range r.IntN(1 << r.IntN(10)) {
				data = append(data, data[len(data)-distance])
			}
		}
	}
	return data
}

func zip(r *rand.Rand, data []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, []int{gzip.HuffmanOnly, 0, 1, 6, 9}[r.IntN(5)])
	w.Name, w.Comment, w.Extra = "name"[:r.IntN(5)], "comment"[:r.IntN(2)], [][]byte{nil, {1, 0, 2}}[r.IntN(2)]
	for piece := range slices.Chunk(data, len(data)/(1+r.IntN(4))+1) {
		_, _ = w.Write(piece)
		_ = w.Flush()
	}
	_ = w.Close()
	return out.Bytes()
}

func TestReadsWhatGzipWrites(t *testing.T) {
	r, reader := rand.New(rand.NewPCG(1, 2)), new(Reader)
	for round := range 300 {
		var want, stream []byte
		for range 1 + r.IntN(3) {
			data := randomData(r)
			want, stream = append(want, data...), append(stream, zip(r, data)...)
		}
		var source io.Reader = bytes.NewReader(append(stream, make([]byte, r.IntN(2)*100)...))
		if round%4 == 0 {
			source = iotest.OneByteReader(source)
		}
		reader.Reset(source)
		reader.vectorized = reader.vectorized && round%3 > 0
		if got, err := io.ReadAll(reader); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("round %d: got %d bytes, %v; want %d", round, len(got), err, len(want))
		}
	}
}

func TestCutAndDamagedStreamsFail(t *testing.T) {
	r, reader := rand.New(rand.NewPCG(3, 4)), new(Reader)
	for range 60 {
		want := randomData(r)
		want = want[:min(len(want), 600)]
		stream := zip(r, want)
		for cut := range len(stream) {
			if got, err := reader.readAll(bytes.NewReader(stream[:cut])); !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasPrefix(want, got) {
				t.Fatalf("%d of %d bytes gave %d bytes, %v", cut, len(stream), len(got), err)
			}
			damaged := slices.Clone(stream)
			damaged[cut] ^= 1 << r.IntN(8)
			if got, err := reader.readAll(bytes.NewReader(damaged)); err == nil && !bytes.Equal(got, want) {
				t.Fatalf("damage at %d went unnoticed", cut)
			}
		}
		if _, err := reader.readAll(io.MultiReader(bytes.NewReader(stream), iotest.ErrReader(os.ErrClosed))); !errors.Is(err, os.ErrClosed) {
			t.Fatalf("a failed read gave %v", err)
		}
		if _, err := reader.readAll(bytes.NewReader(append(stream, "and then some text"...))); !errors.Is(err, errHeader) {
			t.Fatalf("trailing text gave %v", err)
		}
	}
}

// FuzzAgainstFlate checks that both loops accept the blocks that compress/flate does, with the same result, and no others.
func FuzzAgainstFlate(f *testing.F) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 40 {
		var out bytes.Buffer
		w, _ := flate.NewWriter(&out, r.IntN(10))
		data := randomData(r)
		_, _ = w.Write(data[:min(len(data), 3000)])
		_ = w.Close()
		f.Add(out.Bytes())
	}
	f.Add([]byte("\x4b\x4c\x84\x01\x00")) // the fixed codes
	reader := new(Reader)
	f.Fuzz(func(t *testing.T, blocks []byte) {
		source := bytes.NewReader(blocks)
		want, wantErr := io.ReadAll(flate.NewReader(source))
		stream := []byte("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x00")
		if wantErr == nil {
			stream = append(stream, blocks[:len(blocks)-source.Len()]...)
			stream = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(stream, crc32.ChecksumIEEE(want)), uint32(len(want)))
		} else {
			stream = append(stream, blocks...)
		}
		for _, portable := range []bool{false, true} {
			reader.Reset(bytes.NewReader(stream))
			reader.vectorized = reader.vectorized && !portable
			got, err := io.ReadAll(reader)
			if (err == nil) != (wantErr == nil) || errors.Is(err, errChecksum) || err == nil && !bytes.Equal(got, want) {
				t.Fatalf("portable %v: got %d bytes, %v; want %d, %v", portable, len(got), err, len(want), wantErr)
			}
		}
	})
}

// BenchmarkInflate reads the gzip file that GOSPARK_BENCH_FILE names, or else a generated one.
func BenchmarkInflate(b *testing.B) {
	stream, err := os.ReadFile(os.Getenv("GOSPARK_BENCH_FILE"))
	for r := rand.New(rand.NewPCG(7, 8)); err != nil && len(stream) < 1<<20; {
		stream = append(stream, zip(r, randomData(r))...)
	}
	reader := new(Reader)
	for name, open := range map[string]func(io.Reader) io.Reader{
		"ours":     func(source io.Reader) io.Reader { reader.Reset(source); return reader },
		"portable": func(source io.Reader) io.Reader { reader.Reset(source); reader.vectorized = false; return reader },
		"library":  func(source io.Reader) io.Reader { r, _ := fast.NewReader(source); return r },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				n, err := io.Copy(io.Discard, open(bytes.NewReader(stream)))
				if b.SetBytes(n); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
