//go:build !unix

package testdb

import "os/exec"

func dropRoot(*exec.Cmd, string) error { return nil }
