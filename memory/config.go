package memory

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Units of size.
const (
	KiB int64 = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

const (
	defaultReserve  = 300 * MiB
	minStaticBudget = 32 * MiB
)

var errUnknownKey = errors.New("unknown configuration key")

// Config holds the budget and Spark's memory settings. Start from NewConfig.
type Config struct {
	Budget int64 // the whole process's, off-heap memory apart
	Cores  int

	Reserved        int64
	Fraction        float64
	StorageFraction float64

	Static                  bool
	StaticStorageFraction   float64
	StaticStorageSafety     float64
	StaticExecutionFraction float64
	StaticExecutionSafety   float64
	StaticUnrollFraction    float64

	OffHeapEnabled bool
	OffHeapSize    int64

	PageSize        int64 // 0 derives it from the execution pool
	UnrollThreshold int64
	LocalDir        string // where scratch files go; "" is the system's temporary directory

	// Warn, if set, hears of accounting mistakes. It must not call the manager.
	Warn func(message string)
}

// NewConfig returns Spark's defaults. A budget of 0 means half of the machine's or the
// container's memory, and 0 cores means all of them.
func NewConfig(budget int64, cores int) Config {
	c := Config{
		Budget:                  budget,
		Cores:                   cores,
		Reserved:                defaultReserve,
		Fraction:                0.6,
		StorageFraction:         0.5,
		StaticStorageFraction:   0.6,
		StaticStorageSafety:     0.9,
		StaticExecutionFraction: 0.2,
		StaticExecutionSafety:   0.8,
		StaticUnrollFraction:    0.2,
		UnrollThreshold:         MiB,
	}
	if budget == 0 {
		c.Budget, c.Reserved = defaultBudget(availableMemory())
	}
	if cores == 0 {
		c.Cores = runtime.GOMAXPROCS(0)
	}
	return c
}

// defaultBudget scales the reserve down on a small machine, so that the shell always starts.
func defaultBudget(available int64) (budget, reserved int64) {
	budget = max(available/2, minStaticBudget)
	return budget, min(defaultReserve, budget/2)
}

func availableMemory() int64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = uint64(2 * GiB)
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		total = min(total, limit)
	}
	return int64(total)
}

