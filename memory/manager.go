// Package memory keeps the accounts of a session's memory, after Apache Spark's model.
//
// A Manager has four pools: storage and execution, each on and off the Go heap. Storage pays
// for cached blocks, and is given back through an Evictor. Execution pays for the buffers of
// sorts, joins and aggregations: each Task draws on it through Consumers, which spill when it
// runs short, and may take it as Pages. LimitProcess ties Go's collector to the same budget.
package memory

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"sync"
)

// Mode says on which side of the Go heap memory lies. Bytes never move between modes.
type Mode uint8

// The modes. Off-heap memory holds only bytes, never Go pointers, and is freed explicitly.
const (
	OnHeap Mode = iota
	OffHeap
	modeCount
)

var errStaticOffHeap = errors.New("the static memory manager has no off-heap storage; choose another storage level, or unset spark.memory.useLegacyMode")

// A Claim says on whose behalf storage is requested, which limits what may be evicted for it.
type Claim struct {
	Owner    int64 // blocks of the same owner are spared
	Priority int   // so are blocks of a higher priority
}

// Expendable is the lowest priority. Its blocks give way to execution even within storage's own region.
const Expendable = math.MinInt

// An Evictor frees storage by removing blocks from memory.
type Evictor interface {
	// Evict frees at least need bytes, or none. The claim is nil when execution is asking.
	// It runs under the manager's lock and must not call the manager, which itself releases
	// the bytes reported, also those reported with an error.
	Evict(need int64, mode Mode, claim *Claim) (freed int64, err error)
	// Expendable returns the bytes of that priority that could be evicted now. It too runs under the lock.
	Expendable(mode Mode) int64
}

// Pool is a snapshot of one pool.
type Pool struct {
	Name    string // "storage", "execution", "off-heap storage" or "off-heap execution"
	Size    int64
	Initial int64 // the size at start-up; what Size has above it is borrowed
	Limit   int64 // the most that the pool could ever hold, borrowing included
	Used    int64
	Peak    int64 // the highest use since start-up
	JobPeak int64 // the highest use since ResetJobPeaks
}

func (p *Pool) free() int64 { return p.Size - p.Used }

func (p *Pool) take(n int64) {
	p.Used += n
	p.Peak = max(p.Peak, p.Used)
	p.JobPeak = max(p.JobPeak, p.Used)
}

// region is the pair of pools of one mode.
type region struct {
	storage, execution Pool
	unrolling          int64           // the part of storage.Used that unfinished blocks hold
	held               map[*Task]int64 // execution bytes of the tasks that share the pool
}

// Manager keeps the accounts of the four pools. It is safe for concurrent use.
type Manager struct {
	config   Config
	pageSize int64
	heap     heapAllocator

	mu      sync.Mutex
	changed sync.Cond // signalled when a waiting execution request should look again
	regions [modeCount]region
	evictor Evictor
}

// NewManager returns the unified or the static manager, as the configuration says.
func NewManager(config Config) (*Manager, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	config.Cores = config.AffordableCores()
	m := &Manager{config: config, pageSize: config.PageSize}
	m.changed.L = &m.mu
	for mode, prefix := range [modeCount]string{"", "off-heap "} {
		storage, execution := config.split(Mode(mode))
		newPool := func(name string, size int64) Pool {
			if config.Static {
				return Pool{Name: prefix + name, Size: size, Initial: size, Limit: size}
			}
			return Pool{Name: prefix + name, Size: size, Initial: size, Limit: storage + execution}
		}
		m.regions[mode] = region{
			storage:   newPool("storage", storage),
			execution: newPool("execution", execution),
			held:      map[*Task]int64{},
		}
	}
	if m.pageSize == 0 {
		share := m.regions[m.PageMode()].execution.Size / int64(config.Cores) / 16
		m.pageSize = 1 << bits.Len64(uint64(min(max(share, MiB), 64*MiB)-1))
	}
	return m, nil
}

// Config returns the settings that the manager started with, and no more Cores than the budget affords.
func (m *Manager) Config() Config { return m.config }

// Name is "unified" or "static".
func (m *Manager) Name() string {
	if m.config.Static {
		return "static"
	}
	return "unified"
}

// PageSize is the size of a page when its consumer needs no more.
func (m *Manager) PageSize() int64 { return m.pageSize }

// PageMode is the mode in which consumers should keep their pages.
func (m *Manager) PageMode() Mode {
	if m.config.OffHeapEnabled {
		return OffHeap
	}
	return OnHeap
}

// SetEvictor names the holder of the storage pools' blocks.
func (m *Manager) SetEvictor(e Evictor) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.evictor = e
}

// Pools returns storage, execution, off-heap storage and off-heap execution, in that order.
func (m *Manager) Pools() [4]Pool {
	m.mu.Lock()
	defer m.mu.Unlock()
	on, off := &m.regions[OnHeap], &m.regions[OffHeap]
	return [4]Pool{on.storage, on.execution, off.storage, off.execution}
}

// ResetJobPeaks starts each pool's JobPeak afresh from its present use.
func (m *Manager) ResetJobPeaks() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range m.regions {
		r := &m.regions[i]
		r.storage.JobPeak, r.execution.JobPeak = r.storage.Used, r.execution.Used
	}
}

