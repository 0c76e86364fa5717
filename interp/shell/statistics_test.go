package shell

import (
	"strings"
	"testing"
)

func TestStatisticsOfDurationsPrintAsDurations(t *testing.T) {
	const setUp = `took := sc.Parallelize([]time.Duration{time.Second, 2 * time.Second})
pairs := took.KeyBy(func(time.Duration) float64 { return 0.5 })
stats := pairs.StatsByKey()
`
	const row = "│ 0.5 │           2 │        3s │       1.5s │       500ms │"
	for entry, want := range map[string]string{
		"took.Mean()":           "1.5s\n",
		"pairs.Values().Mean()": "1.5s\n",
		"func() RDD[time.Duration] { return took }().Mean()": "1.5s\n",
		"took.Stats()":             "│ 1.5s │ 500ms │",
		"took.Histogram(4)":        "1.25s –  1.5s  0",
		"stats.Collect()":          row,
		"stats.CollectAsMap()":     row,
		"stats.SortByKey().Show()": row,
		"pairs.StatsByKey().Filter(func(float64, Stats) bool { return true }).Take(1)":                     row,
		"took.Filter(func(d time.Duration) bool { return d < 0 }).Stats()":                                 "NaN │ +Inf",
		"sc.Parallelize([]time.Duration{2e6 * time.Hour, 2e6 * time.Hour}).Stats()":                        "│ 4000000h │",
		"took.KeyBy(func(d time.Duration) time.Time { return time.Unix(0, int64(d)) }).SortByKey().Plot()": "peak 2s at",
	} {
		runShell(t, setUp+entry).shows(want)
	}
	// What the user's code has computed is a plain number, and programs get plain numbers.
	for entry, want := range map[string]string{
		"took.Map(time.Duration.Seconds).Histogram(took.Distinct().Count())": "1.5 – 2.0",
		"took.Mean() / 1e9":                      "1.5\n",
		"took.Map(time.Duration.Seconds).Mean()": "1.5\n",
		"stats.MapValues(func(s Stats) Stats { return Stats{Mean: s.Mean / 1e9} }).Values().Show()": "│  1.5 │",
		":format json\ntook.Mean()": "1500000000\n",
		":format csv\ntook.Stats()": "2,3000000000,1500000000,",
	} {
		if o := runShell(t, setUp+entry); !strings.Contains(o.stdout, want) {
			t.Errorf("%s printed %q", entry, o.stdout)
		}
	}
}

func TestCountByValue(t *testing.T) {
	runShell(t, "c\nb\na\nb\n", "--split-size=2", "--format=csv", "-e", "lines.CountByValue()").is(0, "Key,Value\nb,2\na,1\nc,1\n")
	runShell(t, "len(sc.Range(0, 0).CountByValue())").is(0, "0\n")
	runShell(t, "sc.Parallelize([][]int{{1}, {2}, {2}}).CountByValue()", "--format=csv").is(0, "Key,Value\n[2],2\n[1],1\n")
}
