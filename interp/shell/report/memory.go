package report

import (
	"context"
	"fmt"
	"strconv"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/interp"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/memory"
)

type poolRecord struct {
	Name                              string
	Size, Used, Peak, Borrowed, Limit int64
}

type datasetRecord struct {
	Name, Level                  string
	Priority, Partitions, Cached int
	cache.Usage
}

// memoryRecord is the report for JSON.
type memoryRecord struct {
	Manager                                  string
	Budget, Reserved, Resident, PeakResident int64
	Pools                                    []poolRecord
	Datasets                                 []datasetRecord
	Shuffles, Checkpoints                    cache.Usage
	Cluster                                  *interp.ClusterMemory `json:",omitempty"`
}

// memoryRow is a line of the report for formats that hold one table. What does not apply to its Kind is nil.
type memoryRow struct {
	Kind, Name, Level                   string
	Size, Used, Peak, Borrowed, Disk    *int64
	Partitions, Cached, Hits, Evictions *int
}

// Memory prints the pools, the persisted datasets and the process's real size.
func Memory(ctx context.Context, o render.Output, m interp.Memory) error {
	r := memoryRecord{
		Manager: m.Manager, Budget: m.Config.Budget, Resident: m.Resident, PeakResident: m.PeakResident,
		Datasets: []datasetRecord{}, Shuffles: m.Shuffles, Checkpoints: m.Checkpoints, Cluster: m.Cluster,
	}
	if !m.Config.Static {
		r.Reserved = m.Config.Reserved
	}
	for _, p := range m.Pools {
		r.Pools = append(r.Pools, poolRecord{p.Name, p.Size, p.Used, p.Peak, p.Size - p.Initial, p.Limit})
	}
	for _, d := range m.Datasets {
		r.Datasets = append(r.Datasets, datasetRecord{d.Name, d.Level.String(), d.Priority, d.Partitions, len(d.Blocks), d.Usage})
	}
	switch o.Format {
	case render.Table:
		return r.draw(ctx, o)
	case render.JSON:
		return render.Print(ctx, o, r)
	}
	rows := []memoryRow{{Kind: "process", Name: r.Manager, Size: &r.Budget, Used: &r.Resident, Peak: &r.PeakResident}}
	for _, p := range r.Pools {
		rows = append(rows, memoryRow{Kind: "pool", Name: p.Name, Size: &p.Size, Used: &p.Used, Peak: &p.Peak, Borrowed: &p.Borrowed})
	}
	if r.Cluster != nil {
		for _, e := range r.Cluster.Executors {
			rows = append(rows, memoryRow{Kind: "executor", Name: e.ID, Size: &e.Size, Used: &e.Used, Disk: &e.DiskBytes, Cached: &e.Blocks})
		}
	}
	for _, d := range r.Datasets {
		rows = append(rows, memoryRow{Kind: "dataset", Name: d.Name, Level: d.Level, Used: &d.MemoryBytes, Disk: &d.DiskBytes,
			Partitions: &d.Partitions, Cached: &d.Cached, Hits: &d.Hits, Evictions: &d.Evictions})
	}
	return render.Print(ctx, o, append(rows,
		memoryRow{Kind: "shuffles", Used: &r.Shuffles.MemoryBytes, Disk: &r.Shuffles.DiskBytes},
		memoryRow{Kind: "checkpoints", Used: &r.Checkpoints.MemoryBytes, Disk: &r.Checkpoints.DiskBytes}))
}

func (r memoryRecord) draw(ctx context.Context, o render.Output) error {
	drawHolders := r.drawPools
	if r.Cluster != nil {
		drawHolders = r.drawExecutors
	}
	if err := drawHolders(ctx, o); err != nil {
		return err
	}
	return r.drawDatasets(ctx, o)
}

func (r memoryRecord) drawExecutors(ctx context.Context, o render.Output) error {
	size, c := memory.FormatSize, r.Cluster
	if err := headline(o, "Spark "+c.Version+" at "+c.Master, "shell resident "+size(r.Resident), "log "+c.Log); err != nil {
		return err
	}
	if len(c.Executors) == 0 {
		return headline(o, "no executor has joined")
	}
	var rows [][]string
	for _, e := range c.Executors {
		rows = append(rows, []string{e.ID, e.Host, size(e.Used), size(e.Size), sizeOrBlank(e.DiskBytes), strconv.Itoa(e.Blocks), render.Gauge(e.Used, e.Size, 20)})
	}
	columns := []render.Column{label("Executor"), text("Host"), figure("Used"), figure("Size"), figure("Disk"), figure("Blocks"), label("Use")}
	return table(ctx, o, columns, rows)
}

