package sqlserver

import (
	"slices"

	"github.com/rowdelta/rowdelta/drivers"
)

// Frame implements [drivers.Scripter]. The script is one batch, which XACT_ABORT ends and rolls
// back at the first error. After a GO, a client would go on outside the transaction.
func (Dialect) Frame(t *drivers.Table, columns []int) drivers.Frame {
	frame := drivers.Frame{Begin: settings + "SET NOCOUNT, XACT_ABORT ON;\nBEGIN TRANSACTION;", End: "COMMIT TRANSACTION;"}
	if slices.ContainsFunc(t.Pick(columns), func(c drivers.Column) bool { return c.Identity }) {
		frame.Begin += "\n" + identityInsert(t.SQL, "ON")
		frame.End = identityInsert(t.SQL, "OFF") + "\n" + frame.End
	}
	return frame
}
