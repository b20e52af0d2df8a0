// Package shards tests the steps of a sharded load on real engines, without Temporal.
package shards
