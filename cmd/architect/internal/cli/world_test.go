package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/cmd/architect/internal/cli"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
)

const (
	testKey   = "sk-test-0123456789abcdef"
	asCommand = "RUN_AS_ARCHITECT"
)

// TestMain lets a test start this binary as the command, for what needs a terminal or a signal.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		ctx := terminal.UntilSignal(context.Background(), signals)
		quit := make(chan os.Signal, 1)
		signal.Notify(quit, syscall.SIGQUIT)
		go func() { <-quit; terminal.Restore(ctx); os.Exit(2) }()
		os.Exit(cli.Main(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// A world is a workspace and a home of its own, with none of the user's keys or settings.
type world struct {
	*is.I
	t         *testing.T
	dir, home string
	stdin     string
}

func newWorld(t *testing.T) *world {
	w := &world{I: is.New(t), t: t, dir: t.TempDir(), home: t.TempDir()}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "ARCHITECT_") || strings.HasSuffix(name, "_API_KEY") || name == "NO_COLOR" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("ARCHITECT_HOME", w.home)
	t.Setenv("CLAUDE_CONFIG_DIR", os.DevNull)
	t.Chdir(w.dir)
	return w
}

func (w *world) write(name, content string) string {
	w.NoErr(os.MkdirAll(filepath.Dir(name), 0o755))
	w.NoErr(os.WriteFile(name, []byte(content), 0o644))
	return name
}

func (w *world) read(name string) string {
	data, _ := os.ReadFile(name)
	return string(data)
}

func (w *world) configure(format string, args ...any) {
	w.write(filepath.Join(w.home, "config.yaml"), fmt.Sprintf(format, args...))
}

func (w *world) holds(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

type outcome struct {
	code     int
	out, err string
}

func (w *world) cli(args ...string) outcome {
	var out, err bytes.Buffer
	code := cli.Main(w.t.Context(), append([]string{"architect"}, args...), strings.NewReader(w.stdin), &out, &err)
	return outcome{code, out.String(), err.String()}
}

func (w *world) exits(code int, args ...string) outcome {
	w.t.Helper()
	got := w.cli(args...)
	if got.code != code {
		w.t.Fatalf("%v: exit %d, want %d\n%s%s", args, got.code, code, got.out, got.err)
	}
	return got
}

func (w *world) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	w.NoErr(err)
	cmd := exec.CommandContext(w.t.Context(), self, args...)
	cmd.Env = append(os.Environ(), asCommand+"=1", "TERM=xterm", "GORACE=atexit_sleep_ms=0")
	return cmd
}

type runReport struct {
	Status, Output, Error, Model, Diff string
	StopReason                         string   `json:"stop_reason"`
	SessionID                          string   `json:"session_id"`
	FilesChanged                       []string `json:"files_changed"`
	ToolsUsed                          []struct {
		Name, Error string
		Success     bool
	} `json:"tools_used"`
	Gates []struct{ Passed bool } `json:"quality_gates"`
}

// task runs a prompt against the model with --json.
func (w *world) task(code int, m *fakeModel, flags ...string) (r runReport) {
	w.t.Helper()
	w.NoErr(json.Unmarshal([]byte(w.exits(code, m.args(append([]string{"run", "the task", "--json"}, flags...)...)...).out), &r))
	return r
}

// A fakeModel is a Chat Completions server that plays a script, whose last turn repeats.
type fakeModel struct {
	url      string
	mu       sync.Mutex
	script   []modelTurn
	requests []modelRequest
}

type modelRequest struct {
	ctx       context.Context
	key, body string
	Model     string
	Messages  []struct {
		Role      string
		Content   json.RawMessage
		ToolCalls []struct{ ID string } `json:"tool_calls"`
		CallID    string                `json:"tool_call_id"`
	}
}

// valid reports whether each call has its result before anything else is said.
func (r modelRequest) valid() bool {
	var open []string
	for _, m := range r.Messages {
		if (m.Role == "tool") != (len(open) > 0) || m.Role == "tool" && m.CallID != open[0] {
			return false
		}
		if m.Role == "tool" {
			open = open[1:]
		}
		for _, call := range m.ToolCalls {
			open = append(open, call.ID)
		}
	}
	return len(open) == 0
}

type modelTurn func(http.ResponseWriter, modelRequest)

func delta(format string, args ...any) modelTurn {
	return func(w http.ResponseWriter, _ modelRequest) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":%s,"finish_reason":"stop"}],"usage":{"prompt_tokens":100,"completion_tokens":10}}`+
			"\n\ndata: [DONE]\n\n", fmt.Sprintf(format, args...))
	}
}

func quoted(s string) []byte {
	data, _ := json.Marshal(s)
	return data
}

func says(text string) modelTurn { return delta(`{"content":%s}`, quoted(text)) }

func calls(name, args string) modelTurn {
	return delta(`{"tool_calls":[{"index":0,"id":"c","type":"function","function":{"name":%q,"arguments":%s}}]}`, name, quoted(args))
}

func fails(status int) modelTurn {
	return func(w http.ResponseWriter, r modelRequest) { http.Error(w, "no: "+r.key, status) }
}

func hangs(_ http.ResponseWriter, r modelRequest) { <-r.ctx.Done() }

func (w *world) model(script ...modelTurn) *fakeModel {
	m := &fakeModel{script: script}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		body, _ := io.ReadAll(in.Body)
		r := modelRequest{ctx: in.Context(), body: string(body), key: strings.TrimPrefix(in.Header.Get("Authorization"), "Bearer ") + in.Header.Get("X-Api-Key")}
		_ = json.Unmarshal(body, &r)
		m.mu.Lock()
		turn := m.script[min(len(m.requests), len(m.script)-1)]
		m.requests = append(m.requests, r)
		m.mu.Unlock()
		if !r.valid() {
			turn = fails(http.StatusBadRequest)
		}
		turn(out, r)
	}))
	w.t.Cleanup(server.Close)
	m.url = server.URL + "/v1"
	return m
}

func (m *fakeModel) args(args ...string) []string {
	return append([]string{"--model", "gpt-4o", "--api-base", m.url}, args...)
}

func (m *fakeModel) last() modelRequest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests[len(m.requests)-1]
}
