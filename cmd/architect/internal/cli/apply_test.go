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
