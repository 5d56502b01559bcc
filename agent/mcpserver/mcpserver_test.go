package mcpserver_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/agent/mcpserver"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/workspace"
)

type args = map[string]any

func stub(name string, effect tool.Effect, options ...tool.Option) tool.Tool {
	preview := tool.WithPreview(func(context.Context, struct{}) (tool.Effect, error) { return effect, nil })
	return tool.Func(name, "A stub.", func(context.Context, struct{}) (string, error) { return "ran", nil }, append(options, preview)...)
}

// newServer serves the file tools and some stubs in a workspace that holds a.txt.
func newServer(t *testing.T, options ...mcpserver.Option) (*mcpserver.Server, *workspace.Workspace) {
	is := is.New(t)
	dir := t.TempDir()
	is.NoErr(os.WriteFile(filepath.Join(dir, "a.txt"), []byte("alpha\n"), 0o644))
	ws, err := workspace.Open(dir, workspace.WithCheckpoints(t.TempDir()))
	is.NoErr(err)
	t.Cleanup(func() { ws.Close() })
	server, err := mcpserver.New(append(files.Tools(),
		stub("run_command", tool.Effect{}), stub("ask_user", tool.Effect{}, tool.ReadOnly()),
		stub("renamed_shell", tool.Effect{Command: &tool.Command{Line: "ls", Class: tool.Safe}}), stub("risky", tool.Effect{Confirm: "it is risky"}),
	), append(options, mcpserver.WithWorkspace(ws))...)
	is.NoErr(err)
	return server, ws
}

type client struct {
	*mcp.ClientSession
	t *testing.T
}

func connect(t *testing.T, transport mcp.Transport) client {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	is.New(t).NoErr(err)
	t.Cleanup(func() { session.Close() })
	return client{session, t}
}

func overPipes(t *testing.T, server *mcpserver.Server) client {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() { serverOut.CloseWithError(server.Serve(t.Context(), serverIn, serverOut)) }()
	return connect(t, &mcp.IOTransport{Reader: clientIn, Writer: clientOut})
}

func (c client) call(name string, arguments args) (text string, ok bool) {
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		return err.Error(), false
	}
	for _, content := range result.Content {
		text += content.(*mcp.TextContent).Text + "\n"
	}
	return text, !result.IsError
}

func (c client) refuses(name string, arguments args, why string) {
	c.t.Helper()
	if text, ok := c.call(name, arguments); ok || !strings.Contains(text, why) {
		c.t.Errorf("%s %v: got %q, want a refusal with %q", name, arguments, text, why)
	}
}

func (c client) must(name string, arguments args) string {
	c.t.Helper()
	text, ok := c.call(name, arguments)
	if !ok {
		c.t.Fatalf("%s %v: %s", name, arguments, text)
	}
	return text
}

func (c client) tools() (names []string) {
	for t, err := range c.Tools(c.t.Context(), nil) {
		is.New(c.t).NoErr(err)
		names = append(names, t.Name)
	}
	return names
}

func TestReadOnlyByDefault(t *testing.T) {
	is := is.New(t)
	server, _ := newServer(t)
	c := overPipes(t, server)
	is.Equal(c.tools(), []string{"read_file"})
	is.True(strings.Contains(c.must("read_file", args{"path": "a.txt"}), "alpha"))
	c.refuses("write_file", args{"path": "b.txt", "content": "b"}, "unknown tool")
	c.refuses("read_file", args{"path": 7}, "invalid arguments")
}

func TestWritesTakeTheAgentsPath(t *testing.T) {
	is := is.New(t)
	noted := hook.On(hook.PostToolUse, func(_ context.Context, e *hook.Event) error { e.Notes = append(e.Notes, "noted"); return nil })
	server, ws := newServer(t, mcpserver.WithWrite(), mcpserver.WithHooks(noted), mcpserver.WithGuardrails(guard.Protect("*.lock"), guard.MaxFiles(1)))
	c, other := overPipes(t, server), overPipes(t, server)
	is.True(!slices.Contains(c.tools(), "run_command") && !slices.Contains(c.tools(), "ask_user"))
	c.refuses("renamed_shell", nil, "runs no commands")
	c.refuses("risky", nil, "nobody to ask")
	c.refuses("write_file", args{"path": "go.lock", "content": "x"}, "guardrail")

	overwrite := args{"path": "a.txt", "content": "beta\n"}
	c.must("read_file", args{"path": "a.txt"})
	other.refuses("write_file", overwrite, "read") // only c has seen it
	is.True(strings.Contains(c.must("write_file", overwrite), "noted"))
	c.refuses("write_file", args{"path": "b.txt", "content": "b"}, "guardrail") // its second file

	_, err := ws.Undo(t.Context(), workspace.RevertOptions{})
	is.NoErr(err)
	content, _ := os.ReadFile(filepath.Join(ws.Dir(), "a.txt"))
	is.Equal(string(content), "alpha\n")
}

func TestPrompts(t *testing.T) {
	is := is.New(t)
	server, _ := newServer(t, mcpserver.WithPrompts(mcpserver.Prompt{Name: "deploy", Text: "Deploy it."}))
	prompt, err := overPipes(t, server).GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "deploy", Arguments: map[string]string{"task": "to staging"}})
	is.NoErr(err)
	is.Equal(prompt.Messages[0].Content.(*mcp.TextContent).Text, "Deploy it.\n\nto staging")
}

func TestABadLineGetsAnErrorAndTheConnectionGoesOn(t *testing.T) {
	is := is.New(t)
	server, _ := newServer(t)
	in := strings.Join([]string{`{"broken`, ``, `[1]`, `{"id":4,"method":"ping"}`, `{"jsonrpc":"2.0","id":5}`, strings.Repeat("x", 9<<20), `{"jsonrpc":"2.0","id":6,"method":"ping"}`}, "\r\n")
	var out strings.Builder
	is.NoErr(server.Serve(t.Context(), strings.NewReader(in), &out))
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	want := []string{`"id":null,"error":{"code":-32700`, `"id":null,"error":{"code":-32600`, `"id":4,"error"`, `"id":5,"error"`, `8 MB`, `"id":6,"result"`}
	is.Equal(len(lines), len(want))
	for i := range want {
		is.True(strings.Contains(lines[i], want[i]))
	}
}

func TestABrokenGuardrailFailsAtOnce(t *testing.T) {
	_, err := mcpserver.New(nil, mcpserver.WithGuardrails(guard.Protect("[")))
	is.New(t).True(err != nil)
}
