package cli_test

import (
	"os"
	"testing"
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
