package op

import (
	"strings"
	"unsafe"
)

// affix is a way in which one string may hold another: as the whole of it, at its start, or at its end.
type affix uint8

const (
	wholly affix = iota
	atStart
	atEnd
)

// test is ==, strings.HasPrefix or strings.HasSuffix. Rows vary in length and in content, so
// against one short string it does without branches, which would be mispredicted.
func (where affix) test(s *Site, sel []int32, f Fork) (n int) {
	a, b := s.a.lanes(), s.b.lanes()
	if where == wholly && a.stride == 0 {
		a, b = b, a
	}
	want := get[string](b, sel[0])
	if b.stride == 0 && a.stride == unsafe.Sizeof(want) && len(sel) >= 4 {
		if n, ok := dealAffixByVector(where, a.data, want, sel, f); ok {
			return n
		}
	}
	switch {
	case b.stride != 0 || len(want) > 16:
	case want == "":
		for k, i := range sel {
			n = f.deal(k, n, i, count(where != wholly)|count(get[string](a, i) == "") != 0)
		}
		return n
	case len(want) >= 8:
		return dealAffix[uint64](where, a, want, sel, f)
	case len(want) >= 4:
		return dealAffix[uint32](where, a, want, sel, f)
	case len(want) >= 2:
		return dealAffix[uint16](where, a, want, sel, f)
	case len(want) == 1:
		return dealAffix[uint8](where, a, want, sel, f)
	}
	for k, i := range sel {
		text, want := get[string](a, i), get[string](b, i)
		if where == atEnd {
			n = f.deal(k, n, i, strings.HasSuffix(text, want))
		} else {
			n = f.deal(k, n, i, (where == atStart || len(text) == len(want)) && strings.HasPrefix(text, want))
		}
	}
	return n
}

// dealAffix takes the lanes a run at a time, in two loops, since one would not fit the processor's registers.
func dealAffix[W uint8 | uint16 | uint32 | uint64](where affix, a lanes, want string, sel []int32, f Fork) (n int) {
	var differences [128]W
	for from := 0; from < len(sel); from += len(differences) {
		run := sel[from:min(from+len(differences), len(sel))]
		differ(differences[:len(run)], where, a, want, run)
		n += dealZeros(differences[:len(run)], run, f.after(from, n))
	}
	return n
}

// differ compares the two words, which may overlap, that cover want. A row of the wrong length has want read in its place.
//
//go:nocheckptr
func differ[W uint8 | uint16 | uint32 | uint64](out []W, where affix, a lanes, want string, sel []int32) {
	standIn, second := unsafe.Pointer(unsafe.StringData(want)), len(want)-int(unsafe.Sizeof(W(0)))
	head, tail := *(*W)(standIn), *(*W)(unsafe.Add(standIn, second))
	mostSpare, skip := uint(count(where != wholly))<<62, -count(where == atEnd)
	for k, i := range sel[:len(out)] {
		text := (*contents)(a.at(i))
		spare := text.len - int(unsafe.Sizeof(W(0))) - second
		misfit := count(uint(spare) > mostSpare)
		p := unsafe.Add(standIn, (int(uintptr(text.data)-uintptr(standIn))+spare&skip)&(misfit-1))
		out[k] = (*(*W)(p) ^ head) | (*(*W)(unsafe.Add(p, second)) ^ tail) | W(misfit)
	}
}

func dealZeros[W uint8 | uint16 | uint32 | uint64](values []W, sel []int32, f Fork) (n int) {
	for k, i := range sel[:len(values)] {
		n = f.deal(k, n, i, values[k] == 0)
	}
	return n
}

// trim is strings.TrimPrefix or TrimSuffix, or with a second result, CutPrefix or CutSuffix.
func (where affix) trim(s *Site, sel []int32) {
	a, b, r := s.binary()
	with, without := s.scratch(len(sel))
	n := where.test(s, sel, Fork{&with[0], &without[0]})
	with, without = with[:n], without[:len(sel)-n]
	for _, i := range with {
		if text, size := get[string](a, i), len(get[string](b, i)); where == atStart {
			set(r, i, text[size:])
		} else {
			set(r, i, text[:len(text)-size])
		}
	}
	copyLanes[string](s, without)
	if len(s.Out) > 1 {
		mark(s.Out[1], with, without)
	}
}
