// Package spawn runs a world's Awda as real processes, which can be killed and measured.
package spawn

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"strings"
	"syscall"

	"github.com/awda/awda/internal/app"
)

// Build compiles the binary to a path.
func Build(ctx context.Context, path string, flags ...string) error {
	args := append(append([]string{"build", "-buildvcs=false", "-o", path}, flags...), "github.com/awda/awda/cmd/awda")
	if output, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, output)
	}
	return nil
}

// Process is one `awda serve`.
type Process struct {
	command *exec.Cmd
	url     string
	ended   chan struct{}
	err     error
}

// Start runs the binary, and returns once it serves. The process uses the real clock, and its log goes to a writer.
func Start(binary string, settings app.Settings, log io.Writer) (*Process, error) {
	p := &Process{command: exec.CommandContext(context.Background(), binary, "serve"), ended: make(chan struct{})}
	p.command.Env = variables(settings)
	pipe, err := p.command.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(pipe)
	var last string
	for p.url == "" && lines.Scan() {
		var entry struct{ Msg, URL string }
		if last = lines.Text(); json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Msg == "serving" {
			p.url = entry.URL
		}
	}
	go func() {
		defer close(p.ended)
		for lines.Scan() {
			fmt.Fprintln(log, lines.Text())
		}
		p.err = p.command.Wait()
	}()
	if p.url == "" {
		<-p.ended
		return nil, errors.Join(p.err, errors.New(last))
	}
	return p, nil
}

func variables(settings app.Settings) (all []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeOf(settings)) {
		value := reflect.ValueOf(settings).FieldByIndex(field.Index)
		text := fmt.Sprint(value)
		if value.Kind() == reflect.Slice {
			text = strings.ReplaceAll(strings.Trim(text, "[]"), " ", ",")
		}
		if !field.Anonymous && !value.IsZero() {
			all = append(all, field.Tag.Get("env")+"="+text)
		}
	}
	return all
}

// URL returns the address that it listens on.
func (p *Process) URL() string { return p.url }

// Signal sends a signal to the process, and does nothing if the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.command.Process.Signal(signal) }

// Kill ends the process at once, and waits for it.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.ended
}

// Stop asks the process to drain, and waits for it.
func (p *Process) Stop() error {
	p.Signal(syscall.SIGTERM)
	<-p.ended
	return p.err
}

// PeakMemory returns the most memory that the process used, in bytes. The process must have ended.
func (p *Process) PeakMemory() int64 {
	usage, _ := p.command.ProcessState.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}
