package demo

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
)

// testConfig returns a demo's configuration and its output. At the end of the test it checks that the demo left no file behind.
func testConfig(t *testing.T) (Config, *strings.Builder) {
	t.Helper()
	pgtest.SkipIfShort(t)
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Cleanup(func() {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v, %v", left, err)
		}
	})
	out := new(strings.Builder)
	return Config{Out: out, Logger: slog.New(slog.NewTextHandler(t.Output(), nil)), Listen: "127.0.0.1:0", Exit: true}, out
}

// checkStory checks what the demo printed up to the end of its story.
func checkStory(t *testing.T, out string) {
	t.Helper()
	out, _, _ = strings.Cut(out, "Awda is still up")
	told := strings.Split(out, "\nDay ")[1:]
	if len(told) != len(scenes) {
		t.Fatalf("told %d of %d scenes:\n%s", len(told), len(scenes), out)
	}
	for _, scene := range told {
		if !strings.Contains(scene, "✓") || strings.Contains(scene, "✗") {
			t.Errorf("want right outcomes and no wrong one in: %s", scene)
		}
	}
	if !strings.Contains(out, storeName) {
		t.Errorf("no SMS is shown:\n%s", out)
	}
	for line := range strings.SplitSeq(out, "\n") {
		if utf8.RuneCountInString(line) > 100 || strings.Contains(line, "\x1b") {
			t.Errorf("too wide, or coloured off a terminal: %q", line)
		}
	}
}

// checkSuggestions makes each call that the demo suggests at its end.
func checkSuggestions(t *testing.T, out, token string) {
	t.Helper()
	_, out, _ = strings.Cut(out, "AUTH='Authorization: Bearer "+token+"'")
	suggestions := regexp.MustCompile(`(http://\S+)(?: \\\n.* -d '(.*)')?`).FindAllStringSubmatch(out, -1)
	if len(suggestions) == 0 {
		t.Errorf("nothing is suggested:\n%s", out)
	}
	for _, suggestion := range suggestions {
		method, url, body := http.MethodGet, suggestion[1], suggestion[2]
		if body != "" {
			method = http.MethodPost
		}
		request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
		assert.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		reply, err := http.DefaultClient.Do(request)
		assert.NoError(t, err)
		assert.NoError(t, reply.Body.Close())
		assert.Equal(t, method+" "+url, reply.StatusCode, http.StatusOK)
	}
}

func TestWrongOutcomeFailsTheDemo(t *testing.T) {
	config, out := testConfig(t)
	err := run(t.Context(), config, func(settings *app.Config) {
		config.tune(settings)
		settings.UnknownGrace = 5 * time.Hour
	})
	if err == nil || !strings.HasPrefix(err.Error(), "1 of ") {
		t.Errorf("got %v, want one wrong outcome", err)
	}
	if want := "✗ Cart: dispatched, but expected review_required"; !strings.Contains(out.String(), want) {
		t.Errorf("no %q in:\n%s", want, out)
	}
}

func TestBrokenWorldEndsTheStory(t *testing.T) {
	config, _ := testConfig(t)
	err := run(t.Context(), config, func(settings *app.Config) { settings.SallaWebhookSecret = []string{"not Salla's"} })
	if err == nil || !strings.Contains(err.Error(), "got 401") {
		t.Errorf("got %v, want the refusal of the first webhook", err)
	}
}

// interrupter presses Ctrl-C when it reads its cue.
type interrupter struct {
	cue       string
	interrupt func()
}

func (i interrupter) Write(text []byte) (int, error) {
	if strings.Contains(string(text), i.cue) {
		i.interrupt()
	}
	return len(text), nil
}

func TestInterruption(t *testing.T) {
	for name, c := range map[string]struct {
		cue  string
		exit bool
		want error
	}{
		"while starting":        {cue: "Awda"},
		"in mid-story":          {cue: "Day 2"},
		"in mid-story, to exit": {cue: "Day 2", exit: true, want: errInterrupted},
	} {
		t.Run(name, func(t *testing.T) {
			config, _ := testConfig(t)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			config.Out, config.Exit = interrupter{c.cue, interrupt}, c.exit
			if err := Run(ctx, config); !errors.Is(err, c.want) || ctx.Err() == nil {
				t.Errorf("got %v with the context at %v, want %v", err, ctx.Err(), c.want)
			}
		})
	}
}

func TestColour(t *testing.T) {
	device, err := os.Open(os.DevNull) // a character device, as a terminal is
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	t.Setenv("TERM", "xterm")
	for noColor, want := range map[string]string{"": "\x1b[32m✓\x1b[0m", "1": "✓"} {
		t.Setenv("NO_COLOR", noColor)
		if got := newTerminal(device).paint(green, "✓"); got != want {
			t.Errorf("with NO_COLOR=%q got %q, want %q", noColor, got, want)
		}
	}
}
