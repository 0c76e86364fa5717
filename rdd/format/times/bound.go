package times

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Bound reads one end of a range as people type it: a time or a date in zone,
// a month ("2024-03"), "now", or a distance from now ("-1h", "-2d", "-1w").
// The caller deals with the empty bound.
func Bound(s string, now time.Time, zone *time.Location) (time.Time, error) {
	text := strings.TrimSpace(s)
	if text == "now" {
		return now.In(zone), nil
	}
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		if d, err := Duration(text); err == nil {
			return now.Add(d).In(zone), nil
		}
	}
	for _, layout := range []string{"2006-01", "2006-01-02 15", "2006-01-02T15"} {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, nil
		}
	}
	p := NewParser("", zone)
	p.Written = now
	t, err := p.Parse(text)
	_, notNumber := strconv.ParseFloat(text, 64)
	switch {
	case errors.Is(err, ErrAmbiguous):
		return t, fmt.Errorf("the day and the month of %q could be either way round; write the year first, as in \"2024-03-04\"", s)
	case errors.Is(err, errRange), errors.Is(err, ErrZone):
		return t, fmt.Errorf("%q: %w", s, err)
	case err != nil, notNumber == nil && t.Unix() >= 0 && t.Unix() < 1e8: // "2024" and "10" are not meant as seconds
		return time.Time{}, fmt.Errorf("%q is not a time; write it like \"2024-03-04 10:00\", \"2024-03-04\" or \"-1h\", or leave it empty for no bound", s)
	}
	return t, nil
}

var errDuration = errors.New("not a duration such as 1.5s, 2d or 00:01:30")

// Duration reads package time's durations, and also "12 ms", days and weeks
// ("2d12h", "1w"), and a stopwatch's "1:02:03.5".
func Duration(s string) (time.Duration, error) {
	if d, err := time.ParseDuration(s); err == nil {
		return d, nil
	}
	s, negative := strings.CutPrefix(strings.TrimSpace(s), "-")
	if !negative {
		s = strings.TrimPrefix(s, "+")
	}
	if parts := strings.Split(s, ":"); len(parts) == 3 && strings.Trim(s, "0123456789:.") == "" {
		s = parts[0] + "h" + parts[1] + "m" + parts[2] + "s"
	}
	if s == "" {
		return 0, errDuration
	}
	var total time.Duration
	for r := (reading{rest: s}); r.rest != ""; r.skip(" ") {
		start := r.rest
		r.skip("0123456789.")
		number := start[:len(start)-len(r.rest)]
		r.skip(" ")
		unit := r.rest
		if end := strings.IndexAny(unit, " 0123456789."); end >= 0 {
			unit = unit[:end]
		}
		r.rest = r.rest[len(unit):]
		scale := time.Duration(1)
		switch unit {
		case "d":
			unit, scale = "h", 24
		case "w":
			unit, scale = "h", 7*24
		}
		d, err := time.ParseDuration(number + unit)
		if err != nil || number == "" || unit == "" || d > (1<<63-1-total)/scale {
			return 0, errDuration
		}
		total += d * scale
	}
	if negative {
		total = -total
	}
	return total, nil
}
