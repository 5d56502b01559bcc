package history

import (
	"strings"
	"testing"

	"github.com/matryer/is"
)

func FuzzAMendedListOfRefsNeedsNoMoreMending(f *testing.F) {
	hash := strings.Repeat("a1", 20)
	f.Add("# pack-refs with: peeled \n" + hash + " refs/tags/v1\n^" + hash + "\nbroken\n^" + hash + "\n" + hash + " refs/heads/main")
	f.Fuzz(func(t *testing.T, list string) {
		mended := soundLines(list)
		is.New(t).Equal(soundLines(mended), mended)
	})
}
