package shuffle

import (
	"math"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// Moments folds a numeric leaf into the leaves of Stats: count, sum, mean, standard deviation
// of the population and of a sample, minimum and maximum.
func Moments(t *column.Type) Accumulator {
	count, x := column.TypeFor[int](), column.TypeFor[float64]()
	return Accumulator{
		In:     Schema{t},
		State:  Schema{column.TypeFor[[unsafe.Sizeof(moment{}) / 8]float64]()},
		Result: Schema{count, x, x, x, x, x, x},
		start:  func(a *account, _ bool) accumulator { return &moments{account: a} },
	}
}

// moment has the sum of squared distances from the mean, which unlike a sum of squares keeps its precision.
type moment struct{ count, sum, mean, squares, min, max float64 }

type moments struct {
	account *account
	values  array[moment]
	floats  []float64
}

func (s *moments) reserve(n int, _ []*column.Vector) bool { return s.values.reserve(s.account, n) }
func (s *moments) reset()                                 { s.values.items = s.values.items[:0] }

func (s *moments) state(out []*column.Vector, from, to int) {
	column.Wrap(out[0], s.values.items[from:to])
}

func (s *moments) add(ids, fresh []int32, b *column.Batch, _ bool) error {
	for range fresh {
		s.values.items = append(s.values.items, moment{min: math.Inf(1), max: math.Inf(-1)})
	}
	acc, v := s.values.items, b.Vectors[0]
	if v.Type.Kind == column.Array {
		for i, other := range column.Values[moment](v)[:len(ids)] {
			acc[ids[i]].merge(other)
		}
		return nil
	}
	s.floats = resized(s.floats, len(ids))
	for i := range s.floats {
		s.floats[i] = FloatAt(v.Type.Kind, v.At(i))
	}
	for i, x := range s.floats {
		m := &acc[ids[i]]
		distance := x - m.mean
		m.count++
		m.sum += x
		m.mean += distance / m.count
		m.squares += distance * (x - m.mean)
		m.min, m.max = min(m.min, x), max(m.max, x)
	}
	return nil
}

func (m *moment) merge(other moment) {
	if m.count == 0 {
		*m = other
		return
	}
	count, distance := m.count+other.count, other.mean-m.mean
	m.squares += other.squares + distance*distance*m.count*other.count/count
	m.mean += distance * other.count / count
	m.count, m.sum, m.min, m.max = count, m.sum+other.sum, min(m.min, other.min), max(m.max, other.max)
}

func (s *moments) result(out []*column.Vector, from, to int) error {
	for _, v := range out {
		v.Resize(to - from)
	}
	for i, m := range s.values.items[from:to] {
		*(*int)(out[0].At(i)) = int(m.count)
		for leaf, x := range [...]float64{m.sum, m.sum / m.count, math.Sqrt(m.squares / m.count), math.Sqrt(m.squares / (m.count - 1)), m.min, m.max} {
			*(*float64)(out[1+leaf].At(i)) = x
		}
	}
	return nil
}

// FloatAt returns the number of kind k at p.
func FloatAt(k column.Kind, p unsafe.Pointer) float64 {
	switch {
	case k == column.Int64:
		return float64(*(*int64)(p))
	case k == column.Float64:
		return *(*float64)(p)
	case k == column.Float32:
		return float64(*(*float32)(p))
	case k.Signed():
		return float64(int64(wordAt(k, p) ^ signBit))
	default:
		return float64(wordAt(k, p))
	}
}

// SetFloat stores x at p as a number of type t, converting it as Go does.
func SetFloat(t *column.Type, p unsafe.Pointer, x float64) {
	switch {
	case t.Kind.Float():
		setWord(t, p, floatWord(x))
	case t.Kind.Signed():
		setWord(t, p, uint64(int64(x))^signBit)
	default:
		setWord(t, p, uint64(x))
	}
}

// setWord is the inverse of wordAt.
func setWord(t *column.Type, p unsafe.Pointer, w uint64) {
	if t.Kind.Float() {
		x := math.Float64frombits(w ^ (uint64(int64(^w)>>63) | signBit))
		if w = math.Float64bits(x); t.Kind == column.Float32 {
			w = uint64(math.Float32bits(float32(x)))
		}
	} else if t.Kind.Signed() {
		w ^= signBit
	}
	copy(unsafe.Slice((*byte)(p), t.Size), unsafe.Slice((*byte)(unsafe.Pointer(&w)), 8))
}
