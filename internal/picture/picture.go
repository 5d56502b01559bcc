// Package picture scales down images that providers would refuse.
package picture

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // so that image.Decode knows it
	"image/jpeg"
	"image/png"
	"slices"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // as for gif

	"github.com/architect-sdk/architect/tool"
)

const (
	// MaxBytes is 5 MB in base64, the least that providers allow.
	MaxBytes = 3750_000
	// MaxSource is the size in bytes of the largest image that is taken in to be scaled.
	MaxSource = 64 << 20
	// maxSide is what Claude takes in a request with many images. Providers scale to about this size themselves.
	maxSide = 2000
	// maxPixels bounds the memory for one image, as a small file can claim any size.
	maxPixels = 64_000_000
)

// FitAll returns parts with each image that is too large scaled down, and a note of that after it.
// One that cannot be scaled becomes a note. Parts itself is returned if all fit.
func FitAll(parts []tool.Part) []tool.Part {
	for i, part := range slices.Backward(parts) {
		if part.Image == nil {
			continue
		}
		if fitted := fit(part.Image); fitted != nil {
			parts = slices.Concat(parts[:i], fitted, parts[i+1:])
		}
	}
	return parts
}

// fit returns what stands for an image, or nil if it can go as it is.
func fit(given *tool.Image) []tool.Part {
	size, _, err := image.DecodeConfig(bytes.NewReader(given.Data))
	// A provider may know a format that we do not.
	if len(given.Data) <= MaxBytes && (err != nil || max(size.Width, size.Height) <= maxSide) {
		return nil
	}
	if int64(size.Width)*int64(size.Height) > maxPixels {
		return []tool.Part{{Text: fmt.Sprintf("[An image of %dx%d pixels is not shown: the limit is %d million.]", size.Width, size.Height, maxPixels/1_000_000)}}
	}
	whole, _, err := image.Decode(bytes.NewReader(given.Data))
	if err != nil || whole.Bounds().Empty() {
		return []tool.Part{{Text: fmt.Sprintf("[An image of %d bytes is not shown: it is too large, and could not be decoded to scale it down.]", len(given.Data))}}
	}
	for side := min(maxSide, max(size.Width, size.Height)); ; side = side * 3 / 4 {
		small := upright(scale(whole, side), orientation(given.Data))
		if encoded := encode(small, given.MediaType); len(encoded.Data) <= MaxBytes {
			note := fmt.Sprintf("[The image has %dx%d pixels, and is shown at %dx%d.]", size.Width, size.Height, small.Rect.Dx(), small.Rect.Dy())
			return []tool.Part{{Image: encoded}, {Text: note}}
		}
	}
}

// scale returns the image with its longer side of this length.
func scale(whole image.Image, side int) *image.RGBA {
	// Each halving averages four pixels, so thin lines survive. A filter that does it in one step needs far more memory.
	for {
		bounds := whole.Bounds()
		longer := max(bounds.Dx(), bounds.Dy())
		next := max(side, (longer+1)/2)
		small := image.NewRGBA(image.Rect(0, 0, max(1, bounds.Dx()*next/longer), max(1, bounds.Dy()*next/longer)))
		draw.ApproxBiLinear.Scale(small, small.Rect, whole, bounds, draw.Src, nil)
		if next == side {
			return small
		}
		whole = small
	}
}

// encode keeps text sharp with PNG, unless the image was a JPEG or is too large that way.
func encode(small *image.RGBA, mediaType string) *tool.Image {
	var out bytes.Buffer
	if mediaType != "image/jpeg" {
		_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, small) // a buffer takes all
		if out.Len() <= MaxBytes || !small.Opaque() {
			return &tool.Image{MediaType: "image/png", Data: out.Bytes()}
		}
		out.Reset()
	}
	_ = jpeg.Encode(&out, small, &jpeg.Options{Quality: 85}) // as above
	return &tool.Image{MediaType: "image/jpeg", Data: out.Bytes()}
}
