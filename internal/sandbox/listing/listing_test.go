package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func load(t *testing.T, h host) listing {
	t.Helper()
	l, err := loadListing(h)
	assert.NoError(t, err)
	return l
}

func wantProblem(t *testing.T, what string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("%s: got %v, want %q", what, err, want)
	}
}

func TestTextsAreHeldToTheirLimits(t *testing.T) {
	letters := func(n int) string { return strings.Repeat("ع", n) } // of two bytes each
	for name, c := range map[string]struct {
		change func(*listing)
		want   string
	}{
		"as they are":          {func(*listing) {}, ""},
		"the shortest allowed": {func(l *listing) { l.Short[shop.Arabic] = letters(50) }, ""},
		"the longest allowed":  {func(l *listing) { l.Short[shop.Arabic] = letters(200) }, ""},
		"too short":            {func(l *listing) { l.Short[shop.Arabic] = letters(49) }, "the short description (ar) has 49"},
		"too long":             {func(l *listing) { l.Short[shop.English] = letters(201) }, "the short description (en) has 201"},
		"a long name":          {func(l *listing) { l.Name[shop.Arabic] = letters(31) }, "the name (ar) has 31"},
		"no description":       {func(l *listing) { l.Description = nil }, "the description (ar) has 0"},
		"short instructions":   {func(l *listing) { l.Instructions[shop.English] = letters(29) }, "instructions (en) has 29"},
		"long instructions":    {func(l *listing) { l.Instructions[shop.English] = letters(1001) }, "instructions (en) has 1001"},
		"half a caption":       {func(l *listing) { delete(l.Screenshots[0].Text, shop.English) }, "the caption of screenshot-1"},
		"a long title":         {func(l *listing) { l.Benefits[2].Title[shop.Arabic] = letters(31) }, "the title of benefit-3"},
		"a long benefit":       {func(l *listing) { l.Benefits[0].Text[shop.Arabic] = letters(256) }, "the text of benefit-1"},
		"two screenshots":      {func(l *listing) { l.Screenshots = l.Screenshots[:2] }, "3 screenshots or more"},
		"two benefits":         {func(l *listing) { l.Benefits = l.Benefits[:2] }, "3 benefits"},
	} {
		l := load(t, host{})
		c.change(&l)
		wantProblem(t, name, l.check(), c.want)
	}
}

func TestPicturesAreHeldToTheirFormats(t *testing.T) {
	for name, c := range map[string]struct {
		format format
		drawn  image.Point
		want   string
	}{
		"a phone's frame": {screenshotFormat, load(t, host{}).Screenshots[0].Frame, ""},
		"the very size":   {screenshotFormat, image.Pt(263, 350), ""},
		"another shape":   {screenshotFormat, image.Pt(375, 375), "do not scale down"},
		"too small":       {logoFormat, image.Pt(249, 249), "do not scale down"},
		"too heavy":       {format{size: image.Pt(71, 26), maxBytes: 50}, image.Pt(142, 52), "may weigh 50"},
	} {
		var drawn bytes.Buffer
		assert.NoError(t, png.Encode(&drawn, image.NewGray(image.Rectangle{Max: c.drawn})))
		fitted, err := c.format.fit(drawn.Bytes())
		wantProblem(t, name, err, c.want)
		if err == nil {
			got, err := png.DecodeConfig(bytes.NewReader(fitted))
			assert.NoError(t, err)
			assert.Equal(t, name, image.Pt(got.Width, got.Height), c.format.size)
		}
	}
}

func TestSheetSaysWhatTheHostMustStillSupply(t *testing.T) {
	for h, c := range map[host]struct{ says, omits []string }{
		{}: {says: []string{"| https://YOUR-DOMAIN/privacy |", "set AWDA_PUBLIC_URL", "set AWDA_SUPPORT_EMAIL", "a video"}},
		{PublicURL: "https://awda.example/", SupportEmail: "help@example.com"}: {
			says:  []string{"| https://awda.example/faq |", "| https://awda.example/sign-in |", "| help@example.com |", "a video"},
			omits: []string{"YOUR-DOMAIN", "AWDA_"},
		},
	} {
		l := load(t, h)
		sheet, err := l.sheet()
		assert.NoError(t, err)
		for _, want := range append(c.says, l.Name[shop.Arabic], l.Benefits[2].Text[shop.English], l.Instructions[shop.English]) {
			assert.Equal(t, "saying "+want, bytes.Contains(sheet, []byte(want)), true)
		}
		for _, unwanted := range c.omits {
			assert.Equal(t, "saying "+unwanted, bytes.Contains(sheet, []byte(unwanted)), false)
		}
	}
}
