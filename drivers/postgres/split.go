package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/rowdelta/rowdelta/drivers"
)

// pagesPerPart is 8 MB. A smaller part is not worth a connection.
const pagesPerPart = 1024

// Split implements [drivers.Splitter], by ranges of pages.
func (Dialect) Split(ctx context.Context, conn *drivers.Conn, t *drivers.Table, filter string, n int) (parts []string, share string, err error) {
	bounds, share, err := cutPages(ctx, conn, t, filter, n)
	if err != nil || len(bounds) == 0 {
		return []string{""}, "", err
	}
	for i := range len(bounds) - 1 {
		parts = append(parts, fmt.Sprintf("ctid >= '(%d,0)' AND ctid < '(%d,0)'", bounds[i], bounds[i+1]))
	}
	return parts, share, nil
}

// cutPages returns the bounds of up to n ranges of pages that hold all rows of the transaction's snapshot,
// and the statement that shares that. It returns none if the table is small, or best read in another way.
func cutPages(ctx context.Context, conn *drivers.Conn, t *drivers.Table, filter string, n int) (bounds []int, share string, err error) {
	const readsPageRange = 140000 // the first version that reads a range of pages without scanning the table
	var found struct {
		Pages    int    `db:"pages"`
		Version  int    `db:"version"`
		Snapshot string `db:"snapshot"`
		// MayReadCTID is false for an account that has been granted single columns.
		MayReadCTID bool `db:"may_read_ctid"`
	}
	if t.Native != plainTable {
		return nil, "", nil
	}
	err = conn.GetContext(ctx, &found, `SELECT pg_relation_size($1::regclass) / current_setting('block_size')::int AS pages,
		current_setting('server_version_num')::int AS version, pg_export_snapshot() AS snapshot,
		has_table_privilege($1::regclass, 'SELECT') AS may_read_ctid`, t.SQL)
	if err != nil || found.Pages < 2*pagesPerPart || found.Version < readsPageRange || !found.MayReadCTID {
		return nil, "", err
	}
	if indexed, err := usesIndex(ctx, conn, t, filter); indexed || err != nil {
		return nil, "", err // Ranges would also read the pages that the index skips.
	}
	n = min(n, found.Pages/pagesPerPart)
	for i := range n + 1 {
		bounds = append(bounds, i*found.Pages/n)
	}
	return bounds, joinSnapshot(found.Snapshot, everyRead(t.SQL, filter)), nil
}

// usesIndex reports whether the planner would find the rows that pass a filter through an index.
func usesIndex(ctx context.Context, conn *drivers.Conn, t *drivers.Table, filter string) (bool, error) {
	if filter == "" {
		return false, nil
	}
	var plan []string
	err := conn.SelectContext(ctx, &plan, "EXPLAIN SELECT * FROM "+t.SQL+" WHERE "+filter)
	return !strings.Contains(strings.Join(plan, "\n"), "Seq Scan"), err
}
