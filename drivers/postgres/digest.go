package postgres

import (
	"fmt"
	"slices"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/row"
)

var _ drivers.Digester = Dialect{}

// CanDigest implements [drivers.Digester]. The driver parses a query's timetz, which changes its spelling.
func (Dialect) CanDigest(c *drivers.Column) bool { return c.Type.Kind != row.Opaque || c.Decode == nil }

// DigestsUTF16 implements [drivers.Digester].
func (Dialect) DigestsUTF16() bool { return false }

// Digest implements [drivers.Digester].
func (d Dialect) Digest(columns []drivers.Column, separator, null string) string {
	// The empty text in front puts a separator before the first column too.
	joined, refs := []drivers.Column{{}}, []string{"''"}
	for _, c := range columns {
		ref := d.Quote(c.Name)
		if text := canonicalText(&c, ref); text != "" {
			c, ref = drivers.Column{}, text
		}
		joined, refs = append(joined, c), append(refs, ref)
	}
	text := d.Join(joined, refs, slices.Repeat([]string{null}, len(refs)), separator)
	return fmt.Sprintf("pg_catalog.substr(pg_catalog.sha256(%s), 1, %d)", text, drivers.DigestSize)
}

// canonicalText returns a column's values as canonical text, or nothing if the server prints them so anyway.
func canonicalText(c *drivers.Column, ref string) string {
	switch t := &c.Type; {
	case t.Kind == row.Boolean || t.Kind == row.Text: // The cast spells true in full, and drops the padding of a char(n).
		return ref + "::text"
	case t.Kind == row.Instant:
		return "(" + ref + " AT TIME ZONE 'UTC')::text || '+00'"
	case t.Kind == row.Decimal && t.Precision == 0:
		return fmt.Sprintf("CASE WHEN scale(%[1]s) > 0 THEN rtrim(rtrim(%[1]s::text, '0'), '.') ELSE %[1]s::text END", ref)
	default:
		return ""
	}
}

// Filler implements [drivers.Digester].
func (Dialect) Filler(bytes int) string {
	return fmt.Sprintf("SELECT pg_catalog.repeat(pg_catalog.repeat('x', 64), %d)", bytes/64)
}
