package postgres

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/row"
)

var _ drivers.Bundler = Dialect{}

// pagesPerBundle is small, so that the link has work from the start, and a bundle's keys are close to each
// other. But the server may run a filter's subquery again for each bundle.
func pagesPerBundle(filter string) int {
	if strings.Contains(strings.ToUpper(filter), "SELECT") {
		return pagesPerPart
	}
	return 32
}

// Bundles implements [drivers.Bundler].
func (d Dialect) Bundles(ctx context.Context, conn *drivers.Conn, r drivers.BundleRequest) (queries []string, share string, err error) {
	bounds, share, err := cutPages(ctx, conn, r.Table, r.Filter, r.Queries)
	for i := range len(bounds) - 1 {
		queries = append(queries, d.bundleQuery(r, bounds[i], bounds[i+1]))
	}
	return queries, share, err
}

// bundleQuery selects the bundles of a range of pages. Each takes its bases from the first row in its
// pages, and pages without rows give no bundle. Its own names are qualified, since a column of the table would hide them.
func (d Dialect) bundleQuery(r drivers.BundleRequest, from, to int) string {
	step := pagesPerBundle(r.Filter)
	inPages := fmt.Sprintf("ctid >= pg_catalog.format('(%%s,0)', rowdelta_bundle.rowdelta_page)::tid AND "+
		"ctid < pg_catalog.format('(%%s,0)', LEAST(rowdelta_bundle.rowdelta_page + %d, %d))::tid", step, to)
	pieces := []string{r.Digest}
	var bases []string
	for i, c := range r.Columns {
		ref := d.Quote(c.Name)
		if c.Type.Kind == row.Integer {
			bases = append(bases, fmt.Sprintf("coalesce(%s::int8, 0) AS rowdelta_base%d", ref, i))
			ref = fmt.Sprintf("pg_catalog.to_hex(%s::int8 # rowdelta_bases.rowdelta_base%d)", ref, i)
		}
		pieces = append(pieces, bundled(&c, ref))
	}
	return fmt.Sprintf(`SELECT (SELECT pg_catalog.string_agg(%[1]s, ''::bytea) FROM %[2]s WHERE %[3]s AND %[4]s), rowdelta_bases.*
		FROM pg_catalog.generate_series(%[5]d::int8, %[6]d, %[7]d) rowdelta_bundle (rowdelta_page),
		LATERAL (SELECT %[8]s FROM %[2]s WHERE %[3]s LIMIT 1) rowdelta_bases`,
		strings.Join(pieces, " || "), r.Table.From(), inPages, cmp.Or(r.Filter, "true"), from, to-1, step, strings.Join(bases, ", "))
}

// bundled returns a column's value as a bundle has it. The server's texts have no zero byte.
func bundled(c *drivers.Column, ref string) string {
	null, end := bytesLiteral(drivers.BundledNull+"\x00"), bytesLiteral("\x00")
	if c.Type.Kind == row.UUID {
		return fmt.Sprintf("coalesce(%s || pg_catalog.uuid_send(%s), %s)", bytesLiteral(drivers.BundledUUID), ref, null)
	}
	text := "pg_catalog.textsend(pg_catalog.concat(" + ref + ")) || " + end
	if c.NotNull {
		return text
	}
	// IS NULL would also hold for a composite value whose fields are all NULL.
	return fmt.Sprintf("CASE WHEN pg_catalog.num_nulls(%s) = 1 THEN %s ELSE %s END", ref, null, text)
}

func bytesLiteral(bytes string) string { return quoteText(fmt.Sprintf(`\x%x`, bytes)) + "::bytea" }
