// Package bench times whole jobs beside hand-written SQL. docs/performance.md has the method and
// the figures.
//
//	go test ./bench -bench . -benchtime 1x -timeout 0
package bench
