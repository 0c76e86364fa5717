package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/gospark/gospark/rdd/column"
)

// isNanoseconds reports whether t is a float that the session has marked as a statistic of durations.
func isNanoseconds(t *column.Type) bool { return t.Kind == column.Float64 && t.Name == "time.Duration" }

// duration spells a number of nanoseconds as a time.Duration does, or in hours if none can hold it.
func duration(nanoseconds float64) string {
	switch {
	case math.Abs(nanoseconds) < math.MaxInt64:
		return time.Duration(math.Round(nanoseconds)).String()
	case math.Abs(nanoseconds) <= math.MaxFloat64:
		return strconv.FormatFloat(nanoseconds/float64(time.Hour), 'f', 0, 64) + "h"
	}
	return fmt.Sprint(nanoseconds)
}

// Seconds spells how long something took.
func Seconds(d time.Duration) string {
	switch s := d.Seconds(); {
	case s < 0.001:
		return "<0.001 s"
	case s < 0.0995:
		return fmt.Sprintf("%.3f s", s)
	case s < 9.995:
		return fmt.Sprintf("%.2f s", s)
	case s < 59.95:
		return fmt.Sprintf("%.1f s", s)
	}
	return d.Round(time.Second).String()
}

// Number groups the digits of a count in a message. Results are never grouped, so that they can be pasted.
func Number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count spells a number of things whose plural takes an s.
func Count[N int | int64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return Number(n) + " " + thing + "s"
}

// bar draws a fraction of width cells, in eighths of a cell. Anything above zero shows.
func bar(fraction float64, width int) string {
	if !(fraction > 0) {
		return ""
	}
	eighths := max(int(math.Round(min(fraction, 1)*float64(8*width))), 1)
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// Gauge draws how much of a whole is used, in exactly width cells. Anything above zero shows.
func Gauge(used, whole int64, width int) string {
	filled := 0
	if used > 0 && whole > 0 {
		filled = min(max(int(math.Round(float64(used)/float64(whole)*float64(width))), 1), width)
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}
