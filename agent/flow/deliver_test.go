//go:build unix

package flow_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

func repository(t *testing.T, files filetest.Files) *filetest.Project {
	p := filetest.New(t, files)
	p.Git("", "init", "-q", "-b", "main")
	p.Git("", "config", "user.name", "Test")
	p.Git("", "config", "user.email", "test@example.com")
	p.Git("", "add", "-A")
	p.Git("", "commit", "-qm", "start")
	return p
}

func commands(t *testing.T) *shell.Shell {
	box, err := sandbox.New(sandbox.Config{Kind: sandbox.Off})
	is.New(t).NoErr(err)
	sh, err := shell.New(shell.Config{Runner: box, Policy: guard.CommandPolicy{AllowDangerous: true}})
	is.New(t).NoErr(err)
	return sh
}

func sh(line string) pt.Reply {
	args, _ := json.Marshal(map[string]string{"command": line})
	return pt.Call("run_command", string(args))
}

// running is an agent that runs one command, and then a check if one is given.
func running(t *testing.T, line string, check ...string) agent.Agent {
	options := []architect.Option{architect.WithTools(commands(t))}
	for _, line := range check {
		options = append(options, architect.WithMiddleware(eval.Gates(eval.Gate{Name: "check", SendBacks: -1, Check: commands(t).Check(line, time.Minute)})))
	}
	return on(t, pt.New(sh(line), pt.Say("Done.")), options...)
}

func isolated(t *testing.T, p *filetest.Project, line string) *agent.Session {
	session, err := ask(p, flow.Isolated(running(t, line)))
	is.New(t).NoErr(err)
	return session
}

func TestApplyMergesThreeWays(t *testing.T) {
	for theirs, want := range map[string]string{
		"mine\n1\n2\n3\n4\n5\n": "mine\n1\n2\n3\nfour\n5\n", "1\n2\n3\nfour\n5\nmine\n": "1\n2\n3\nfour\n5\nmine\n",
		"1\n2\n3\nmine\n5\n": "", "1\n2\nmine\n4\n5\n": "", "\x00": "",
	} {
		is := is.New(t)
		p := repository(t, filetest.Files{"a": "1\n2\n3\n4\n5\n"})
		session := isolated(t, p, `printf '1\n2\n3\nfour\n5\n' > a; touch b`)
		p.Write("a", theirs)
		err := flow.Apply(t.Context(), p.Workspace, session)
		if want == "" {
			_, conflict := errors.AsType[*workspace.ConflictError](err)
			is.True(conflict)
			is.Equal(p.Git("", "status", "--porcelain"), " M a\n")
			continue
		}
		is.NoErr(err)
		is.Equal(p.Read("a"), want)
		is.Equal(flow.Pending(session), nil)
		_, err = p.Undo(t.Context(), workspace.RevertOptions{})
		is.NoErr(err)
		is.Equal(p.Read("a"), theirs)
		is.True(flow.Pending(session) != nil)
	}
}

func TestApplyTakesAFileThatIsTooLargeToLoadForAnEdit(t *testing.T) {
	is := is.New(t)
	p := repository(t, filetest.Files{"a": "1\n"})
	is.NoErr(flow.Apply(t.Context(), p.Workspace, isolated(t, p, "head -c 20000000 /dev/zero > large")))
	is.Equal(len(p.Read("large")), 20_000_000)
}

func TestApplyTreatsFoldersAsGitDoes(t *testing.T) {
	is := is.New(t)
	p := repository(t, filetest.Files{"docs/a": "1\n", "old/deep/b": "1\n", "file": "1\n"})
	is.NoErr(flow.Apply(t.Context(), p.Workspace, isolated(t, p, "rm -r docs old file; echo 2 > docs; mkdir file; echo 3 > file/c")))
	is.Equal(p.Read("docs")+p.Read("file/c"), "2\n3\n")
	is.Equal(len(p.Snapshot()), 3)
}

