package sandbox_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/host/sandbox"
)

func FuzzAnNpmrcLosesItsLogins(f *testing.F) {
	f.Add("registry=https://example.test/\r\n; a comment\r\n", "  ")
	f.Fuzz(func(t *testing.T, around, gap string) {
		if strings.Contains(around, "SESAME") || strings.Trim(gap, " \t") != "" {
			return
		}
		for _, name := range []string{"_auth", "_authToken", "//example.test/:_password", "key", "#_auth"} {
			is.New(t).True(!strings.Contains(sandbox.WithoutLogins(around+"\n"+gap+name+gap+"="+gap+"SESAME\n"+around), "SESAME"))
		}
	})
}
