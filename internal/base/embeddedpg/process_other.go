//go:build !linux

package embeddedpg

import (
	"os"
	"syscall"
)

// stopWithParent does nothing, since only Linux has a parent-death signal. The next start stops a server that was left behind.
func stopWithParent(*syscall.SysProcAttr) {}

func inheritedPath(dir *os.File) string { return dir.Name() }
