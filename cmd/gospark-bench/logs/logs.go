// Package logs writes seeded, realistic logs and tables for the benchmark.
package logs

import (
	"bufio"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Set is a folder of generated files. Equal Lines and Seed give equal bytes.
type Set struct {
	Dir   string
	Lines int
	Seed  uint64
}

// kind is one file, or one folder of files, of a Set.
type kind struct {
	name   string
	header string
	line   func(*generator)
	lines  func(setLines int) int
	parts  int // above zero, name is a folder of this many gzip files
}

func kinds() []kind {
	all := func(n int) int { return n }
	twoFifths := func(n int) int { return n * 2 / 5 }
	return []kind{
		{name: "access.log", line: (*generator).access, lines: all},
		{name: "app.log", line: (*generator).application, lines: all},
		{name: "events.jsonl", line: (*generator).json, lines: all},
		{name: "events.logfmt", line: (*generator).logfmt, lines: all},
		{name: "orders.csv", header: orderHeader, line: (*generator).order, lines: all},
		{name: "products.csv", header: productHeader, line: (*generator).product, lines: func(int) int { return products }},
		{name: "syslog.log", line: (*generator).syslog, lines: all},
		{name: "access.log.gz", line: (*generator).access, lines: twoFifths},
		{name: "rotated", line: (*generator).access, lines: twoFifths, parts: 16},
	}
}

// Names lists what a Set can hold.
func Names() []string {
	var names []string
	for _, k := range kinds() {
		names = append(names, k.name)
	}
	return names
}

// Path is where the named file or folder lies.
func (s Set) Path(name string) string { return filepath.Join(s.Dir, name) }

// Write generates the named file or folder. It appears under its name only when it is complete.
func (s Set) Write(name string) error {
	i := slices.Index(Names(), name)
	if i < 0 {
		return fmt.Errorf("cannot generate %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	if s.Lines < 0 {
		return fmt.Errorf("cannot generate %d lines", s.Lines)
	}
	k := kinds()[i]
	lines := k.lines(s.Lines)
	stream := fnv.New64a()
	stream.Write([]byte(name))
	g := newGenerator(s.Seed, stream.Sum64(), lines)
	if k.parts == 0 {
		return writeFile(s.Path(name), k, g, lines)
	}
	for part := range k.parts {
		path := filepath.Join(s.Path(name), fmt.Sprintf("access.log.%d.gz", k.parts-part))
		if err := writeFile(path, k, g, lines*(part+1)/k.parts-lines*part/k.parts); err != nil {
			return err
		}
	}
	return nil
}

func writeFile(path string, k kind, g *generator, lines int) error {
	dir, base := filepath.Split(path)
	if err := os.MkdirAll(filepath.Clean(dir), 0o777); err != nil {
		return err
	}
	partial := filepath.Join(dir, "."+base+".partial")
	file, err := os.Create(partial)
	if err != nil {
		return err
	}
	if strings.HasSuffix(path, ".gz") {
		zipped := gzip.NewWriter(file)
		err = errors.Join(writeLines(zipped, k, g, lines), zipped.Close())
	} else {
		err = writeLines(file, k, g, lines)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	return os.Rename(partial, path)
}

func writeLines(w io.Writer, k kind, g *generator, lines int) error {
	out := bufio.NewWriterSize(w, 1<<20)
	out.WriteString(k.header)
	for range lines {
		g.next()
		k.line(g)
		if _, err := out.Write(append(g.line, '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}
