package picture

import (
	"bytes"
	"encoding/binary"
	"image"
)

// orientation returns the Exif orientation of a JPEG, from 1 to 8, or 1 if it has none.
// A camera stores a photo as its sensor saw it, and a new encoding would lose the note of how to turn it.
func orientation(data []byte) int {
	const asStored, tag, entrySize, searched = 1, 0x0112, 12, 64 << 10
	_, tiff, found := bytes.Cut(data[:min(len(data), searched)], []byte("Exif\x00\x00"))
	if !found || len(tiff) < 8 || !bytes.HasPrefix(data, []byte{0xff, 0xd8}) {
		return asStored
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	start := int64(order.Uint32(tiff[4:]))
	if start+2 > int64(len(tiff)) {
		return asStored
	}
	entries := tiff[start+2:]
	for i := range min(int(order.Uint16(tiff[start:])), len(entries)/entrySize) {
		entry := entries[i*entrySize:]
		if value := int(order.Uint16(entry[8:])); order.Uint16(entry) == tag && value >= 1 && value <= 8 {
			return value
		}
	}
	return asStored
}

// upright turns and mirrors an image as its Exif orientation says.
func upright(stored *image.RGBA, orientation int) *image.RGBA {
	if orientation == 1 {
		return stored
	}
	swaps := orientation >= 5
	flipsX := orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7
	flipsY := orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8
	width, height := stored.Rect.Dx(), stored.Rect.Dy()
	if swaps {
		width, height = height, width
	}
	turned := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			fromX, fromY := x, y
			if flipsX {
				fromX = width - 1 - x
			}
			if flipsY {
				fromY = height - 1 - y
			}
			if swaps {
				fromX, fromY = fromY, fromX
			}
			turned.SetRGBA(x, y, stored.RGBAAt(fromX, fromY))
		}
	}
	return turned
}
