package op

import (
	"strconv"

	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/scan"
)

func numberFunction(name string) *Op {
	switch name {
	case "strconv.Atoi", "strconv.ParseInt", "strconv.ParseFloat":
		return ParseNumber(name, true)
	case "strconv.Itoa":
		return build1(name, 0, short, func(buf []byte, n int64) []byte { return strconv.AppendInt(buf, n, 10) })
	}
	return mathFunction(name)
}

// ParseNumber is strconv.Atoi, ParseInt or ParseFloat, by name. Unless its error is read,
// beyond being compared with nil, text that is plainly no number gets one that costs nothing.
func ParseNumber(name string, errorIsRead bool) *Op {
	o := &Op{Name: name, Flags: Costly, Out: []Class{Int, Interface}}
	if !errorIsRead {
		o.Name += " quietly"
	}
	if name == "strconv.ParseFloat" {
		o.Out[0], o.Run = Float, func(s *Site, sel []int32) { parseFloat(s, sel, errorIsRead) }
	} else {
		o.Run = func(s *Site, sel []int32) { parseInt(s, sel, errorIsRead) }
	}
	return o
}

func parseInt(s *Site, sel []int32, errorIsRead bool) {
	a, r := s.unary()
	errs, atoi := s.Out[1].lanes(), len(s.In) == 1
	if atoi || isFixedAt(s.b, 10) && isFixedAt(s.In[2], 64) {
		sel = parseShort[int64](s, sel)
	}
	for _, i := range sel {
		text, base, bits := get[string](a, i), 10, 64
		if !atoi {
			base, bits = get[int](s.b.lanes(), i), get[int](s.In[2].lanes(), i)
		}
		n, ok := field.QuickInt(text)
		var err error
		switch {
		case ok && base == 10 && (bits == 64 || bits == 0):
			set(r, i, n)
		case !errorIsRead && base == 10 && (text == "" || text[0] > '9' || len(text) < 3 && text[len(text)-1]-'0' > 9):
			set(r, i, 0)
			err = strconv.ErrSyntax
		case atoi:
			*(*int)(r.at(i)), err = strconv.Atoi(text)
		default:
			*(*int64)(r.at(i)), err = strconv.ParseInt(text, base, bits)
		}
		set(errs, i, err)
	}
}

func parseFloat(s *Site, sel []int32, errorIsRead bool) {
	a, b, r := s.binary()
	errs := s.Out[1].lanes()
	if isFixedAt(s.b, 64) {
		sel = parseShort[float64](s, sel)
	}
	for _, i := range sel {
		text, bits := get[string](a, i), get[int](b, i)
		var err error
		x, ok := field.QuickFloat(text, '.')
		switch {
		case ok && bits == 64:
		case !errorIsRead && (text == "" || text == "-"):
			x, err = 0, strconv.ErrSyntax
		default:
			x, err = strconv.ParseFloat(text, bits)
		}
		set(r, i, x)
		set(errs, i, err)
	}
}

func isFixedAt(r *Reg, n int) bool { return r.Stride == 0 && *(*int)(r.Data) == n }

// parseShort reads the lanes that hold up to eight digits, and returns the others. It takes them
// as a word, since the end of a loop would be mispredicted.
//
//go:nocheckptr
//go:norace
func parseShort[T int64 | float64](s *Site, sel []int32) (others []int32) {
	a, r := s.unary()
	errs := s.Out[1].lanes()
	others, _ = s.scratch(len(sel))
	n := 0
	for _, i := range sel {
		text := (*contents)(a.at(i))
		if uint(text.len-1) < 8 && scan.WithinPage(text.data, 8) {
			digits := (*(*uint64)(text.data) ^ ones*'0') << (uint(64-8*text.len) & 63)
			if (digits|(digits+ones*6))&(ones*0xf0) == 0 {
				digits = (digits * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
				digits = (digits * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
				*(*T)(r.at(i)) = T(int64(digits * (10000<<32 + 1) >> 32))
				if failure := (*Words)(errs.at(i)); failure.Type != nil {
					*failure = Words{}
				}
				continue
			}
		}
		others[n] = i
		n++
	}
	return others[:n]
}
