package files

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

const (
	secondsPerDay = 24 * 60 * 60
	// unixJulianDay is the Julian day number of 1970-01-01.
	unixJulianDay = 2440588
)

// A conversion is the type of a Parquet column, and the function that appends the canonical text of a
// value as a page holds it: numbers in the machine's byte order, and a boolean as one byte.
type conversion struct {
	row.Type
	spell source.Speller // nil for text
}

func logicalType(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func conversionOf(t parquet.Type) (conversion, error) {
	switch logical := logicalType(t).(type) {
	case *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
		return conversion{}, nil
	case *format.UUIDType:
		return conversion{row.Type{Kind: row.UUID}, row.AppendUUID}, checkLength(t, row.UUIDBytes)
	case *format.IntType:
		return integers(int(logical.BitWidth), logical.IsSigned), nil
	case *format.Float16Type:
		return floats(32, func(v []byte) float64 {
			return float64(float16.Frombits(binary.LittleEndian.Uint16(v)).Float32())
		}), checkLength(t, 2)
	case *format.DecimalType:
		return decimals(int(logical.Precision), int(logical.Scale), t.Kind())
	case *format.DateType:
		return times(row.Date, 0, func(v []byte) time.Time { return time.Unix(integer(v)*secondsPerDay, 0) }), nil
	case *format.TimeType:
		return timesInUnit(row.Time, logical.Unit), nil
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return timesInUnit(row.Instant, logical.Unit), nil
		}
		return timesInUnit(row.Timestamp, logical.Unit), nil
	default:
		if converted := t.ConvertedType(); converted != nil && *converted == deprecated.Interval {
			return conversion{spell: appendInterval}, checkLength(t, 12)
		}
		return physical(t.Kind()), nil
	}
}

func checkLength(t parquet.Type, length int) error {
	if t.Kind() != parquet.FixedLenByteArray || t.Length() != length {
		return fmt.Errorf("damaged: a value of type %s must have %d bytes", t, length)
	}
	return nil
}

// appendInterval writes months, days and milliseconds as an ISO 8601 duration, such as P1M2DT3.004S.
func appendInterval(dst, v []byte) []byte {
	part := func(i int) uint32 { return binary.LittleEndian.Uint32(v[4*i:]) }
	return fmt.Appendf(dst, "P%dM%dDT%d.%03dS", part(0), part(1), part(2)/1000, part(2)%1000)
}

func physical(kind parquet.Kind) conversion {
	switch kind {
	case parquet.Boolean:
		return conversion{row.Type{Kind: row.Boolean}, func(dst, v []byte) []byte { return strconv.AppendBool(dst, v[0] != 0) }}
	case parquet.Int32:
		return integers(32, true)
	case parquet.Int64:
		return integers(64, true)
	case parquet.Int96:
		return times(row.Timestamp, row.MaxTimeScale, julianTime)
	case parquet.Float:
		return floats(32, func(v []byte) float64 { return float64(math.Float32frombits(uint32(unsigned(v)))) })
	case parquet.Double:
		return floats(64, func(v []byte) float64 { return math.Float64frombits(unsigned(v)) })
	default:
		return conversion{row.Type{Kind: row.Binary}, row.AppendBinary}
	}
}

// unsigned reads an integer of 32 or 64 bits.
func unsigned(v []byte) uint64 {
	if len(v) == 4 {
		return uint64(binary.NativeEndian.Uint32(v))
	}
	return binary.NativeEndian.Uint64(v)
}

// integer reads a signed one.
func integer(v []byte) int64 {
	if len(v) == 4 {
		return int64(int32(unsigned(v)))
	}
	return int64(unsigned(v))
}

func integers(bits int, signed bool) conversion {
	return conversion{row.Type{Kind: row.Integer, Bits: bits, Unsigned: !signed}, func(dst, v []byte) []byte {
		if signed {
			return strconv.AppendInt(dst, integer(v), 10)
		}
		return strconv.AppendUint(dst, unsigned(v), 10)
	}}
}

func floats(bits int, float func(v []byte) float64) conversion {
	return conversion{row.Type{Kind: row.Float, Bits: bits, NaN: true, Infinite: true}, func(dst, v []byte) []byte {
		return row.AppendFloat(dst, float(v), bits)
	}}
}

func decimals(precision, scale int, kind parquet.Kind) (conversion, error) {
	if scale < 0 || scale > precision || precision > maxDecimalDigits {
		return conversion{}, fmt.Errorf("decimal(%d,%d) is not supported", precision, scale)
	}
	return conversion{row.Type{Kind: row.Decimal, Precision: precision, Scale: scale}, func(dst, v []byte) []byte {
		if kind == parquet.Int32 || kind == parquet.Int64 {
			return placePoint(strconv.AppendInt(dst, integer(v), 10), len(dst), scale)
		}
		return placePoint(appendTwosComplement(dst, v), len(dst), scale)
	}}, nil
}

// appendTwosComplement spells a big-endian integer of any length.
func appendTwosComplement(dst, v []byte) []byte {
	var n int64
	negative := len(v) > 0 && v[0] >= 0x80
	if negative {
		n = -1
	}
	for _, b := range v {
		if n<<8>>8 != n {
			wide := new(big.Int).SetBytes(v)
			if negative {
				wide.Sub(wide, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(v))))
			}
			return wide.Append(dst, 10)
		}
		n = n<<8 | int64(b)
	}
	return strconv.AppendInt(dst, n, 10)
}

// placePoint divides the integer spelled in text[start:] by ten to the power of scale.
func placePoint(text []byte, start, scale int) []byte {
	if scale == 0 {
		return text
	}
	if text[start] == '-' {
		start++
	}
	if missing := scale + 1 - (len(text) - start); missing > 0 {
		text = slices.Insert(text, start, bytes.Repeat([]byte{'0'}, missing)...)
	}
	return slices.Insert(text, len(text)-scale, '.')
}

func times(kind row.Kind, scale int, moment func(v []byte) time.Time) conversion {
	return conversion{row.Type{Kind: kind, Scale: scale, Infinite: kind.Dated()}, func(dst, v []byte) []byte {
		at := moment(v).UTC()
		switch sign := infinitySign(v); {
		case kind == row.Time && at.Unix() == secondsPerDay:
			return append(dst, "24:00:00"...)
		case sign > 0:
			return append(dst, "infinity"...)
		case sign < 0:
			return append(dst, "-infinity"...)
		default:
			return row.AppendTime(dst, at, kind)
		}
	}}
}

// infinitySign returns 1 for the greatest integer and -1 for its negative, which is how DuckDB
// writes infinite dates and timestamps, and else 0.
func infinitySign(v []byte) int64 {
	switch len(v) {
	case 4:
		return integer(v) / math.MaxInt32
	case 8:
		return integer(v) / math.MaxInt64
	default:
		return 0
	}
}

// timesInUnit converts a count of some unit since 1970, or since midnight.
func timesInUnit(kind row.Kind, unit format.TimeUnit) conversion {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return times(kind, 3, func(v []byte) time.Time { return time.UnixMilli(integer(v)) })
	case *format.MicroSeconds:
		return times(kind, 6, func(v []byte) time.Time { return time.UnixMicro(integer(v)) })
	default:
		return times(kind, 9, func(v []byte) time.Time { return time.Unix(0, integer(v)) })
	}
}

// julianTime reads the INT96 of Hive and Spark: the nanoseconds of the day, then the Julian day.
func julianTime(v []byte) time.Time {
	days := integer(v[8:]) - unixJulianDay
	return time.Unix(days*secondsPerDay, int64(unsigned(v[4:8])<<32|unsigned(v[:4])))
}
