package postgres

import (
	"fmt"

	"github.com/rowdelta/rowdelta/drivers"
)

// Sample implements [drivers.Sampler]. Of a plain table it reads only some pages.
func (Dialect) Sample(t *drivers.Table, fraction float64) (suffix, condition string) {
	if t.Native == plainTable {
		return fmt.Sprintf("TABLESAMPLE SYSTEM (%g)", 100*fraction), ""
	}
	return "", fmt.Sprintf("random() < %g", fraction)
}
