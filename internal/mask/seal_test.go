package mask_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/mask"
)

func FuzzSeal(f *testing.F) {
	f.Add([]byte("a key-0123456789 k\x00e\x00y"), "key-0123456789", "key")
	f.Fuzz(func(t *testing.T, content []byte, a, b string) {
		whole, err := mask.Seal(content, []string{a, b}).Open([]string{a, b}, func() []byte { return nil })
		is.New(t).NoErr(err)
		is.New(t).Equal(string(whole), string(content))
	})
}
