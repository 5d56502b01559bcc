package textfile

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SniffLength is how many bytes at the start of a file decide whether it is text.
const SniffLength = 8000

var errNotText = errors.New("it is not UTF-8 text, nor UTF-16 with a byte order mark: save it as UTF-8")

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode returns data as valid UTF-8, with LF line ends and no BOM. If data holds NUL bytes it is not text, and
// the error says so. The result is filled in even then, for callers that only search it.
func Decode(data []byte) (string, error) {
	decoded, _ := io.ReadAll(NewReader(bytes.NewReader(data))) // the decoder replaces what it cannot read
	content := lineEnds.Replace(strings.ToValidUTF8(string(decoded), "\uFFFD"))
	if strings.ContainsRune(content, 0) {
		return content, errNotText
	}
	return content, nil
}

// NewReader drops a BOM and turns UTF-16 into UTF-8. All other bytes, line ends included, pass as they are.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// IsUTF16 reports whether a file starts with a UTF-16 BOM.
func IsUTF16(start []byte) bool {
	return bytes.HasPrefix(start, []byte{0xFF, 0xFE}) || bytes.HasPrefix(start, []byte{0xFE, 0xFF})
}

// IsBinary reports whether a file with this start is not text.
func IsBinary(start []byte) bool {
	return bytes.IndexByte(start[:min(len(start), SniffLength)], 0) >= 0 && !IsUTF16(start)
}

// ToUTF8 converts UTF-16 content to UTF-8, and returns any other content as it is. It keeps the BOM and the
// line ends, so that an editor can save the file again with [EncodeLike].
func ToUTF8(content []byte) []byte {
	if !IsUTF16(content) {
		return content
	}
	text, _ := utf16Of(content).NewDecoder().Bytes(content) // it replaces what it cannot decode
	return text
}

// EncodeLike encodes text with the same encoding as original.
func EncodeLike(original, text []byte) []byte {
	if !IsUTF16(original) {
		return text
	}
	saved, _ := utf16Of(original).NewEncoder().Bytes(text) // it replaces what it cannot encode
	return saved
}

func utf16Of(content []byte) encoding.Encoding {
	if content[0] == 0xFF {
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
}
