package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/awda/awda/internal/testkit/pgtest"
)

const processTimeout = 5 * time.Minute

// binaryDir is made and removed by TestMain.
var binaryDir string

// buildBinary builds awda when a test first needs it, and returns its path.
var buildBinary = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(binaryDir, "awda")
	// Without its symbols and debugging data, it links in half the time.
	build := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-ldflags=-s", "-o", binary, ".")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build: %w\n%s", err, output)
	}
	return binary, nil
})

func TestMain(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "awda-binary-"); err != nil {
		log.Fatal(err)
	}
	code := pgtest.Main(m)
	_ = os.RemoveAll(binaryDir)
	os.Exit(code)
}

// process is a running awda.
type process struct {
	t       *testing.T
	command *exec.Cmd
	home    string // also its working and temporary directory
	lines   *bufio.Scanner
	output  strings.Builder // what has been read of stdout and stderr
}

// start runs awda with only these environment variables. Unless they say otherwise, it listens on a free port and
// cannot reach any other service.
func start(t *testing.T, variables []string, args ...string) *process {
	t.Helper()
	pgtest.SkipIfShort(t)
	binary, err := buildBinary()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), processTimeout)
	p := &process{t: t, command: exec.CommandContext(ctx, binary, args...), home: t.TempDir()}
	p.command.Dir = p.home
	p.command.Env = slices.Concat([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "TMPDIR=" + p.home,
		"AWDA_LISTEN=127.0.0.1:0",
	}, unreachableURLs(), variables)
	pipe, err := p.command.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	p.command.Stderr, p.lines = p.command.Stdout, bufio.NewScanner(pipe)
	if err := p.command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		_ = p.command.Wait() // a test that cares has called wantExit
	})
	return p
}

func unreachableURLs() (variables []string) {
	services := []string{"SALLA_API", "SALLA_ACCOUNTS", "UNIFONIC_API", "WHATSAPP_API", "TWILIO_API", "TAQNYAT_API", "RESEND_API"}
	for _, service := range services {
		variables = append(variables, "AWDA_"+service+"_URL=http://127.0.0.1:0")
	}
	return variables
}

// await reads up to a line that matches, and returns the pattern's last group.
func (p *process) await(pattern string) string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for p.lines.Scan() {
		fmt.Fprintln(&p.output, p.lines.Text())
		if match := wanted.FindStringSubmatch(p.lines.Text()); match != nil {
			return match[len(match)-1]
		}
	}
	p.t.Fatalf("it ended before %q:\n%s", pattern, &p.output)
	return ""
}

// url waits until awda serves.
func (p *process) url() string {
	p.t.Helper()
	return p.await(`"msg":"serving","url":"(.+?)"`)
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	if err := p.command.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

// wantExit waits for the end, and returns all the output.
func (p *process) wantExit(success bool) string {
	p.t.Helper()
	for p.lines.Scan() {
		fmt.Fprintln(&p.output, p.lines.Text())
	}
	if err := p.command.Wait(); (err == nil) != success || !p.command.ProcessState.Exited() {
		p.t.Errorf("it ended with %v, want success to be %t:\n%s", p.command.ProcessState, success, &p.output)
	}
	return p.output.String()
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		t.Errorf("%s holds %v, %v; want nothing", dir, entries, err)
	}
}
