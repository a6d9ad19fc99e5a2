package embeddedpg

import (
	"os"
	"syscall"
)

func stopWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = fastShutdown }

// inheritedPath names a child's first extra file. By that name another user
// reaches its own directory even below one that is closed to it, such as /root.
func inheritedPath(*os.File) string { return "/proc/self/fd/3" }
