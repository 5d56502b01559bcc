// Package sniff tells text from other files by their first bytes, in the same way for every tool.
package sniff

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Length is how many bytes decide.
const Length = 8000

// UTF16 reports whether a file starts with a UTF-16 BOM.
func UTF16(start []byte) bool {
	return bytes.HasPrefix(start, []byte{0xFF, 0xFE}) || bytes.HasPrefix(start, []byte{0xFE, 0xFF})
}

// Binary reports whether a file is not text.
func Binary(start []byte) bool {
	return bytes.IndexByte(start[:min(len(start), Length)], 0) >= 0 && !UTF16(start)
}

// Decode streams text without its BOM, and UTF-16 as UTF-8. Other bytes pass as they are.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
