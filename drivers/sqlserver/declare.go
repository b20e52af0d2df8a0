package sqlserver

import (
	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/row"
)

// binaryCollation compares UTF-16 code units.
const binaryCollation = "Latin1_General_100_BIN2"

// The server's limits.
const (
	maxKeyBytes   = 900 // of a clustered index
	maxKeyColumns = 32
	maxPrecision  = 38
	maxTimeScale  = 7
)

// The room that a new column leaves where its source sets no limit.
const (
	usualScale     = 10
	usualTimeScale = 6
	// leastKeyBytes is the narrowest that a key column is made for the sake of an index.
	leastKeyBytes = 150
)

// Declare implements [drivers.Catalog].
func (Dialect) Declare(wanted row.Column, key bool, keys int) drivers.Column {
	s, indexable := typeFor(&wanted.Type), keys <= maxKeyColumns
	if key && indexable {
		indexable = fitIndex(&s, maxKeyBytes/max(keys, 1))
	}
	if s.length*s.unitBytes() > maxBytes {
		s.length = 0
	}
	c := s.column()
	c.Name, c.NotNull, c.Unindexable = wanted.Name, wanted.NotNull, key && !indexable
	return c
}

func typeFor(t *row.Type) sqlType {
	timeScale := min(max(t.Scale, usualTimeScale), maxTimeScale)
	switch t.Kind {
	case row.Integer:
		if t.Unsigned && (t.Bits == 0 || t.Bits == 64) {
			return sqlType{name: "decimal", precision: 20}
		}
		return sqlType{name: "bigint"}
	case row.Decimal:
		return decimalFor(t)
	case row.Float:
		if t.Bits == 32 {
			return sqlType{name: "real"}
		}
		return sqlType{name: "float"}
	case row.Boolean:
		return sqlType{name: "bit"}
	case row.Date:
		return sqlType{name: "date"}
	case row.Time:
		return sqlType{name: "time", scale: timeScale}
	case row.Timestamp:
		return sqlType{name: "datetime2", scale: timeScale}
	case row.Instant:
		return sqlType{name: "datetimeoffset", scale: timeScale}
	case row.UUID:
		return sqlType{name: "uniqueidentifier"}
	case row.Binary:
		return sqlType{name: "varbinary", length: t.Length}
	default:
		return textFor(t)
	}
}

func textFor(t *row.Type) sqlType {
	units := t.Length
	if t.Unit == row.Characters {
		units *= 2 // Any of them may be a surrogate pair.
	}
	return sqlType{name: "nvarchar", length: units, collation: binaryCollation}
}

// decimalFor falls back on text for numbers that are known to have more digits than any decimal.
func decimalFor(t *row.Type) sqlType {
	scale := max(t.Scale, 0)
	precision := max(t.Precision-min(t.Scale, 0), scale)
	if t.Precision == 0 {
		precision, scale = max(maxPrecision, t.Length, scale), max(scale, min(usualScale, maxPrecision-t.Length))
	}
	if precision > maxPrecision {
		return textFor(&row.Type{})
	}
	return sqlType{name: "decimal", precision: precision, scale: scale}
}

// fitIndex limits a type of unknown length to its share of an index key, in bytes. It reports
// whether the type is then within that share.
func fitIndex(s *sqlType, share int) bool {
	if s.name != "nvarchar" && s.name != "varbinary" {
		return true
	}
	room := share / s.unitBytes()
	if s.length == 0 && share >= leastKeyBytes {
		s.length = room
	}
	return s.length > 0 && s.length <= room
}
