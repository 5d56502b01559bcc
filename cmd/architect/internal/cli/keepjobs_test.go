//go:build unix

package cli_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestKeptJobsOutliveTheProcess(t *testing.T) {
	w := newWorld(t)
	w.task(3, w.model(says("ok")), "--keep-jobs", "--allow-commands")

	// Each job waits for a file, prints, and then leaves a mark. It gives up by itself if the test does.
	job := func(mark string) string {
		return "for i in $(seq 600); do test -e go && break; sleep 0.1; done; echo still here && touch " + mark
	}
	m := w.model(
		calls("run_command", `{"background":true,"command":"`+job("one")+`"}`),
		calls("run_command", `{"command":"(`+job("two")+`) & echo started$((1+1))"}`), says("ok"))
	output, err := w.command(m.args("run", "serve", "--no-sandbox", "--keep-jobs", "--allow-commands", "--allow-dangerous", "--mode", "yolo")...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	w.holds(m.last().body, "started2", "is job 2", "Jobs go on")
	w.write("go", "")
	deadline := time.Now().Add(time.Minute)
	for _, mark := range []string{"one", "two"} {
		for _, err := os.Stat(filepath.Join(w.dir, mark)); err != nil; _, err = os.Stat(filepath.Join(w.dir, mark)) {
			w.True(time.Now().Before(deadline))
			time.Sleep(20 * time.Millisecond)
		}
	}
}
