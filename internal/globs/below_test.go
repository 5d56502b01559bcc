package globs_test

import (
	"io/fs"
	"path"
	"strings"
	"testing"

	"github.com/architect-sdk/architect/internal/globs"
)

// A restriction must not come to cover less when it is rewritten for a subfolder.
func FuzzBelow(f *testing.F) {
	for _, pattern := range []string{"*.csv", "apps", "/apps/*/x/**", "apps/**/y.csv", "{apps/web/x,b}", "**/web/", "apps/**.csv", "*a**v", "***/a*", "a[/p]**", `x{**\},}`, "a[op]ps/{web,api}/x"} {
		f.Add(pattern, "x/y.csv")
	}
	covers := func(set globs.Set, name string) bool {
		for ; name != "."; name = path.Dir(name) {
			if set.Match(name) {
				return true
			}
		}
		return false
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		whole, err := globs.CompileFold(pattern)
		if err != nil || len(pattern) > 60 || len(name) > 60 || !fs.ValidPath(name) || name == "." || strings.Count(pattern, "*") > 8 {
			t.Skip()
		}
		if strings.Contains(pattern, "[") && strings.ContainsAny(pattern, "!-") {
			t.Skip("such a class may match a slash, which no pattern is promised to do")
		}
		patterns := globs.Below(pattern, "apps/web")
		below, err := globs.CompileFold(patterns...)
		if err == nil && covers(whole, "apps/web/"+name) && !covers(below, name) { // a bad pattern denies everything
			t.Errorf("%q covers apps/web/%s, and %q do not cover %s", pattern, name, patterns, name)
		}
	})
}
