package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"os"
	"slices"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/providers"
)

var (
	white = color.NRGBA{255, 255, 255, 255}
	red   = color.NRGBA{200, 0, 0, 255}
)

func encoded(picture image.Image, format imaging.Format) []byte {
	var file bytes.Buffer
	if err := imaging.Encode(&file, picture, format); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func redPicture(width, height int, format imaging.Format) []byte {
	return encoded(imaging.New(width, height, red), format)
}

// turned marks a JPEG as taken with the camera on its side.
func turned(file []byte) []byte {
	const exif = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01" +
		"\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	return slices.Concat(file[:2], []byte(exif), file[2:])
}

// claiming returns a small PNG whose header gives another size.
func claiming(width, height uint32) []byte {
	file := redPicture(1, 1, imaging.PNG)
	binary.BigEndian.PutUint32(file[16:], width)
	binary.BigEndian.PutUint32(file[20:], height)
	binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	return file
}

func drawing(name string) []byte {
	return assert.Must(os.ReadFile("../../sandbox/fakesalla/pictures/" + name))
}

func near(got color.Color, want color.NRGBA) bool {
	const slack = 6 // for JPEG's losses
	c, _ := color.NRGBAModel.Convert(got).(color.NRGBA)
	within := func(a, b uint8) bool { return max(a, b)-min(a, b) <= slack }
	return within(c.R, want.R) && within(c.G, want.G) && within(c.B, want.B)
}

func TestAPictureIsShownWholeOnWhite(t *testing.T) {
	type colors = map[image.Point]color.NRGBA
	var grey bytes.Buffer
	assert.NoError(t, png.Encode(&grey, image.NewGray16(image.Rect(0, 0, 100, 100))))
	for name, test := range map[string]struct {
		file   []byte
		size   image.Point
		colors colors
	}{
		"tall and large": {redPicture(1000, 2000, imaging.JPEG), image.Pt(1200, 628), colors{{600, 0}: red, {600, 627}: red, {420, 300}: white}},
		"wide":           {redPicture(2400, 400, imaging.PNG), image.Pt(1200, 628), colors{{0, 314}: red, {1199, 314}: red, {600, 190}: white}},
		"small":          {redPicture(314, 314, imaging.PNG), image.Pt(600, 314), colors{{300, 0}: red, {120, 150}: white}},
		"a thread":       {redPicture(5000, 1, imaging.PNG), image.Pt(1200, 628), colors{{0, 0}: white}},
		"a GIF":          {redPicture(314, 314, imaging.GIF), image.Pt(600, 314), colors{{120, 150}: white}},
		"16-bit grey":    {grey.Bytes(), image.Pt(191, 100), colors{{95, 50}: {0, 0, 0, 255}}},
		"on its side":    {turned(redPicture(314, 100, imaging.JPEG)), image.Pt(600, 314), colors{{300, 0}: red, {220, 150}: white}},
		"transparent":    {drawing("honey.png"), image.Pt(1146, 600), colors{{300, 20}: white}},
		"lossy WebP":     {drawing("dates.webp"), image.Pt(1031, 540), colors{{200, 40}: white, {515, 360}: {0x2a, 0x7f, 0x78, 255}}},
		"lossless WebP":  {drawing("dallah.webp"), image.Pt(1200, 628), colors{{400, 20}: {0xee, 0xf1, 0xec, 255}}},
		"transparent WebP": {
			assert.Must(os.ReadFile("testdata/transparent.webp")), image.Pt(1146, 600),
			colors{{300, 20}: white, {573, 480}: {0xe8, 0xa3, 0x17, 255}},
		},
	} {
		file, failed := convert(test.file)
		if failed != nil {
			t.Errorf("%s: %v", name, *failed)
			continue
		}
		got := assert.Must(jpeg.Decode(bytes.NewReader(file)))
		assert.Equal(t, name, got.Bounds().Size(), test.size)
		for point, want := range test.colors {
			if at := got.At(point.X, point.Y); !near(at, want) {
				t.Errorf("%s: %v is %v, want %v", name, point, color.NRGBAModel.Convert(at), want)
			}
		}
	}
}

func TestAFileThatIsNoUsablePictureIsRefused(t *testing.T) {
	for name, test := range map[string]struct {
		file []byte
		want providers.NoPicture
	}{
		"empty":             {nil, providers.PictureUnreadable},
		"a page":            {[]byte("<html>Not found</html>"), providers.PictureUnreadable},
		"SVG":               {[]byte(`<svg xmlns="http://www.w3.org/2000/svg"/>`), providers.PictureUnreadable},
		"TIFF":              {redPicture(10, 10, imaging.TIFF), providers.PictureUnreadable},
		"half a WebP":       {drawing("coffee.webp")[:1000], providers.PictureUnreadable},
		"half a JPEG":       {drawing("oud.jpg")[:3000], providers.PictureUnreadable},
		"a huge small file": {claiming(30_000, 30_000), providers.PictureTooLarge},
	} {
		if _, failed := convert(test.file); failed == nil || failed.reason != test.want {
			t.Errorf("%s: got %v, want %s", name, failed, test.want)
		}
	}
}
