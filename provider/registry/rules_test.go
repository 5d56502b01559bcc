package registry_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/provider/registry"
	"github.com/architect-sdk/architect/tool"
)

func warm() *provider.Request {
	request := wiretest.Request()
	request.Temperature = new(0.2)
	return request
}

func TestEachModelGetsWhatItTakes(t *testing.T) {
	for _, c := range []struct {
		model, effort string
		want          []string
	}{
		{"claude-sonnet-4-6", "", []string{`"temperature"`, `!"thinking"`}},
		{"claude-opus-4-7", "", []string{`!"temperature"`, `!"thinking"`}},
		{"claude-sonnet-5", "none", []string{`"thinking":{"type":"disabled"}`}},
		{"claude-sonnet-5-5", "", []string{`{"type":"adaptive","display":"summarized","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`}},
		{"claude-sonnet-5-5", "none", []string{`"effort":"low"`, `!disabled`}},
		{"claude-haiku-5-5", "none", []string{`"thinking":{"type":"disabled"}`}},
		{"claude-haiku-4-5", " Low ", []string{`"budget_tokens":2048`}},
		{"gemini-3.8-flash", "none", []string{`"thinkingLevel":"LOW"`}},
		{"gemini-3.5-flash", "none", []string{`"thinkingLevel":"MINIMAL"`}},
		{"gemini-3.8-flash", "max", []string{`"thinkingLevel":"HIGH"`}},
		{"gpt-6.1-sol", "none", []string{`"effort":"low"`, `!"temperature"`}},
		{"gpt-6.2-sol", "none", []string{`"effort":"low"`}},
		{"gpt-6-luna", "none", []string{`"effort":"none"`}},
		{"gemini-4-neon", "max", []string{`"thinkingLevel":"XHIGH"`}},
		{"claude-sonnet-5-6", "", []string{`"max_tokens":64000`, `!effort`}},
		{"claude-opus-5-6", "xhigh", []string{`"max_tokens":128000`}},
		{"claude-haiku-4-5", "max", []string{`"max_tokens":64000`}},
		{"claude-opus-4-1", "max", []string{`"max_tokens":32000`}},
		{"groq/openai/gpt-oss-120b", "", []string{`"max_tokens":8192`}},
		{"together/new/model", "", []string{`"max_tokens":16384`}},
		{"mistral-medium-latest", "", []string{`"prompt_cache_key"`, `!max_tokens`}},
	} {
		t.Run(c.model+" "+c.effort, func(t *testing.T) {
			f := &fake{}
			response, err := f.open(t, c.model, provider.WithEffort(c.effort)).Generate(t.Context(), warm())
			is.New(t).NoErr(err)
			is.New(t).Equal(response.ID, "r1")
			f.sent(t, c.want...)
			is.New(t).Equal(f.requests[0].Header.Get("Anthropic-Beta") != "", strings.Contains(f.last(), "block_binding"))
		})
	}
}

