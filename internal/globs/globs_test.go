package globs_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/globs"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		want          bool
	}{
		{"*.py", "a.py", true}, {"*.py", "src/deep/a.py", true}, {"*.py", "a.pyc", false},
		{"**/views.py", "views.py", true}, {"src/*.go", "src/a/b.go", false}, {"src/**", "./src/a/b.go", true},
		{"/main.go", "cmd/main.go", false}, {"./main.go", "main.go", true}, {"build/", "x/build/out", true},
		{"*.{go,md}", "a.md", true}, {"[a-zA-Z]*.txt", "Q1.txt", true}, {"[a-zA-Z]*.txt", "1.txt", false},
		{"[!a-c].txt", "d.txt", true}, {"app/[id]/p.tsx", "app/[id]/p.tsx", true}, {"app/[...slug]/**", "app/[...slug]/p.tsx", true},
	} {
		t.Run(c.pattern+" "+c.path, func(t *testing.T) {
			is := is.New(t)
			set, err := globs.Compile(c.pattern)
			is.NoErr(err)
			is.Equal(set.Match(c.path), c.want)
		})
	}
}

func TestFoldAndFaults(t *testing.T) {
	is := is.New(t)
	set, err := globs.CompileFold("a", "Deploy/**")
	is.NoErr(err)
	pattern, _ := set.Find("DEPLOY/x")
	is.Equal(pattern, "Deploy/**")
	_, err = globs.Compile("[unclosed")
	is.True(err != nil)
}
