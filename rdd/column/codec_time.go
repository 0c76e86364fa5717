package column

import (
	"reflect"
	"time"
)

// timeEncoder keeps a time's instant and zone, and drops its monotonic reading.
type timeEncoder struct {
	w                    *writer
	seconds, nanos, zone integers
	zones                []*time.Location
	zoneIndex            map[zoneKey]int64
	last                 *time.Location
	lastIndex            int64
}

// zoneKey makes one entry of the equal fixed zones that time.Parse allocates for each value.
type zoneKey struct {
	name   string
	offset int
}

func (e *timeEncoder) add(s strided) {
	for i := range s.n {
		t := (*time.Time)(s.at(i))
		if zone := t.Location(); zone != e.last {
			e.last, e.lastIndex = zone, e.indexOfZone(t)
		}
		e.seconds = append(e.seconds, t.Unix())
		e.nanos = append(e.nanos, int64(t.Nanosecond()))
		e.zone = append(e.zone, e.lastIndex)
	}
	e.w.pending += 24 * int64(s.n)
}

func (e *timeEncoder) indexOfZone(t *time.Time) int64 {
	_, offset := t.Zone()
	key := zoneKey{t.Location().String(), offset}
	index, ok := e.zoneIndex[key]
	if !ok {
		index = int64(len(e.zones))
		e.zoneIndex[key] = index
		e.zones = append(e.zones, t.Location())
	}
	return index
}

func (e *timeEncoder) finish() {
	e.seconds.write(e.w)
	e.nanos.write(e.w)
	e.zone.write(e.w)
	e.w.reference(reflect.ValueOf(e.zones))
	e.zones, e.last = nil, nil
	clear(e.zoneIndex)
}

// Period is the times from Earliest to Latest, inclusive. None of them has a monotonic reading.
type Period struct{ Earliest, Latest time.Time }

type timeDecoder struct {
	seconds, nanos, zone packed
	zones                []*time.Location
	entries              *Vector
	dictionary           *Dictionary // made when it is first wanted
	period               *Period
	// The last view starts at row viewed of the chunk, and the next at unviewed.
	viewed, unviewed int
}

func (d *timeDecoder) open(r *reader) {
	d.seconds.open(r)
	d.nanos.open(r)
	d.zone.open(r)
	d.zones, d.dictionary = r.reference().Interface().([]*time.Location), nil
	d.period, d.unviewed = &Period{time.Unix(d.seconds.low, 0), time.Unix(d.seconds.low+int64(d.seconds.span), 1e9-1)}, 0
	if d.seconds.width == 8 || d.period.Latest.Before(d.period.Earliest) { // the least is not recorded, or the times wrap around
		d.period = nil
	}
}

func (d *timeDecoder) read(s strided) {
	seconds := d.seconds.next(s.n)
	nanos := d.nanos.next(s.n)[:len(seconds)]
	if len(d.zones) == 1 && d.zones[0] == time.UTC {
		for i, second := range seconds {
			*(*time.Time)(s.at(i)) = time.Unix(second, nanos[i]).UTC()
		}
		return
	}
	for i, zone := range d.zone.next(s.n)[:len(seconds)] {
		*(*time.Time)(s.at(i)) = time.Unix(seconds[i], nanos[i]).In(d.zones[zone])
	}
}

func (d *timeDecoder) readViewed(s strided) {
	d.seconds.at, d.nanos.at, d.zone.at = d.viewed, d.viewed, d.viewed
	d.read(s)
}

// view offers a dictionary of whole seconds, of which a busy log's chunk has few. Other times it leaves unread until they are wanted.
func (d *timeDecoder) view(v *Vector, n int) bool {
	if len(d.zones) != 1 || d.nanos.span != 0 || !d.seconds.codable() {
		v.Wrap(nil, n)
		v.Period, v.unread, d.viewed, d.unviewed = d.period, d, d.unviewed, d.unviewed+n
		return true
	}
	if d.dictionary == nil {
		if d.entries == nil {
			d.entries = NewVector(v.Type)
		}
		entries := Resize[time.Time](d.entries, int(d.seconds.span)+1)
		for i := range entries {
			entries[i] = time.Unix(d.seconds.low+int64(i), d.nanos.low).In(d.zones[0])
		}
		d.dictionary = &Dictionary{Entries: d.entries}
	}
	v.WrapCodes(d.dictionary, d.seconds.codes(v, n))
	return true
}
