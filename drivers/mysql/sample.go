package mysql

import (
	"fmt"

	"github.com/rowdelta/rowdelta/drivers"
)

// Sample implements [drivers.Sampler]. The server still reads every key, but sorts few.
func (Dialect) Sample(_ *drivers.Table, fraction float64) (suffix, condition string) {
	return "", fmt.Sprintf("RAND() < %g", fraction)
}
