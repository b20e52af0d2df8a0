package bench

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/rowdelta/rowdelta/row"
)

// A shape is a table and the values of its rows. Its first columns are the key, and its last one changes.
type shape struct {
	name    string
	keys    int
	columns []column
	// thinning divides the number of rows, so that a wide table is about as big as the others.
	thinning int
}

type column struct {
	name, declared string
	kind           row.Kind
	// value spells the column for a number: the row's in a key, else a random one. Empty is NULL.
	value func(n uint64) string
}

func random(n, salt uint64) uint64 {
	return xxh3.HashStringSeed(strconv.FormatUint(n, 36), salt) >> 1
}

func numbered(format string, distinct uint64) func(uint64) string {
	return func(n uint64) string { return fmt.Sprintf(format, n%distinct) }
}

func text(name, format string, distinct uint64) column {
	return column{name, "varchar(60)", row.Text, numbered(format, distinct)}
}

func integer(name string, distinct uint64) column {
	return column{name, "bigint", row.Integer, numbered("%d", distinct)}
}

func moment(name, declared string, kind row.Kind, layout, suffix string) column {
	const since, span = 946684800, 800_000_000
	return column{name, declared, kind, func(n uint64) string { return time.Unix(int64(since+n%span), 0).UTC().Format(layout) + suffix }}
}

func float(name string) column {
	return column{name, "double precision", row.Float, func(n uint64) string { return strconv.FormatFloat(float64(n%1e9)/7001, 'g', -1, 64) }}
}

func sometimesNull(c column) column {
	value := c.value
	c.value = func(n uint64) string {
		if n%7 == 0 {
			return ""
		}
		return value(n)
	}
	return c
}

const unlimited = 1 << 40

var (
	id     = integer("id", unlimited)
	amount = column{"amount", "decimal(12,2)", row.Decimal, func(n uint64) string { return fmt.Sprintf("%d.%02d", n/100%100_000, n%100) }}
	opened = moment("opened", "date", row.Date, time.DateOnly, "")

	customers = shape{"customers", 1, []column{
		id, text("given", "Given%d", 4000), text("family", "Family%d", 60_000), text("mail", "someone%d@example.org", 1e7),
		text("street", "%d Long Road, Flat 2", 30_000), text("town", "Town%d", 2500),
		{"region", "char(3)", row.Text, numbered("R%02d", 40)}, sometimesNull(text("phone", "+44-20-%d", 1e8)),
		opened, moment("seen", "timestamp", row.Timestamp, time.DateTime, ""),
		{"active", "boolean", row.Boolean, numbered("%d", 2)}, amount,
	}, 1}

	otherShapes = []shape{
		{"text-key", 1, []column{text("sku", "SKU/%x/eu", unlimited), text("label", "Étiquette %d", 1e6), integer("stock", 5000), opened, amount}, 1},
		{"composite-key", 3, []column{
			text("site", "site-%d", 97), integer("line", 1009), integer("serial", unlimited), sometimesNull(text("batch", "B%d", 1e5)), opened, amount,
		}, 1},
		{"uuid-key", 1, []column{
			{"uid", "uuid", row.UUID, func(n uint64) string {
				digits := fmt.Sprintf("%016x%016x", random(n, 0)<<1, n)
				return digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" + digits[20:]
			}},
			text("owner", "owner%d", 1e6), opened, amount,
		}, 1},
		{"2-columns", 1, []column{id, amount}, 1},
		{"200-columns", 1, wideColumns(), 10},
		{"long-text", 1, []column{id, {"notes", "text", row.Text, func(n uint64) string {
			return strings.Repeat(fmt.Sprintf("She said \"%d\", and left.\nA second line, with a comma. ", n%1e6), int(4+n%20))
		}}, amount}, 5},
		{"floats", 1, []column{id, float("a"), float("b"), float("c"), float("d"), float("e"), amount}, 1},
		{"zoned-times", 1, []column{
			id, moment("began", "timestamptz", row.Instant, "2006-01-02T15:04:05", "+02:00"),
			moment("ended", "timestamptz", row.Instant, time.DateTime, ".25-05"), amount,
		}, 1},
	}
)

func wideColumns() []column {
	columns := []column{id}
	for i := range 99 {
		columns = append(columns, integer(fmt.Sprint("n", i), 1e5), sometimesNull(text(fmt.Sprint("t", i), "v%d", 1e4)))
	}
	return append(columns, amount)
}

// names spells some columns, each by a format that may use its name more than once.
func names(columns []column, format, separator string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = fmt.Sprintf(format, c.name)
	}
	return strings.Join(parts, separator)
}

func (s shape) key() []column    { return s.columns[:s.keys] }
func (s shape) values() []column { return s.columns[s.keys:] }

func (s shape) definitions(engine string) string {
	parts := make([]string, len(s.columns))
	for i, c := range s.columns {
		if parts[i] = c.name + " " + c.declared; engine == "mysql" && c.kind == row.Timestamp {
			parts[i] = c.name + " datetime"
		}
	}
	return strings.Join(parts, ", ")
}
