package mysql_test

import (
	"testing"

	"github.com/rowdelta/rowdelta/row"
)

func TestAQueryIsNotCutShort(t *testing.T) {
	s := newMariaDB(t, `CREATE VIEW t AS WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 2000)
		SELECT COUNT(*) AS found, LENGTH(GROUP_CONCAT(REPEAT('x', 1000) SEPARATOR '')) AS size FROM r`)
	wantRows(t, scan(t, s.load()), row.Row{row.OfInt(2000), row.OfInt(2_000_000)})
}
