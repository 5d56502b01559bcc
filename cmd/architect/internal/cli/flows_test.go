package cli_test

import (
	"testing"
)

func TestChecksThatCouldNotFailAreRefused(t *testing.T) {
	w := newWorld(t)
	for _, flags := range [][]string{{"--check", " "}, {"--check", "false", "--dry-run"}, {"--check", "false", "-a", "review"}, {"--attempts", "0"}} {
		w.task(3, w.model(says("ok")), flags...)
	}
}
