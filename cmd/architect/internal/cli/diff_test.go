//go:build unix

package cli_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestTheDiffOfASubfolderIsTakenByGitApply(t *testing.T) {
	w := newWorld(t)
	w.NoErr(exec.Command("git", "init", "-q").Run())
	w.write("app/main.go", "")
	t.Chdir("app")
	w.task(0, w.model(calls("write_file", writeA), says("ok")), "-m", "yolo")
	patch := w.exits(0, "diff").out
	w.exits(0, "undo")
	apply := exec.Command("git", "apply")
	apply.Stdin = strings.NewReader(patch)
	w.NoErr(apply.Run())
	w.Equal(w.read("a.txt"), "alpha\n")
}

func TestTheDiffHasWhatAKilledCommandChanged(t *testing.T) {
	w := newWorld(t)
	m := w.model(calls("run_command", `{"command": "echo alpha > a.txt; while test -e a.txt; do sleep 0.05; done"}`))
	run := w.command(m.args("run", "the task", "-m", "yolo", "--allow-commands", "--allow-dangerous", "--no-sandbox")...)
	w.NoErr(run.Start())
	for deadline := time.Now().Add(time.Minute); w.read("a.txt") == "" && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	w.NoErr(run.Process.Kill())
	_ = run.Wait() // it was killed
	w.holds(w.exits(0, "diff").out, "+alpha")
}
