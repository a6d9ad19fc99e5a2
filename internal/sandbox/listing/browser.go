package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/awda/awda/internal/sandbox/chromium"
)

const (
	patience     = time.Minute
	pollInterval = 50 * time.Millisecond
)

// openBrowser starts a Chromium that can reach loopback only. It ends with stop, or with the context.
func openBrowser(ctx context.Context) (browser context.Context, stop func(), err error) {
	options := chromium.Options(patience,
		chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("disable-lcd-text", true), // its coloured fringes would show in a scaled picture
	)
	allocator, stop := chromedp.NewExecAllocator(ctx, options...)
	browser, _ = chromedp.NewContext(allocator) // stop ends it too
	if err := chromedp.Do(browser); err != nil {
		stop()
		return nil, nil, fmt.Errorf("start Chromium (scripts/setup chromium installs it): %w", err)
	}
	return browser, stop, nil
}

// awaitInFrame waits until a script gives something true in the page's first frame.
func awaitInFrame(browser context.Context, condition string) error {
	ctx, cancel := context.WithTimeout(browser, patience)
	defer cancel()
	for {
		holds, err := evaluateInFrame[bool](ctx, "Boolean("+condition+")")
		if holds {
			return nil
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return fmt.Errorf("wait for %s: %w", condition, errors.Join(err, ctx.Err()))
		}
	}
}

func evaluateInFrame[T any](browser context.Context, script string) (value T, err error) {
	tree, err := chromedp.Call(browser, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return value, err
	}
	if len(tree.FrameTree.ChildFrames) == 0 {
		return value, errors.New("the page has no frame")
	}
	world, err := chromedp.Call(browser, page.CreateIsolatedWorld,
		page.CreateIsolatedWorldParams{FrameID: tree.FrameTree.ChildFrames[0].Frame.ID, WorldName: "listing"})
	if err != nil {
		return value, err
	}
	reply, err := chromedp.Call(browser, runtime.Evaluate, runtime.EvaluateParams{
		Expression: script, ContextID: world.ExecutionContextID, ReturnByValue: new(true),
	})
	if err != nil {
		return value, err
	}
	if reply.ExceptionDetails != nil {
		return value, errors.New(reply.Result.Description)
	}
	err = json.Unmarshal(reply.Result.Value, &value)
	return value, err
}
