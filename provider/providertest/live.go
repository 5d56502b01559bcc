package providertest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// Live checks a provider against a real model, with a few short requests. It checks the protocol and not the model's
// wit, so a tiny model passes. The provider must stream.
//
// Each check is a subtest: stream, limit, call, result, schema, cancel and overflow. The last sends a prompt of
// twice window tokens. Name in skip those that the server has no feature for.
func Live(t *testing.T, p provider.Provider, window int, skip ...string) {
	t.Helper()
	for _, check := range []struct {
		name string
		run  func(live)
	}{
		{"stream", live.stream}, {"limit", live.limit}, {"call", live.call}, {"result", live.result},
		{"schema", live.schema}, {"cancel", live.cancel}, {"overflow", live.overflow},
	} {
		t.Run(check.name, func(t *testing.T) {
			if slices.Contains(skip, check.name) {
				t.Skip("the server cannot do this")
			}
			check.run(live{t, p, window})
		})
	}
}

type live struct {
	*testing.T
	provider provider.Provider
	window   int
}

const longTask = "Write a long story about a lighthouse."

func liveRequest(maxTokens int, messages ...provider.Message) *provider.Request {
	return &provider.Request{System: "You are a helpful assistant.", Messages: messages, MaxTokens: maxTokens, Temperature: new(0.0)}
}

func (l live) ask(request *provider.Request) *provider.Response {
	l.Helper()
	response, err := l.provider.Generate(l.Context(), request)
	if err != nil {
		l.Fatal(err)
	}
	if u := response.Usage; u.Input == 0 || u.Output == 0 || u.Estimated {
		l.Errorf("the usage is %+v, and not the server's count of both sides", u)
	}
	return response
}

func (l live) stream() {
	var pieces []string
	request := liveRequest(48, provider.UserText("Say hello in one short sentence."))
	request.OnProgress = func(p provider.Progress) {
		if p.Kind == provider.TextDelta {
			pieces = append(pieces, p.Text)
		}
	}
	if text := l.ask(request).Message.Text(); len(pieces) < 2 || strings.Join(pieces, "") != text {
		l.Errorf("the text %q came as %q", text, pieces)
	}
}

func (l live) limit() {
	if response := l.ask(liveRequest(16, provider.UserText(longTask))); !response.Message.Partial {
		l.Errorf("a reply that was cut at 16 tokens passed for a whole one: %q", response.Message.Text())
	}
}

func (l live) cityOnly() *tool.Schema {
	schema, err := tool.ParseSchema([]byte(`{"type":"object","properties":{"city":{"type":"string","enum":["Oslo","Lima","Rome"]}},
		"required":["city"],"additionalProperties":false}`))
	if err != nil {
		l.Fatal(err)
	}
	return schema
}

// weather returns a request whose history shows the tool in use, which is how a tiny model learns to call it.
func (l live) weather() *provider.Request {
	request := liveRequest(96)
	request.Tools = []tool.Spec{{Name: "weather", Description: "Gives a city's weather.", Schema: l.cityOnly()}}
	for i, city := range []string{"Oslo", "Lima"} {
		call := &tool.Call{ID: fmt.Sprint("call_", i), Name: "weather", Args: json.RawMessage(`{"city":"` + city + `"}`)}
		request.Messages = append(request.Messages, provider.UserText("Weather in "+city+"?"),
			provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Call: call}}}, sunny(*call),
			provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Text: "It is sunny."}}})
	}
	request.Messages = append(request.Messages, provider.UserText("Weather in Rome?"))
	return request
}

func sunny(call tool.Call) provider.Message {
	result := &tool.Result{CallID: call.ID, Name: call.Name, Parts: []tool.Part{{Text: "sunny"}}}
	return provider.Message{Role: provider.Tool, Parts: []tool.Part{{Result: result}}}
}

func (l live) call() {
	request, streamed := l.weather(), ""
	request.ToolChoice = "weather"
	request.OnProgress = func(p provider.Progress) {
		if p.Kind == provider.ArgumentsDelta {
			streamed += p.Text
		}
	}
	reply := l.ask(request).Message
	calls := reply.Calls()
	if len(calls) == 0 || calls[0].Name != "weather" || l.cityOnly().Validate(calls[0].Args) != nil {
		l.Fatalf("the forced call is %s, beside the text %q", encoded(calls), reply.Text())
	}
	if !strings.HasPrefix(streamed, string(calls[0].Args)) {
		l.Errorf("the arguments %s came as %q", calls[0].Args, streamed)
	}

	request.Messages, request.ToolChoice = append(request.Messages, reply), ""
	for i, part := range reply.Parts {
		if part.Call != nil && part.Call.ID == "" { // the agent names such a call
			part.Call.ID = fmt.Sprint("call_new_", i)
		}
	}
	for _, call := range reply.Calls() {
		request.Messages = append(request.Messages, sunny(call))
	}
	l.ask(request) // the server takes its own call back
}

func encoded(calls []tool.Call) (text string) {
	for _, call := range calls {
		text += call.Name + string(call.Args)
	}
	return "[" + text + "]"
}

// result shows that calls and their results reach the model, by the size of the input.
func (l live) result() {
	request := l.weather()
	request.Messages, request.MaxTokens = request.Messages[:3], 16
	short := l.ask(request).Usage.Input
	const words = 40
	request.Messages[2].Parts[0].Result.Parts[0].Text += strings.Repeat(" and warm", words/2)
	if long := l.ask(request).Usage.Input; long < short+words {
		l.Errorf("%d more words in a result took the input from %d to %d tokens", words, short, long)
	}
}

func (l live) schema() {
	request := liveRequest(48, provider.UserText("Name the capital of Italy.")) // only the server can make this JSON
	request.AnswerSchema = l.cityOnly()
	if text := l.ask(request).Message.Text(); request.AnswerSchema.Validate([]byte(text)) != nil {
		l.Errorf("the answer %q does not fit the schema", text)
	}
}

func (l live) cancel() {
	ctx, cancel := context.WithCancel(l.Context())
	defer cancel()
	request := liveRequest(128, provider.UserText(longTask))
	request.OnProgress = func(provider.Progress) { cancel() }
	if _, err := l.provider.Generate(ctx, request); !errors.Is(err, context.Canceled) {
		l.Errorf("a cancelled call gave %v", err)
	}
	l.ask(liveRequest(16, provider.UserText("Hi.")))
}

func (l live) overflow() {
	_, err := l.provider.Generate(l.Context(), liveRequest(16, provider.UserText(strings.Repeat("one two ", l.window))))
	if !errors.Is(err, provider.ErrOverflow) {
		l.Errorf("a prompt of twice the window gave %v", err)
	}
}
