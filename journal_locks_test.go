//go:build unix

package architect_test

import (
	"os"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestALockOfGitsStopsUndoAndRedoBeforeTheyChangeAnything(t *testing.T) {
	for lock, line := range map[string]string{
		"index.lock":            "git add a",
		"HEAD.lock":             "git commit -qam two",
		"refs/heads/other.lock": "git branch -f other",
		"refs/stash.lock":       "git stash -q; echo 3 > a",
		"packed-refs.lock":      "git branch new; git branch -D other",
		"config.lock":           "git remote add up https://example.test/up",
	} {
		t.Run(lock, func(t *testing.T) {
			is, p := is.New(t), diverged(t)
			state := func() string { return p.Read("a") + checkoutsIn(t, p) + p.Git("", "remote") }
			start := state()
			play(t, p, sh("echo 2 > a; "+line))
			end := state()

			p.Write(".git/"+lock, "")
			_, err := p.Undo(t.Context(), workspace.RevertOptions{Force: true})
			is.True(err != nil && strings.Contains(err.Error(), lock))
			is.Equal(state(), end)
			is.NoErr(os.Remove(p.Path(".git/" + lock)))
			_, err = p.Undo(t.Context(), careful)
			is.NoErr(err)

			p.Write(".git/"+lock, "")
			_, err = p.Redo(t.Context(), careful)
			is.True(err != nil && strings.Contains(err.Error(), lock))
			is.Equal(state(), start)
		})
	}
}

func TestALockDoesNotStopAnUndoThatLeavesItsFileAlone(t *testing.T) {
	is, p := is.New(t), diverged(t)
	play(t, p, sh("echo 2 > a; git tag new"))
	p.Write(".git/index.lock", "")
	_, err := p.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Read("a")+p.Git("", "tag"), "ours\n")
}

func TestALockDoesNotKeepAForbiddenFile(t *testing.T) {
	is, p := is.New(t), diverged(t)
	script := []providertest.Reply{sh("echo FORBID''DEN > a; git add a; touch $(git rev-parse --git-path index).lock")}
	err := work(t, p, asked("work"), script, architect.WithGuardrails(guard.CodeRules(guard.CodeRule{Pattern: "FORBIDDEN"})))
	is.True(err != nil && strings.Contains(err.Error(), "index.lock"))
	is.Equal(p.Read("a"), "ours\n")
}
