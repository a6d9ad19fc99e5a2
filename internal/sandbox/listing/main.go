// Listing writes what Salla's app store asks of an app and can be made without a live store: the texts, the logo, the
// banner, and pictures of the console in the demo. It is a program of its own so that awda carries no browser driver.
//
// Run it from the repository's root, where it finds the console's logo and fonts.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/alecthomas/kong"
)

type command struct {
	Out string `default:"listing" help:"The folder to write into."`
	host
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var c command
	parsed := kong.Parse(&c, kong.Name("listing"), kong.Description("Write the texts and pictures for Salla's app store."))
	parsed.FatalIfErrorf(c.run(ctx))
}

// run writes nothing until every text and picture has passed its limits.
func (c command) run(ctx context.Context) error {
	l, err := loadListing(c.host)
	if err != nil {
		return err
	}
	sheet, err := l.sheet()
	if err != nil {
		return err
	}
	files, err := drawPictures(ctx, l)
	if err != nil {
		return err
	}
	files[sheetName] = sheet
	for name, content := range files {
		path := filepath.Join(c.Out, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	fmt.Printf("Wrote %s and %d pictures. You must still supply:\n", filepath.Join(c.Out, sheetName), len(files)-1)
	for _, missing := range l.Missing() {
		fmt.Println("  -", missing)
	}
	return nil
}
