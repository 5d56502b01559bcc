package compat_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"
	"go.uber.org/goleak"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/compat"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/provider/providertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) { wiretest.Conform(t, compat.New, streamed, whole) }

func finish(s providertest.Scene) string {
	switch {
	case s.Limited:
		return "length"
	case s.Filtered:
		return "content_filter"
	}
	return "stop"
}

func usage(s providertest.Scene) string {
	return fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d}`, s.Usage.Input, s.Usage.Output)
}

func whole(s providertest.Scene) string {
	var calls []string
	for _, c := range s.Calls {
		calls = append(calls, fmt.Sprintf(`{"id":%q,"function":{"name":%q,"arguments":%q}}`, c.ID, c.Name, c.Args))
	}
	return fmt.Sprintf(`{"choices":[{"message":{"content":%q,"tool_calls":[%s]},"finish_reason":%q}],%s}`, s.Text, strings.Join(calls, ","), finish(s), usage(s))
}

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

const stop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

// streamed interleaves the calls: every head first, and then every tail.
func streamed(s providertest.Scene) string {
	var events []string
	for word := range strings.SplitAfterSeq(s.Text, " ") {
		events = append(events, delta(fmt.Sprintf(`"content":%q`, word)))
	}
	for i, c := range s.Calls {
		events = append(events, delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"id":%q,"function":{"name":%q,"arguments":%q}}]`, i, c.ID, c.Name, c.Args[:5])))
	}
	for i, c := range s.Calls {
		events = append(events, delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":%q}}]`, i, c.Args[5:])))
	}
	return wiretest.SSE(append(events, strings.Replace(stop, "stop", finish(s), 1), `{"choices":[],`+usage(s)+`}`, "[DONE]")...)
}

var done = whole(providertest.Scene{Text: "Done."})

func TestRequest(t *testing.T) {
	is := is.New(t)
	t.Setenv("OPENAI_API_KEY", "sk-for-openai-only")
	t.Setenv("OPENAI_ORGANIZATION", "org-1")
	server := wiretest.Serve(t, done)
	wiretest.Ask(t, compat.New("m", provider.WithBaseURL(server.URL+"/v1/?version=2")), wiretest.Awkward()...)
	server.Sent("", `{"model":"m","stream":true,"stream_options":{"include_usage":true},
		"tools":[{"type":"function","function":{"name":"read","description":"Read.","parameters":{"type":"object","properties":{}}}}],
		"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"One.\n\nTwo."},
		{"role":"assistant","content":"","tool_calls":[
			{"id":"fn.a:0","type":"function","function":{"name":"_3d_view","arguments":"{}"}},
			{"id":"b","type":"function","function":{"name":"read","arguments":"{\"n\":1}"}}]},
		{"role":"tool","tool_call_id":"fn.a:0","content":"(no output)"},{"role":"tool","tool_call_id":"b","content":"(see the image)"},
		{"role":"assistant","content":"I have the results."},
		{"role":"user","content":[{"type":"text","text":"Image from the read call b:"},
			{"type":"image_url","image_url":{"url":"data:image/png;base64,UE5H"}},{"type":"text","text":"Three."}]}]}`)
	sent, _ := server.Last()
	is.Equal(sent.URL.String(), "/v1/chat/completions?version=2")
	is.Equal(sent.Header.Get("Authorization")+sent.Header.Get("OpenAI-Organization"), "")
}

func TestSampling(t *testing.T) {
	is := is.New(t)
	server := wiretest.Serve(t, done)
	request := wiretest.Request()
	request.MaxTokens, request.Temperature, request.ToolsOff = 50, new(0.0), true
	for model, want := range map[string][3]string{"m": {"50", "null", "0"}, "gpt-5": {"null", "50", "null"}, "o3": {"null", "50", "null"}} {
		_, err := compat.New(model, server.Option(), provider.WithEffort("low"), provider.WithStreaming(false)).Generate(t.Context(), request)
		is.NoErr(err)
		server.Sent("max_tokens", want[0])
		server.Sent("max_completion_tokens", want[1])
		server.Sent("temperature", want[2])
		server.Sent("tool_choice", `"none"`)
		server.Sent("reasoning_effort", `"low"`)
		server.Sent("stream", "null")
	}
}

