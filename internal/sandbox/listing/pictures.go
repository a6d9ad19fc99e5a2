package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"path/filepath"

	"github.com/disintegration/imaging"

	"github.com/awda/awda/shop"
)

// format is what Salla asks of one kind of picture.
type format struct {
	size     image.Point
	maxBytes int // zero if Salla states no limit
}

var (
	logoFormat       = format{size: image.Pt(512, 512)}
	bannerFormat     = format{size: image.Pt(1420, 520), maxBytes: 512_000}
	screenshotFormat = format{size: image.Pt(263, 350)}
	benefitFormat    = format{size: image.Pt(1600, 1600)}
)

// fit scales a picture down to the format's size. It refuses one that would be stretched, blurred or too heavy.
func (f format) fit(picture []byte) ([]byte, error) {
	source, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		return nil, err
	}
	size := source.Bounds().Size()
	if height := (size.Y*f.size.X + size.X/2) / size.X; height != f.size.Y || size.X < f.size.X {
		return nil, fmt.Errorf("%d × %d pixels do not scale down to %d × %d", size.X, size.Y, f.size.X, f.size.Y)
	}
	var fitted bytes.Buffer
	if err := png.Encode(&fitted, imaging.Resize(source, f.size.X, f.size.Y, imaging.Lanczos)); err != nil {
		return nil, err
	}
	if f.maxBytes > 0 && fitted.Len() > f.maxBytes {
		return nil, fmt.Errorf("it weighs %d bytes, and may weigh %d", fitted.Len(), f.maxBytes)
	}
	return fitted.Bytes(), nil
}

// picture is one file of the listing, and how to make it.
type picture struct {
	path     string
	format   format
	language shop.Language
	of       illustrated // zero for the logo
	layout   string      // a template of artwork.html; empty for the console alone
}

func (l listing) pictures() []picture {
	all := []picture{{path: "logo.png", format: logoFormat, layout: "logo"}}
	for _, language := range languages {
		add := func(f format, layout string, each ...illustrated) {
			for _, of := range each {
				path := filepath.Join(string(language), of.Name+".png")
				all = append(all, picture{path: path, format: f, language: language, of: of, layout: layout})
			}
		}
		add(bannerFormat, "banner", l.Banner)
		add(screenshotFormat, "", l.Screenshots...)
		add(benefitFormat, "benefit", l.Benefits...)
	}
	return all
}

// drawPictures returns every picture by its path.
func drawPictures(ctx context.Context, l listing) (map[string][]byte, error) {
	browser, closeBrowser, err := openBrowser(ctx)
	if err != nil {
		return nil, err
	}
	defer closeBrowser()
	files := map[string][]byte{}
	fmt.Println("Running the demo, whose simulated store is in the pictures…")
	err = withDemo(ctx, func(link string) error {
		c, err := openConsole(browser, link)
		if err != nil {
			return err
		}
		for _, p := range l.pictures() {
			fmt.Println("Drawing", p.path)
			if files[p.path], err = p.draw(c); err != nil {
				return fmt.Errorf("%s: %w", p.path, err)
			}
		}
		return nil
	})
	return files, err
}

func (p picture) draw(c console) (drawn []byte, err error) {
	if p.of.Show != "" {
		if drawn, err = c.photograph(p.of.view, p.language); err != nil {
			return nil, err
		}
	}
	if p.layout != "" {
		if drawn, err = p.compose(c.browser, drawn); err != nil {
			return nil, err
		}
	}
	return p.format.fit(drawn)
}
