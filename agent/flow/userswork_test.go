//go:build unix

package flow_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	committedText = "1\n2\n3\n4\n5\n"
	private       = "a private line that is not ready to be seen\n"
)

// dirty is a repository in which the user has then run a shell line. $P is the private line.
func dirty(t *testing.T, line string) *filetest.Project {
	p := repository(t, filetest.Files{".gitignore": "*.db\n", "a": "a\n", "b": "b\n", "long": committedText, "sub/c": "c\n"})
	userRuns(p, line)
	return p
}

func userRuns(p *filetest.Project, line string) {
	p.Git("", "-c", "alias.sh=!P='"+strings.TrimSpace(private)+"'; "+line, "sh")
}

const editsLong = `printf '%s\n1\n2\n3\n4\n5\n' "$P" > long`

// historyOfFix returns the subject of each commit of the branch fix, the newest first, with the lines and modes that it changes.
func historyOfFix(p *filetest.Project) string {
	var kept []string
	for line := range strings.Lines(p.Git("", "log", "--format=#%s", "--patch", "--no-renames", "--unified=0", "main..fix")) {
		if name, ok := strings.CutPrefix(line, "diff --git a/"); ok {
			kept = append(kept, strings.Fields(name)[0]+":")
		} else if strings.ContainsAny(line[:1], "#+-") && !strings.HasPrefix(line, "+++") && !strings.HasPrefix(line, "---") || strings.HasPrefix(line, "new mode") {
			kept = append(kept, strings.TrimSpace(line))
		}
	}
	return strings.Join(kept, " ")
}

func TestNoCommitOfABranchHasTheUsersWork(t *testing.T) {
	const fix = "echo fixed > a; "
	for name, c := range map[string]struct{ user, agent, want string }{
		"an edit":            {editsLong, fix + "git commit -qam fix", "#fix a: -a +fixed"},
		"a new folder":       {`mkdir new; echo "$P" > new/notes`, fix + "echo own > new/own; git add -A; git commit -qm fix", "#fix a: -a +fixed new/own: +own"},
		"a deletion, a mode": {"rm b; chmod +x long", fix + "git commit -qam fix", "#fix a: -a +fixed"},
		"an ignored file":    {`echo "$P" > my.db`, fix + "echo own > own.db; git add -f a *.db; git commit -qm fix", "#fix a: -a +fixed own.db: +own"},
		"a staged version":   {editsLong + "; git add long; git show HEAD:long > long", "echo 6 >> long; git commit -qm staged; git commit -qam six", "#six long: +6"},
		"a commit of its own": {
			editsLong, "git commit -qam wip; " + fix + "git commit -qam fix; git commit -q --allow-empty -m empty", "#empty #fix a: -a +fixed",
		},
		"nothing else": {editsLong, "git commit -qam wip", ""},
		"edits to the same file": {
			editsLong, "echo 6 >> long; git commit -qam six; echo 7 >> long; git commit -qam seven; echo 8 >> long",
			"#find the answer long: +8 #seven long: +7 #six long: +6",
		},
		"an edit that a later commit drops": {editsLong, fix + "git commit -qam fix; git checkout -q HEAD~ long; git commit -qm back", "#fix a: -a +fixed"},
		"a committed move":                  {editsLong, "git mv long moved; echo 6 >> moved; git commit -qam move", "#move long: -1 -2 -3 -4 -5 moved: +1 +2 +3 +4 +5 +6"},
		"an uncommitted move":               {editsLong, "mv long moved", "#find the answer long: -1 -2 -3 -4 -5 moved: +1 +2 +3 +4 +5"},
		"a move without the deleted lines":  {`printf '1\n2\n3\n4\n' > long`, "mv long moved", "#find the answer long: -1 -2 -3 -4 -5 moved: +1 +2 +3 +4 +5"},
		"a copy":                            {editsLong, "cp long copy", "#find the answer copy: +1 +2 +3 +4 +5"},
		"a branch that is merged": {
			editsLong, "git switch -qc side; " + fix + "git commit -qam fix; git switch -q main; git merge -q --no-ff -m merge side", "#merge #fix a: -a +fixed",
		},
		"a line that both wrote in one file": {`printf 'import x\n1\n2\n3\n4\n5\n' > long`, "echo import x >> long", "#find the answer long: +import x"},
		"a line that both wrote":             {`printf 'import x\nmine\nmore\n' > notes`, `printf 'import x\nown\n' > own`, "#find the answer own: +import x +own"},
	} {
		t.Run(name, func(t *testing.T) {
			is := is.New(t)
			p := dirty(t, c.user)
			before := p.Snapshot()
			is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, isolated(t, p, c.agent), "fix"))
			is.Equal(historyOfFix(p), c.want)
			is.True(!strings.Contains(p.Git("", "log", "--patch", "-m", "fix"), private))
			is.Equal(p.Snapshot(), before)
			p.Git("", "fsck", "--strict")
		})
	}
}

