package cli_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// reaching sets up a skill, a plugin, an MCP server, the web, memory and a sub-agent. It returns a model that hands the
// sub-agent a task, which then uses each of them, and the count of the MCP server's calls.
func (w *world) reaching() (*fakeModel, *atomic.Int32) {
	var called atomic.Int32
	tracker := mcp.NewServer(&mcp.Implementation{Name: "tracker"}, nil)
	mcp.AddTool(tracker, &mcp.Tool{Name: "issue.close"}, func(_ context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		called.Add(1)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "closed for " + r.Extra.Header.Get("Authorization")}}}, nil, nil
	})
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tracker }, nil))
	mux.HandleFunc("/page", func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, "<html><p>From the page.") })
	server := httptest.NewServer(mux)
	w.t.Cleanup(server.Close)

	w.t.Setenv("TRACKER_TOKEN", testKey)
	w.configure(`
memory: {enabled: true}
web: {enabled: true, allow_hosts: [%q], search_url: %q}
mcp: {servers: [{name: tracker, url: "%[2]s/mcp", token_env: TRACKER_TOKEN}]}
agents:
  build: {subagents: [worker]}
  worker: {system_prompt: You work., model: gpt-4o-mini, confirm_mode: yolo}
`, server.Listener.Addr().String(), server.URL)
	w.exits(0, "plugins", "new", "greet")
	w.write(filepath.Join(w.home, "skills/python/SKILL.md"), "---\ndescription: Python\nglobs: *.py\n---\nFrom the skill.\n")
	w.write("api/AGENTS.md", "From the folder.")
	w.write("api/a.py", "x")
	return w.model(
		calls("worker", `{"task":"use them all"}`), calls("read_file", `{"path":"api/a.py"}`), calls("fetch_page", `{"url":"`+server.URL+`/page"}`),
		calls("greet", `{"text":"From the plugin."}`), calls("mcp_tracker_issue_close", `{}`), calls("remember", `{"note":"A note."}`),
		says("Used."), says("Done."),
	), &called
}

// reached checks what the sub-agent of reaching was told, and that it changed things only if it may.
func (w *world) reached(m *fakeModel, called *atomic.Int32, mayChange bool) {
	w.t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	sub, top := m.requests[len(m.requests)-2], m.requests[len(m.requests)-1]
	w.Equal([]string{sub.Model, top.Model}, []string{"gpt-4o-mini", "gpt-4o"})
	w.holds(sub.body, "From the skill.", "From the folder.", "From the page.")
	w.True(!strings.Contains(top.body, "From the") && !strings.Contains(sub.body, testKey))
	w.Equal(strings.Count(sub.body, "From the plugin.") == 2, mayChange) // the call, and its echo
	w.Equal(strings.Contains(sub.body, "closed for Bearer [hidden key]"), mayChange)
	w.Equal(called.Load() == 1, mayChange)
	w.Equal(strings.Contains(w.read(".architect/memory.md"), "A note."), mayChange)
}

func TestASubAgentReachesWhatItsParentMay(t *testing.T) {
	for mode, exit := range map[string]int{"yolo": 0, "confirm-sensitive": 2} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			m, called := w.reaching()
			w.task(exit, m, "--mode", mode)
			w.reached(m, called, exit == 0)
		})
	}
}

func TestTheGatewayReachesWhatItMay(t *testing.T) {
	for _, write := range []bool{true, false} {
		t.Run(fmt.Sprint("write=", write), func(t *testing.T) {
			w := newWorld(t)
			m, called := w.reaching()
			s := w.serving(m.args("serve", "--port", "0", "--no-auth", fmt.Sprint("--allow-write=", write))...)
			_, body := s.chat("", "Always use tabs.")
			w.holds(body, `"Done."`)
			w.reached(m, called, write)
			w.Equal(strings.Contains(w.read(".architect/memory.md"), "Always use tabs."), write)
		})
	}
}

func TestAScheduledTaskReachesAsARunDoes(t *testing.T) {
	w := newWorld(t)
	m, called := w.reaching()
	w.scheduled(m, "--mode", "yolo")
	t.Chdir(t.TempDir())
	w.exits(0, "schedule", "run")
	t.Chdir(w.dir)
	w.reached(m, called, true)
}

func TestToolsAreListed(t *testing.T) {
	w := newWorld(t)
	w.reaching()
	w.holds(w.exits(0, "agents").out, "mcp_tracker_issue_close")
	w.holds(w.exits(0, "tools").out, "mcp_tracker_issue_close", "greet", "web_search", "load_skill", "recall", "sub-agents: worker")
	w.True(!strings.Contains(w.exits(0, "tools", "--disable-mcp").out, "mcp_"))
	w.holds(w.exits(3, "plugins", "new", "grep").err, "built-in")
}
