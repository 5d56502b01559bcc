package git_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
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

func TestTheRulesAreThoseOfGitCheckIgnore(t *testing.T) {
	pieces := strings.Fields(`a b A ab .x x * * ** ? / / / [a-b] [!a] [^A] [[:upper:]] [[:alpha:]x] []] [ \\a \\* - é`)
	pieces = append(pieces, " ", `\ `, "#", "!")
	names := []string{"a", "b", "A", "ab", "a.x", "*", "a ", "]", "é", "#", "!"}
	var paths []string
	for _, top := range names {
		paths = append(paths, top)
		for _, below := range names {
			paths = append(paths, "ab/"+top+"/"+below, top+"/"+below)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	someRules := func() (rules string) {
		for range 1 + random.IntN(4) {
			rules += []string{"", "", "!", "/", "**/"}[random.IntN(5)]
			for range 1 + random.IntN(3) {
				rules += pieces[random.IntN(len(pieces))]
			}
			rules += []string{"\n", "\n", "/\n", "/**\n", "\r\n"}[random.IntN(5)]
		}
		// Versions of git disagree about two stars at the end of a name.
		return regexp.MustCompile(`([^/\n!*])\*\*+`).ReplaceAllString(rules, "$1*")
	}
	p := filetest.New(t, nil)
	p.Git("", "init", "-q")
	for round := range 400 {
		outer, inner := someRules(), someRules()
		p.Write(".gitignore", outer)
		p.Write("ab/.gitignore", inner)
		p.Git("", "config", "core.ignoreCase", fmt.Sprint(round%2 == 0))
		check := exec.Command("git", "-c", "core.excludesFile=", "check-ignore", "-z", "--stdin")
		check.Dir, check.Stdin = p.Dir(), strings.NewReader(strings.Join(paths, "\x00"))
		listing, _ := check.Output() // it fails if it ignores none
		repository, _ := git.At(p.Dir())
		atTop := repository.Ignores().None().With("", []byte(outer))
		below := atTop.With("ab/", []byte(inner))
		matches := func(name string, isDir bool) bool {
			if strings.HasPrefix(name, "ab/") {
				return below.Match(name, isDir)
			}
			return atTop.Match(name, isDir)
		}
		for _, name := range paths {
			ignored := matches(name, name == "ab")
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				ignored = ignored || matches(dir, true)
			}
			if want := slices.Contains(strings.Split(string(listing), "\x00"), name); ignored != want {
				t.Fatalf("%q under %q and, in ab, %q (round %d): git says %v", name, outer, inner, round, want)
			}
		}
	}
}
