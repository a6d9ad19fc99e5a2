// Package browsertest drives a headless Chromium that can reach loopback only.
package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/awda/awda/internal/sandbox/chromium"
)

const (
	lifetime      = 15 * time.Minute
	timeout       = 2 * time.Minute
	shortestPause = 10 * time.Millisecond
	longestPause  = 200 * time.Millisecond
	windowHeight  = 860
)

// Browser is one tab. Its methods fail the test, and so does any script error or
// breach of a content security policy.
type Browser struct {
	tb  testing.TB
	ctx context.Context

	mu       sync.Mutex
	contexts []*runtime.ExecutionContextDescription // of the living frames, oldest first
	origin   string                                 // of the frame in use; empty for the page
	faults   []string
}

// Open starts a browser. It skips the test under -short, and with AWDA_TEST_BROWSER=0.
func Open(tb testing.TB) *Browser {
	tb.Helper()
	if testing.Short() || os.Getenv("AWDA_TEST_BROWSER") == "0" {
		tb.Skip("it needs a browser")
	}
	ctx, cancel := context.WithTimeout(context.Background(), lifetime)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, chromium.Options(timeout)...)
	tb.Cleanup(cancel)
	b := &Browser{tb: tb}
	b.ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(b.hear))
	tb.Cleanup(cancel)
	if err := chromedp.Do(b.ctx); err != nil {
		tb.Fatalf("start Chromium (scripts/setup chromium installs it): %v", err)
	}
	Call(b, log.Enable, cdp.Empty{})
	tb.Cleanup(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, fault := range b.faults {
			tb.Errorf("in the browser: %s", fault)
		}
	})
	return b
}

func (b *Browser) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch event := event.(type) {
	case *runtime.EventExecutionContextCreated:
		if strings.Contains(string(event.Context.AuxData), `"isDefault":true`) {
			b.contexts = append(b.contexts, event.Context)
		}
	case *runtime.EventExecutionContextDestroyed:
		b.contexts = slices.DeleteFunc(b.contexts, func(c *runtime.ExecutionContextDescription) bool {
			return c.UniqueID == event.ExecutionContextUniqueID
		})
	case *runtime.EventExecutionContextsCleared:
		b.contexts = nil
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, describe(event.ExceptionDetails))
	case *log.EventEntryAdded:
		// A sandboxed preview rightly refuses the scripts that the driver puts into every frame.
		// A frame that is denied downloads says so too, which is for the test to look at.
		entry := event.Entry
		expected := strings.Contains(entry.Text, "about:srcdoc") || strings.Contains(entry.Text, "allow-downloads")
		if entry.Source == "security" && entry.Level == "error" && !expected {
			b.faults = append(b.faults, entry.Text)
		}
	}
}

func describe(exception *runtime.ExceptionDetails) string {
	if exception.Exception != nil {
		return exception.Exception.Description
	}
	return exception.Text
}

func (b *Browser) must(err error) {
	b.tb.Helper()
	if err != nil {
		b.tb.Fatal(err)
	}
}

// Run runs one of chromedp's actions on the page.
func Run[T any](b *Browser, action chromedp.Action[T]) T {
	b.tb.Helper()
	result, err := chromedp.Run(b.ctx, action)
	b.must(err)
	return result
}

// Call gives a command of the DevTools protocol.
func Call[P, R any](b *Browser, command cdp.Command[P, R], params P) R {
	b.tb.Helper()
	result, err := chromedp.Call(b.ctx, command, params)
	b.must(err)
	return result
}

// Go loads a page, and leaves any frame.
func (b *Browser) Go(url string) {
	b.tb.Helper()
	b.Enter("")
	Run(b, chromedp.Navigate(url))
}

// Enter makes later calls act in the outermost frame of an origin or, given "", in the page.
func (b *Browser) Enter(origin string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.origin = origin
}

// Resize sets the window's width.
func (b *Browser) Resize(width int64) {
	b.tb.Helper()
	Run(b, chromedp.EmulateViewport(width, windowHeight))
}

func (b *Browser) evaluate(script string, byValue bool) (*runtime.RemoteObject, error) {
	b.mu.Lock()
	id, found := runtime.ExecutionContextID(0), b.origin == ""
	for _, frame := range b.contexts {
		if !found && frame.Origin == b.origin {
			id, found = frame.ID, true
		}
	}
	b.mu.Unlock()
	if !found {
		return nil, fmt.Errorf("there is no frame of %s", b.origin)
	}
	result, err := chromedp.Call(b.ctx, runtime.Evaluate, runtime.EvaluateParams{
		Expression: script, ContextID: id, ReturnByValue: &byValue, AwaitPromise: new(true), UserGesture: new(true),
	})
	if err == nil && result.ExceptionDetails != nil {
		err = fmt.Errorf("%.200s: %s", script, describe(result.ExceptionDetails))
	}
	return result.Result, err
}

// Eval returns what a script gives.
func Eval[T any](b *Browser, script string) (value T) {
	b.tb.Helper()
	result, err := b.evaluate(script, true)
	b.must(err)
	if len(result.Value) > 0 {
		b.must(json.Unmarshal(result.Value, &value))
	}
	return value
}

// Await waits until a script gives something true, through any change of page. It gives up once a script has failed.
func (b *Browser) Await(condition string) {
	b.tb.Helper()
	for began := time.Now(); ; {
		asked := time.Now()
		result, err := b.evaluate("Boolean("+condition+")", true)
		if err == nil && string(result.Value) == "true" {
			return
		}
		if time.Since(began) > timeout || b.hasFaults() {
			b.tb.Fatalf("waited for %s (%v) on a page that says:\n%s", condition, err, Eval[string](b, `document.body.innerText`))
		}
		// On a busy machine, asking again at once would take the processor from the work that is awaited.
		time.Sleep(min(max(3*time.Since(asked), shortestPause), longestPause))
	}
}

func (b *Browser) hasFaults() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.faults) > 0
}

// Screenshot saves the whole page, or the whole of the frame in use with what is around it, if AWDA_SCREENSHOTS names a folder.
func (b *Browser) Screenshot(name string) {
	b.tb.Helper()
	folder := os.Getenv("AWDA_SCREENSHOTS")
	if folder == "" {
		return
	}
	// A capture beyond the window is shifted on a right-to-left page, so the window grows.
	size := Eval[[2]int64](b, `document.fonts.ready.then(() => [innerWidth, document.documentElement.scrollHeight - innerHeight])`)
	Run(b, chromedp.EmulateViewport(size[0], windowHeight+size[1]))
	b.must(os.WriteFile(filepath.Join(folder, name+".png"), Run(b, chromedp.CaptureScreenshot()), 0o600))
	b.Resize(size[0])
}