func warningsOf(t *testing.T, p *filetest.Project, session *agent.Session, name string, options ...flow.ApplyOption) (warnings string, err error) {
	ctx := hook.With(t.Context(), hook.Func(func(_ context.Context, e *hook.Event) error {
		if e.Kind == hook.Warning {
			warnings += e.Text + "\n"
		}
		return nil
	}))
	err = flow.ApplyAsBranch(ctx, p.Workspace, session, name, options...)
	return warnings, err
}

func TestCommitsWithWorkThatCannotBeTakenOutNeedForce(t *testing.T) {
	for name, c := range map[string]struct{ user, agent, file string }{
		"the user's line":         {editsLong, `(echo own; cat long) > x; mv x long; git commit -qam own`, "long"},
		"an untracked file":       {`echo "$P" > notes`, "echo more >> notes; git add -A; git commit -qm more", "notes"},
		"the user's line, moved":  {editsLong, "(tail -n +2 long; head -1 long) > x; mv x long; git commit -qam own", "long"},
		"a copy of a large file":  {`echo "$P" > rows; seq 200000 >> rows`, "cp rows copy", "copy"},
		"its move":                {`echo "$P" > notes`, "mv notes moved", "moved"},
		"a copy from a folder":    {`mkdir new; echo "$P" > new/notes`, "cp new/notes copy; git add copy; git commit -qm copy", "copy"},
		"lines to another file":   {editsLong, "head -1 long >> a; git checkout -q long", "a"},
		"only an earlier commit":  {editsLong, `(echo own; cat long) > x; mv x long; git commit -qam own; git checkout -q HEAD~ long; git commit -qm back`, "long"},
		"a changed, ignored file": {`echo "$P" > my.db`, "echo more >> my.db; git add -f my.db; git commit -qm more", "my.db"},
	} {
		t.Run(name, func(t *testing.T) {
			is := is.New(t)
			p := dirty(t, c.user)
			session := isolated(t, p, c.agent)
			refused := func() {
				err := flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix")
				is.True(err != nil && strings.Contains(err.Error(), ": "+c.file+"."))
				is.Equal(p.Git("", "branch", "--list", "fix"), "")
			}
			refused()
			warnings, err := warningsOf(t, p, session, "forced", flow.Force())
			is.NoErr(err)
			is.Equal(warnings, "the branch holds your uncommitted work in: "+c.file+"\n")
			is.True(strings.Contains(p.Git("", "log", "--patch", "forced"), private))
			refused() // although a branch now has those commits
		})
	}
}

func TestACopyOfAShortFileOfTheUsersNeedsForce(t *testing.T) {
	p := dirty(t, "echo pin 1234 > notes")
	err := flow.ApplyAsBranch(t.Context(), p.Workspace, isolated(t, p, "cp notes copy"), "fix")
	is.New(t).True(err != nil && strings.Contains(err.Error(), ": copy."))
}

func TestAChangeThatNoScanSawIsNotTakenForTheUsers(t *testing.T) {
	is := is.New(t)
	p := dirty(t, editsLong)
	session := isolated(t, p, "git stash -q; git switch -qc side; echo 6 >> long; git commit -qam six; git switch -q main; git stash pop -q")
	err := flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix")
	is.True(err != nil && strings.Contains(err.Error(), ": long."))
	is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix", flow.Force()))
	is.Equal(historyOfFix(p), "#six long: +6")
}

func TestACommitKeepsItsHashOrElseItsAuthorAndMessage(t *testing.T) {
	is := is.New(t)
	p := dirty(t, editsLong)
	session := isolated(t, p, `echo 1 > a; git commit -qm first a; git rev-parse HEAD > b
		git commit -qa -m second -m 'The reason.' --author 'Ann <ann@example.com>' --date '1700000000 +0530'`)
	warnings, err := warningsOf(t, p, session, "fix")
	is.NoErr(err)
	is.Equal(warnings, "the agent had committed your uncommitted work, which the branch leaves out: long\n")
	is.Equal(p.Git("", "rev-parse", "fix~"), p.Git("", "show", "fix:b"))
	is.Equal(p.Git("", "log", "-1", "--date=raw", "--format=%an %ad %B", "fix"), "Ann 1700000000 +0530 second\n\nThe reason.\n\n")
}

