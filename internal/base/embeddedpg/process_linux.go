package embeddedpg

import (
	"os"
	"syscall"
)

func stopWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = fastShutdown }

// inheritedPath returns the path by which a child process reaches the first file that it inherits. Through
// it, PostgreSQL's user can reach its data even under a directory that it may not enter, such as /root.
func inheritedPath(*os.File) string { return "/proc/self/fd/3" }