func TestBadSettingsAreRefusedBeforeAnyRequest(t *testing.T) {
	for want, option := range map[string]provider.Option{
		"not a known level": provider.WithEffort("off"), "line break": provider.WithHeader("X-Team", "a\r\nHost: b"),
		"header's name": provider.WithHeader("X Team", "a"), "JSON object": provider.WithExtraBody(json.RawMessage(`[1]`)),
		"name of a region": provider.WithRegion("other.test/"),
	} {
		_, err := registry.New("bedrock/m", provider.WithAPIKey("key-1"), provider.WithRegion("us-east-1"), option)
		if !errors.Is(err, provider.ErrRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestARefusedFieldIsLeftOutFromThenOn(t *testing.T) {
	for _, c := range []struct {
		model, field, message string
		notices               int
	}{
		{"openai/m", `"temperature"`, "Unsupported value: 'temperature' does not support 0.2 with this model.", 1},
		{"anthropic/m", `"thinking"`, "thinking: Extra inputs are not permitted", 1},
		{"ollama/m", `"think"`, "m does not support thinking", 1},
		{"openai/m", `"reasoning_effort"`, "Unrecognized request argument supplied: reasoning_effort", 1},
		{"openai/m", `"stream_options"`, "Unknown parameter: 'stream_options'.", 0},
		{"groq/m", `"max_tokens"`, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", 0},
		{"openai/m", `"messages"`, "Function tools are not supported in /v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'.", 0},
	} {
		t.Run(c.message, func(t *testing.T) {
			is, f, notices := is.New(t), refusing(c.field, c.message), 0
			p, request := f.open(t, c.model, elsewhere, provider.WithEffort("high")), warm()
			request.OnProgress = func(p provider.Progress) {
				if p.Kind == provider.Notice {
					notices++
				}
			}
			for range 2 {
				_, err := p.Generate(t.Context(), request)
				is.NoErr(err)
			}
			is.Equal([]int{len(f.bodies), notices}, []int{3, c.notices})
		})
	}
}

func TestAValueThatTheUserCanFixIsReported(t *testing.T) {
	for _, message := range []string{"temperature must be at most 1", "Unsupported value for reasoning_effort. Supported values are: low."} {
		f := refusing("{", message)
		_, err := f.open(t, "openai/m", elsewhere, provider.WithEffort("high")).Generate(t.Context(), warm())
		is.New(t).True(errors.Is(err, provider.ErrRequest) && len(f.bodies) == 1)
	}
}

func TestStaleThinkingStaysBehindWhereTheServerCannotDropIt(t *testing.T) {
	f := &fake{reply: func(_ *http.Request, body string) (int, string) {
		if strings.Contains(body, "block_binding") {
			return 400, `{"error":{"message":"thinking.block_binding: Extra inputs are not permitted"}}`
		} else if strings.Contains(body, "old-seal") {
			return 400, `{"error":{"message":"The block is bound to a different conversation."}}`
		}
		return 0, ""
	}}
	thought := &tool.Reasoning{Provider: "anthropic@proxy.test", Opaque: json.RawMessage(`{"signature":"old-seal"}`)}
	reply := provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Reasoning: thought}, {Call: &tool.Call{ID: "a", Name: "read"}}}}
	wiretest.Ask(t, f.open(t, "claude-sonnet-5-5", elsewhere), wiretest.Answered(reply)...)
	is.New(t).True(!strings.Contains(f.bodies[0], "block_binding") && strings.Contains(f.bodies[0], "old-seal"))
}

func TestGroqsCapGivesWayToItsLimit(t *testing.T) {
	f := &fake{reply: func(_ *http.Request, body string) (int, string) {
		if strings.Contains(body, "max_tokens") {
			return 413, `{"error":{"message":"Request too large on tokens per minute (TPM): Limit 8000, Requested 9000"}}`
		}
		return 0, ""
	}}
	is.New(t).Equal(wiretest.Ask(t, f.open(t, "groq/m")).Message.Text(), "ok")
}

func TestErrorsAreReadForWhatTheySay(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"Please try again in 2.5s.": 2500 * time.Millisecond, "try again in 1m3s": 63 * time.Second, "Try again in 20ms.": 20 * time.Millisecond,
		"Please retry after 6 seconds.": 6 * time.Second, "try again in 3 months": 0,
	} {
		f := &fake{reply: func(*http.Request, string) (int, string) { return 429, text }}
		_, err := f.open(t, "gpt-4o").Generate(t.Context(), warm())
		failure, _ := errors.AsType[*provider.Error](err)
		is.New(t).Equal(failure.RetryAfter, want)
	}
	f := &fake{reply: func(*http.Request, string) (int, string) {
		return 200, `{"type":"message","stop_reason":"refusal","stop_details":{"category":"cyber","explanation":"Not this."}}`
	}}
	_, err := f.open(t, "claude-sonnet-5").Generate(t.Context(), warm())
	is.New(t).True(errors.Is(err, provider.ErrRefused) && strings.HasSuffix(err.Error(), "refusal (cyber): Not this."))
}

func TestGeminiIsAskedToContinue(t *testing.T) {
	f := &fake{reply: func(_ *http.Request, body string) (int, string) {
		const usage = `"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":2}`
		if strings.Contains(body, `"continuationToken":"dG9r"`) {
			return 200, `{"candidates":[{"finishReason":"STOP","content":{"parts":[{"text":"two"}]}}],` + usage + `}`
		}
		return 200, `{"candidates":[{"finishReason":"CONTINUATION","continuationToken":"dG9r","content":{"parts":[{"text":"one "}]}}],` + usage + `}`
	}}
	response := wiretest.Ask(t, f.open(t, "gemini-4-argon"))
	is.New(t).Equal([]any{response.Message.Text(), response.Message.Partial, response.Usage}, []any{"one two", false, provider.Usage{Input: 20, Output: 4}})
}

func TestReasoningGoesBackInTheFormThatItCameIn(t *testing.T) {
	for model, c := range map[string]struct{ reply, want string }{
		"mistral/m": {`"content":[{"type":"thinking","thinking":[{"text":"Hm."}]}],"tool_calls":[{"id":"a","function":{"name":"read","arguments":"{}"}}]`,
			`"content":[{"thinking":[{"text":"Hm.","type":"text"}],"type":"thinking"}]`},
		"openai/m": {`"tool_calls":[{"id":"a","function":{"name":"read","arguments":"{}"},"extra_content":{"google":{"thought_signature":"c2ln"}}}]`,
			`"extra_content":{"google":{"thought_signature":"c2ln"}}`},
	} {
		f := &fake{reply: func(*http.Request, string) (int, string) { return 200, `{"choices":[{"message":{` + c.reply + `}}]}` }}
		p := f.open(t, model, elsewhere)
		wiretest.Ask(t, p, wiretest.Answered(wiretest.Ask(t, p).Message)...)
		f.sent(t, c.want)
	}
}
