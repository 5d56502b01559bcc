package textfile_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/textfile"
)

func TestDecode(t *testing.T) {
	is := is.New(t)
	for _, saved := range []string{"ñ\n", "ñ\r", "\xef\xbb\xbfñ\r\n", "\xff\xfe\xf1\x00\r\x00\n\x00", "\xfe\xff\x00\xf1\x00\n"} {
		decoded, err := textfile.Decode([]byte(saved))
		is.NoErr(err)
		is.Equal(decoded, "ñ\n")
	}
}

func TestDecodeRefusesUTF16WithoutABOM(t *testing.T) {
	_, err := textfile.Decode([]byte("a\x00b\x00"))
	is.New(t).True(err != nil && strings.Contains(err.Error(), "save it as UTF-8"))
}
