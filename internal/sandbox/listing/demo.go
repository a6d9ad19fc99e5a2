package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"regexp"
	"strings"

	"github.com/awda/awda/internal/sandbox/demo"
)

// consoleLink is the link that the demo prints once its month is over. It opens the console in the stand-in dashboard.
var consoleLink = regexp.MustCompile(`http://\S+/console\b`)

// withDemo runs the demo for as long as use takes.
func withDemo(ctx context.Context, use func(consoleURL string) error) (err error) {
	ctx, stop := context.WithCancel(ctx)
	printed, out := io.Pipe()
	ended := make(chan error)
	go func() {
		logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
		err := demo.Run(ctx, demo.Config{Out: out, Logger: logger, Listen: "127.0.0.1:0"})
		_ = out.Close() // closing a pipe cannot fail
		ended <- err
	}()
	defer func() {
		stop()
		err = errors.Join(err, <-ended)
	}()

	link := findLink(printed)
	_ = printed.Close() // so that the demo does not wait for the rest to be read
	if link == "" {
		return errors.New("the demo printed no link to the console")
	}
	return use(link)
}

func findLink(printed io.Reader) string {
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if link := consoleLink.FindString(lines.Text()); link != "" {
			return link
		}
		if strings.Contains(lines.Text(), "Ctrl-C") { // the demo's last line
			break
		}
	}
	return ""
}
