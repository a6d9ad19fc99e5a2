//go:build !linux

package embeddedpg

import (
	"os"
	"syscall"
)

// stopWithParent has no means here. The next start stops a server left behind.
func stopWithParent(*syscall.SysProcAttr) {}

func inheritedPath(dir *os.File) string { return dir.Name() }
