// Package integration holds the tests that run whole jobs on real engines. See package testdb for
// where the servers come from.
package integration
