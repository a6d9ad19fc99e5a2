package message

import (
	"encoding/hex"
	"math"
	"strings"
)

// rgb is an sRGB colour.
type rgb [3]byte

var (
	black, white = rgb{}, rgb{0xff, 0xff, 0xff}
	slate        = rgb{0x1f, 0x29, 0x37} // for a store without a colour
)

// parseColor reads "#rrggbb" or "#rgb".
func parseColor(text string) (color rgb, ok bool) {
	digits, hashed := strings.CutPrefix(text, "#")
	if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	channels, err := hex.DecodeString(digits)
	if !hashed || err != nil || len(channels) != len(color) {
		return rgb{}, false
	}
	return rgb(channels), true
}

func (c rgb) String() string { return "#" + hex.EncodeToString(c[:]) }

// palette is what an email makes of a store's colour.
type palette struct {
	Brand   rgb
	OnBrand rgb // text on Brand
	Edge    rgb // outlines Brand on white, however pale it is
	Link    rgb // text on white
	Tint    rgb // a wash behind dark text
}

// The least contrasts that WCAG 2 asks of text and of a control's outline.
const (
	textContrast    = 4.5
	outlineContrast = 3
)

func paletteOf(color string) palette {
	brand, ok := parseColor(color)
	if !ok {
		brand = slate
	}
	p := palette{
		Brand: brand, OnBrand: white, Tint: white.mixed(brand, 0.06),
		Edge: brand.darkenedTo(outlineContrast), Link: brand.darkenedTo(textContrast),
	}
	if contrast(brand, white) < textContrast {
		p.OnBrand = black // whatever is too pale for white is pale enough for black
	}
	return p
}

// darkenedTo returns the colour, made as much darker as it takes to have a contrast with white.
func (c rgb) darkenedTo(least float64) rgb {
	for contrast(c, white) < least {
		c = c.mixed(black, 0.1)
	}
	return c
}

func (c rgb) mixed(other rgb, share float64) rgb {
	for i := range c {
		c[i] = byte(math.Round(float64(c[i])*(1-share) + float64(other[i])*share))
	}
	return c
}

// contrast is the ratio that WCAG 2 defines, from 1 to 21.
func contrast(a, b rgb) float64 {
	x, y := a.luminance()+0.05, b.luminance()+0.05
	return max(x, y) / min(x, y)
}

func (c rgb) luminance() float64 {
	linear := func(channel byte) float64 {
		value := float64(channel) / 0xff
		if value <= 0.04045 {
			return value / 12.92
		}
		return math.Pow((value+0.055)/1.055, 2.4)
	}
	return 0.2126*linear(c[0]) + 0.7152*linear(c[1]) + 0.0722*linear(c[2])
}
