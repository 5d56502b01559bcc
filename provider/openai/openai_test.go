package openai_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"
	"go.uber.org/goleak"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/provider/openai"
	"github.com/architect-sdk/architect/provider/providertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) { wiretest.Conform(t, openai.New, streamed, whole) }

func items(s providertest.Scene) []string {
	all := []string{fmt.Sprintf(`{"type":"message","content":[{"type":"output_text","text":%q}]}`, s.Text)}
	for _, c := range s.Calls {
		all = append(all, fmt.Sprintf(`{"type":"function_call","id":"fc_1","call_id":%q,"name":%q,"arguments":%q}`, c.ID, c.Name, c.Args))
	}
	return all
}

func response(s providertest.Scene, output []string) (status, body string) {
	status, reason := "completed", ""
	if s.Limited {
		status, reason = "incomplete", "max_output_tokens"
	} else if s.Filtered {
		status, reason = "incomplete", "content_filter"
	}
	return status, fmt.Sprintf(`{"status":%q,"error":null,"incomplete_details":{"reason":%q},"output":[%s],"usage":{"input_tokens":%d,"output_tokens":%d}}`,
		status, reason, strings.Join(output, ","), s.Usage.Input, s.Usage.Output)
}

func whole(s providertest.Scene) string {
	_, body := response(s, items(s))
	return body
}

// streamed leaves the items out of the last event, as some servers do.
func streamed(s providertest.Scene) string {
	events := []string{`{"type":"response.created","response":{"status":"in_progress"}}`, fmt.Sprintf(`{"type":"response.output_text.delta","delta":%q}`, s.Text)}
	for _, item := range items(s) {
		events = append(events, `{"type":"response.output_item.done","item":`+item+`}`)
	}
	status, body := response(s, nil)
	return wiretest.SSE(append(events, `{"type":"response.`+status+`","response":`+body+`}`)...)
}

func TestRequest(t *testing.T) {
	is := is.New(t)
	server := wiretest.Serve(t, whole(providertest.Scene{Text: "Done."}))
	request := wiretest.Request(wiretest.Awkward()...)
	request.MaxTokens, request.Temperature, request.ToolsOff = 3, new(0.5), true
	_, err := openai.New("gpt-4o", server.Option()).Generate(t.Context(), request)
	is.NoErr(err)
	server.Sent("", strings.ReplaceAll(`{"model":"gpt-4o","store":false,"stream":true,"max_output_tokens":16,"temperature":0.5,"tool_choice":"none",
		"tools":[{"type":"function","name":"read","description":"Read.","strict":false,"parameters":{"type":"object","properties":{}}}],
		"input":[{"role":"system","content":"Be brief."},{"role":"user","content":[{"type":"input_text","text":"One."},{"type":"input_text","text":"Two."}]},
		{"type":"function_call","call_id":"FITTED","name":"_3d_view","arguments":"{}"},{"type":"function_call","call_id":"b","name":"read","arguments":"{\"n\":1}"},
		{"type":"function_call_output","call_id":"FITTED","output":"(no output)"},
		{"type":"function_call_output","call_id":"b","output":[{"type":"input_text","text":"(see the image)"},{"type":"input_image","image_url":"data:image/png;base64,UE5H"}]},
		{"role":"user","content":[{"type":"input_text","text":"Three."}]}]}`, "FITTED", wire.PortableID("fn.a:0")))
	sent, _ := server.Last()
	is.Equal(sent.URL.Path, "/responses")
}

func TestEncryptedReasoningAndPhaseGoBack(t *testing.T) {
	is := is.New(t)
	server := wiretest.Serve(t, `{"status":"completed","output":[
		{"type":"reasoning","id":"rs_0","summary":[]},
		{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"E1"},
		{"type":"message","id":"msg_1","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]},
		{"type":"reasoning","id":"rs_2","summary":[{"type":"summary_text","text":"Hm."}],"encrypted_content":"E2"},
		{"type":"function_call","call_id":"a","name":"read","arguments":"{}"},
		{"type":"reasoning","id":"rs_3","summary":[],"encrypted_content":"E3"}],
		"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":60,"cache_write_tokens":20},"output_tokens":30,"output_tokens_details":{"reasoning_tokens":25}}}`)
	p := openai.New("gpt-5.4", server.Option(), provider.WithEffort("high"))
	first := wiretest.Ask(t, p)
	is.Equal(first.Usage, provider.Usage{Input: 100, CacheRead: 60, CacheWrite: 20, Output: 30, Reasoning: 25})
	wiretest.Ask(t, p, wiretest.Answered(first.Message)...)
	server.Sent("include", `["reasoning.encrypted_content"]`)
	server.Sent("reasoning", `{"effort":"high","summary":"auto"}`)
	server.Sent("input", `[{"role":"developer","content":"Be brief."},{"role":"user","content":[{"type":"input_text","text":"Hi."}]},
		{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"E1"},{"type":"message","role":"assistant","content":"Looking.","phase":"commentary"},
		{"type":"reasoning","id":"rs_2","summary":[{"type":"summary_text","text":"Hm."}],"encrypted_content":"E2"},
		{"type":"function_call","call_id":"a","name":"read","arguments":"{}"},{"type":"function_call_output","call_id":"a","output":"ok"}]`)

	wiretest.Ask(t, openai.New("gpt-4o", server.Option()), wiretest.Answered(first.Message)...)
	_, body := server.Last()
	is.True(!strings.Contains(body, "encrypted")) // a model that does not reason refuses it
}

func TestFailuresInsideAStream(t *testing.T) {
	for event, want := range map[string]provider.Fault{
		`{"type":"error","code":"rate_limit_exceeded","message":"Slow down."}`:                                                    provider.ErrRateLimit,
		`{"type":"error","error":{"code":"insufficient_quota","message":"Pay."}}`:                                                 provider.ErrQuota,
		`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"Too long."}}}`:                provider.ErrOverflow,
		`{"type":"response.failed","response":{}}`:                                                                                provider.ErrUnavailable,
		`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"type":"refusal","refusal":"No."}]}]}}`: provider.ErrRefused,
	} {
		_, err := openai.New("m", wiretest.Serve(t, wiretest.SSE(event)).Option()).Generate(t.Context(), wiretest.Request())
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", event, err, want)
		}
	}
}
