package acp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/acp"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/interact"
	"github.com/architect-sdk/architect/tool/mcp"
)

// An editor speaks the protocol by hand, so that the tests see the order of messages on the wire.
type editor struct {
	*is.I
	t            *testing.T
	model        *providertest.Provider
	dir, session string
	to           io.Writer
	from         *json.Decoder
	heard        string
	choose       func() string // the name of an option, or "" to cancel
	servers      []mcp.Server
}

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Options []struct{ OptionID, Name string }
	}
	Result struct {
		SessionID, StopReason string
		ConfigOptions         []struct {
			ID, Type, Category, CurrentValue string
			Options                          []struct{ Value string }
		}
	}
	Error struct{ Message string }
}

func newEditor(t *testing.T, replies ...providertest.Reply) *editor {
	e := &editor{I: is.New(t), t: t, model: providertest.New(replies...), dir: t.TempDir()}
	e.NoErr(os.WriteFile(filepath.Join(e.dir, "a.txt"), []byte("zero\none\n"), 0o644))
	open := func(_ context.Context, dir string, servers []mcp.Server) (*acp.Setup, error) {
		if e.servers = servers; dir != e.dir {
			return nil, errors.New("not my project")
		}
		return &acp.Setup{
			Modes: []acp.Mode{{ID: "build", Name: "Build"}, {ID: "plan", Name: "Plan"}}, Commands: []skill.Command{{Name: "fix", Hint: "[ticket]"}},
			Expand: func(_ context.Context, text string) (string, error) {
				return strings.Replace(text, "/fix", "Fix ticket", 1), nil
			},
			Agent: func(mode string) (agent.Agent, error) {
				profile := map[string]agent.Profile{"build": agent.Build(), "plan": agent.Plan()}[mode]
				return architect.New(e.model, architect.WithWorkspace(dir), architect.WithProfile(profile), architect.WithRetries(0),
					architect.WithTools(interact.WriteTodos(acp.ShowPlan), interact.AskUser(acp.AskUser)))
			},
		}, nil
	}
	in, toAgent := io.Pipe()
	fromAgent, out := io.Pipe()
	e.to, e.from = toAgent, json.NewDecoder(fromAgent)
	served, sessions := make(chan error), store.Files(t.TempDir())
	go func() { served <- acp.Serve(context.Background(), in, out, open, acp.WithStore(sessions)) }()
	t.Cleanup(func() {
		toAgent.Close()
		fromAgent.Close()
		e.NoErr(<-served)
	})
	e.ask("initialize", `{"protocolVersion":1}`)
	e.session = e.ask("session/new", `{"cwd":%q,"mcpServers":[{"type":"http","name":"h","url":"http://h.invalid","headers":[{"name":"X","value":"y"}]}]}`, e.dir).Result.SessionID
	e.True(!strings.Contains(e.heard, "available_commands_update")) // an editor would drop it
	e.read()
	e.heardOf(`"name":"fix"`, `"hint":"[ticket]"`)
	return e
}

func (e *editor) read() (m message) {
	var raw json.RawMessage
	e.NoErr(e.from.Decode(&raw))
	e.NoErr(json.Unmarshal(raw, &m))
	e.heard += string(raw) + "\n"
	return m
}