func TestTheUsersWorkStaysOutOverSeveralRequests(t *testing.T) {
	for name, c := range map[string]struct{ first, agent, then, agentThen, want string }{
		"taken back in between": {editsLong, "echo 1 > a; git commit -qam one", "git checkout -q long", "echo 2 > b", "#find the answer b: -b +2 #one a: -a +1"},
		"written in between":    {"true", "echo 6 >> long", editsLong, "echo 7 >> long; git commit -qam seven", "#seven long: +6 +7"},
		"and only committed":    {"true", "echo 6 >> long", editsLong, "git commit -qam six", "refused"},
	} {
		t.Run(name, func(t *testing.T) {
			is := is.New(t)
			p := dirty(t, c.first)
			session := isolated(t, p, c.agent)
			userRuns(p, c.then)
			session.Say("go on")
			is.NoErr(flow.Isolated(running(t, c.agentThen)).Run(workspace.With(t.Context(), p.Workspace), session))
			got := "refused"
			if flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix") == nil {
				got = historyOfFix(p)
			}
			is.Equal(got, c.want)
		})
	}
}

func TestTheUsersWorkOutsideASubfolderStaysOut(t *testing.T) {
	is := is.New(t)
	p := dirty(t, editsLong+`; echo "$P" > sub/notes`)
	ws, err := workspace.Open(p.Path("sub"))
	is.NoErr(err)
	defer ws.Close()
	session := agent.NewSession()
	session.Say("work")
	is.NoErr(flow.Isolated(running(t, "echo own > c; git add -A; git commit -qm own")).Run(workspace.With(t.Context(), ws), session))
	is.NoErr(flow.ApplyAsBranch(t.Context(), ws, session, "fix"))
	is.Equal(historyOfFix(p), "#own sub/c: -c +own")
}

func TestTheFirstCommitOfARepositoryLeavesOutTheUsersFiles(t *testing.T) {
	is := is.New(t)
	p := dirty(t, "git update-ref -d HEAD; git rm -qr --cached .")
	session := isolated(t, p, "git add -A; git commit -qm theirs; echo own > own; git add -A; git commit -qm own")
	is.NoErr(os.Remove(p.Path("b")))
	is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix"))
	is.Equal(p.Git("", "log", "--format=%s", "--name-only", "fix"), "own\n\nown\n")
}

func TestOldCommitsThatTheAgentMergedStayAsTheyAre(t *testing.T) {
	is := is.New(t)
	p := dirty(t, "git switch -qc other; echo 6 >> long; git commit -qam six; git switch -q main; "+editsLong)
	session := isolated(t, p, "git stash -q; git merge -q --no-ff -m merge other; git stash pop -q; echo 1 > a; git commit -qam one")
	is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix"))
	is.Equal(p.Git("", "rev-parse", "fix~^2"), p.Git("", "rev-parse", "other"))
	is.Equal(p.Git("", "show", "fix:long"), committedText+"6\n")
}

func TestARebaseKeepsWhatTheUserHadCommittedInAFileThatHasWorkToo(t *testing.T) {
	is := is.New(t)
	p := dirty(t, `git switch -qc topic; echo 6 >> long; git commit -qam six; echo 7 >> long; git commit -qam seven
		git switch -q main; echo theirs > b; git commit -qam theirs; git switch -q topic; echo "$P" >> long`)
	session := isolated(t, p, "git rebase -q --autostash main; echo fixed > a; git commit -q --amend --no-edit -a")
	is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix"))
	is.Equal(historyOfFix(p), "#seven a: -a +fixed long: +7 #six long: +6")
}

func TestTheUsersWorkIsTakenOutOfAFileWhoseLineEndsGitConverts(t *testing.T) {
	is := is.New(t)
	p := dirty(t, `echo '* text eol=crlf' > .git/info/attributes; printf '%s\r\n1\r\n2\r\n3\r\n4\r\n5\r\n' "$P" > long`)
	session := isolated(t, p, `printf '6\r\n' >> long; git commit -qm six long; mv long moved`)
	is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "fix"))
	is.Equal(p.Git("", "show", "fix~:long", "fix:moved"), strings.Repeat(committedText+"6\n", 2))
}
