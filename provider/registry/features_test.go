package registry_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/tool"
)

func TestExtraHeadersAndBodyFields(t *testing.T) {
	is, f := is.New(t), &fake{}
	extra := provider.WithExtraBody(json.RawMessage(`{"seed":9007199254740993,"thinking":{"display":"omitted"},"max_tokens":null}`))
	wiretest.Ask(t, f.open(t, "claude-sonnet-5-5", extra, provider.WithHeader("anthropic-beta", "mine")))
	f.sent(t, `"seed":9007199254740993`, `"display":"omitted","type":"adaptive"`, `!max_tokens`)
	is.Equal(f.requests[0].Header.Get("Anthropic-Beta"), "mine,thinking-binding-controls-2026-08-01")

	f.reply = func(r *http.Request, _ string) (int, string) { return 401, "bad " + r.Header.Get("X-Gateway-Token") }
	_, err := f.open(t, "gpt-4o", provider.WithHeader("X-Gateway-Token", "gateway-secret"), provider.WithKeyOrigin("the vault")).Generate(t.Context(), wiretest.Request())
	is.True(strings.HasSuffix(err.Error(), "bad [key] (the key came from the vault)"))
}

func TestToolChoiceIsSentAndChecked(t *testing.T) {
	for model, want := range map[string]string{
		"gpt-4o":            `"tool_choice":{"type":"function","name":"read"}`,
		"claude-sonnet-4-6": `"tool_choice":{"type":"tool","name":"read"}`,
		"gemini-3.8-flash":  `{"mode":"ANY","allowedFunctionNames":["read"]}`,
		"groq/m":            `"tool_choice":"required"`,
		"ollama/m":          `"name":{"enum":["read"]}`,
	} {
		is, f, request := is.New(t), &fake{}, wiretest.Request()
		request.Tools, request.ToolChoice = append(request.Tools, tool.Spec{Name: "other"}), "read"
		_, err := f.open(t, model).Generate(t.Context(), request)
		is.True(errors.Is(err, provider.ErrRefused)) // the fake makes no call
		f.sent(t, want)

		request.ToolChoice = "missing"
		_, err = f.open(t, model).Generate(t.Context(), request)
		is.True(errors.Is(err, provider.ErrRequest) && len(f.bodies) == 1)
	}
}

func TestAnAnswerSchemaIsSentOnlyWhereToolsStillWork(t *testing.T) {
	type answer struct {
		Count int `json:"count"`
	}
	for model, c := range map[string]struct {
		field       string
		besideTools bool
	}{
		"gpt-4o":            {`"text":{"format":{"type":"json_schema","name":"answer","strict":true`, true},
		"claude-sonnet-5-5": {`"format":{"type":"json_schema"`, true},
		"gemini-3.8-flash":  {`"responseJsonSchema"`, true},
		"gemini-2.5-flash":  {`"responseJsonSchema"`, false},
		"groq/m":            {`"response_format"`, false},
		"ollama/m":          {`"format"`, false},
	} {
		is, f, request := is.New(t), &fake{}, wiretest.Request()
		request.AnswerSchema = tool.SchemaFor[answer]()
		_, err := f.open(t, model).Generate(t.Context(), request)
		is.NoErr(err)
		is.Equal(strings.Contains(f.last(), c.field), c.besideTools)

		f, request.Tools = refusing(c.field, "Invalid schema."), nil
		_, err = f.open(t, model).Generate(t.Context(), request)
		is.True(err == nil && len(f.bodies) == 2)
	}
}

func TestAlternativesAtTheRootOfASchemaAreMerged(t *testing.T) {
	schema, err := tool.ParseSchema([]byte(`{"oneOf":[{"$ref":"#/$defs/a"},{"properties":{"kind":{"const":"b"},"url":{"type":"string"}}}],
		"$defs":{"a":{"properties":{"kind":{"const":"a"}}}}}`))
	is.New(t).NoErr(err)
	f, request := &fake{}, wiretest.Request()
	request.Tools[0].Schema = schema
	_, err = f.open(t, "claude-sonnet-5").Generate(t.Context(), request)
	is.New(t).NoErr(err)
	f.sent(t, `!"oneOf":`, `"properties":{"kind":{"anyOf":[{"const":"a"},{"const":"b"}]},"url":{"type":"string"}},"type":"object"`)
}

func TestDocuments(t *testing.T) {
	pdf := []tool.Part{{Document: &tool.Document{Name: "a.pdf", MediaType: "application/pdf", Data: []byte("PDF")}}}
	fromUser := []provider.Message{{Role: provider.User, Parts: pdf}}
	fromTool := wiretest.Answered(provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Call: &tool.Call{ID: "a", Name: "read"}}}})
	fromTool[2].Parts[0].Result.Parts = pdf
	for model, want := range map[string]string{
		"claude-sonnet-5":  `{"type":"document","title":"a.pdf","source":{"type":"base64","media_type":"application/pdf","data":"UERG"}`,
		"gpt-4o":           `{"type":"input_file","filename":"a.pdf","file_data":"data:application/pdf;base64,UERG"}`,
		"gemini-3.8-flash": `{"inlineData":{"mimeType":"application/pdf","data":"UERG"}}`,
		"openrouter/a/b":   `{"file":{"file_data":"data:application/pdf;base64,UERG","filename":"a.pdf"},"type":"file"}`,
		"mistral/m":        `"document_url":"data:application/pdf;base64,UERG"`,
	} {
		for _, messages := range [][]provider.Message{fromUser, fromTool} {
			f := &fake{}
			wiretest.Ask(t, f.open(t, model), messages...)
			f.sent(t, want)
		}
	}
	for _, model := range []string{"ollama/m", "deepseek/m"} {
		f := &fake{}
		wiretest.Ask(t, f.open(t, model), fromTool...)
		f.sent(t, "a.pdf is left out", "!UERG")
		_, err := f.open(t, model).Generate(t.Context(), wiretest.Request(fromUser...))
		is.New(t).True(errors.Is(err, provider.ErrRequest))
	}
}

func TestArgumentsAreReportedAsTheyStream(t *testing.T) {
	for model, stream := range map[string]string{
		"claude-sonnet-5": wiretest.SSE(`{"type":"content_block_start","content_block":{"type":"tool_use","id":"a","name":"read"}}`,
			`{"type":"content_block_delta","delta":{"partial_json":"{"}}`, `{"type":"content_block_delta","delta":{"partial_json":"}"}}`),
		"gpt-4o": wiretest.SSE(`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"a","name":"read"}}`,
			`{"type":"response.function_call_arguments.delta","delta":"{"}`, `{"type":"response.function_call_arguments.delta","delta":"}"}`),
		"groq/m": wiretest.SSE(`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"read","arguments":"{"}}]}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"}"}}]}}]}`),
	} {
		f, request, heard := &fake{reply: func(*http.Request, string) (int, string) { return 200, stream }}, wiretest.Request(), ""
		request.OnProgress = func(p provider.Progress) { heard += p.CallID + " " + p.CallName + " " + p.Text + ";" }
		_, _ = f.open(t, model).Generate(t.Context(), request) // the stream has no end
		is.New(t).Equal(heard, "a read {;a read };")
	}
}
