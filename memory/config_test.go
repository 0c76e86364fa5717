package memory

import (
	"errors"
	"strings"
	"testing"
)

func configure(budget int64, cores int, settings string) (*Manager, error) {
	config := NewConfig(budget, cores)
	for setting := range strings.FieldsSeq(settings) {
		key, value, _ := strings.Cut(setting, "=")
		if err := config.Set(key, value); err != nil {
			return nil, err
		}
	}
	return NewManager(config)
}

func mustConfigure(t *testing.T, budget int64, cores int, settings string) *Manager {
	t.Helper()
	m, err := configure(budget, cores, settings)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

const (
	legacy  = "spark.memory.useLegacyMode=true "
	offHeap = "spark.memory.offHeap.enabled=true spark.memory.offHeap.size=1g "
)

// Scenarios 1 and 2.
func TestPoolSizes(t *testing.T) {
	for _, test := range []struct {
		budget   int64
		settings string
		want     [4]int64
	}{
		{GiB, "", [4]int64{227_750_707, 455_501_414 - 227_750_707}},
		{450 * MiB, "", [4]int64{47_185_920, 94_371_840 - 47_185_920}},
		{GiB, legacy, [4]int64{579_820_584, 171_798_691}},
		{GiB, legacy + offHeap, [4]int64{579_820_584, 171_798_691, 0, GiB}},
		{100 * MiB, offHeap + "gospark.memory.reserved=20m spark.memory.fraction=0.5 spark.memory.storageFraction=0.25",
			[4]int64{10 * MiB, 30 * MiB, 256 * MiB, 768 * MiB}},
	} {
		for i, pool := range mustConfigure(t, test.budget, 2, test.settings).Pools() {
			if pool.Size != test.want[i] {
				t.Errorf("%d %s: %s has %d, want %d", test.budget, test.settings, pool.Name, pool.Size, test.want[i])
			}
		}
	}
	if got := mustConfigure(t, GiB, 2, legacy).unrollCap(); got != 115_964_116 {
		t.Errorf("the unroll cap is %d", got)
	}
}

func TestRefusedSettings(t *testing.T) {
	for _, test := range []struct {
		budget         int64
		settings, want string
	}{
		{450*MiB - 1, "", "below the minimum of 450 MiB"},
		{32*MiB - 1, legacy, "minimum of 32 MiB"},
		{GiB, "spark.memory.storageFraction=1", "nothing for execution"},
		{GiB, "spark.memory.fraction=NaN", `spark.memory.fraction: "NaN" is not a fraction`},
		{GiB, "spark.memory.offHeap.enabled=yes", "neither true nor false"},
		{GiB, "spark.memory.offHeap.enabled=true", "needs a positive"},
		{GiB, "spark.memory.offHeap.size=-1g", "not a size"},
		{GiB, legacy + "spark.shuffle.memoryFraction=0.9", "more than the budget"},
		{GiB, "spark.buffer.pageSize=17g", "above the maximum"},
	} {
		if _, err := configure(test.budget, 2, test.settings); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%d %s: error is %v, want %q", test.budget, test.settings, err, test.want)
		}
	}
	if _, err := configure(GiB, 2, "spark.memory.fractoin=0.5"); !errors.Is(err, errUnknownKey) {
		t.Errorf("a misspelt key gives %v", err)
	}
}

// Scenario 3.
func TestPageSize(t *testing.T) {
	for _, test := range []struct {
		budget   int64
		cores    int
		settings string
		want     int64
	}{
		{GiB, 2, "", 8 * MiB},
		{450 * MiB, 8, "", MiB},
		{64 * GiB, 4, "", 64 * MiB},
		{GiB, 2, offHeap, 16 * MiB},
		{GiB, 2, "spark.buffer.pageSize=1000", 1000},
	} {
		if got := mustConfigure(t, test.budget, test.cores, test.settings).PageSize(); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestASmallBudgetRunsFewerTasks(t *testing.T) {
	for budget, want := range map[int64]int{512 * MiB: 9, 16 * GiB: 64} {
		if got := mustConfigure(t, budget, 64, "").Config().Cores; got != want {
			t.Errorf("%s runs %d tasks", FormatSize(budget), got)
		}
	}
}

func TestTheDefaultBudgetAlwaysStarts(t *testing.T) {
	for available := 16 * MiB; available < TiB; available += available / 3 {
		config := NewConfig(GiB, 2)
		config.Budget, config.Reserved = defaultBudget(available)
		if err := config.Validate(); err != nil {
			t.Errorf("with %s: %v", FormatSize(available), err)
		}
	}
	mustConfigure(t, 0, 0, "")
}

func TestSizesAsText(t *testing.T) {
	for text, want := range map[string]int64{"4096": 4096, "512m": 512 * MiB, "1.5G": 1536 * MiB, "2 GiB": 2 * GiB, "64kb": 64 * KiB} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("ParseSize(%q) = %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "g", "-1", "1x", "1e3", "1.2.3m", "99999999t"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("ParseSize(%q) = %d", text, got)
		}
	}
	for size, want := range map[int64]string{0: "0 B", 96 * KiB: "96 KiB", MiB - 1: "1.0 MiB", 3482 * MiB: "3.4 GiB"} {
		if got := FormatSize(size); got != want {
			t.Errorf("FormatSize(%d) = %q, want %q", size, got, want)
		}
	}
}