// Set applies one --conf setting. After an error the configuration is unchanged.
func (c *Config) Set(key, value string) error {
	var err error
	switch key {
	case "gospark.memory.reserved":
		err = assign(&c.Reserved, value, ParseSize)
	case "spark.memory.fraction":
		err = assign(&c.Fraction, value, parseFraction)
	case "spark.memory.storageFraction":
		err = assign(&c.StorageFraction, value, parseFraction)
	case "spark.memory.useLegacyMode":
		err = assign(&c.Static, value, parseBool)
	case "spark.storage.memoryFraction":
		err = assign(&c.StaticStorageFraction, value, parseFraction)
	case "spark.storage.safetyFraction":
		err = assign(&c.StaticStorageSafety, value, parseFraction)
	case "spark.shuffle.memoryFraction":
		err = assign(&c.StaticExecutionFraction, value, parseFraction)
	case "spark.shuffle.safetyFraction":
		err = assign(&c.StaticExecutionSafety, value, parseFraction)
	case "spark.storage.unrollFraction":
		err = assign(&c.StaticUnrollFraction, value, parseFraction)
	case "spark.memory.offHeap.enabled":
		err = assign(&c.OffHeapEnabled, value, parseBool)
	case "spark.memory.offHeap.size":
		err = assign(&c.OffHeapSize, value, ParseSize)
	case "spark.buffer.pageSize":
		err = assign(&c.PageSize, value, ParseSize)
	case "spark.storage.unrollMemoryThreshold":
		err = assign(&c.UnrollThreshold, value, ParseSize)
	case "spark.local.dir":
		c.LocalDir = value
	default:
		return fmt.Errorf("%w %q", errUnknownKey, key)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func assign[T any](field *T, text string, parse func(string) (T, error)) error {
	value, err := parse(strings.TrimSpace(text))
	if err == nil {
		*field = value
	}
	return err
}

func parseFraction(text string) (float64, error) {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || !(f >= 0 && f <= 1) {
		return 0, fmt.Errorf("%q is not a fraction between 0 and 1", text)
	}
	return f, nil
}

func parseBool(text string) (bool, error) {
	b, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("%q is neither true nor false", text)
	}
	return b, nil
}

// ParseSize reads a size such as 4096, 512m, 1.5g or 2GiB. Units are powers of 1024, as in Spark.
func ParseSize(text string) (int64, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	unit := strings.TrimLeft(lower, "0123456789.")
	number, err := strconv.ParseFloat(lower[:len(lower)-len(unit)], 64)
	switch strings.TrimSpace(unit) {
	case "", "b":
	case "k", "kb", "kib":
		number *= float64(KiB)
	case "m", "mb", "mib":
		number *= float64(MiB)
	case "g", "gb", "gib":
		number *= float64(GiB)
	case "t", "tb", "tib":
		number *= float64(TiB)
	default:
		err = strconv.ErrSyntax
	}
	if err != nil || number >= 1<<60 {
		return 0, fmt.Errorf("%q is not a size; write it like 512m or 4g", text)
	}
	return int64(number), nil
}

// FormatSize writes a size for people: "96 KiB", "3.4 GiB".
func FormatSize(n int64) string {
	if n < KiB {
		return fmt.Sprintf("%d B", n)
	}
	units := [...]string{"KiB", "MiB", "GiB", "TiB"}
	value, unit := float64(n)/1024, 0
	for value >= 1023.5 && unit < len(units)-1 {
		value, unit = value/1024, unit+1
	}
	if value < 9.95 {
		return fmt.Sprintf("%.1f %s", value, units[unit])
	}
	return fmt.Sprintf("%.0f %s", value, units[unit])
}

// split returns a mode's storage and execution sizes at start-up.
func (c *Config) split(mode Mode) (storage, execution int64) {
	switch {
	case c.Static && mode == OffHeap:
		return 0, c.OffHeapSize
	case c.Static:
		budget := float64(c.Budget)
		return int64(budget * c.StaticStorageFraction * c.StaticStorageSafety),
			int64(budget * c.StaticExecutionFraction * c.StaticExecutionSafety)
	}
	total := c.OffHeapSize
	if mode == OnHeap {
		total = int64(float64(c.Budget-c.Reserved) * c.Fraction)
	}
	storage = int64(float64(total) * c.StorageFraction)
	return storage, total - storage
}

// AffordableCores bounds the tasks that run at once, since each has read and encoding buffers
// that the pools do not count.
func (c *Config) AffordableCores() int {
	const taskBuffers, program = 32 * MiB, 96 * MiB
	storage, execution := c.split(OnHeap)
	return min(c.Cores, max(2, int((c.Budget-storage-execution-program)/taskBuffers)))
}

// Validate reports settings under which a manager cannot start.
func (c *Config) Validate() error {
	storage, execution := c.split(OnHeap)
	minimum := int64(math.Ceil(1.5 * float64(c.Reserved)))
	switch {
	case c.Cores < 1:
		return fmt.Errorf("%d cores cannot run a task", c.Cores)
	case c.Static && c.Budget < minStaticBudget:
		return fmt.Errorf("a memory budget of %d bytes is below the static manager's minimum of %s",
			c.Budget, FormatSize(minStaticBudget))
	case !c.Static && c.Budget < minimum:
		return fmt.Errorf("a memory budget of %s is below the minimum of %s; raise --memory, or lower the reserve of %s with --conf gospark.memory.reserved=SIZE",
			FormatSize(c.Budget), FormatSize(minimum), FormatSize(c.Reserved))
	case execution <= 0:
		return errors.New("the memory fractions leave nothing for execution")
	case storage+execution > c.Budget:
		return errors.New("the storage and shuffle memory fractions add up to more than the budget")
	case c.OffHeapEnabled && c.OffHeapSize <= 0:
		return errors.New("spark.memory.offHeap.enabled needs a positive spark.memory.offHeap.size")
	case c.PageSize > maxPageSize:
		return fmt.Errorf("spark.buffer.pageSize is above the maximum of %s", FormatSize(maxPageSize))
	}
	return nil
}
