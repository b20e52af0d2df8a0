package jobs

import (
	"errors"
	"slices"
)

// join returns the faults as one error, each once: many jobs can inherit one bad line.
func join(faults []error) error {
	seen := map[string]bool{}
	return errors.Join(slices.DeleteFunc(faults, func(err error) bool {
		if err == nil || seen[err.Error()] {
			return true
		}
		seen[err.Error()] = true
		return false
	})...)
}
