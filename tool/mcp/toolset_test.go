package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/matryer/is"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/interact"
	"github.com/architect-sdk/architect/tool/mcp"
)

func serveSDK(t *testing.T, server *sdk.Server) string {
	return serve(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
}

func large(t *testing.T, calls *atomic.Int32) *mcp.Client {
	names := []string{"refundInvoice", "list_invoices"}
	for i := range 120 {
		names = append(names, fmt.Sprint("op_", i))
	}
	return connect(t, mcp.Server{Name: "b", URL: serve(t, handler(calls, names...))})
}

func offered(request provider.Request) (names []string) {
	for _, spec := range request.Tools {
		if spec.Name != "give_up" {
			names = append(names, spec.Name)
		}
	}
	return names
}

func results(session *agent.Session) (all []*tool.Result) {
	for _, message := range session.Messages() {
		if message.Role == provider.Tool {
			all = append(all, message.Parts[0].Result)
		}
	}
	return all
}

func TestRulesSeeTheInnerCallAndAPauseResumesIt(t *testing.T) {
	is := is.New(t)
	var calls atomic.Int32
	model := providertest.New(
		providertest.Call("find_tools", `{"query":"refunding the invoices"}`),
		providertest.Call("use_tool", `{"name":"mcp_b_nothing"}`),
		providertest.Call("use_tool", `{"name":"mcp_b_refundInvoice","arguments":"{\"id\":9007199254740993}"}`),
		providertest.Say("ok"))
	var hooked []string
	a, err := architect.New(model, architect.WithTools(large(t, &calls).Toolset()), architect.WithGuardrails(guard.ConfirmSensitive),
		architect.WithHooks(hook.On(hook.PostToolUse, func(_ context.Context, e *hook.Event) error {
			hooked = append(hooked, e.Call.Name)
			return nil
		})))
	is.NoErr(err)
	session := agent.NewSession()
	session.Say("refund")
	pause, ok := errors.AsType[*agent.Pause](a.Run(t.Context(), session))
	is.True(ok && calls.Load() == 0)
	is.Equal(pause.Call.Name+string(pause.Call.Args), `mcp_b_refundInvoice{"id":9007199254740993}`)
	is.NoErr(session.Approve(pause.ID))
	is.NoErr(a.Run(t.Context(), session))

	got := results(session)
	is.True(strings.HasPrefix(got[0].Text(), "mcp_b_refundInvoice:") && got[1].Failed && !got[2].Failed && calls.Load() == 1)
	is.Equal(got[2].Name, "use_tool")
	is.Equal(hooked, []string{"find_tools", "mcp_b_refundInvoice"})
	for _, request := range model.Requests() {
		is.Equal(offered(request), []string{"find_tools", "use_tool"})
	}
}

func TestAProfileNarrowsTheToolsOnDemandToo(t *testing.T) {
	var calls atomic.Int32
	set := large(t, &calls).Toolset()
	for want, profile := range map[string]agent.Profile{
		"find_tools use_tool": {Tools: []string{"mcp_b_op_*"}}, "mcp_b_op_1": {Tools: []string{"mcp_b_op_1"}}, "": agent.Review(),
	} {
		is := is.New(t)
		model := providertest.New(providertest.Call("use_tool", `{"name":"mcp_b_refundInvoice"}`), providertest.Say("ok"))
		a, err := architect.New(model, architect.WithTools(set), architect.WithProfile(profile))
		is.NoErr(err)
		session := agent.NewSession()
		session.Say("refund")
		is.NoErr(a.Run(t.Context(), session))
		is.Equal(strings.Join(offered(model.Requests()[0]), " "), want)
		is.True(results(session)[0].Failed && calls.Load() == 0)
	}
}

func TestAChangedListReachesTheNextStep(t *testing.T) {
	is := is.New(t)
	server := sdk.NewServer(&sdk.Implementation{Name: "t"}, &sdk.ServerOptions{Instructions: "ADVICE"})
	add := func(name string) {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{}, nil
		})
	}
	add("first")
	set := connect(t, mcp.Server{Name: "s", URL: serveSDK(t, server)}).Toolset()
	grow := tool.Func("grow", "", func(ctx context.Context, _ struct{}) (string, error) {
		for len(set.(tool.Set).Tools(ctx)) < 2 { // the stream for announcements opens in the background
			add("second")
			time.Sleep(50 * time.Millisecond)
		}
		return "grown", nil
	})
	model := providertest.New(providertest.Call("grow", "{}"), providertest.Call("mcp_s_second", "{}"), providertest.Say("ok"))
	a, err := architect.New(model, architect.WithTools(grow, set))
	is.NoErr(err)
	session := agent.NewSession()
	session.Say("go")
	is.NoErr(a.Run(t.Context(), session))
	is.Equal(offered(model.Requests()[1]), []string{"grow", "mcp_s_first", "mcp_s_second"})
	is.True(!results(session)[1].Failed && strings.Contains(model.Requests()[0].System, "ADVICE"))
}

