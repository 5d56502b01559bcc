//go:build unix

package architect_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/workspace"
)

const commitAll = "git add -A && git -c user.name=T -c user.email=t@example.test commit -qm "

func cloneOf(t *testing.T, origin *filetest.Project) *filetest.Project {
	p := filetest.New(t, nil)
	p.Git("", "clone", "-q", origin.Dir(), ".")
	return filetest.Open(t, p.Dir(), workspace.WithCheckpoints(t.TempDir()))
}

func goOn(t *testing.T, p *filetest.Project, s *agent.Session, script ...providertest.Reply) error {
	is.New(t).NoErr(s.Move(p.Dir()))
	s.Say("go on")
	return work(t, p, s, script)
}

func TestASessionIsMadeAgainInAFreshCloneRequestByRequest(t *testing.T) {
	is := is.New(t)
	origin := committed(t, filetest.Files{".gitignore": "*.log\n", "a": "1\n", "gone": "1\n"})
	first, second := cloneOf(t, origin), cloneOf(t, origin)
	s := play(t, first, editing("a", "1", "2"), sh("rm gone && echo 1 > run.log && "+commitAll+"one"))
	is.Equal(s.Base()+"\n", origin.Git("", "rev-parse", "HEAD"))
	is.NoErr(goOn(t, first, s, sh("echo 3 > a && echo 1 > staged && git add staged")))
	is.NoErr(goOn(t, second, s, sh("echo 4 > b")))
	is.Equal(second.Git("", "rev-parse", "HEAD"), first.Git("", "rev-parse", "HEAD"))
	is.Equal(second.Git("", "status", "--porcelain"), " M a\nA  staged\n?? b\n")
	is.True(strings.Contains(fmt.Sprint(s.Messages()), "files are gone: run.log"))

	for _, want := range []string{"[a gone staged]", "[a gone]", "[]"} {
		_, err := second.UndoTurn(t.Context(), careful)
		is.NoErr(err)
		is.Equal(fmt.Sprint(s.FilesChanged()), want)
	}
	is.Equal(second.Git("", "log", "--format=%s")+second.Git("", "status", "--porcelain"), "start\n")
}

func TestWorkThatDoesNotFitChangesNothing(t *testing.T) {
	origin := committed(t, filetest.Files{"a": "1\n", "sub/x": "1\n"})
	for name, place := range map[string]func() *filetest.Project{
		"another project": func() *filetest.Project { return committed(t, filetest.Files{"a": "1\n"}) },
		"another folder":  func() *filetest.Project { return filetest.Open(t, cloneOf(t, origin).Path("sub")) },
		"another file": func() *filetest.Project {
			p := cloneOf(t, origin)
			p.Write("new", "theirs\n")
			return p
		},
		"another branch": func() *filetest.Project {
			p := cloneOf(t, origin)
			p.Git("", "switch", "-qc", "other")
			return p
		},
		"another commit": func() *filetest.Project {
			p := cloneOf(t, origin)
			p.Git("", "commit", "-q", "--allow-empty", "-m", "theirs")
			return p
		},
	} {
		t.Run(name, func(t *testing.T) {
			is := is.New(t)
			first, p := cloneOf(t, origin), place()
			top := filetest.Open(t, strings.TrimSuffix(p.Dir(), "/sub"))
			s := play(t, first, sh("echo 1 > new"))
			is.NoErr(goOn(t, first, s, sh(commitAll+"one")))
			state := func() string {
				return fmt.Sprint(p.Snapshot(), top.Git("", "for-each-ref"), top.Git("", "status", "--porcelain"))
			}
			before := state()
			is.True(errors.Is(goOn(t, p, s), agent.ErrWorkspace))
			is.Equal(state(), before)
			is.NoErr(goOn(t, first, s))
			is.Equal(s.FilesChanged(), []string{"new"})
		})
	}
}

func TestWorkThatCameWithTheFilesIsLeftAsItIs(t *testing.T) {
	is := is.New(t)
	first := committed(t, filetest.Files{"a": "1\n", "b": "1\n"})
	s := play(t, first, editing("a", "1", "2"), editing("b", "1", "2"))
	first.Write("b", "the user's\n")
	first.Git("", "commit", "-qam", "reviewed")
	second := cloneOf(t, first)
	is.NoErr(goOn(t, second, s))
	is.Equal(second.Git("", "status", "--porcelain"), "")
}

func TestWhatTheUserRevertedInTheSameCheckoutStaysReverted(t *testing.T) {
	is := is.New(t)
	p := committed(t, filetest.Files{"a": "1\n"})
	s := play(t, p, editing("a", "1", "2"))
	p.Git("", "checkout", "a")
	is.NoErr(goOn(t, p, s))
	is.Equal(p.Read("a"), "1\n")
}

func TestThePatchFitsTheIndexWhateverGitDoesToLineEnds(t *testing.T) {
	for name, setUp := range map[string]func(*filetest.Project){
		"nothing":  func(*filetest.Project) {},
		"autocrlf": func(p *filetest.Project) { p.Git("", "config", "core.autocrlf", "true") },
		"eol":      func(p *filetest.Project) { p.Write(".gitattributes", "* text eol=crlf\n") },
		"committed before text=auto": func(p *filetest.Project) {
			p.Git("", "add", "a")
			p.Write(".gitattributes", "* text=auto\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			is := is.New(t)
			p := committed(t, filetest.Files{"start": ""})
			p.Write("a", "1\r\n2\r\n")
			setUp(p)
			p.Git("", "add", "-A")
			p.Git("", "commit", "-qm", "lines")
			patch, err := play(t, p, editing("a", "2", "3")).Diff()
			is.NoErr(err)
			p.Git("", "checkout", "a")
			p.Git(patch, "apply", "--index", "--whitespace=nowarn")
			is.Equal(p.Read("a"), "1\r\n3\r\n")
		})
	}
}

func TestUndoNamesWhatGitChangedBesideTheWorkspace(t *testing.T) {
	is := is.New(t)
	top := committed(t, filetest.Files{"back/a": "1\n", "back/b": "1\n", "front/c": "1\n"})
	top.Git("", "tag", "old")
	top.Write("back/a", "2\n")
	top.Git("", "commit", "-qam", "new")
	top.Write("back/b", "the user's\n")
	time.Sleep(30 * time.Millisecond) // so that the file's time is clearly before the call's
	front := filetest.Open(t, top.Path("front"))
	play(t, front, sh("git checkout -q old && git add ../back/b"))
	undone, err := front.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(undone.Left, []string{"../back/a"})
}
