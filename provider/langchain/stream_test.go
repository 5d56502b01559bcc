package langchain_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/matryer/is"
	"github.com/tmc/langchaingo/llms/openai"
	"github.com/tmc/langchaingo/schema"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/provider/langchain"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

const (
	finish    = `{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`
	firstCall = `"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"read","arguments":"{"}}]`
	closeCall = `"tool_calls":[{"index":0,"function":{"arguments":"}"}}]`
)

func stream(t *testing.T, bodies ...string) (*provider.Response, map[provider.ProgressKind][]string, error) {
	model, err := openai.New(openai.WithBaseURL(wiretest.Serve(t, bodies...).URL), openai.WithToken("key-1"))
	is.New(t).NoErr(err)
	request, heard := wiretest.Request(), map[provider.ProgressKind][]string{}
	request.OnProgress = func(p provider.Progress) { heard[p.Kind] = append(heard[p.Kind], p.Text) }
	response, err := langchain.New("m", model).Generate(t.Context(), request)
	return response, heard, err
}

func TestTextStreamsApartFromArguments(t *testing.T) {
	is := is.New(t)
	response, heard, err := stream(t, wiretest.SSE(delta(`"content":"Look"`), delta(`"content":"ing."`), delta(firstCall), delta(closeCall), finish))
	is.NoErr(err)
	is.Equal(heard, map[provider.ProgressKind][]string{provider.TextDelta: {"Look", "ing."}, provider.ArgumentsDelta: {"{", "}"}})
	is.Equal(string(response.Message.Calls()[0].Args), "{}")
}

func TestACutStreamIsNoAnswer(t *testing.T) {
	_, _, err := stream(t, wiretest.SSE(delta(`"content":"Half"`)))
	is.New(t).True(errors.Is(err, provider.ErrUnavailable))
}

func TestCallsThatAStreamDamagedAreAskedForAgain(t *testing.T) {
	is := is.New(t)
	secondCall := `"tool_calls":[{"index":1,"id":"b","type":"function","function":{"name":"read","arguments":"{}"}}]`
	response, heard, err := stream(t, wiretest.SSE(delta(firstCall), delta(secondCall), delta(closeCall), finish),
		`{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[{"id":"a","function":{"name":"read","arguments":"{}"}}]}}]}`)
	is.NoErr(err)
	is.Equal(len(heard[provider.Retrying]), 1)
	is.Equal(string(response.Message.Calls()[0].Args), "{}")
}

type handbook struct{}

func (handbook) GetRelevantDocuments(context.Context, string) ([]schema.Document, error) {
	return []schema.Document{{PageContent: "Releases go out on Tuesdays.", Metadata: map[string]any{"page": 4}}}, nil
}

func ExampleRetriever() {
	search := langchain.Retriever("search_handbook", "Searches the team's handbook.", handbook{})
	result, _ := search.Call(context.Background(), tool.Call{Args: []byte(`{"query":"release day"}`)})
	fmt.Println(result.Text())
	// Output:
	// [1] {"page":4}
	// Releases go out on Tuesdays.
}

func ExampleAgentTool() {
	worker := agent.Step(providertest.New(providertest.Say("Go 1.26."))) // or an agent from architect.New
	fmt.Println(langchain.AgentTool("coder", "Answers questions about the code.", worker).Call(context.Background(), "Which Go?"))
	// Output: Go 1.26. <nil>
}
