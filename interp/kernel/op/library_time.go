package op

import (
	"strings"
	"time"

	"github.com/gospark/gospark/rdd/format/times"
)

func timeFunction(name string) *Op {
	switch name {
	case "time.Parse":
		return parseTime(name, 0, func(_ *Site, l *times.Layout, text string, _ int32) (time.Time, error) { return l.Parse(text) })
	case "time.ParseInLocation":
		return parseTime(name, Panics, func(s *Site, l *times.Layout, text string, i int32) (time.Time, error) {
			return l.ParseInLocation(text, get[*time.Location](s.In[2].lanes(), i))
		})
	case "time.FixedZone": // a zone is never copied, so it must not borrow its name
		return apply2(name, Costly, func(zone string, offset int) *time.Location { return time.FixedZone(strings.Clone(zone), offset) })
	case "time.LoadLocation":
		return remembering(name, 0, time.LoadLocation)
	case "(time.Time).Format":
		return formatTime(name)
	case "(time.Time).Truncate":
		return apply2(name, Costly, truncate)
	case "(time.Time).Hour":
		return plain(name, Costly, hour, Int)
	case "(time.Time).Minute":
		return plain(name, Costly, minute, Int)
	case "(time.Time).Weekday":
		return plain(name, Costly, weekday, Int)
	}
	return nil
}

// utcSeconds returns the seconds from 1970 to t, and whether t's clock is read straight from them.
func utcSeconds(t *time.Time) (seconds uint, ok bool) {
	const farFuture = 1 << 40
	seconds = uint(t.Unix())
	return seconds, t.Location() == time.UTC && seconds < farFuture
}

func hour(s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		t := (*time.Time)(a.at(i))
		if seconds, ok := utcSeconds(t); ok {
			set(r, i, seconds/3600%24)
		} else {
			set(r, i, t.Hour())
		}
	}
}

func minute(s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		t := (*time.Time)(a.at(i))
		if seconds, ok := utcSeconds(t); ok {
			set(r, i, seconds/60%60)
		} else {
			set(r, i, t.Minute())
		}
	}
}

func weekday(s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		t := (*time.Time)(a.at(i))
		if seconds, ok := utcSeconds(t); ok {
			set(r, i, (seconds/(24*3600)+uint(time.Thursday))%7)
		} else {
			set(r, i, t.Weekday())
		}
	}
}

// truncate is Time.Truncate, which counts from the zero time. That is a whole number
// of days before 1970, so a step that divides a day can count from there instead.
func truncate(t time.Time, step time.Duration) time.Time {
	const day = 24 * time.Hour
	if seconds := t.Unix(); step >= time.Second && step%time.Second == 0 && day%step == 0 && seconds > 0 {
		return t.Round(0).Add(-time.Duration(seconds%int64(step/time.Second))*time.Second - time.Duration(t.Nanosecond()))
	}
	return t.Truncate(step)
}

//go:noinline
func parseTime(name string, flags Flags, parse func(*Site, *times.Layout, string, int32) (time.Time, error)) *Op {
	return &Op{Name: name, Flags: flags | Costly, Out: []Class{Time, Interface}, Start: func(*Task) Kernel {
		layouts := recent[*times.Layout]{make: times.NewLayout}
		return func(s *Site, sel []int32) {
			a, b, r := s.binary()
			for _, i := range sel {
				t, err := parse(s, layouts.get(get[string](a, i)), get[string](b, i), i)
				set(r, i, t)
				set(s.Out[1].lanes(), i, err)
			}
		}
	}}
}

// formatTime reuses the last row's text when it can, as logs come in order of time.
//
//go:noinline
func formatTime(name string) *Op {
	return plain(name, Costly, func(s *Site, sel []int32) {
		a, b, r := s.binary()
		var lastLayout, text string
		var last time.Time
		var fractions bool
		for k, i := range sel {
			t, layout := get[time.Time](a, i), get[string](b, i)
			changed := k == 0 || layout != lastLayout
			if changed {
				fractions = strings.Contains(layout, ".0") || strings.Contains(layout, ".9") || strings.Contains(layout, ",0") || strings.Contains(layout, ",9")
			}
			if changed || fractions || t.Unix() != last.Unix() || t.Location() != last.Location() {
				text = s.Task.close(t.AppendFormat(s.Task.open(len(layout)+16), layout))
			}
			last, lastLayout = t, layout
			set(r, i, text)
		}
	}, String)
}
