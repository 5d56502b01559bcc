package cli_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/architect-sdk/architect/internal/issuertest"
)

const mcpHello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`

func mcpRequest(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":2,"method":%q,"params":%s}`, method, params)
}

func (w *world) mcpReply(method, params string, flags ...string) string {
	w.stdin = mcpHello + "\n" + mcpRequest(method, params) + "\n"
	return w.exits(0, append([]string{"mcp"}, flags...)...).out
}

func TestMCPNeedsNoModelAndIsReadOnly(t *testing.T) {
	w := newWorld(t)
	t.Setenv("OPENAI_API_KEY", testKey)
	w.write("a.txt", "left \u0085 right "+testKey)
	w.holds(w.mcpReply("tools/call", `{"name":"read_file","arguments":{"path":"a.txt"}}`), "left \u0085 right [hidden key]")
	t.Setenv("OPENAI_API_KEY", "")
	w.True(!strings.Contains(w.mcpReply("tools/list", "{}"), `"write_file"`))

	t.Setenv("ARCHITECT_MCP_WRITE", "1")
	listed := w.mcpReply("tools/list", "{}", "--allow-commands")
	w.holds(listed, `"write_file"`)
	w.True(!strings.Contains(listed, `"run_command"`) && !strings.Contains(listed, `"ask_user"`) && !strings.Contains(listed, `"ask_agent"`))
	w.True(!strings.Contains(w.mcpReply("tools/list", "{}", "--agent", "review"), `"write_file"`))
}

func TestMCPWritesAreGuardedAndUndoable(t *testing.T) {
	w := newWorld(t)
	w.configure("guardrails:\n  protected_files: ['*.lock']\n")
	write := func(path string, flags ...string) string {
		w.mcpReply("tools/call", `{"name":"write_file","arguments":{"path":"`+path+`","content":"b"}}`, append(flags, "--allow-write")...)
		return w.read(path)
	}
	w.Equal([]string{write("a.lock"), write("dry.txt", "--dry-run"), write("b.txt")}, []string{"", "", "b"})
	w.exits(0, "undo")
	w.Equal(w.read("b.txt"), "")
}

func TestMCPBridge(t *testing.T) {
	const public = "https://agent.example/mcp"
	w, issuer := newWorld(t), issuertest.New(t)
	m := w.model(says("It is fine."))
	w.exits(3, m.args("mcp", "--http", "127.0.0.1:0")...)
	w.exits(3, m.args("mcp", "--issuer", issuer.URL)...)
	s := w.serving(m.args("mcp", "--http", "127.0.0.1:0", "--issuer", issuer.URL, "--public-url", public, "--scope", "code", "--allow-commands", "--allow-write")...)
	status, _ := s.post("/mcp", issuer.Token(public, nil), mcpHello, nil)
	w.Equal(status, 403)

	token, connection := issuer.Token(public, issuertest.Claims{"scope": "code"}), http.Header{}
	s.post("/mcp", token, mcpHello, connection)
	_, body := s.post("/mcp", token, mcpRequest("tools/call", `{"name":"ask_agent","arguments":{"prompt":"how is it?"}}`), connection)
	w.holds(body, "It is fine.", "session_id")
	w.True(!strings.Contains(m.last().body, `"run_command"`))
	w.holds(w.exits(0, "sessions").out, "how is it?")
	s.signal()
	w.Equal(s.exit(), 0)
}

func TestMCPServesSkillsAsPrompts(t *testing.T) {
	w := newWorld(t)
	w.write(".architect/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Deploy\n---\nRun the script.\n")
	w.holds(w.mcpReply("prompts/get", `{"name":"deploy"}`), "Run the script.")
	t.Setenv("ARCHITECT_SKILLS", "0")
	w.True(!strings.Contains(w.mcpReply("prompts/list", "{}"), "deploy"))
}