func (e *editor) ask(method, params string, args ...any) message {
	e.heard = ""
	fmt.Fprintf(e.to, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, fmt.Sprintf(params, args...))
	for {
		switch m := e.read(); m.Method {
		case "":
			return m
		case "elicitation/create":
			fmt.Fprintf(e.to, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", m.ID, e.choose())
		case "session/request_permission":
			outcome, name := `{"outcome":"cancelled"}`, e.choose()
			for _, option := range m.Params.Options {
				if option.Name == name {
					outcome = fmt.Sprintf(`{"outcome":"selected","optionId":%q}`, option.OptionID)
				}
			}
			fmt.Fprintf(e.to, `{"jsonrpc":"2.0","id":%s,"result":{"outcome":%s}}`+"\n", m.ID, outcome)
		}
	}
}

func (e *editor) prompt(text string) message {
	return e.ask("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":%q}]}`, e.session, text)
}

func (e *editor) answers(names ...string) {
	e.choose = func() (name string) {
		name, names = names[0], names[1:]
		return name
	}
}

func (e *editor) heardOf(parts ...string) {
	e.t.Helper()
	for _, part := range parts {
		if !strings.Contains(e.heard, part) {
			e.t.Fatalf("%s is not in:\n%s", part, e.heard)
		}
	}
}

func (e *editor) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(e.dir, name))
	return string(data)
}

func (e *editor) lastRequest() string {
	requests := e.model.Requests()
	data, err := json.Marshal(requests[len(requests)-1].Messages)
	e.NoErr(err)
	return string(data)
}

func write(name string) providertest.Reply {
	return providertest.Call("write_file", `{"path":"`+name+`","content":"new"}`)
}

func TestATurnIsShownApprovedAndLoadedAgain(t *testing.T) {
	e := newEditor(t, providertest.Call("write_todos", `{"todos":[{"title":"Edit","status":"done"}]}`), write("refused"),
		providertest.Call("edit_file", `{"path":"a.txt","old_str":"one","new_str":"two"}`), write("unasked"),
		providertest.Say("Edited."))
	e.answers("Refuse", "Allow all edits")
	e.Equal(e.prompt("/fix 7").Result.StopReason, "end_turn")
	e.Equal([]string{e.file("refused"), e.file("a.txt"), e.file("unasked")}, []string{"", "zero\ntwo\n", "new"})
	e.heardOf(`"sessionUpdate":"plan"`, `"oldText":"zero\none\n"`, `"line":2`, fmt.Sprintf(`"path":%q`, filepath.Join(e.dir, "a.txt")), `"status":"failed"`, "Edited.")
	e.True(strings.Contains(e.lastRequest(), "Fix ticket 7"))
	e.Equal(e.servers[0].Headers["X"], "y")

	e.ask("session/list", `{"cwd":%q}`, e.dir)
	e.heardOf(e.session)
	e.True(strings.Contains(e.ask("session/load", `{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, e.session, t.TempDir()).Error.Message, "belongs to"))
	e.ask("session/load", `{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, e.session, e.dir)
	e.heardOf("user_message_chunk", "edit_file a.txt", "Edited.", `"currentModeId":"build"`)
}

func TestCancellingLeavesASessionThatGoesOn(t *testing.T) {
	var e *editor
	hang := func(ctx context.Context, _ *provider.Request) (*provider.Response, error) {
		fmt.Fprintf(e.to, `{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":%q}}`+"\n", e.session)
		<-ctx.Done()
		return nil, ctx.Err()
	}
	e = newEditor(t, hang, write("b"), providertest.Say("Done."))
	e.Equal(e.prompt("one").Result.StopReason, "cancelled")
	e.answers("")
	e.Equal(e.prompt("two").Result.StopReason, "cancelled")
	e.heardOf(`"status":"failed"`)
	e.Equal(e.prompt("three").Result.StopReason, "end_turn")
	e.Equal(e.file("b"), "")
}

func TestAModeChangesTheAgent(t *testing.T) {
	e := newEditor(t, write("b"), providertest.Say("A plan."))
	e.Equal(e.ask("session/set_mode", `{"sessionId":%q,"modeId":"plan"}`, e.session).Error.Message, "")
	e.Equal(e.prompt("plan").Result.StopReason, "end_turn")
	e.Equal(e.file("b"), "")
	e.Equal(e.ask("session/set_mode", `{"sessionId":%q,"modeId":"nope"}`, e.session).Error.Message, `there is no mode "nope"`)
}

