package parquetfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gospark/gospark/rdd/format/field"
)

// meaning is what the values of a Parquet column stand for.
type meaning uint8

const (
	null meaning = iota
	boolean
	signed
	unsigned
	float
	half // a float of 16 bits
	decimal
	text
	document // JSON
	uuid
	instant // a timestamp or a date
	clock   // a time of day
	interval
)

// leaf describes the values of a Parquet column.
type leaf struct {
	meaning  meaning
	physical parquet.Kind
	bits     int            // of an integer or float
	scale    int            // of a decimal
	unit     time.Duration  // of an instant or clock
	zone     *time.Location // of an instant that is a reading of a wall clock, or nil
}

// leafOf describes a column of type t. Timestamps that are not in UTC, and dates, are taken to be in zone.
func leafOf(t parquet.Type, zone *time.Location) leaf {
	l := leaf{physical: t.Kind(), bits: t.Length()}
	switch l.physical {
	case parquet.Boolean:
		l.meaning = boolean
	case parquet.Int32, parquet.Int64:
		l.meaning = signed
	case parquet.Int96:
		l.meaning = instant
	case parquet.Float, parquet.Double:
		l.meaning = float
	case parquet.ByteArray, parquet.FixedLenByteArray:
		l.meaning = text
	}
	if converted := t.ConvertedType(); converted != nil && *converted == deprecated.Interval {
		l.meaning = interval
	}
	if t.LogicalType() == nil {
		return l
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.IntType:
		if l.bits = int(logical.BitWidth); !logical.IsSigned {
			l.meaning = unsigned
		}
	case *format.DecimalType:
		l.meaning, l.scale = decimal, int(logical.Scale)
	case *format.Float16Type:
		l.meaning = half
	case *format.JsonType:
		l.meaning = document
	case *format.UUIDType:
		l.meaning = uuid
	case *format.DateType:
		l.meaning, l.unit, l.zone = instant, 24*time.Hour, zone
	case *format.TimeType:
		l.meaning, l.unit = clock, logical.Unit.Value.Duration()
	case *format.TimestampType:
		if l.meaning, l.unit = instant, logical.Unit.Value.Duration(); !logical.IsAdjustedToUTC {
			l.zone = zone
		}
	}
	return l
}

// goType names the type that holds the column's values.
func (l leaf) goType() string {
	switch {
	case l.meaning == boolean:
		return "bool"
	case l.meaning == unsigned && l.bits == 64:
		return "uint64"
	case l.meaning == signed, l.meaning == unsigned, l.meaning == decimal && l.scale == 0:
		return "int"
	case l.meaning == half, l.meaning == float && l.bits == 32:
		return "float32"
	case l.meaning == float, l.meaning == decimal:
		return "float64"
	case l.meaning == document:
		return "any"
	case l.meaning == instant:
		return "time.Time"
	case l.meaning == clock:
		return "time.Duration"
	}
	return "string"
}

// time converts a count of the column's units since 1970.
func (l leaf) time(n int64) time.Time {
	var t time.Time
	switch l.unit {
	case time.Nanosecond:
		t = time.Unix(0, n)
	case time.Microsecond:
		t = time.UnixMicro(n)
	case time.Millisecond:
		t = time.UnixMilli(n)
	default:
		t = time.Unix(n*int64(l.unit/time.Second), 0)
	}
	if t = t.UTC(); l.zone == nil || l.zone == time.UTC {
		return t
	}
	hour, minute, second := t.Clock()
	year, month, day := t.Date()
	return time.Date(year, month, day, hour, minute, second, t.Nanosecond(), l.zone)
}

// julianTime converts the timestamps of Impala and Spark: nanoseconds of the day, then a Julian day.
func julianTime(v deprecated.Int96) time.Time {
	const unixEpochDay = 2440588
	return time.Unix((int64(v[2])-unixEpochDay)*24*60*60, int64(v[1])<<32|int64(v[0])).UTC()
}

// appendValue spells a value that is not null, and says what kind of text that is.
func (l leaf) appendValue(dst []byte, v parquet.Value) ([]byte, field.Kind) {
	n := v.Int64()
	if l.physical == parquet.Int32 {
		n = int64(v.Int32())
	}
	switch l.meaning {
	case boolean:
		return strconv.AppendBool(dst, v.Boolean()), field.Boolean
	case signed:
		return strconv.AppendInt(dst, n, 10), field.Number
	case unsigned:
		return strconv.AppendUint(dst, uint64(n)&(1<<max(l.bits, 32)-1), 10), field.Number
	case float:
		if l.bits == 32 {
			return appendFloat(dst, float64(v.Float()), 32)
		}
		return appendFloat(dst, v.Double(), 64)
	case half:
		return appendFloat(dst, widenHalf(binary.LittleEndian.Uint16(v.ByteArray())), 64)
	case decimal:
		if l.physical == parquet.Int32 || l.physical == parquet.Int64 {
			return appendDecimal(dst, strconv.FormatInt(n, 10), l.scale), field.Number
		}
		return appendDecimal(dst, twosComplement(v.ByteArray()).String(), l.scale), field.Number
	case uuid:
		b := v.ByteArray()
		return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]), field.Text
	case instant:
		if l.physical == parquet.Int96 {
			return julianTime(v.Int96()).AppendFormat(dst, time.RFC3339Nano), field.Text
		}
		if l.unit > time.Second {
			return l.time(n).AppendFormat(dst, time.DateOnly), field.Text
		}
		return l.time(n).AppendFormat(dst, time.RFC3339Nano), field.Text
	case clock:
		return time.Time{}.Add(time.Duration(n)*l.unit).AppendFormat(dst, "15:04:05.999999999"), field.Text
	case interval:
		return appendInterval(dst, v.ByteArray()), field.Text
	}
	return append(dst, v.ByteArray()...), field.Text
}

func appendFloat(dst []byte, f float64, bits int) ([]byte, field.Kind) {
	dst = strconv.AppendFloat(dst, f, 'g', -1, bits)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return dst, field.Text
	}
	return dst, field.Number
}

// widenHalf converts an IEEE 754 float of a sign, five bits of exponent and ten of fraction.
func widenHalf(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func twosComplement(bigEndian []byte) *big.Int {
	n := new(big.Int).SetBytes(bigEndian)
	if len(bigEndian) > 0 && bigEndian[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bigEndian))))
	}
	return n
}

func appendDecimal(dst []byte, unscaled string, scale int) []byte {
	digits, negative := strings.CutPrefix(unscaled, "-")
	if negative {
		dst = append(dst, '-')
	}
	if scale <= 0 {
		return append(dst, digits...)
	}
	digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
	return append(append(append(dst, digits[:len(digits)-scale]...), '.'), digits[len(digits)-scale:]...)
}

// appendInterval spells months, days and milliseconds. With months it is no duration, and a duration field rejects it.
func appendInterval(dst, b []byte) []byte {
	months, days, millis := binary.LittleEndian.Uint32(b), binary.LittleEndian.Uint32(b[4:]), binary.LittleEndian.Uint32(b[8:])
	if months > 0 {
		dst = fmt.Appendf(dst, "%d months ", months)
	}
	if days > 0 {
		dst = fmt.Appendf(dst, "%dd", days)
	}
	return append(dst, (time.Duration(millis) * time.Millisecond).String()...)
}
