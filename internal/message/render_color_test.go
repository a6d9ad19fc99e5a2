package message

import (
	"fmt"
	"math"
	"testing"
)

func TestContrast(t *testing.T) {
	for color, want := range map[rgb]float64{black: 21, white: 1, {0x76, 0x76, 0x76}: 4.54, {0xff, 0, 0}: 4, {0, 0, 0xff}: 8.59} {
		if got := contrast(color, white); math.Abs(got-want) > 0.01 {
			t.Errorf("%s on white: %.2f, want %.2f", color, got, want)
		}
	}
}

func TestEveryShortColourIsReadable(t *testing.T) {
	smallPrint := rgb{0x4b, 0x55, 0x63}
	for n := range 0x1000 {
		p := paletteOf(fmt.Sprintf("#%03x", n))
		if contrast(p.OnBrand, p.Brand) < 4.5 || contrast(smallPrint, p.Tint) < 4.5 ||
			contrast(p.Edge, white) < 3 || contrast(p.Link, white) < 4.5 {
			t.Fatalf("%+v is hard to read", p)
		}
	}
}

func TestBrandColour(t *testing.T) {
	for text, want := range map[string]rgb{
		"#0F766e": {0x0f, 0x76, 0x6e}, "#f80": {0xff, 0x88, 0},
		"": slate, "red": slate, "0f766e": slate, "#0f76": slate, "#0f766e80": slate, "#fff;x:y": slate,
	} {
		if got := paletteOf(text).Brand; got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
