// Package infer looks at a sample of some files, and writes the Go that reads them.
//
// It chooses types that hold every sampled value exactly. What the sample missed
// is left to the job to report: a value that does not fit is a reject, and a key
// with no field is noted, because the struct is tagged as complete.
package infer

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gospark/gospark/rdd/format/table/parquetfile"
	"github.com/gospark/gospark/rdd/logtext"
	"github.com/gospark/gospark/rdd/source"
)

const (
	sampleBytes = 512 << 10
	// probeLines is how many of the sample's lines are tried in every format.
	probeLines = 200
)

// Request says what to open.
type Request struct {
	// Name is the variable to define.
	Name  string
	Paths []string
	// Format, if not empty, overrides recognition. It is one of Formats.
	Format string
	// Zone is the session's, which gives some abbreviations their meaning. Nil means the local zone.
	Zone *time.Location
}

// Formats lists the formats by the names that a Request may give.
func Formats() []string {
	return []string{"access", "syslog", "json", "logfmt", "csv", "headerless", "parquet", "text", "lines"}
}

// Open returns the entries that read the files: perhaps a type's declaration, and then the variable's.
func Open(ctx context.Context, opener *source.Opener, r Request) ([]string, error) {
	switch r.Format = strings.ToLower(r.Format); r.Format {
	case "tsv":
		r.Format = "csv"
	case "jsonl", "ndjson":
		r.Format = "json"
	}
	if r.Format != "" && !slices.Contains(Formats(), r.Format) {
		return nil, fmt.Errorf("unknown format %q; the formats are %s", r.Format, strings.Join(Formats(), ", "))
	}
	runs, err := opener.Sample(ctx, sampleBytes, r.Paths...)
	o := newOpening(ctx, opener, r, runs)
	if r.Format == "parquet" {
		return o.parquet()
	}
	if err != nil {
		// Parquet has no lines to sample.
		if entries, err := o.parquet(); !errors.Is(err, parquetfile.ErrNotParquet) {
			return entries, err
		}
		return nil, err
	}
	if o.Format == "" {
		if o.Format = o.recognise(); o.Format == "lines" {
			o.remark = o.adviceOnLines()
		}
	}
	switch o.Format {
	case "access":
		return []string{o.define(o.textFile() + ".ParseAccess()")}, nil
	case "syslog":
		return []string{o.define(o.textFile() + ".ParseSyslog()")}, nil
	case "json":
		return o.json()
	case "logfmt":
		return o.logfmt()
	case "csv", "headerless":
		return o.csv()
	case "text":
		return o.text()
	}
	return []string{o.define(o.textFile())}, nil
}

// opening is one request, with its sample.
type opening struct {
	Request
	ctx    context.Context
	opener *source.Opener

	runs     []source.Run
	lines    []string // those that are not blank, without their colours
	probes   []string // a few of them, evenly spread
	coloured bool
	layout   *textLayout
	remark   string // what the user should know of the choice, as a comment on the variable
}

func newOpening(ctx context.Context, opener *source.Opener, r Request, runs []source.Run) *opening {
	o := &opening{Request: r, ctx: ctx, opener: opener, runs: runs}
	for _, run := range runs {
		for _, line := range run.Lines {
			if strings.Contains(line, "\x1b[") {
				line, o.coloured = logtext.StripANSI(line), true
			}
			if strings.TrimSpace(line) != "" {
				o.lines = append(o.lines, line)
			}
		}
	}
	for _, i := range probeIndexes(len(o.lines)) {
		o.probes = append(o.probes, o.lines[i])
	}
	return o
}

// probeIndexes picks runs of ten lines, since a stride could fall in step with a repeating group of lines.
func probeIndexes(lines int) []int {
	indexes := make([]int, min(lines, probeLines))
	for i := range indexes {
		indexes[i] = (i-i%10)*lines/len(indexes) + i%10
	}
	return indexes
}

func (o *opening) hasExtension(extensions ...string) bool {
	name := strings.ToLower(filepath.Base(o.runs[0].File))
	return slices.ContainsFunc(extensions, func(e string) bool { return strings.HasSuffix(name, e) || strings.Contains(name, e+".") })
}

func (o *opening) arguments() string {
	var quoted []string
	for _, path := range o.Paths {
		quoted = append(quoted, strconv.Quote(path))
	}
	return strings.Join(quoted, ", ")
}

func (o *opening) textFile() string { return o.plain("sc.TextFile(" + o.arguments() + ")") }

// plain strips any colours from a dataset of text.
func (o *opening) plain(dataset string) string {
	if o.coloured {
		return dataset + ".StripANSI()"
	}
	return dataset
}

func (o *opening) define(dataset string) string {
	if o.remark != "" {
		return "// " + strings.ReplaceAll(o.remark, "\n", "\n// ") + "\n" + o.Name + " := " + dataset
	}
	return o.Name + " := " + dataset
}

// typeName is the name of the records' type, which no other dataset's opening would take.
func (o *opening) typeName() string {
	if o.Name == "data" {
		return "Record"
	}
	return goName(o.Name) + "Record"
}

// entries declares the records' type, and defines the variable as a call of a method with that type.
func (o *opening) entries(tag, blank string, members []member, method, arguments string) ([]string, error) {
	if len(members) == 0 {
		return nil, fmt.Errorf("found nothing to read as %s in %s", o.Format, strings.Join(o.Paths, ", "))
	}
	declaration, err := declare(o.typeName(), tag, blank, members)
	return []string{declaration, o.define(method + "[" + o.typeName() + "](" + arguments + ")")}, err
}
