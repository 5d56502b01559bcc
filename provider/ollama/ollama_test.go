package ollama_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"
	"go.uber.org/goleak"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/provider/ollama"
	"github.com/architect-sdk/architect/provider/providertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) { wiretest.Conform(t, ollama.New, streamed, whole) }

func message(s providertest.Scene) string {
	var calls []string
	for _, c := range s.Calls {
		calls = append(calls, fmt.Sprintf(`{"id":%q,"function":{"name":%q,"arguments":%s}}`, c.ID, c.Name, c.Args))
	}
	return fmt.Sprintf(`"message":{"role":"assistant","content":%q,"tool_calls":[%s]}`, s.Text, strings.Join(calls, ","))
}

func end(s providertest.Scene) string {
	reason := "stop"
	if s.Limited {
		reason = "length"
	} else if s.Filtered {
		reason = "unload"
	}
	return fmt.Sprintf(`"done":true,"done_reason":%q,"prompt_eval_count":%d,"eval_count":%d`, reason, s.Usage.Input, s.Usage.Output)
}

func whole(s providertest.Scene) string    { return "{" + message(s) + "," + end(s) + "}" }
func streamed(s providertest.Scene) string { return "{" + message(s) + "}\n{" + end(s) + "}\n" }

func TestRequest(t *testing.T) {
	is := is.New(t)
	server := wiretest.Serve(t, whole(providertest.Scene{Text: "Done."}))
	p := ollama.New("m", provider.WithBaseURL(server.URL+"/v1/"))
	is.Equal(wiretest.Ask(t, p, wiretest.Awkward()...).Model.Window, 32768)
	server.Sent("", `{"model":"m","stream":true,"truncate":false,"options":{"num_ctx":32768},
		"tools":[{"type":"function","function":{"name":"read","description":"Read.","parameters":{"type":"object","properties":{}}}}],
		"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"One.\n\nTwo."},
		{"role":"assistant","content":"","tool_calls":[{"id":"fn.a:0","function":{"name":"_3d_view","arguments":{}}},{"id":"b","function":{"name":"read","arguments":{"n":1}}}]},
		{"role":"tool","content":"(no output)","tool_name":"_3d_view","tool_call_id":"fn.a:0"},
		{"role":"tool","content":"(see the image)","tool_name":"read","tool_call_id":"b"},
		{"role":"user","content":"Image from the read call b:\n\nThree.","images":["UE5H"]}]}`)
	sent, _ := server.Last()
	is.Equal(sent.URL.Path, "/api/chat")

	request := wiretest.Request()
	request.MaxTokens, request.Temperature, request.ToolsOff = 9, new(0.0), true
	_, err := ollama.New("m", server.Option(), provider.WithWindow(8192), provider.WithStreaming(false)).Generate(t.Context(), request)
	is.NoErr(err)
	server.Sent("options", `{"num_ctx":8192,"num_predict":9,"temperature":0}`)
	server.Sent("tools", "null")
	server.Sent("stream", "false")
}

func TestThinkingGoesBack(t *testing.T) {
	server := wiretest.Serve(t, `{"message":{"thinking":"Let me "}}
{"message":{"thinking":"look.","tool_calls":[{"id":"a","function":{"name":"read","arguments":{}}}]}}
{"done":true,"done_reason":"stop"}`)
	p := ollama.New("qwen3", server.Option(), provider.WithEffort("high"))
	wiretest.Ask(t, p, wiretest.Answered(wiretest.Ask(t, p).Message)...)
	server.Sent("messages.2.thinking", `"Let me look."`)
	server.Sent("think", "true")
}

func TestErrorLine(t *testing.T) {
	server := wiretest.Serve(t, `{"message":{"content":"Hm"}}`+"\n"+`{"error":"the runner stopped"}`)
	_, err := ollama.New("m", server.Option()).Generate(t.Context(), wiretest.Request())
	is.New(t).True(errors.Is(err, provider.ErrUnavailable) && strings.HasSuffix(err.Error(), ": the runner stopped"))
}
