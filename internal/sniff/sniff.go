// Package sniff tells text from other files by their first bytes, in the same way for every tool.
package sniff

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"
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

// Text returns UTF-16 content as UTF-8, BOM included, and other content as it is.
func Text(content []byte) []byte {
	if !UTF16(content) {
		return content
	}
	text, _ := utf16Of(content).NewDecoder().Bytes(content) // it replaces what it cannot decode
	return text
}

// Like is the reverse of [Text]: it saves text as content is saved.
func Like(content, text []byte) []byte {
	if !UTF16(content) {
		return text
	}
	saved, _ := utf16Of(content).NewEncoder().Bytes(text) // it replaces what it cannot encode
	return saved
}

func utf16Of(content []byte) encoding.Encoding {
	if content[0] == 0xFF {
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
}
