package postgres

import (
	"fmt"

	"github.com/rowdelta/rowdelta/drivers"
)

// Sample implements [drivers.Sampler]. Of a plain table it reads only some pages.
func (Dialect) Sample(t *drivers.Table, fraction float64) (suffix, condition string) {
	// The rows of a page are often alike, so a few rows of many pages say more than whole pages.
	const spread = 8
	if pages := fraction * spread; t.Native == plainTable && pages < 1 {
		return fmt.Sprintf("TABLESAMPLE SYSTEM (%g)", 100*pages), fmt.Sprintf("random() < %g", 1.0/spread)
	}
	return "", fmt.Sprintf("random() < %g", fraction)
}
