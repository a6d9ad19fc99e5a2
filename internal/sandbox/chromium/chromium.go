// Package chromium says how to start a headless browser that can reach loopback only.
package chromium

import (
	"os/exec"
	"time"

	"github.com/chromedp/chromedp"
)

// headlessShell is Chromium without its windows and services, which makes it much cheaper to start and to run.
// Debian's script of that name on PATH will not do, since killing the script leaves the browser running.
const headlessShell = "/usr/lib/chromium/chromium-headless-shell"

// toolbarPages are the features by which Chromium draws its own toolbar with web pages, even when it is headless.
const toolbarPages = "InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI"

// Options chooses the headless shell if it is installed, and else the browser that chromedp finds on PATH or in
// /Applications. It may take startWithin to start. chromedp turns the sandbox off for root alone.
func Options(startWithin time.Duration, more ...chromedp.ExecAllocatorOption) []chromedp.ExecAllocatorOption {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.WSURLReadTimeout(startWithin),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-site-isolation-trials", true), // so that one connection reaches every frame
		chromedp.Flag("disable-features", "site-per-process,IsolateSandboxedIframes,"+toolbarPages),
		chromedp.Flag("disable-component-extensions-with-background-pages", true),
		chromedp.Flag("test-third-party-cookie-phaseout", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	if path, err := exec.LookPath(headlessShell); err == nil {
		options = append(options, chromedp.ExecPath(path))
	}
	return append(options, more...)
}
