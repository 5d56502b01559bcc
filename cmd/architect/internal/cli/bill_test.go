package cli_test

import (
	"strings"
	"testing"
)

func TestAFailedRoundGoesUpInEffortAndThenInModel(t *testing.T) {
	w := newWorld(t)
	w.configure("commands: {sandbox: off}\nguardrails: {quality_gates: [{command: 'echo NOT$((40+2)); test -e made', send_backs: 0}]}")
	m := w.model(says("one"), says("two"), calls("write_file", `{"path":"made","content":"x"}`), says("three"))
	got := w.exits(0, m.args("run", "go", "-m", "yolo", "--effort", "low", "--escalate", "high, gpt-5.4-mini", "--show-costs")...)
	w.holds(m.requests[0].body, `"reasoning_effort":"low"`, "test -e made")
	w.holds(m.requests[1].body, `"reasoning_effort":"high"`, `"model":"gpt-4o"`)
	w.holds(m.requests[2].body, `"reasoning_effort":"high"`, `"model":"gpt-5.4-mini"`)
	w.holds(got.err, "  NOT42", "cache reads $", "openai/gpt-4o $")

	for _, flags := range [][]string{{"--escalate", "high,"}, {"--escalate", "hihg"}, {"--effort", "hihg"}, {"--prove", "--dry-run"}} {
		w.task(3, w.model(says("ok")), flags...)
	}
}

func TestAProofNeedsACheck(t *testing.T) {
	w := newWorld(t)
	w.holds(w.task(3, w.model(says("ok")), "--prove").Error, "--check")
}

func TestThePricesFileMayBeLargerThanASettingsFile(t *testing.T) {
	w := newWorld(t)
	table := `{"gpt-new": {"litellm_provider": "openai", "input_cost_per_token": 1e-06, "output_cost_per_token": 2e-06}` + strings.Repeat(" ", 3<<20) + "}"
	w.configure("costs: {prices_file: %q}", w.write("prices.json", table))
	w.holds(strings.Join(strings.Fields(w.exits(0, "models", "gpt-new").out), " "), "gpt-new - 1 2")
}
