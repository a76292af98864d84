//go:build unix

package paths

import (
	"io/fs"
	"syscall"
)

func identify(_ string, info fs.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is narrower on macOS
}
