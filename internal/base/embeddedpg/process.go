package embeddedpg

import (
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

const (
	fastShutdown      = syscall.SIGINT  // ends sessions and writes a checkpoint
	immediateShutdown = syscall.SIGQUIT // leaves recovery to the next start
	shutdownTimeout   = time.Minute
)

// process is a running child.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // set once exited is closed
}

func launch(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the thread that started the child ends, so this
		// thread must last as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) shutDown() error {
	// Signalling fails only if the process has exited, and then p.err says how.
	_ = p.cmd.Process.Signal(fastShutdown)
	force := time.AfterFunc(shutdownTimeout, func() { _ = p.cmd.Process.Signal(immediateShutdown) })
	defer force.Stop()
	<-p.exited
	return p.err
}
