package op

import (
	"strings"
	"time"

	"github.com/gospark/gospark/rdd/column"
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
	case "(time.Time).Before":
		return test("order before", Costly, func(s *Site, sel []int32, f Fork) int { return dealBefore(s.a, s.b, sel, f) })
	case "(time.Time).After":
		return test("order after", Costly, func(s *Site, sel []int32, f Fork) int { return dealBefore(s.b, s.a, sel, f) })
	case "(time.Time).Unix":
		return plain(name, 0, unixSeconds, Int)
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

// dealBefore tests whether a is before b. It decodes a column of times itself, and only if their Period leaves the answer open.
func dealBefore(a, b *Reg, sel []int32, f Fork) (n int) {
	p, knownA := periodOf(a)
	q, knownB := periodOf(b)
	switch {
	case knownA && knownB && p.Latest.Before(q.Earliest):
		return AllYes
	case knownA && knownB && !p.Earliest.Before(q.Latest):
		return AllNo
	}
	x, y := timeLanes(a), timeLanes(b)
	if !knownA && !knownB { // both may have monotonic readings, which are then what counts
		for k, i := range sel {
			n = f.deal(k, n, i, (*time.Time)(x.at(i)).Before(*(*time.Time)(y.at(i))))
		}
		return n
	}
	const secondsTo1970 = 62135596800 // a Time counts from the year 1, and so wraps around elsewhere than its Unix does
	for k, i := range sel {
		t, u := (*time.Time)(x.at(i)), (*time.Time)(y.at(i))
		first, second := t.Unix()+secondsTo1970, u.Unix()+secondsTo1970
		n = f.deal(k, n, i, count(first < second)|count(first == second)&count(t.Nanosecond() < u.Nanosecond()) != 0)
	}
	return n
}

// periodOf returns a period that holds a register's times, if one is known.
func periodOf(r *Reg) (_ column.Period, known bool) {
	switch {
	case r.Column != nil && r.Column.Period != nil:
		return *r.Column.Period, true
	case r.Column != nil || r.Stride != 0:
		return column.Period{}, false
	}
	t := *(*time.Time)(r.Data)
	return column.Period{Earliest: t, Latest: t}, t == t.Round(0) //nolint:staticcheck // only == sees a monotonic reading
}

func timeLanes(r *Reg) lanes {
	if r.Column != nil {
		return lanes{r.Column.Data(), r.Column.Type.Size}
	}
	return r.lanes()
}

func unixSeconds(s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		set(r, i, (*time.Time)(a.at(i)).Unix())
	}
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
