package spark

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// HasScheme reports whether any of the paths is for Spark's own file systems, as hdfs://host/logs is.
func HasScheme(paths ...string) bool {
	return slices.ContainsFunc(paths, regexp.MustCompile(`^[a-z][a-z0-9+.-]*://`).MatchString)
}

// HadoopText is a source.Source of the lines that executors read through Spark's file systems.
// Its files are fixed when it is defined. It is plain data, so a copy serves a worker.
type HadoopText struct {
	Node, Splits int
	Bytes        int64
	URLs         []string
}

// TextFile lists the files of paths that have a scheme.
func (c *Cluster) TextFile(ctx context.Context, paths []string) (*HadoopText, error) {
	if slices.ContainsFunc(paths, func(path string) bool { return !HasScheme(path) }) {
		return nil, errors.New("either every path has a scheme, or none has: write local ones as file:///path, or Union two datasets")
	}
	id := c.newID()
	reply, err := c.ask(ctx, tagOpenText, id, strings.Join(paths, "\x00"))
	if err != nil {
		return nil, err
	}
	text := &HadoopText{Node: id, Splits: reply.b, URLs: paths}
	text.Bytes, err = strconv.ParseInt(string(reply.body), 10, 64)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nodes[id] = &node{}
	releaseWith(c, text, id)
	return text, err
}

// Save has save write to a local path of the same name, and copies that to a path that has a scheme.
func (c *Cluster) Save(ctx context.Context, target string, save func(local string) error) (err error) {
	if _, err := c.ask(ctx, tagUpload, c.newID(), "\x00"+target); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(c.scratch, "save-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	local := filepath.Join(dir, filepath.Base(target))
	if strings.HasSuffix(target, "/") {
		local += "/"
	}
	if err = save(local); err == nil {
		_, err = c.ask(ctx, tagUpload, c.newID(), local+"\x00"+target)
	}
	return err
}

// Type implements source.Source, as do the methods below.
func (*HadoopText) Type() *column.Type                    { return column.TypeFor[string]() }
func (h *HadoopText) Partitions() int                     { return max(h.Splits, 1) }
func (h *HadoopText) Size() int64                         { return h.Bytes }
func (*HadoopText) Prepare(context.Context) error         { return nil }
func (*HadoopText) Changed() string                       { return "" }
func (*HadoopText) Refresh(context.Context) (bool, error) { return false, nil }

// Paths lists the local files among the URLs, which a save must not replace.
func (h *HadoopText) Paths() (paths []string) {
	for _, text := range h.URLs {
		if u, err := url.Parse(text); err == nil && u.Scheme == "file" {
			paths = append(paths, u.Path)
		}
	}
	return paths
}

// taskKey is the key under which a worker's task is in its context.
type taskKey struct{}

// Read works only in a worker's task.
func (h *HadoopText) Read(ctx context.Context, partition int, need column.Mask, report *column.Report, emit column.Emit) error {
	if partition >= h.Splits {
		return nil
	}
	batch := column.NewBatch(h.Type(), need)
	var lines []string
	return ctx.Value(taskKey{}).(*task).stream(h.Node, partition, func(block []byte) error {
		report.Read(int64(len(block)))
		for text := unsafe.String(unsafe.SliceData(block), len(block)); text != ""; {
			var used int
			lines, used, _ = scan.Lines(lines[:0], text, column.BatchRows)
			if batch.Rows = len(lines); need[0] {
				column.Wrap(batch.Vectors[0], lines)
				batch.Vectors[0].Text = text[:used]
			}
			if err := emit(batch); err != nil {
				return err
			}
			text = text[used:]
		}
		return nil
	})
}
