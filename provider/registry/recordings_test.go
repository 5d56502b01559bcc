package registry_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/provider/registry"
	"github.com/architect-sdk/architect/tool"
)

// A recording is a conversation with a real API.
type recording struct {
	API    string
	Model  string
	Stream bool
	Turns  []struct {
		Accepted any `json:"accepted_request"`
		Body     string
		Text     string
		Calls    []recordedCall
		Usage    struct{ Input, Cached, Output int }
		SendBack []string `json:"must_send_back"`
	}
}

type recordedCall struct {
	Name      string
	Arguments any
}

func TestRecordings(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/wire/*.json")
	if len(paths) == 0 {
		t.Skip("there are no recordings beside the checkout")
	}
	recordings := map[string]recording{}
	// Fields that the vendors document, and that these recordings happen not to use.
	accepted := map[string]bool{
		"anthropic.system[].cache_control": true, "anthropic.messages[].content[].cache_control": true,
		"gemini.tools[].functionDeclarations[].parametersJsonSchema": true,
		"responses.input[].id": true, "responses.input[].summary": true, "responses.input[].encrypted_content": true,
	}
	for _, path := range paths {
		var r recording
		data, err := os.ReadFile(path)
		is.New(t).NoErr(err)
		is.New(t).NoErr(json.Unmarshal(data, &r))
		recordings[filepath.Base(path)] = r
		for _, turn := range r.Turns {
			walk(r.API, turn.Accepted, func(shape string) bool { accepted[shape] = true; return true })
		}
	}
	for name, r := range recordings {
		t.Run(name, func(t *testing.T) { replay(t, r, accepted) })
	}
}

// walk visits each value's path and type, and goes into those for which visit says so.
func walk(path string, value any, visit func(shape string) (descend bool)) {
	if !visit(fmt.Sprintf("%s %T", path, value)) {
		return
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			walk(path+"[]", item, visit)
		}
	case map[string]any:
		for name, field := range value {
			walk(path+"."+name, field, visit)
		}
	}
}

func replay(t *testing.T, r recording, accepted map[string]bool) {
	is := is.New(t)
	var bodies []string
	for _, turn := range r.Turns {
		bodies = append(bodies, turn.Body)
	}
	server := wiretest.Serve(t, bodies...)
	name, api := r.API, registry.API("")
	if name == "chat" || name == "responses" {
		name, api = "openai", registry.API(r.API)
	}
	vendor, err := registry.Lookup(name)
	is.NoErr(err)
	p, err := vendor.New(r.Model, api, server.Option(), provider.WithStreaming(r.Stream))
	is.NoErr(err)

	request, owed := wiretest.Request(), []string(nil)
	for i, turn := range r.Turns {
		streamed := ""
		request.OnProgress = func(progress provider.Progress) {
			if progress.Kind == provider.TextDelta {
				streamed += progress.Text
			}
		}
		response, err := p.Generate(t.Context(), request)
		is.NoErr(err)
		is.Equal(strings.TrimSpace(response.Message.Text()), strings.TrimSpace(turn.Text))
		is.Equal(streamed, response.Message.Text())
		is.Equal([]int{response.Usage.Input, response.Usage.CacheRead, response.Usage.Output}, []int{turn.Usage.Input, turn.Usage.Cached, turn.Usage.Output})

		_, body := server.Last()
		for _, signature := range owed {
			is.True(strings.Contains(body, signature)) // a signature must go back
		}
		owed = append(owed, turn.SendBack...)
		var sent any
		is.NoErr(json.Unmarshal([]byte(body), &sent))
		walk(r.API, sent, func(shape string) bool {
			path, _, _ := strings.Cut(shape, " ")
			if !accepted[path] && !accepted[shape] {
				t.Errorf("no accepted request has %s", shape)
			}
			return !accepted[path]
		})

		calls := []recordedCall{}
		request.Messages = append(request.Messages, response.Message)
		for _, part := range response.Message.Parts {
			if call := part.Call; call != nil {
				calls = append(calls, recordedCall{Name: call.Name})
				is.NoErr(json.Unmarshal(call.Args, &calls[len(calls)-1].Arguments))
				if call.ID == "" {
					call.ID = fmt.Sprintf("call_%d_%d", i, len(calls))
				}
				result := &tool.Result{CallID: call.ID, Name: call.Name, Parts: []tool.Part{{Text: "40"}}}
				request.Messages = append(request.Messages, provider.Message{Role: provider.Tool, Parts: []tool.Part{{Result: result}}})
			}
		}
		is.Equal(calls, turn.Calls)
	}
}
