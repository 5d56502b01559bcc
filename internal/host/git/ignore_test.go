package git_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/host/git"
)

func FuzzTheLastRuleWins(f *testing.F) {
	f.Add("*.log\n!keep.log\n/build/\na/**/[b-d]?\\ \n", "a/b/c.log")
	f.Fuzz(func(t *testing.T, rules, name string) {
		is := is.New(t)
		ignores := func(last, name string) bool {
			return git.Ignores{}.With("", []byte("#\n"+rules+"\n"+last+"\n")).Match(name, false)
		}
		ignores("", name)
		is.True(ignores("a.txt", "a.txt"))
		is.True(!ignores("!a.txt", "a.txt"))
	})
}
