package search_test

import (
	"os"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/search"
)

func TestGrepSaysThatItIsLiteralOnlyWhenThatMayBeTheCause(t *testing.T) {
	p := filetest.New(t, tree{"Src/a.go": "a || b\n"})
	for text, hinted := range map[string]bool{"foo|bar": true, `func \w+`: true, "^a": true, "a.*b": true, "[0-9]": true, "f(x)": false, "a || b": false} {
		is.New(t).Equal(strings.Contains(p.OK(search.Grep(), filetest.Args{"text": text}), "literally"), hinted)
	}
	p.Refused(search.Grep(), filetest.Args{"text": "a", "path": "src"}, `"Src" exists`)
}

func TestADeletedFileIsNamedAndNotPrinted(t *testing.T) {
	p := repository(t, tree{"old.txt": "a line of the old file\n"})
	p.Must(os.Remove(p.Path("old.txt")))
	got := p.OK(search.GitChanges(), filetest.Args{})
	shows(t, got, "old.txt", "deleted file")
	is.New(t).True(!strings.Contains(got, "a line of the old file"))
}

func TestIgnoreRulesFromAboveTheWorkspaceApply(t *testing.T) {
	p := repository(t, tree{".gitignore": "/web/out/\n", "web/a.txt": "hit\n"})
	p.Write(".git/info/exclude", "*.tmp\n")
	p.Write("web/out/b.txt", "hit\n")
	p.Write("web/c.tmp", "hit\n")
	p.Write("web/d.mine", "hit\n")
	p.Write("config/git/ignore", "*.mine\n")
	t.Setenv("HOME", p.Path("config"))
	t.Setenv("XDG_CONFIG_HOME", p.Path("config"))
	is.New(t).Equal(filetest.Open(t, p.Path("web")).OK(search.Grep(), filetest.Args{"text": "hit"}), "a.txt:1:hit")
}
