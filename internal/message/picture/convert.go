package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"slices"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // what Salla's newer host serves

	"github.com/awda/awda/providers"
)

const (
	// maxPixels admits a camera's 24 megapixels.
	maxPixels = 25_000_000

	// A chat crops a header to about these proportions, so a picture that already has them is shown whole.
	frameWidth, frameHeight = 1200, 628

	jpegQuality = 85
)

var formats = []string{"jpeg", "png", "gif", "webp"}

// convert makes a JPEG that shows the whole of a picture on white. It tells the format from the bytes, and reads the
// size before it decodes anything, since a small file can hold a huge picture.
func convert(file []byte) ([]byte, *fault) {
	size, format, err := image.DecodeConfig(bytes.NewReader(file))
	switch {
	case err != nil:
		return nil, &fault{providers.PictureUnreadable, err}
	case !slices.Contains(formats, format) || size.Width < 1 || size.Height < 1:
		return nil, &fault{providers.PictureUnreadable, fmt.Errorf("%s of %d by %d", format, size.Width, size.Height)}
	case size.Width > maxPixels/size.Height:
		return nil, &fault{providers.PictureTooLarge, fmt.Errorf("%d by %d", size.Width, size.Height)}
	}
	decoded, err := imaging.Decode(bytes.NewReader(file), imaging.AutoOrientation(true))
	if err != nil {
		return nil, &fault{providers.PictureUnreadable, err}
	}
	if format == "webp" {
		widenRange(decoded)
	}
	var converted bytes.Buffer
	if err := jpeg.Encode(&converted, pad(decoded), &jpeg.Options{Quality: jpegQuality}); err != nil {
		return nil, &fault{providers.PictureUnreadable, err}
	}
	return converted.Bytes(), nil
}

// pad centres a picture on the smallest white ground that has the frame's proportions. It shrinks one that is larger
// than the frame, and enlarges none.
func pad(picture image.Image) image.Image {
	fitted := imaging.Fit(picture, frameWidth, frameHeight, imaging.CatmullRom)
	width, height := fitted.Rect.Dx(), fitted.Rect.Dy()
	ground := imaging.New(max(width, height*frameWidth/frameHeight), max(height, width*frameHeight/frameWidth), color.White)
	return imaging.OverlayCenter(ground, fitted, 1)
}

// widenRange corrects the colours of a lossy WebP. It stores them in video's range, where white is 235, and the decoder
// hands them on as if they had JPEG's. A product on white would stand in a grey box.
func widenRange(picture image.Image) {
	switch picture := picture.(type) {
	case *image.NYCbCrA:
		widenRange(&picture.YCbCr)
	case *image.YCbCr:
		const black, lumaSpan, neutral, chromaSpan = 16, 219, 128, 224
		stretch(picture.Y, black, 0, lumaSpan)
		stretch(picture.Cb, neutral, neutral, chromaSpan)
		stretch(picture.Cr, neutral, neutral, chromaSpan)
	}
}

// stretch spreads samples that cover a span over all of a byte's values, so that the value from becomes to.
func stretch(samples []uint8, from, to, span int) {
	for i, sample := range samples {
		samples[i] = uint8(min(max(to+(int(sample)-from)*255/span, 0), 255))
	}
}