func TestWorkThatFailedItsCheckNeedsForce(t *testing.T) {
	is := is.New(t)
	p := repository(t, filetest.Files{"a": "1\n"})
	session, err := ask(p, flow.Isolated(running(t, "echo 2 > a", "false")))
	is.True(errors.Is(err, agent.ErrCheckFailed))
	is.True(errors.Is(flow.Apply(t.Context(), p.Workspace, session), agent.ErrCheckFailed))
	is.True(errors.Is(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix"), agent.ErrCheckFailed))
	is.Equal(p.Read("a"), "1\n")
	is.NoErr(flow.Apply(t.Context(), p.Workspace, session, flow.Force()))
	is.Equal(p.Read("a"), "2\n")
}

func TestCommitsThatTheRunLeftAsideNeedForce(t *testing.T) {
	is := is.New(t)
	const tries = "git switch -qc try; touch broken; git add broken; git commit -qm try; git switch -q -"
	for _, line := range []string{tries, tries + "; echo 2 > a"} {
		p := repository(t, filetest.Files{"a": "1\n"})
		session, err := ask(p, flow.Isolated(running(t, line, "test ! -e broken")))
		is.NoErr(err)
		is.True(errors.Is(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix"), agent.ErrCheckFailed))
		is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix", flow.Force()))
	}
}

func TestARunIsAppliedOnce(t *testing.T) {
	is := is.New(t)
	p := repository(t, filetest.Files{"a": "1\n"})
	session := isolated(t, p, "echo 1 > new")
	is.NoErr(flow.Apply(t.Context(), p.Workspace, session))
	is.NoErr(os.Remove(p.Path("new")))
	is.True(flow.Apply(t.Context(), p.Workspace, session) != nil)
	is.Equal(len(p.Snapshot()), 1)
}

func TestChecksSeeOnlyWhatIsDelivered(t *testing.T) {
	for _, c := range []struct {
		work, check string
		passes      bool
	}{
		{"echo 1 > report.csv", "test -e report.csv", false},
		{"echo 2 > old.csv", "grep 2 old.csv", false},
		{"rm old.csv", "test ! -e old.csv", false},
		{"mkdir empty", "test -d empty", false},
		{"echo 2 >> node_modules/lib/deep/index.js; echo 2 > a", "grep 2 node_modules/lib/deep/index.js", false},
		{"rm -r node_modules/lib", "test ! -e node_modules/lib/deep/index.js", false},
		{"mkdir dist; echo 1 > dist/app.js", "test -e dist/app.js", false},
		{"mkdir dist; echo 1 > dist/app.js; echo 2 > a", "test -e dist/app.js", true},
		{"mkdir node_modules/new; echo '{ }' > package.json", "test -d node_modules/new", true},
		{"echo 1 > report.csv; echo 2 > a", "grep 2 a && grep 1 old.csv", true},
	} {
		t.Run(c.work, func(t *testing.T) {
			p := repository(t, filetest.Files{
				".gitignore": "*.csv\nnode_modules\ndist\n", "a": "1\n", "package.json": "{}", "old.csv": "1\n", "node_modules/lib/deep/index.js": "1\n",
			})
			_, err := ask(p, flow.BestOf([]agent.Agent{running(t, "sleep 0.02; "+c.work, c.check)}))
			is.New(t).Equal(err == nil, c.passes)
		})
	}
}

func TestABranchHasTheAgentsCommitsAndNoneOfTheUsersWork(t *testing.T) {
	is := is.New(t)
	p := repository(t, filetest.Files{".gitattributes": "*.cmd text eol=crlf\n", "a": "1\n", "b": "1\n2\n3\n4\n5\n", "gone": "1\n", "run.cmd": "1\r\n"})
	p.Write("b", "mine\n2\n3\n4\n5\n")
	session := isolated(t, p, `echo 2 > a && git commit -qm 'The fix' a && echo 6 >> b && rm gone && printf '2\r\n' >> run.cmd && echo 1 > 'q"uote'`)
	p.Write("later", "1\n")
	p.Git("", "add", "later")
	p.Git("", "commit", "-qm", "The user goes on")
	before := p.Snapshot()
	is.True(flow.HasCommits(session))
	is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "agent/fix"))
	is.Equal(p.Snapshot(), before)
	is.Equal(p.Git("", "log", "--format=%s", "agent/fix"), "find the answer\nThe fix\nstart\n")
	is.Equal(p.Git("", "show", "agent/fix:b", "agent/fix:run.cmd"), "1\n2\n3\n4\n5\n6\n1\n2\n")
	is.Equal(p.Git("", "diff", "--name-status", "agent/fix~", "agent/fix"), "M\tb\nR100\tgone\t\"q\\\"uote\"\nM\trun.cmd\n")
	p.Git("", "fsck", "--strict")
	for _, name := range []string{"agent/fix", "", "-x", "a b", "HEAD", "agent/fix/deeper"} {
		is.True(flow.ApplyAsBranch(t.Context(), p.Workspace, session, name) != nil)
	}
}

func TestABranchFindsCommitsThatTheAgentSwitchedAwayFrom(t *testing.T) {
	is := is.New(t)
	p := repository(t, filetest.Files{"a": "1\n"})
	session := isolated(t, p, "git switch -qc fix && echo 2 > a && git commit -qam 'The fix' && git switch -q main")
	is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix"))
	is.Equal(p.Git("", "log", "--format=%s", "fix"), "The fix\nstart\n")
}

func TestABranchStoresAFileThroughItsFilter(t *testing.T) {
	if _, err := sandbox.New(sandbox.Config{}); err != nil {
		t.Skip(err)
	}
	is := is.New(t)
	p := repository(t, filetest.Files{".gitattributes": "*.dat filter=upper\n"})
	p.Git("", "config", "filter.upper.clean", "tr a-z A-Z")
	session := isolated(t, p, "echo data > a.dat; echo 1 > b")
	patch, err := flow.Proposal(session).Diff()
	incomplete, _ := errors.AsType[*workspace.IncompleteDiffError](err)
	is.Equal(incomplete.Files, []string{"a.dat"})
	p.Git(patch, "apply", "--check", "--index")
	is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix"))
	is.Equal(p.Git("", "show", "fix:a.dat"), "DATA\n")
}

func TestCommitsOutlastARequestUnlessTheUsersBranchMovesOn(t *testing.T) {
	for _, userCommits := range []bool{false, true} {
		is := is.New(t)
		p := repository(t, filetest.Files{"a": "1\n"})
		session := isolated(t, p, "echo 2 > a && git commit -qam 'The fix'")
		want := "More\nThe fix\nstart\n"
		if userCommits {
			p.Git("", "commit", "-q", "--allow-empty", "-m", "The user's")
			want = "More\nThe user's\nstart\n"
		}
		session.Say("go on")
		is.NoErr(flow.Isolated(running(t, "echo 3 >> a && git commit -qam More")).Run(workspace.With(t.Context(), p.Workspace), session))
		is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix"))
		is.Equal(p.Git("", "log", "--format=%s", "fix"), want)
		is.Equal(p.Git("", "show", "fix:a"), "2\n3\n")
		is.Equal(strings.Contains(fmt.Sprint(flow.Proposal(session).Messages()), "Your commits are gone"), userCommits)
	}
}

func TestTheWinnersCommitsAreMerged(t *testing.T) {
	is := is.New(t)
	p := repository(t, filetest.Files{"a": "1\n"})
	_, err := ask(p, flow.BestOf([]agent.Agent{running(t, "echo 2 > a && git commit -qam 'The fix' && echo 1 > b")}))
	is.NoErr(err)
	is.Equal(p.Git("", "log", "--format=%s")+p.Git("", "status", "--porcelain"), "The fix\nstart\n?? b\n")
}

// The store is read while the run waits for the model, which gives what a kill at that moment would leave.
func TestWhatWasSavedBeforeAKillIsTheProposal(t *testing.T) {
	bestOf := func(next agent.Agent) agent.Agent { return flow.BestOf([]agent.Agent{next}) }
	for _, flows := range [][]agent.Middleware{{flow.Isolated}, {bestOf}, {flow.Isolated, bestOf}} {
		is := is.New(t)
		p, sessions, session := repository(t, filetest.Files{"a": "1\n"}), store.Files(t.TempDir()), agent.NewSession()
		var left *agent.Session
		looks := func(ctx context.Context, _ *provider.Request) (_ *provider.Response, err error) {
			left, err = sessions.Load(ctx, session.ID())
			return nil, errors.Join(err, os.ErrClosed)
		}
		session.Say("work")
		ctx := workspace.With(t.Context(), p.Workspace)
		is.True(on(t, pt.New(write("a", "2\n"), looks), architect.WithStore(sessions), architect.WithMiddleware(flows...)).Run(ctx, session) != nil)
		is.Equal(flow.Pending(left).FilesChanged(), []string{"a"})

		left.Say("go on")
		is.NoErr(on(t, pt.New(write("a", "3\n"), pt.Say("Done.")), architect.WithMiddleware(flows...)).Run(ctx, left))
		if flow.Pending(left) != nil {
			is.NoErr(flow.Apply(ctx, p.Workspace, left))
		}
		is.Equal(p.Read("a"), "1\n2\n3\n")
	}
}

func TestABranchIsCheckedAgainWithoutTheUsersWork(t *testing.T) {
	for name, c := range map[string]struct {
		mine   filetest.Files
		work   string
		check  string
		passes bool
	}{
		"an edit that the check needs":        {filetest.Files{"b": "mine\n"}, "echo 2 > a", "grep mine b", false},
		"a new file that the check needs":     {filetest.Files{"new/file": "1\n"}, "echo 2 > a", "test -e new/file", false},
		"a line in a file that both changed":  {filetest.Files{"long": "mine\n2\n3\n4\n5\n"}, "echo 6 >> long", "grep mine long", false},
		"work that the check does not need":   {filetest.Files{"b": "mine\n", "new": "1\n"}, "echo 2 > a; echo 1 > made", "grep 2 a && test -e made && test -e data.db", true},
		"work that the agent committed":       {filetest.Files{"b": "mine\n"}, "echo 2 > a; git commit -qam both", "grep mine b", false},
		"a commit, and a deletion on its top": {filetest.Files{"new": "1\n"}, "git mv a c; git commit -qm move; rm b", "test -e c && test ! -e a && test ! -e b", true},
	} {
		t.Run(name, func(t *testing.T) {
			is := is.New(t)
			p := repository(t, filetest.Files{".gitignore": "*.db\n", "data.db": "1\n", "a": "1\n", "b": "1\n", "long": "1\n2\n3\n4\n5\n"})
			for name, content := range c.mine {
				p.Write(name, content)
			}
			before := p.Snapshot()
			session, err := ask(p, flow.Isolated(running(t, c.work, c.check)))
			is.NoErr(err)
			gate := eval.Gate{Name: "check", Check: commands(t).Check(c.check, time.Minute)}
			err = flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix", flow.CheckWith(gate))
			is.Equal(err == nil, c.passes)
			is.Equal(errors.Is(err, agent.ErrCheckFailed), !c.passes)
			is.Equal(p.Git("", "branch", "--list", "fix") != "", c.passes)
			is.Equal(p.Snapshot(), before)
		})
	}
}

func TestABranchIsCheckedAgainWithoutAnEditThatGitOverlooks(t *testing.T) {
	for _, mark := range []string{"--assume-unchanged", "--skip-worktree"} {
		for check, passes := range map[string]bool{"grep mine b": false, "grep 2 a": true} {
			is := is.New(t)
			p := repository(t, filetest.Files{"a": "1\n", "b": "1\n"})
			p.Write("b", "mine\n")
			p.Git("", "update-index", mark, "b")
			marks := p.Git("", "ls-files", "-v")
			session, err := ask(p, flow.Isolated(running(t, "echo 2 > a", check)))
			is.NoErr(err)
			gate := eval.Gate{Name: "check", Check: commands(t).Check(check, time.Minute)}
			err = flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix", flow.CheckWith(gate))
			is.Equal(err == nil, passes)
			is.Equal(p.Read("b"), "mine\n")
			is.Equal(p.Git("", "ls-files", "-v"), marks)
		}
	}
}

func TestABranchLeavesOutTheUsersWorkThatTheAgentStashedForItsCommit(t *testing.T) {
	const work = "git stash -q; echo 6 >> long; git commit -qam six; git stash pop -q; echo 7 >> long"
	for check, passes := range map[string]bool{"grep mine long": false, "grep 7 long": true} {
		is := is.New(t)
		p := repository(t, filetest.Files{"long": "1\n2\n3\n4\n5\n"})
		p.Write("long", "mine\n2\n3\n4\n5\n")
		session, err := ask(p, flow.Isolated(running(t, work, check)))
		is.NoErr(err)
		gate := eval.Gate{Name: "check", Check: commands(t).Check(check, time.Minute)}
		err = flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix", flow.CheckWith(gate))
		is.Equal(err == nil, passes)
		if passes {
			is.Equal(p.Git("", "show", "fix:long"), "1\n2\n3\n4\n5\n6\n7\n")
		}
	}
}

func TestABranchIsCheckedAgainIfItsCommitsAreNotWhatTheChecksSaw(t *testing.T) {
	const work = "echo 2 > a; echo 2 > b; git commit -qam two; echo 1 > a"
	for check, passes := range map[string]bool{"grep 1 a": false, "grep 2 b": true} {
		is := is.New(t)
		p := repository(t, filetest.Files{"a": "1\n", "b": "1\n"})
		session, err := ask(p, flow.Isolated(running(t, work, check)))
		is.NoErr(err)
		gate := eval.Gate{Name: "check", Check: commands(t).Check(check, time.Minute)}
		err = flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix", flow.CheckWith(gate))
		is.Equal(err == nil, passes)
	}
}

func TestABranchThatCannotBeCheckedAgainNeedsForce(t *testing.T) {
	is := is.New(t)
	p := repository(t, filetest.Files{"a": "1\n"})
	p.Write(".env", "TOKEN=no-fork-has-this\n")
	clean, err := ask(p, flow.Isolated(running(t, "echo 2 > a", "true")))
	is.NoErr(err)
	p.Write("mine", "1\n")
	dirty, err := ask(p, flow.Isolated(running(t, "echo 2 > a", "true")))
	is.NoErr(err)
	is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, clean, "clean"))
	is.NoErr(os.Remove(p.Path("mine"))) // what counts is what the checks ran with
	is.True(errors.Is(flow.ApplyAsBranch(t.Context(), p.Workspace, dirty, "dirty"), agent.ErrCheckFailed))
	is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, dirty, "dirty", flow.Force()))
}

