// Package property plays random loads on real engines, and compares each with a naive model.
//
// The default run is seeded and quick. For a long one:
//
//	go test ./integration/property -timeout 0 -cases 2000 -rapid.seed 0
package property
