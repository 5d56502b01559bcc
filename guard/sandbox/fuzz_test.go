package sandbox_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/sandbox"
)

func FuzzAHostIsNeverAURL(f *testing.F) {
	for _, seed := range []string{"*.example.com", "localhost:5432", "[::1]:80", "registries", "https://example.com/a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		if sandbox.CheckHosts(entry) == nil {
			is.New(t).True(!strings.ContainsAny(strings.TrimSpace(entry), "/@ \r\n"))
		}
	})
}
