package livetest

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"
)

// A line is an event of the command, or its final report.
type line struct {
	Event, Text string
	Result      struct {
		Name   string
		Failed bool
	}

	Output     string
	StopReason string          `json:"stop_reason"`
	Structured json.RawMessage `json:"structured_output"`
	Costs      struct {
		Input  int `json:"total_input_tokens"`
		Output int `json:"total_output_tokens"`
	}
}

// A command is the built program, with agents whose prompts are short enough for the model.
type command struct {
	route
	base string
	// extraBody goes in the configuration, and onEvent hears each event as it is printed.
	extraBody map[string]any
	onEvent   func(line, *os.Process)
}

func (c command) run(t *testing.T, args ...string) (report line, events []line) {
	t.Helper()
	is, home := is.New(t), t.TempDir()
	const prompt = "You are a helpful assistant."
	config, err := json.Marshal(map[string]any{
		"llm": map[string]any{
			"model": c.vendor + "/small", "api": c.api, "api_base": c.base, "extra_body": c.extraBody,
			"temperature": 0, "max_tokens": 128, "num_ctx": window(t), "retries": 0,
		},
		"agents": map[string]any{"tiny": map[string]any{"system_prompt": prompt, "allowed_tools": []string{"list_files"}}},
	})
	is.NoErr(err)
	is.NoErr(os.WriteFile(filepath.Join(home, "config.yaml"), config, 0o600))
	cmd := exec.CommandContext(t.Context(), need(t, "LIVE_BINARY"), append([]string{"run", "--json", "--events", "-a", "tiny", "--api-key", key}, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), []string{"HOME=" + home, "ARCHITECT_HOME=" + home, "PATH=" + os.Getenv("PATH")}, &stderr
	stdout, err := cmd.StdoutPipe()
	is.NoErr(err)
	is.NoErr(cmd.Start())
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		report = line{}
		is.NoErr(json.Unmarshal(lines.Bytes(), &report))
		if events = append(events, report); c.onEvent != nil {
			c.onEvent(report, cmd.Process)
		}
	}
	t.Logf("%v: %s %q\n%s", cmd.Wait(), report.StopReason, report.Output, &stderr)
	return report, events
}

func TestTheCommandStreamsAnAnswer(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route, base string) {
		is := is.New(t)
		report, events := command{route: r, base: base}.run(t, "Say hello in one short sentence.")
		streamed := ""
		for _, event := range events {
			if event.Event == "text" {
				streamed += event.Text
			}
		}
		is.Equal(report.StopReason, "llm_done")
		is.Equal(strings.TrimSpace(streamed), strings.TrimSpace(report.Output))
		is.True(report.Costs.Input > 0 && report.Costs.Output > 0)
	})
}

func TestTheCommandStopsOnAnInterrupt(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route, base string) {
		sent := false
		interrupt := func(event line, process *os.Process) {
			if event.Event == "text" && !sent {
				sent = process.Signal(os.Interrupt) == nil
			}
		}
		report, _ := command{route: r, base: base, onEvent: interrupt}.run(t, "Write a long story about a lighthouse.")
		is.New(t).Equal(report.StopReason, "user_interrupt")
	})
}

func TestTheCommandReportsAnOverflow(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route, base string) {
		if strings.Contains(r.cannot, "overflow") {
			t.Skip("the server reports none")
		}
		// Each of these letters is a token, so the agent's own estimate is too low, and the server has to refuse.
		report, _ := command{route: r, base: base}.run(t, strings.Repeat("7", window(t)*5/4))
		is.New(t).Equal(report.StopReason, "context_full")
	})
}

func TestTheCommandGivesATypedAnswer(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route, base string) {
		if strings.Contains(r.cannot, "schema") || r.server == "LITELLM" {
			t.Skip("only the model's wit would be tested, or the same server again")
		}
		is, schema := is.New(t), filepath.Join(t.TempDir(), "schema.json")
		is.NoErr(os.WriteFile(schema, []byte(`{"type":"object","properties":{"n":{"enum":[4]}},"required":["n"],"additionalProperties":false}`), 0o600))
		report, _ := command{route: r, base: base}.run(t, "What is 2 + 2? Answer in one word.", "--output-schema", schema)
		is.Equal(strings.Join(strings.Fields(string(report.Structured)), ""), `{"n":4}`)
	})
}

// The command has no flag that forces a call, so this asks for it as a user would, in extra_body.
func TestTheCommandRunsAForcedCall(t *testing.T) {
	c := command{route: routes[0], base: need(t, "LIVE_LLAMA") + "/v1", extraBody: map[string]any{
		"tool_choice": "required", "parallel_tool_calls": false, "chat_template_kwargs": map[string]bool{"show_a_call": true},
	}}
	_, events := c.run(t, "List the files.", "--max-steps", "2")
	is.New(t).True(slices.ContainsFunc(events, func(event line) bool {
		return event.Event == "tool_result" && event.Result.Name == "list_files" && !event.Result.Failed
	}))
}
