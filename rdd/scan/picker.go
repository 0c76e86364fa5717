package scan

import (
	"math"
	"slices"
)

// A Picker takes the same few fields from many rows, without building the
// others. It holds scratch space, so it serves one goroutine.
type Picker struct {
	sep      *Separator
	want     []int
	countTo  int
	ordinals []int // the marks that bound the wanted fields; nil if marks cannot serve
	stop     int
	marks    []int
	fields   []string
}

// NewPicker returns a Picker of the fields numbered in want, from 0; -1 is the
// last field, -2 the one before. Rows are read only far enough to count
// countTo fields, or to the greatest wanted: math.MaxInt counts them all.
func NewPicker(sep *Separator, want []int, countTo int) *Picker {
	const endless = math.MaxInt / 4
	p := &Picker{sep: sep, want: slices.Clone(want), countTo: min(countTo, endless)}
	var ordinals []int
	for _, n := range want {
		switch n = min(n, endless); {
		case n < 0:
			p.countTo = endless
		case sep.spaces != nil:
			ordinals = append(ordinals, 2*n, 2*n+1)
		default:
			ordinals = append(ordinals, max(n-1, 0), n)
		}
		p.countTo = max(p.countTo, n+1)
	}
	if sep.markable() && !slices.ContainsFunc(want, func(n int) bool { return n < 0 || n > endless }) {
		slices.Sort(ordinals)
		p.ordinals = append(slices.Compact(ordinals), math.MaxInt)
		if p.stop = p.countTo; sep.spaces != nil {
			p.stop *= 2
		}
	}
	return p
}

// Pick sets out[k][i] to field want[k] of rows[i], or to "" if there is none.
// It sets counts[i] to the number of fields in rows[i]; a number past both
// countTo and the wanted fields may be too small, but is still past them.
func (p *Picker) Pick(rows []string, out [][]string, counts []int) {
	if p.ordinals == nil {
		p.pickFromAll(rows, out, counts)
		return
	}
	// A run's marks stay in the first-level cache, and no call into assembly is long.
	const run = 256
	stride := len(p.ordinals)
	if p.marks == nil {
		p.marks = make([]int, run*stride)
	}
	for base := 0; base < len(rows); base += run {
		part := rows[base:min(len(rows), base+run)]
		p.sep.marks(p.marks, part, p.ordinals, p.stop)
		for k, n := range p.want {
			p.cut(out[k][base:], part, n)
		}
		p.count(part, base, out, counts)
	}
}

// cut sets out to field n of rows, whose marks have been found.
func (p *Picker) cut(out, rows []string, n int) {
	out = out[:len(rows)]
	marks, stride := p.marks, len(p.ordinals)
	switch {
	case p.sep.spaces != nil:
		at := slices.Index(p.ordinals, 2*n)
		for i, row := range rows {
			out[i] = row[marks[at]:marks[at+1]]
			at += stride
		}
	case n >= p.sep.limit:
		clear(out)
	case n == 0 && p.sep.limit == 1:
		copy(out, rows)
	case n == 0:
		for i, row := range rows {
			out[i] = row[:marks[i*stride]]
		}
	case n == p.sep.limit-1:
		at := slices.Index(p.ordinals, n-1)
		for i, row := range rows {
			out[i] = row[min(marks[at]+1, len(row)):]
			at += stride
		}
	default:
		at := slices.Index(p.ordinals, n-1)
		for i, row := range rows {
			end := marks[at+1]
			out[i] = row[min(marks[at]+1, end):end]
			at += stride
		}
	}
}

// count fills counts from the marks of rows, and redoes the rows that have white space outside ASCII.
func (p *Picker) count(rows []string, base int, out [][]string, counts []int) {
	marks, stride := p.marks, len(p.ordinals)
	part := counts[base:][:len(rows)]
	if p.sep.spaces == nil {
		for i := range part {
			part[i] = min(marks[i*stride+stride-1]+1, p.sep.limit)
		}
		return
	}
	for i := range part {
		found := marks[i*stride+stride-1]
		if part[i] = (found + 1) >> 1; found < 0 {
			var ok bool
			if part[i], ok = p.sep.fieldCount(rows[i], found); !ok {
				p.pickSlowly(rows[i], base+i, out, counts)
			}
		}
	}
}

// pickFromAll serves where the wanted marks cannot be named beforehand, as those of the last field cannot.
func (p *Picker) pickFromAll(rows []string, out [][]string, counts []int) {
	var scratch [2048]uint32
	for i := 0; i < len(rows); {
		end, marks := i+p.sep.allMarks(scratch[:], counts[i:], rows[i:]), scratch[:]
		if end == i {
			p.pickSlowly(rows[i], i, out, counts)
			i++
		}
		for ; i < end; i++ {
			row, found := rows[i], max(counts[i], ^counts[i])
			count, ok := p.sep.fieldCount(row, counts[i])
			for k, n := range p.want {
				if n < 0 {
					n += count
				}
				switch {
				case n < 0 || n >= count:
					out[k][i] = ""
				case p.sep.spaces != nil:
					out[k][i] = row[marks[2*n]:marks[2*n+1]]
				case n == 0:
					out[k][i] = row[:marks[0]]
				default:
					out[k][i] = row[int(marks[n-1])+len(p.sep.text) : marks[n]]
				}
			}
			if counts[i], marks = count, marks[found+1:]; !ok {
				p.pickSlowly(row, i, out, counts)
			}
		}
	}
}

func (p *Picker) pickSlowly(row string, i int, out [][]string, counts []int) {
	p.fields = p.sep.appendSlowly(p.fields[:0], row, p.countTo)
	counts[i] = len(p.fields)
	for k, n := range p.want {
		if n < 0 {
			n += len(p.fields)
		}
		if out[k][i] = ""; n >= 0 && n < len(p.fields) {
			out[k][i] = p.fields[n]
		}
	}
}
