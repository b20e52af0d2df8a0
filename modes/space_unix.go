//go:build linux || darwin || freebsd

package modes

import "syscall"

func freeSpace(dir string) (bytes uint64, known bool) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(dir, &stat)
	return uint64(stat.Bavail) * uint64(stat.Bsize), err == nil //nolint:unconvert // The types differ by system.
}
