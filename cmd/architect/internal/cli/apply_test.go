package cli_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAnIsolatedRunIsAppliedLater(t *testing.T) {
	w := newWorld(t)
	w.task(0, w.model(calls("write_file", writeA), says("ok")), "-m", "yolo", "--isolated")
	w.Equal(w.read("a.txt"), "")
	w.holds(w.exits(0, "diff").out, "+alpha")
	w.task(3, w.model(says("ok")), "--session", "last")
	w.holds(w.exits(0, w.model(says("ok")).args("chat", "--continue")...).err, "not in the workspace")

	w.write("a.txt", "mine\n")
	w.holds(w.exits(1, "apply").err, "a.txt")
	w.NoErr(os.Remove("a.txt"))
	w.exits(0, "apply")
	w.Equal(w.read("a.txt"), "alpha\n")
	w.task(0, w.model(says("ok")), "--session", "last")
}

func TestASecondIsolatedRunIsShownBeforeItIsApplied(t *testing.T) {
	w := newWorld(t)
	w.task(0, w.model(calls("write_file", writeA), says("ok")), "-m", "yolo", "--isolated")
	w.exits(0, "apply")
	second := w.model(calls("write_file", `{"path":"b.txt","content":"beta\n"}`), says("ok"))
	w.task(0, second, "-m", "yolo", "--isolated", "--session", "last", "--report", "report.md")
	w.holds(w.read("report.md"), "b.txt")
	w.holds(w.exits(0, "diff").out, "+beta")
	w.task(3, w.model(says("ok")), "--session", "last")

	w.exits(0, "apply")
	w.holds(w.exits(0, "diff").out, "+alpha", "+beta")
	w.task(0, w.model(says("ok")), "--session", "last")
}

func TestACheckThatNeverRanIsNoSuccess(t *testing.T) {
	w := newWorld(t)
	w.configure("agents: {reader: {allowed_tools: [read_file]}}")
	w.holds(w.task(3, w.model(says("ok")), "-a", "reader", "--check", "false", "--no-sandbox").Error, "--check was not run")
}

func TestARunThatIsUnderWayIsNotApplied(t *testing.T) {
	w := newWorld(t)
	started := filepath.Join(t.TempDir(), "started")
	m := w.model(calls("write_file", writeA), calls("run_command", fmt.Sprintf(`{"command": "touch %s; while test -e %[1]s; do sleep 0.05; done"}`, started)), says("ok"))
	run := w.command(m.args("run", "the task", "-m", "yolo", "--isolated", "--allow-commands", "--allow-dangerous", "--no-sandbox")...)
	w.NoErr(run.Start())
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(started); err == nil {
			break
		}
	}
	w.holds(w.exits(1, "apply").err, "nothing was applied")
	w.NoErr(errors.Join(os.Remove(started), run.Wait()))
	w.Equal(w.read("a.txt"), "")
}

func TestABranchFromADirtyCheckoutIsCheckedAgain(t *testing.T) {
	w := newWorld(t)
	w.write("b.txt", "committed\n")
	w.commitAll()
	w.write("b.txt", "mine\n")
	w.task(0, w.model(calls("write_file", writeA), says("ok")), "-m", "yolo", "--isolated", "--no-sandbox", "--check", "grep mine b.txt")
	w.configure("commands: {sandbox: 'off'}")
	w.holds(w.exits(2, "apply", "--branch", "fix").err, "b.txt", "fails on the branch", "--force")
	w.task(0, w.model(calls("write_file", writeA), says("ok")), "-m", "yolo", "--isolated", "--check", "grep alpha a.txt")
	w.holds(w.exits(0, "apply", "--branch", "fix").err, "passed on the branch")
	w.Equal(w.read("b.txt"), "mine\n")
}

func TestSessionsFollowAFolderThatIsRenamed(t *testing.T) {
	w := newWorld(t)
	w.task(0, w.model(calls("write_file", writeA), says("ok")), "-m", "yolo", "--isolated")
	rename := func(to string) {
		from, err := os.Getwd()
		w.NoErr(err)
		to = filepath.Join(t.TempDir(), to)
		w.NoErr(errors.Join(os.Rename(from, to), os.Mkdir(from, 0o777)))
		t.Chdir(to)
	}
	rename("second")
	w.holds(w.exits(0, "diff").out, "+alpha")
	w.exits(0, "apply")
	rename("third")
	w.holds(w.exits(0, "diff").out, "+alpha")
	w.exits(0, "undo")
	w.exits(0, "apply")
	w.task(0, w.model(says("ok")), "--continue")
	w.Equal(w.read("a.txt"), "alpha\n")
}

func TestWorkFromAnotherMachineGoesOnHereOnlyIfAsked(t *testing.T) {
	w := newWorld(t)
	w.write("b.txt", "1\n")
	w.commitAll()
	self, err := os.Executable()
	w.NoErr(err)
	far := fmt.Sprintf("%s=1 XDG_CACHE_HOME=%q %q host %q", asCommand, t.TempDir(), self, w.dir)
	failed := w.task(2, w.model(calls("write_file", writeA), says("ok")), "-m", "yolo", "--isolated", "--no-sandbox", "--check", "false", "--host-command", far)
	w.holds(w.task(3, w.model(says("ok")), "--session", failed.SessionID).Error, "--container")
	w.Equal(w.task(0, w.model(says("ok")), "--session", failed.SessionID, "--isolated").FilesChanged, []string{"a.txt"})
}
