package picture_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/picture"
	"github.com/architect-sdk/architect/tool"
)

func asPNG(m image.Image) []byte {
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, m)
	return out.Bytes()
}

func fit(mediaType string, data []byte) []tool.Part {
	return picture.FitAll([]tool.Part{{Image: &tool.Image{MediaType: mediaType, Data: data}}})
}

func TestALargeImageKeepsItsShape(t *testing.T) {
	noise := image.NewRGBA(image.Rect(0, 0, 1300, 1200))
	for i := range noise.Pix {
		noise.Pix[i] = byte(rand.N(256)) | byte(i%4/3*255)
	}
	for want, source := range map[image.Point]image.Image{
		{25, 2000}: image.NewGray(image.Rect(0, 0, 120, 9500)), {2000, 1}: image.NewGray(image.Rect(0, 0, 30_000, 2)),
		{1300, 1200}: noise, {120, 80}: image.NewGray(image.Rect(0, 0, 120, 80)),
	} {
		is := is.New(t)
		parts := fit("image/png", asPNG(source))
		size, format, err := image.DecodeConfig(bytes.NewReader(parts[0].Image.Data))
		is.NoErr(err)
		is.Equal(image.Pt(size.Width, size.Height), want)
		is.Equal(parts[0].Image.MediaType, "image/"+format)
		is.True(len(parts[0].Image.Data) <= picture.MaxBytes)
	}
}

// photo is a wide JPEG whose left half is white, and that is to be turned clockwise.
func photo(width int) []byte {
	wide := image.NewGray(image.Rect(0, 0, width, width/10))
	for i := range wide.Pix {
		if i%width < width/2 {
			wide.Pix[i] = 255
		}
	}
	var out bytes.Buffer
	_ = jpeg.Encode(&out, wide, nil)
	exif := "\xff\xe1\x00\x1eExif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00"
	return slices.Insert(out.Bytes(), 2, []byte(exif)...)
}

func TestAPhotoStaysUpright(t *testing.T) {
	is := is.New(t)
	shown, _, err := image.Decode(bytes.NewReader(fit("image/jpeg", photo(4000))[0].Image.Data))
	is.NoErr(err)
	is.Equal(shown.Bounds().Size(), image.Pt(200, 2000))
	is.True(color.GrayModel.Convert(shown.At(100, 100)).(color.Gray).Y > 200)
}

func TestAnImageThatCannotBeScaledBecomesANote(t *testing.T) {
	claimed := asPNG(image.NewGray(image.Rect(0, 0, 1, 1)))
	binary.BigEndian.PutUint32(claimed[16:], 100_000)
	binary.BigEndian.PutUint32(claimed[20:], 100_000)
	binary.BigEndian.PutUint32(claimed[29:], crc32.ChecksumIEEE(claimed[12:29]))
	cut := asPNG(image.NewGray(image.Rect(0, 0, 3000, 10)))[:50]
	for want, data := range map[string][]byte{"the limit is 64 million": claimed, "could not be decoded": cut} {
		is.New(t).True(strings.Contains(fit("image/png", data)[0].Text, want))
	}
}

func FuzzFitAll(f *testing.F) {
	f.Add(photo(2010))
	f.Fuzz(func(t *testing.T, data []byte) {
		if size, _, _ := image.DecodeConfig(bytes.NewReader(data)); size.Width*size.Height > 1<<20 {
			t.Skip("too slow to be worth it")
		}
		is.New(t).True(len(fit("image/jpeg", data)) > 0)
	})
}

func BenchmarkScaleAPhoto(b *testing.B) {
	var out bytes.Buffer
	_ = jpeg.Encode(&out, image.NewYCbCr(image.Rect(0, 0, 4032, 3024), image.YCbCrSubsampleRatio420), nil)
	for b.Loop() {
		fit("image/jpeg", out.Bytes())
	}
}
