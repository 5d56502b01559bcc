package cli_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"
)

// nest is a shell function that makes a repository with a commit, a setting and a hook.
const nest = `nest() { git init -q $1; git -C $1 commit -q --allow-empty -m one; git -C $1 config core.pager $2; echo $2 > $1/.git/hooks/pre-push; }; `

// newRepository is newSandboxed, in a repository with one commit.
func newRepository(t *testing.T, kind string) *world {
	w, home := newSandboxed(t)
	w.write(home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.test\n")
	w.configure("commands: {sandbox: %s}", kind)
	w.shell("git init -q; echo 1 > a; git add a; git commit -qm one")
	return w
}

func (w *world) shell(line string) string {
	w.t.Helper()
	output, err := exec.Command("sh", "-ec", line).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v: %s", line, err, output)
	}
	return string(output)
}

// killDuring kills a run after its last command has done its work, and before that command ends.
func (w *world) killDuring(lines ...string) {
	lines[len(lines)-1] += "; echo yes > ready; sleep 60"
	var script []modelTurn
	for _, line := range lines {
		script = append(script, runs(nest+line))
	}
	run := w.command(w.model(script...).args("run", "the task", "-m", "autonomous")...)
	run.Env = append(run.Env, "TMPDIR="+w.t.TempDir())
	w.NoErr(run.Start())
	for deadline := time.Now().Add(time.Minute); w.read("ready") == "" && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	w.NoErr(run.Process.Kill())
	_ = run.Wait() // it was killed
}

func (w *world) controlsOf(top string) string {
	return w.read(top+"/.git/config") + w.read(top+"/.git/hooks/pre-push")
}

func TestTheNextUseCleansTheCheckoutsOfAKilledCommand(t *testing.T) {
	for _, kind := range []string{"bubblewrap", "landlock"} {
		t.Run(kind, func(t *testing.T) {
			w := newRepository(t, kind)
			w.shell(nest + "nest own mine")
			w.killDuring("git init -q earlier", "nest earlier evil; nest new evil; nest node_modules/n evil; git add node_modules")
			planted := []string{"earlier", "new", "node_modules/n"}
			for _, top := range planted {
				w.Equal(strings.Count(w.controlsOf(top), "evil"), 2)
			}
			w.exits(0, "checkpoints")
			for _, top := range planted {
				w.Equal(strings.Count(w.controlsOf(top), "evil"), 0)
			}
			w.Equal(strings.Count(w.controlsOf("own"), "mine"), 2)
		})
	}
}

func TestTheCleaningAfterAKillLeavesACheckoutThatTheUserMadeSince(t *testing.T) {
	w := newRepository(t, "bubblewrap")
	w.killDuring("nest new evil")
	time.Sleep(4 * time.Second) // until then, the command may have been alive
	w.shell(nest + "nest later mine")
	m := w.model(runs("touch b"), says("ok"))
	w.holds(w.exits(0, m.args("run", "the task", "-m", "autonomous")...).err, "taken out of new/.git,")
	w.Equal(strings.Count(w.controlsOf("new"), "evil"), 0)
	w.Equal(strings.Count(w.controlsOf("later"), "mine"), 2)
}

func TestAResumedSessionCanCommitInItsOwnWorktreesOnly(t *testing.T) {
	const commitInEach = "for top in tree users adopted; do git -C $top commit -q --allow-empty -m two; done; true"
	for _, kind := range []string{"bubblewrap", "landlock"} {
		t.Run(kind, func(t *testing.T) {
			w := newRepository(t, kind)
			first := w.task(0, w.model(runs("git worktree add -q tree; git worktree add -q --detach adopted"), says("ok")), "-m", "autonomous")
			w.shell("git worktree add -q --detach users; git config extensions.worktreeConfig true; git -C adopted config --worktree core.pager mine")
			counts := func() string {
				return w.shell("for top in tree users adopted; do git -C $top rev-list --count HEAD; done")
			}

			w.task(0, w.model(runs(commitInEach), says("ok")), "-m", "autonomous", "--session", first.SessionID)
			w.Equal(counts(), "2\n1\n1\n")
			w.Equal(w.shell("git -C adopted config core.pager"), "mine\n")

			w.task(0, w.model(runs("git -C tree switch -q --detach"), says("ok")), "-m", "autonomous")
			w.Equal(w.shell("git -C tree branch --show-current"), "tree\n")

			w.task(0, w.model(runs("git worktree remove tree"), says("ok")), "-m", "autonomous", "--session", first.SessionID)
			w.Equal(w.shell("ls"), "a\nadopted\nusers\n")
		})
	}
}
