package langchain_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/matryer/is"
	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/anthropic"
	"github.com/tmc/langchaingo/llms/fake"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/provider/langchain"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func TestConformance(t *testing.T) {
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	providertest.Conform(t, func(options ...provider.Option) provider.Provider {
		o := provider.NewOptions(options...)
		model, err := openai.New(openai.WithBaseURL(o.BaseURL), openai.WithToken(*o.APIKey), openai.WithHTTPClient(client))
		if err != nil {
			t.Error(err)
		}
		return langchain.New("openai/gpt-4o", model, append(options, provider.WithStreaming(false))...)
	}, func(s providertest.Scene) string {
		calls := make([]string, len(s.Calls))
		for i, c := range s.Calls {
			calls[i] = fmt.Sprintf(`{"id":%q,"function":{"name":%q,"arguments":%q}}`, c.ID, c.Name, c.Args)
		}
		finish := map[[2]bool]string{{}: "stop", {true, false}: "length", {false, true}: "content_filter"}[[2]bool{s.Limited, s.Filtered}]
		return fmt.Sprintf(`{"usage":{"prompt_tokens":%d,"completion_tokens":%d},"choices":[{"finish_reason":%q,"message":{"content":%q,"tool_calls":[%s]}}]}`,
			s.Usage.Input, s.Usage.Output, finish, s.Text, strings.Join(calls, ","))
	})
}

func TestAClientThatSendsOnlyFirstParts(t *testing.T) {
	is := is.New(t)
	server := wiretest.Serve(t, `{"type":"message","stop_reason":"tool_use","usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":5},"content":[
		{"type":"text","text":"Looking."},{"type":"tool_use","id":"a","name":"read","input":{"n":1}},{"type":"tool_use","id":"b","name":"read","input":{"n":2}}]}`)
	model, err := anthropic.New(anthropic.WithBaseURL(server.URL), anthropic.WithToken("key-1"))
	is.NoErr(err)
	p := langchain.New("anthropic/claude-sonnet-4-6", model)
	response := wiretest.Ask(t, p)
	is.Equal(response.Usage, provider.Usage{Input: 100, CacheRead: 90, Output: 5})
	wiretest.Ask(t, p, wiretest.Answered(response.Message)...)
	server.Sent("messages.1.content.0.text", `"Looking."`)
	for i, id := range []string{`"a"`, `"b"`} {
		server.Sent(fmt.Sprintf("messages.%d.content.0.id", 2+2*i), id)
		server.Sent(fmt.Sprintf("messages.%d.content.0.tool_use_id", 3+2*i), id)
	}
}

type failing struct {
	llms.Model
	err error
}

func (f failing) GenerateContent(context.Context, []llms.MessageContent, ...llms.CallOption) (*llms.ContentResponse, error) {
	return nil, f.err
}

func TestARejectedKeyIsNotQuoted(t *testing.T) {
	_, err := langchain.New("m", failing{err: llms.NewError(llms.ErrCodeAuthentication, "x", "bad key sk-123")}).Generate(t.Context(), wiretest.Request())
	is.New(t).True(errors.Is(err, provider.ErrAuth) && !strings.Contains(err.Error(), "sk-123"))
}

func ExampleNew() {
	model := fake.NewFakeLLM([]string{"Hello."}) // or any other llms.Model
	response, err := langchain.New("fake/greeter", model).Generate(context.Background(), &provider.Request{Messages: []provider.Message{provider.UserText("Hi.")}})
	if err != nil {
		panic(err)
	}
	fmt.Println(response.Model, response.Message.Text())
	// Output: fake/greeter Hello.
}

type shout struct{}

func (shout) Name() string        { return "Shout Loudly" }
func (shout) Description() string { return "Repeats the input in capitals." }
func (shout) Call(_ context.Context, input string) (string, error) {
	return strings.ToUpper(input), nil
}

func ExampleTool() {
	t := langchain.Tool(shout{}, tool.ReadOnly())
	result, err := t.Call(context.Background(), tool.Call{Args: []byte(`{"input":"hello"}`)})
	fmt.Println(t.Spec().Name, result.Text(), err)
	// Output: Shout_Loudly HELLO <nil>
}
