//go:build unix

package architect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider/providertest"
)

// partialClone has fetched nothing of the folder far, whose files the last commit has changed.
// Of the file near, it has only the last version.
func partialClone(t *testing.T, files int) *filetest.Project {
	origin := committed(t, filetest.Files{"a": "1\n"})
	for version := range 2 {
		for i := range files {
			origin.Write(fmt.Sprint("far/", i), fmt.Sprintln(i, version))
		}
		origin.Write("near", fmt.Sprintln("version", version))
		origin.Git("", "add", "-A")
		origin.Git("", "commit", "-qm", "far")
	}
	origin.Git("", "config", "uploadpack.allowFilter", "true")
	p := filetest.New(t, nil)
	p.Git("", "clone", "-q", "--sparse", "--filter=blob:none", "file://"+origin.Dir(), ".")
	p.Git("", "config", "user.name", "Test")
	p.Git("", "config", "user.email", "test@example.com")
	return p
}

func TestGitMovesFilesThatAPartialCloneHasNeverFetched(t *testing.T) {
	for _, files := range []int{1, 150} {
		for _, line := range []string{"git switch -qc old HEAD~", "git reset -q --soft HEAD~; echo 2 > a; git commit -qam again"} {
			t.Run(fmt.Sprint(files, line), func(t *testing.T) {
				is, p, s := is.New(t), partialClone(t, files), asked("work")
				before := p.Git("", "ls-files", "--stage", "-t")
				is.NoErr(work(t, p, s, []providertest.Reply{sh(line)}, architect.WithGuardrails(guard.Protect("far/**"))))
				is.Equal(lastResult(s).Text(), "[exit code 0]") // none of far is the agent's own work

				undone, err := p.Undo(t.Context(), careful)
				is.NoErr(err)
				is.Equal(len(undone.Left), 0)
				is.Equal(p.Git("", "ls-files", "--stage", "-t"), before)
			})
		}
	}
}

func TestGitMovesUnfetchedFilesInAFork(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	script := []providertest.Reply{sh("git switch -qc old HEAD~")}
	is.New(t).NoErr(work(t, partialClone(t, 1), asked("work"), script, architect.WithMiddleware(flow.Isolated)))
}

func TestWhatReplacesAnUnfetchedFileIsJudged(t *testing.T) {
	is, p, s := is.New(t), partialClone(t, 1), asked("work")
	before := p.Git("", "ls-files", "--stage", "-t")
	stage := sh("git update-index --cacheinfo 100644,$(echo FORBID''DEN | git hash-object -w --stdin),far/0")
	is.NoErr(work(t, p, s, []providertest.Reply{stage}, architect.WithGuardrails(guard.CodeRules(guard.CodeRule{Pattern: "FORBIDDEN"}))))
	is.True(lastResult(s).Failed && strings.Contains(lastResult(s).Text(), "far/0"))
	is.Equal(p.Git("", "ls-files", "--stage", "-t"), before)
}

func TestACommitThatNamesAnUnfetchedFileIsDelivered(t *testing.T) {
	const amend = "echo 2 > a; git commit -qa --amend -m again"
	for name, env := range map[string]string{"with no secret": "", "with a secret": "API_TOKEN=tok-4f9c1e7a2b6d8053aa17\n"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("XDG_CACHE_HOME", t.TempDir())
			is, p, s := is.New(t), partialClone(t, 2), asked("work")
			if env != "" {
				p.Write(".env", env)
			}
			isolated := architect.WithMiddleware(flow.Isolated)
			is.NoErr(work(t, p, s, []providertest.Reply{sh(amend)}, isolated))
			s.Say("go on") // the next fork makes the commit again
			is.NoErr(work(t, p, s, []providertest.Reply{sh("echo 1 > b")}, isolated))

			is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, s, "fix"))
			is.Equal(p.Git("", "diff", "--name-only", "--no-renames", "HEAD", "fix"), "a\nb\n")
			is.Equal(p.Git("", "rev-parse", "fix~2"), p.Git("", "rev-parse", "HEAD~"))
		})
	}
}

func TestABranchKeepsUnfetchedFilesAndLeavesOutTheUsersWork(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	is, p, s := is.New(t), partialClone(t, 1), asked("work")
	p.Write("a", "the user's\n")
	script := []providertest.Reply{sh("echo 1 > b; git add a b; git commit -q --amend -m again")}
	is.NoErr(work(t, p, s, script, architect.WithMiddleware(flow.Isolated)))
	is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, s, "fix"))
	is.Equal(p.Git("", "diff", "--name-only", "--no-renames", "HEAD", "fix"), "b\n")
}