func (r memoryRecord) drawPools(ctx context.Context, o render.Output) error {
	size := memory.FormatSize
	facts := []string{r.Manager + " manager", "budget " + size(r.Budget), fmt.Sprintf("resident %s (peak %s)", size(r.Resident), size(r.PeakResident))}
	if r.Reserved > 0 {
		facts = append(facts, size(r.Reserved)+" reserved")
	}
	if err := headline(o, facts...); err != nil {
		return err
	}

	var pools [][]string
	var notes []string
	for i, p := range r.Pools {
		other := r.Pools[i^1] // storage and execution come in pairs
		if p.Size+other.Size == 0 {
			continue
		}
		pools = append(pools, []string{p.Name, size(p.Used), size(p.Size), size(p.Peak), render.Gauge(p.Used, p.Size, 20)})
		if p.Borrowed > 0 {
			notes = append(notes, fmt.Sprintf("%s has borrowed %s from %s", p.Name, size(p.Borrowed), other.Name))
		}
		if isStorage := i%2 == 0; isStorage && p.Limit > p.Size {
			notes = append(notes, fmt.Sprintf("%s can grow to %s by borrowing what %s leaves free", p.Name, size(p.Limit), other.Name))
		}
	}
	if err := table(ctx, o, []render.Column{label("Pool"), figure("Used"), figure("Size"), figure("Peak"), label("Use")}, pools); err != nil {
		return err
	}
	return headline(o, notes...)
}

func (r memoryRecord) drawDatasets(ctx context.Context, o render.Output) error {
	size := memory.FormatSize
	var datasets [][]string
	for _, d := range r.Datasets {
		if d.Priority != 0 {
			d.Level += fmt.Sprintf(", priority %d", d.Priority)
		}
		datasets = append(datasets, []string{d.Name, d.Level, fmt.Sprintf("%d/%d", d.Cached, d.Partitions),
			size(d.MemoryBytes), sizeOrBlank(d.DiskBytes), strconv.Itoa(d.Hits), strconv.Itoa(d.Evictions)})
	}
	var notes []string
	if columns := []render.Column{text("Dataset"), text("Level"), figure("Cached"), figure("Memory"), figure("Disk"), figure("Hits"), figure("Evicted")}; len(datasets) == 0 {
		notes = append(notes, "no dataset is persisted")
	} else if err := table(ctx, o, columns, datasets); err != nil {
		return err
	}
	if s := r.Shuffles; s.MemoryBytes+s.DiskBytes > 0 {
		notes = append(notes, fmt.Sprintf("shuffle output: %s in memory, %s on disk", size(s.MemoryBytes), size(s.DiskBytes)))
	}
	if c := r.Checkpoints; c.MemoryBytes+c.DiskBytes > 0 {
		notes = append(notes, "checkpoints: "+size(c.MemoryBytes+c.DiskBytes))
	}
	return headline(o, notes...)
}

// Blocks prints where each partition of a persisted dataset is.
func Blocks(ctx context.Context, o render.Output, d interp.Persisted) error {
	type block struct {
		Partition int
		Where     string
		cache.Usage
	}
	blocks := make([]block, d.Partitions)
	for i := range blocks {
		blocks[i] = block{Partition: i, Where: "not cached"}
	}
	for _, b := range d.Blocks {
		where := "memory"
		if b.InMemory && b.OnDisk {
			where = "memory and disk"
		} else if b.OnDisk {
			where = "disk"
		}
		blocks[b.Partition] = block{b.Partition, where, b.Usage}
	}
	if o.Format != render.Table {
		return render.Print(ctx, o, blocks)
	}
	var rows [][]string
	for _, b := range blocks {
		rows = append(rows, []string{strconv.Itoa(b.Partition), b.Where, sizeOrBlank(b.MemoryBytes), sizeOrBlank(b.DiskBytes), strconv.Itoa(b.Hits), strconv.Itoa(b.Evictions)})
	}
	err := headline(o, d.Name, d.Level.String(), fmt.Sprintf("cached %d/%d", len(d.Blocks), d.Partitions),
		memory.FormatSize(d.MemoryBytes)+" in memory", memory.FormatSize(d.DiskBytes)+" on disk")
	if err != nil {
		return err
	}
	return table(ctx, o, []render.Column{figure("Partition"), label("Where"), figure("Memory"), figure("Disk"), figure("Hits"), figure("Evicted")}, rows)
}
