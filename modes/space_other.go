//go:build !(linux || darwin || freebsd)

package modes

func freeSpace(string) (bytes uint64, known bool) { return 0, false }