func TestABranchIsNotVouchedForWithASubmodulesUncommittedWork(t *testing.T) {
	is := is.New(t)
	p, lib := repository(t, filetest.Files{"a": "1\n"}), repository(t, filetest.Files{"b": "1\n"})
	p.Git("", "-c", "protocol.file.allow=always", "submodule", "-q", "add", lib.Dir(), "lib")
	p.Git("", "commit", "-qm", "lib")
	p.Write("lib/b", "mine\n")
	session, err := ask(p, flow.Isolated(running(t, "echo 2 > a", "grep mine lib/b")))
	is.NoErr(err)
	gate := eval.Gate{Name: "check", Check: commands(t).Check("grep mine lib/b", time.Minute)}
	is.True(errors.Is(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix", flow.CheckWith(gate)), agent.ErrCheckFailed))
	is.Equal(p.Read("lib/b"), "mine\n")
}

func TestABranchTakesAFileWithTheUsersWorkOnlyByForce(t *testing.T) {
	for _, name := range []string{"untracked", "a"} {
		is := is.New(t)
		p := repository(t, filetest.Files{"a": "1\n"})
		p.Write(name, "mine\n")
		session := isolated(t, p, "echo more >> "+name)
		err := flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix")
		is.True(err != nil && strings.Contains(err.Error(), ": "+name+"."))
		is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix", flow.Force()))
		is.Equal(p.Git("", "show", "fix:"+name), "mine\nmore\n")
	}
}