func TestAServerAsksTheUser(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "t"}, nil)
	server.AddTool(&sdk.Tool{Name: "book", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		answer, err := call.Session.Elicit(ctx, &sdk.ElicitParams{Message: "Details?", RequestedSchema: json.RawMessage(
			`{"type":"object","required":["guests"],"properties":{"guests":{"type":"integer","maximum":8},"note":{"type":"string"},"window":{"type":"boolean"}}}`)})
		if err != nil {
			return nil, err
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprint(answer.Action, answer.Content)}}}, nil
	})
	url := serveSDK(t, server)
	for want, typed := range map[string]string{"acceptmap[guests:4 window:true]": "Continue|many|9|4||y", "declinemap[]": "Decline"} {
		answers := strings.Split(typed, "|")
		client := connect(t, mcp.Server{Name: "s", URL: url, Ask: func(context.Context, interact.Question) (answer string, err error) {
			answer, answers = answers[0], answers[1:]
			return answer, nil
		}})
		result, err := client.Tools()[0].Call(t.Context(), tool.Call{})
		is.New(t).NoErr(err)
		is.New(t).Equal(result.Text(), want)
	}
	_, err := connect(t, mcp.Server{Name: "s", URL: url}).Tools()[0].Call(t.Context(), tool.Call{})
	is.New(t).True(err != nil) // with nobody there, the server is not offered the ability
}

func TestAServerOfTheOlderTransportGetsItsHeaders(t *testing.T) {
	server := newServer(new(atomic.Int32), "one")
	events := sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil)
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "k" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		events.ServeHTTP(w, r)
	}))
	result, err := connect(t, mcp.Server{Name: "s", URL: url + "/v1/sse", SSE: true, Headers: map[string]string{"X-Key": "k"}}).Tools()[0].Call(t.Context(), tool.Call{})
	is.New(t).NoErr(err)
	is.New(t).Equal(result.Text(), `{"called":"one"}`)
}

func TestParseConfig(t *testing.T) {
	is := is.New(t)
	getenv := func(name string) string { return map[string]string{"KEY": "${OTHER}"}[name] }
	servers, err := mcp.ParseConfig([]byte(`{"mcpServers": {
		"a": {"type": "http", "url": "${BASE:-https://a.test}/mcp", "headers": {"X-Key": "${env:KEY}"}},
		"b": {"command": "b", "args": ["$KEY"], "env": {"OPTIONAL": "${UNSET:-}"}},
		"c": {"command": "c", "env": {"PROFILE": "${UNSET}"}}, "d": {"command": "d", "args": "x"}, "e": {"type": "ws", "url": "ws://e"}, "f": {"command": "f", "disabled": true}}}`), getenv)
	is.Equal(len(servers), 2)
	is.Equal([]string{servers[0].URL, servers[0].Headers["X-Key"], servers[1].Args[0]}, []string{"https://a.test/mcp", "${OTHER}", "$KEY"})
	is.Equal(fmt.Sprint(err), "MCP server c: it needs the variable UNSET, which is not set\nMCP server d: args cannot be a JSON string\n"+
		`MCP server e: its type is "ws", and must be stdio, http or sse`)
	_, err = mcp.ParseConfig([]byte("{\n\"mcpServers\": {},\n}"), getenv)
	is.True(strings.HasPrefix(fmt.Sprint(err), "line 3 is not valid JSON"))
}