func TestMistral(t *testing.T) {
	is := is.New(t)
	server := wiretest.Serve(t, wiretest.SSE(delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]},{"type":"text","text":"Yes."}]`), stop))
	response := wiretest.Ask(t, compat.Mistral("m", server.Option()), wiretest.Awkward()...)
	is.Equal(response.Message.Parts[0].Reasoning.Text, "Hm.")
	is.Equal(response.Message.Text(), "Yes.")
	server.Sent("messages.2.tool_calls.1.id", `"3e23e8160"`)
	server.Sent("messages.4.tool_call_id", `"3e23e8160"`)
	server.Sent("messages.5.role", `"assistant"`)
	server.Sent("stream_options", "null")
}

const oneCall = `"tool_calls":[{"id":"a","function":{"name":"read","arguments":"{}"}}]`

func TestDeepSeekGetsItsReasoningBack(t *testing.T) {
	server := wiretest.Serve(t, wiretest.SSE(delta(`"reasoning_content":"Let me "`), delta(`"reasoning_content":"look."`), delta(oneCall), stop))
	p := compat.DeepSeek("m", server.Option())
	history := wiretest.Answered(wiretest.Ask(t, p).Message)
	wiretest.Ask(t, p, history...)
	server.Sent("messages.2.reasoning_content", `"Let me look."`)
	wiretest.Ask(t, p, wiretest.Awkward()...)
	server.Sent("messages.2.reasoning_content", `""`)
	server.Sent("messages.5.content", `"Image from the read call b:\n\nThree.\n\n(An image was left out, as this model cannot see images.)"`)
	wiretest.Ask(t, compat.Groq("m", server.Option()), history...)
	server.Sent("messages.2.reasoning_content", "null")
}

func TestOpenRouterReasoningAndBreakpoints(t *testing.T) {
	detail := func(fields string) string { return delta(`"reasoning_details":[{"index":0,` + fields + `}]`) }
	server := wiretest.Serve(t, wiretest.SSE(
		detail(`"type":"reasoning.text","text":"Let me ","signature":""`), detail(`"type":"reasoning.text","text":"look."`),
		detail(`"type":"reasoning.text","signature":"SIG"`), detail(`"type":"reasoning.encrypted","data":"DATA"`), delta(oneCall), stop))
	p := compat.OpenRouter("anthropic/claude-sonnet-4.6", server.Option(), provider.WithEffort("high"))
	history := wiretest.Answered(wiretest.Ask(t, p).Message)
	wiretest.Ask(t, p, history...)
	server.Sent("reasoning", `{"effort":"high"}`)
	server.Sent("messages.2.reasoning_details", `[{"index":0,"type":"reasoning.text","text":"Let me look.","signature":"SIG"},{"index":0,"type":"reasoning.encrypted","data":"DATA"}]`)
	for path, text := range map[string]string{"messages.0": "Be brief.", "messages.1": "Hi.", "messages.3": "ok"} {
		server.Sent(path+".content", `[{"type":"text","text":"`+text+`","cache_control":{"type":"ephemeral"}}]`)
	}
	wiretest.Ask(t, p, wiretest.Awkward()...)
	server.Sent("messages.5.content.2", `{"type":"text","text":"Three.","cache_control":{"type":"ephemeral"}}`)

	wiretest.Ask(t, compat.OpenRouter("anthropic/claude-sonnet-4.6", server.Option(), provider.WithPromptCaching(false)))
	server.Sent("messages.0.content", `"Be brief."`)
	wiretest.Ask(t, compat.OpenRouter("google/gemini", server.Option()), history...)
	server.Sent("messages.0.content", `"Be brief."`)
	server.Sent("messages.2.reasoning_details", "null")
}

func TestStreamedCalls(t *testing.T) {
	piece := func(id, name, args string) string {
		return delta(fmt.Sprintf(`"tool_calls":[{"index":0,"id":%q,"function":{"name":%q,"arguments":%s}}]`, id, name, args))
	}
	for want, events := range map[string][]string{
		"p f {}; q f {}":    {piece("p", "f", `"{}"`), piece("q", "f", `"{}"`)},
		" f {};  f {}":      {piece("", "f", `"{}"`), piece("", "f", `"{}"`)},
		"k f {}; k g ":      {piece("k", "f", `"{}"`), piece("k", "g", `""`)},
		`p f {"a":{"b":1}}`: {piece("p", "f", `"{\"a\":"`), piece("p", "f", `"{\"b\":1}}"`), piece("p", "f", `""`)},
		"":                  {delta(`"content":"Done."`), piece("", "", `""`), delta(`"tool_calls":[{}]`)},
		`p f {"a":1}`:       {piece("p", "f", `{"a":1}`)},
		`p f {"a":"half`:    {piece("p", "f", `null`), piece("", "", `"{\"a\":\"half"`)},
	} {
		var got []string
		for _, call := range wiretest.Ask(t, compat.New("m", wiretest.Serve(t, wiretest.SSE(append(events, stop)...)).Option())).Message.Calls() {
			got = append(got, call.ID+" "+call.Name+" "+string(call.Args))
		}
		is.New(t).Equal(strings.Join(got, "; "), want)
	}
}

func TestUsage(t *testing.T) {
	const counts = `"usage":{"prompt_tokens":100,"completion_tokens":10`
	for fields, want := range map[string]provider.Usage{
		counts + `,"cost":0.00042,"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}`: {Input: 100, Output: 10, CacheRead: 60, CacheWrite: 30, Cost: provider.USD(0.00042), Billed: true},
		counts + `,"cost":0.01,"is_byok":true,"cost_details":{"upstream_inference_cost":0.2}}`:           {Input: 100, Output: 10, Cost: provider.USD(0.21), Billed: true},
		counts + `,"total_tokens":150,"cost_in_usd_ticks":2279400}`:                                      {Input: 100, Output: 50, Cost: provider.USD(0.00022794), Billed: true},
		counts + `,"cost":0}`:                                          {Input: 100, Output: 10, Billed: true},
		counts + `,"cost":{"total":1}}`:                                {Input: 100, Output: 10},
		counts + `,"prompt_cache_hit_tokens":64}`:                      {Input: 100, Output: 10, CacheRead: 64},
		`"x_groq":{` + counts + `}}`:                                   {Input: 100, Output: 10},
		`"usage":{"prompt_tokens":5,"completion_tokens":-9,"cost":-3}`: {Input: 5},
		`"usage":{"prompt_tokens":100.0,"completion_tokens":"10"}`:     {Input: 100, Output: 10},
		`"usage":{"prompt_tokens":1e30,"completion_tokens":0}`:         {Input: 1e9},
		`"usage":{"prompt_tokens":100}`:                                {Input: 100, Output: 8, Estimated: true},
		`"usage":{"completion_tokens":10}`:                             {Input: wiretest.Request().EstimateTokens(), Output: 10, Estimated: true},
		`"usage":null`:                                                 {},
	} {
		server := wiretest.Serve(t, wiretest.SSE(delta(`"content":"Hi."`), stop, "{"+fields+"}"))
		is.New(t).Equal(wiretest.Ask(t, compat.New("m", server.Option())).Usage, want)
	}
}

func TestBrokenStreams(t *testing.T) {
	for last, want := range map[string]provider.Fault{
		`[DONE]`: provider.ErrUnavailable,
		`{"error":{"message":"Overloaded","code":529}}`:                    provider.ErrUnavailable,
		`{"choices":[{"error":{"message":"Slow down","code":429}}]}`:       provider.ErrRateLimit,
		`{"choices":[{"delta":{},"finish_reason":"error"}]}`:               provider.ErrUnavailable,
		`{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`:          provider.ErrUnavailable,
		`{"choices":[{"delta":{},"finish_reason":"bored"}]}`:               provider.ErrRefused,
		`{"choices":[{"delta":{"refusal":"No."},"finish_reason":"stop"}]}`: provider.ErrRefused,
	} {
		is := is.New(t)
		server := wiretest.Serve(t, wiretest.SSE(delta(`"content":"The first ha"`), last))
		_, err := compat.New("m", server.Option()).Generate(t.Context(), wiretest.Request())
		failure, ok := errors.AsType[*provider.Error](err)
		is.True(ok)
		is.Equal(failure.Fault, want)
		is.True(failure.Usage.Estimated && failure.Usage.Input > 0 && failure.Usage.Output > 0) // what was generated is not free
	}
}
