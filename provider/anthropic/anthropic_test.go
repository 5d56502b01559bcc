package anthropic_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"
	"go.uber.org/goleak"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/anthropic"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/provider/providertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) { wiretest.Conform(t, anthropic.New, streamed, whole) }

func stopReason(s providertest.Scene) string {
	switch {
	case s.Limited:
		return "max_tokens"
	case s.Filtered:
		return "refusal"
	}
	return "end_turn"
}

func whole(s providertest.Scene) string {
	blocks := []string{fmt.Sprintf(`{"type":"text","text":%q}`, s.Text)}
	for _, c := range s.Calls {
		blocks = append(blocks, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, c.ID, c.Name, c.Args))
	}
	return fmt.Sprintf(`{"type":"message","content":[%s],"stop_reason":%q,"usage":{"input_tokens":%d,"output_tokens":%d}}`,
		strings.Join(blocks, ","), stopReason(s), s.Usage.Input, s.Usage.Output)
}

func start(i int, block string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":{%s}}`, i, block)
}

func delta(i int, field, text string) string {
	return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%q:%q}}`, i, field, text)
}

func streamed(s providertest.Scene) string {
	events := []string{
		fmt.Sprintf(`{"type":"message_start","message":{"usage":{"input_tokens":%d,"output_tokens":1}}}`, s.Usage.Input),
		start(0, `"type":"text","text":""`), `{"type":"ping"}`, delta(0, "text", s.Text),
	}
	for i, c := range s.Calls {
		events = append(events, start(i+1, fmt.Sprintf(`"type":"tool_use","id":%q,"name":%q,"input":{}`, c.ID, c.Name)),
			delta(i+1, "partial_json", string(c.Args[:5])), delta(i+1, "partial_json", string(c.Args[5:])))
	}
	end := fmt.Sprintf(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":%d}}`, stopReason(s), s.Usage.Output)
	return wiretest.SSE(append(events, end, `{"type":"message_stop"}`)...)
}

var done = whole(providertest.Scene{Text: "Done."})

func TestRequest(t *testing.T) {
	is := is.New(t)
	server := wiretest.Serve(t, done)
	wiretest.Ask(t, anthropic.New("m", provider.WithBaseURL(server.URL+"/v1"), provider.WithAPIKey("key-1\r\n")), wiretest.Awkward()...)
	server.Sent("", strings.NewReplacer("MARK", `"cache_control":{"type":"ephemeral"}`, "FITTED", wire.PortableID("fn.a:0")).Replace(`{
		"model":"m","max_tokens":32000,"stream":true,"system":[{"type":"text","text":"Be brief.",MARK}],
		"tools":[{"name":"read","description":"Read.","input_schema":{"type":"object","properties":{}}}],
		"messages":[{"role":"user","content":[{"type":"text","text":"One."},{"type":"text","text":"Two.",MARK}]},
		{"role":"assistant","content":[{"type":"tool_use","id":"FITTED","name":"_3d_view","input":{}},{"type":"tool_use","id":"b","name":"read","input":{"n":1}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"FITTED","is_error":true,"content":[{"type":"text","text":"(no output)"}]},
			{"type":"tool_result","tool_use_id":"b","content":[{"type":"text","text":"(see the image)"},
				{"type":"image","source":{"type":"base64","media_type":"image/png","data":"UE5H"}}]},
			{"type":"text","text":"Three.",MARK}]}]}`))
	sent, _ := server.Last()
	is.Equal([]string{sent.URL.Path, sent.Header.Get("X-Api-Key"), sent.Header.Get("Anthropic-Version")}, []string{"/v1/messages", "key-1", "2023-06-01"})
}

func TestBreakpoints(t *testing.T) {
	is := is.New(t)
	server := wiretest.Serve(t, done)
	marks := func(request *provider.Request, on bool) int {
		_, err := anthropic.New("m", server.Option(), provider.WithPromptCaching(on)).Generate(t.Context(), request)
		is.NoErr(err)
		_, body := server.Last()
		return strings.Count(body, "cache_control")
	}
	is.Equal(marks(wiretest.Request(wiretest.Long(30)...), true), 3)
	is.Equal(marks(wiretest.Request(wiretest.Long(30)...), false), 0)
	is.Equal(marks(&provider.Request{Messages: wiretest.Long(0)}, true), 0) // a lone question would only pay for the write
}

func TestThinkingGoesBackAndCacheTokensCount(t *testing.T) {
	is := is.New(t)
	server := wiretest.Serve(t, wiretest.SSE(
		`{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":900,"cache_creation_input_tokens":90,"output_tokens":1}}}`,
		start(0, `"type":"thinking","thinking":"","signature":""`), delta(0, "thinking", "Hm."), delta(0, "signature", "S1"),
		start(1, `"type":"redacted_thinking","data":"DATA"`),
		start(2, `"type":"thinking","thinking":""`), delta(2, "signature", "S2"),
		start(3, `"type":"tool_use","id":"a","name":"read","input":{}`), delta(3, "partial_json", ""),
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"output_tokens":40}}`, `{"type":"message_stop"}`))
	p := anthropic.New("claude-sonnet-4-5", server.Option(), provider.WithEffort("low"))
	response := wiretest.Ask(t, p)
	is.Equal(response.Usage, provider.Usage{Input: 1000, CacheRead: 900, CacheWrite: 90, Output: 40})
	wiretest.Ask(t, p, wiretest.Answered(response.Message)...)
	server.Sent("thinking", `{"type":"enabled","budget_tokens":2048}`)
	server.Sent("messages.1.content", `[{"type":"thinking","thinking":"Hm.","signature":"S1"},{"type":"redacted_thinking","data":"DATA"},
		{"type":"thinking","thinking":"","signature":"S2"},{"type":"tool_use","id":"a","name":"read","input":{}}]`)

	wiretest.Ask(t, p, wiretest.Long(2)...)
	server.Sent("thinking", "null") // amid another model's calls
	wiretest.Ask(t, anthropic.New("claude-sonnet-4-6", server.Option(), provider.WithEffort("high")))
	server.Sent("thinking", `{"type":"adaptive"}`)
	server.Sent("output_config", `{"effort":"high"}`)
}

func TestOverloadInsideAStream(t *testing.T) {
	is := is.New(t)
	server := wiretest.Serve(t, wiretest.SSE(`{"type":"message_start","message":{"usage":{"input_tokens":10}}}`,
		`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`))
	_, err := anthropic.New("m", server.Option()).Generate(t.Context(), wiretest.Request())
	failure, ok := errors.AsType[*provider.Error](err)
	is.True(ok && failure.Retryable())
	is.Equal(failure.Message, "Overloaded")
	is.Equal(failure.Usage, provider.Usage{Input: 10})
}