// AcquireStorage takes n bytes of storage or nothing, borrowing and evicting as needed.
func (m *Manager) AcquireStorage(claim Claim, n int64, mode Mode) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.acquireStorage(claim, n, mode, false)
}

// ReleaseStorage gives back the storage of a block that has left memory.
func (m *Manager) ReleaseStorage(n int64, mode Mode) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.releaseStorage(n, mode)
}

// The methods below expect the lock to be held.

func (m *Manager) acquireStorage(claim Claim, n int64, mode Mode, unroll bool) (bool, error) {
	r := &m.regions[mode]
	evictable := n
	switch {
	case !m.config.Static:
		if n > r.storage.Limit-r.execution.Used {
			return false, nil
		}
		borrowed := max(0, min(r.execution.free(), n-r.storage.free()))
		r.lendToExecution(-borrowed)
	case mode == OffHeap:
		return false, errStaticOffHeap
	case unroll:
		evictable = m.unrollCap() - r.unrolling
	case n > r.storage.Size:
		return false, nil
	}
	if _, err := m.evict(min(n, evictable)-r.storage.free(), mode, &claim); err != nil {
		return false, err
	}
	if n > r.storage.free() {
		return false, nil
	}
	r.storage.take(n)
	return true, nil
}

// unrollCap limits what the static manager evicts for blocks that are being unrolled.
func (m *Manager) unrollCap() int64 {
	return int64(float64(m.regions[OnHeap].storage.Size) * m.config.StaticUnrollFraction)
}

func (m *Manager) releaseStorage(n int64, mode Mode) {
	pool := &m.regions[mode].storage
	pool.Used -= m.clampRelease(n, pool.Used, pool.Name)
	m.changed.Broadcast()
}

func (m *Manager) evict(need int64, mode Mode, claim *Claim) (int64, error) {
	if need <= 0 || m.evictor == nil {
		return 0, nil
	}
	freed, err := m.evictor.Evict(need, mode, claim)
	if freed > 0 {
		m.releaseStorage(freed, mode)
	}
	return freed, err
}

// growExecution moves size from storage: its free part, then what it holds beyond its own
// region, and then expendable blocks.
func (m *Manager) growExecution(by int64, mode Mode) error {
	if by <= 0 || m.config.Static {
		return nil
	}
	r := &m.regions[mode]
	want := min(by, max(r.storage.free(), r.storage.Size-r.storage.Initial))
	idle := min(want, r.storage.free())
	evicted, err := m.evict(want-idle, mode, nil)
	if err != nil {
		return err
	}
	r.lendToExecution(idle + evicted)
	if short := by - idle - evicted; short > 0 {
		evicted, err = m.evict(min(short, m.expendable(mode)), mode, &Claim{Owner: -1, Priority: Expendable})
		r.lendToExecution(evicted)
	}
	return err
}

func (m *Manager) expendable(mode Mode) int64 {
	if m.evictor == nil {
		return 0
	}
	return m.evictor.Expendable(mode)
}

func (r *region) lendToExecution(n int64) {
	r.storage.Size -= n
	r.execution.Size += n
}

// acquireExecution grants up to n bytes, keeping each of N tasks between 1/2N and 1/N of the pool.
func (m *Manager) acquireExecution(t *Task, n int64, mode Mode) (int64, error) {
	r := &m.regions[mode]
	for {
		held, entered := r.held[t]
		if !entered {
			r.held[t] = 0
			m.changed.Broadcast()
		}
		if err := m.growExecution(n-r.execution.free(), mode); err != nil {
			return 0, err
		}
		tasks := int64(len(r.held))
		ceiling := m.maxExecution(mode, (held+n)*tasks) / tasks
		floor := r.execution.Size / (2 * tasks)
		grant := min(n, max(0, ceiling-held), r.execution.free())
		if grant == n || held+grant >= floor || !r.othersMayRelease(t) {
			r.held[t] += grant
			r.execution.take(grant)
			return grant, nil
		}
		if err := t.awaitChange(); err != nil {
			return 0, err
		}
	}
}

// maxExecution is the size that execution would have after evicting all that it may.
// It looks at the blocks only if the result would otherwise be less than enough.
func (m *Manager) maxExecution(mode Mode, enough int64) int64 {
	r := &m.regions[mode]
	if m.config.Static {
		return r.execution.Size
	}
	if most := r.execution.Limit - min(r.storage.Used, r.storage.Initial); most >= enough {
		return most
	}
	return r.execution.Limit - min(r.storage.Used-m.expendable(mode), r.storage.Initial)
}

// othersMayRelease is false if waiting could be a deadlock: all who hold memory are waiting too.
func (r *region) othersMayRelease(t *Task) bool {
	for other, held := range r.held {
		if other != t && held > 0 && !other.waiting {
			return true
		}
	}
	return false
}

func (m *Manager) releaseExecution(t *Task, n int64, mode Mode) {
	r := &m.regions[mode]
	n = m.clampRelease(n, r.held[t], r.execution.Name)
	r.execution.Used -= n
	if r.held[t] -= n; r.held[t] == 0 {
		delete(r.held, t)
	}
	m.changed.Broadcast()
}

func (m *Manager) clampRelease(n, held int64, what string) int64 {
	if n > held && m.config.Warn != nil {
		m.config.Warn(fmt.Sprintf("released %d bytes of %s memory while holding %d", n, what, held))
	}
	return min(n, held)
}