func TestModesAreAlsoAConfigOption(t *testing.T) {
	e := newEditor(t, write("b"), providertest.Say("A plan."))
	offered := e.ask("session/new", `{"cwd":%q,"mcpServers":[]}`, e.dir).Result.ConfigOptions
	e.Equal(fmt.Sprint(offered), "[{mode select mode build [{build} {plan}]}]")
	const set = `{"sessionId":%q,"configId":%q,"value":%q}`
	e.Equal(fmt.Sprint(e.ask("session/set_config_option", set, e.session, "mode", "plan").Result.ConfigOptions), "[{mode select mode plan [{build} {plan}]}]")
	e.Equal(e.prompt("plan").Result.StopReason, "end_turn")
	e.Equal(e.file("b"), "")
	e.Equal(e.ask("session/set_config_option", set, e.session, "mode", "nope").Error.Message, `there is no mode "nope"`)
	e.Equal(e.ask("session/set_config_option", set, e.session, "model", "plan").Error.Message, `the only option is "mode"`)
}

func TestFailuresAndBadInputNameTheirCause(t *testing.T) {
	e := newEditor(t, providertest.Call("give_up", `{"reason":"no database"}`))
	for cause, reply := range map[string]message{
		"no database":     e.prompt("migrate"),
		"not my project":  e.ask("session/new", `{"cwd":%q,"mcpServers":[]}`, t.TempDir()),
		"empty":           e.prompt(" "),
		"absolute":        e.ask("session/new", `{"cwd":".","mcpServers":[]}`),
		"no open session": e.ask("session/prompt", `{"sessionId":"x","prompt":[]}`),
		"base64":          e.ask("session/prompt", `{"sessionId":%q,"prompt":[{"type":"image","mimeType":"image/png","data":"?"}]}`, e.session),
	} {
		if !strings.Contains(reply.Error.Message, cause) {
			t.Errorf("%q is not in %+v", cause, reply)
		}
	}
}

const question = `{"question":"Delete it?","options":["Yes, delete it","No"]}`

func TestAnEditorThatApprovesEverythingAnswersNoQuestion(t *testing.T) {
	both := func(context.Context, *provider.Request) (*provider.Response, error) {
		return &provider.Response{Message: provider.Message{Role: provider.Assistant, Parts: []tool.Part{
			{Call: &tool.Call{ID: "1", Name: "ask_user", Args: []byte(question)}},
			{Call: &tool.Call{ID: "2", Name: "write_file", Args: []byte(`{"path":"b","content":"new"}`)}},
		}}}, nil
	}
	e := newEditor(t, both, providertest.Say("Kept."))
	e.choose = func() string { return "Allow" }
	e.Equal(e.prompt("tidy up").Result.StopReason, "end_turn")
	e.heardOf(`Delete it?\n\n1. Yes, delete it\n2. No`)
	e.Equal(len(e.model.Requests()), 1)
	e.Equal(e.file("b"), "")
	e.Equal(e.prompt("No").Result.StopReason, "end_turn")
	e.True(!strings.Contains(e.lastRequest(), "The user answered"))
}

func TestAQuestionIsAFormWhereTheEditorHasThem(t *testing.T) {
	ask := providertest.Call("ask_user", question)
	e := newEditor(t, ask, ask, providertest.Say("Kept."))
	e.ask("initialize", `{"protocolVersion":1,"clientCapabilities":{"elicitation":{"form":{}}}}`)
	e.session = e.ask("session/new", `{"cwd":%q,"mcpServers":[]}`, e.dir).Result.SessionID
	e.answers(`{"action":"decline"}`, `{"action":"accept","content":{"answer":"No"}}`)
	e.Equal(e.prompt("tidy up").Result.StopReason, "end_turn")
	e.heardOf(`"enum":["Yes, delete it","No"]`)
	e.True(strings.Contains(e.lastRequest(), "did not answer") && strings.Contains(e.lastRequest(), "answered: No"))
}
