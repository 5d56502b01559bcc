// Package wiretest holds what the providers' tests share: a scripted server, and a history that is hard to send.
package wiretest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

// Conform runs [providertest.Conform] on a vendor's constructor, with streaming and without.
func Conform[P provider.Provider](t *testing.T, build func(string, ...provider.Option) P, streamed, whole func(providertest.Scene) string) {
	for streaming, encode := range map[bool]func(providertest.Scene) string{true: streamed, false: whole} {
		t.Run(fmt.Sprint("streaming ", streaming), func(t *testing.T) {
			providertest.Conform(t, func(options ...provider.Option) provider.Provider {
				return build("m", append(options, provider.WithStreaming(streaming))...)
			}, encode)
		})
	}
}

// A Server gives its bodies in order, repeats the last, and remembers the latest request.
type Server struct {
	*httptest.Server
	t testing.TB

	mu   sync.Mutex
	last *http.Request
	body []byte
}

// Serve starts a server that ends with the test.
func Serve(t testing.TB, bodies ...string) *Server {
	s := &Server{t: t}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.last = r
		s.body, _ = io.ReadAll(r.Body)
		_, _ = io.WriteString(w, bodies[0])
		bodies = bodies[min(1, len(bodies)-1):]
	}))
	t.Cleanup(s.Close)
	return s
}

// Option points a provider at the server.
func (s *Server) Option() provider.Option { return provider.WithBaseURL(s.URL) }

// Last returns the latest request and its body.
func (s *Server) Last() (*http.Request, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last, string(s.body)
}

// Sent checks the value at a dotted path in the latest request. A missing one is null.
func (s *Server) Sent(path, wantJSON string) {
	s.t.Helper()
	_, body := s.Last()
	var got, want any
	if err := json.Unmarshal([]byte(body), &got); err != nil {
		s.t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(wantJSON), &want); err != nil {
		s.t.Fatal(err)
	}
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		fields, _ := got.(map[string]any)
		items, _ := got.([]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(items) {
			got = items[i]
		} else {
			got = fields[step]
		}
	}
	if !reflect.DeepEqual(got, want) {
		s.t.Errorf("%s:\n got %s\nwant %s", path, JSON(got), JSON(want))
	}
}

// JSON encodes a value.
func JSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// SSE frames events as a stream.
func SSE(events ...string) string {
	var stream strings.Builder
	for _, event := range events {
		stream.WriteString("data: " + strings.ReplaceAll(event, "\n", "") + "\n\n")
	}
	return stream.String()
}

// Ask sends the messages, or a greeting if there are none, with one tool. It fails the test on an error.
func Ask(t testing.TB, p provider.Provider, messages ...provider.Message) *provider.Response {
	t.Helper()
	response, err := p.Generate(t.Context(), Request(messages...))
	if err != nil {
		t.Fatal(err)
	}
	return response
}

// Request returns what [Ask] sends.
func Request(messages ...provider.Message) *provider.Request {
	if len(messages) == 0 {
		messages = []provider.Message{provider.UserText("Hi.")}
	}
	return &provider.Request{System: "Be brief.", Messages: messages, Tools: []tool.Spec{{Name: "read", Description: "Read."}}}
}

// Answered returns a greeting, a reply as it would come back from a saved session, and the result "ok" for each of its calls.
func Answered(reply provider.Message) []provider.Message {
	var restored provider.Message
	_ = json.Unmarshal([]byte(JSON(reply)), &restored)
	messages := []provider.Message{provider.UserText("Hi."), restored}
	for _, call := range reply.Calls() {
		messages = append(messages, result(tool.Result{CallID: call.ID, Name: call.Name, Parts: []tool.Part{{Text: "ok"}}}))
	}
	return messages
}

func result(r tool.Result) provider.Message {
	return provider.Message{Role: provider.Tool, Parts: []tool.Part{{Result: &r}}}
}

// Awkward returns a history from another provider, with all that strict APIs refuse: repeated roles, blank messages,
// a strange id and name, and results that are out of order, empty or only an image (whose bytes encode as "UE5H").
func Awkward() []provider.Message {
	return []provider.Message{
		provider.UserText("One."),
		{Role: provider.Assistant},
		provider.UserText("Two."),
		{Role: provider.Assistant, Parts: []tool.Part{
			{Reasoning: &tool.Reasoning{Provider: "other", Text: "hm", Opaque: json.RawMessage(`"sig"`)}},
			{Text: "\n"},
			{Call: &tool.Call{ID: "fn.a:0", Name: "3d.view", Args: json.RawMessage(`{}`)}},
			{Call: &tool.Call{ID: "b", Name: "read", Args: json.RawMessage(`{"n":1}`)}},
		}},
		result(tool.Result{CallID: "b", Name: "read", Parts: []tool.Part{{Image: &tool.Image{MediaType: "image/png", Data: []byte("PNG")}}}}),
		result(tool.Result{CallID: "fn.a:0", Name: "3d.view", Failed: true}),
		provider.UserText("Three."),
	}
}

// Long returns a history of the given number of steps, each with a result of 2 KB.
func Long(steps int) []provider.Message {
	messages := []provider.Message{provider.UserText("Read them all.")}
	for i := range steps {
		call := &tool.Call{ID: fmt.Sprint("call_", i), Name: "read", Args: json.RawMessage(`{"path":"main.go"}`)}
		messages = append(messages, provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Call: call}}},
			result(tool.Result{CallID: call.ID, Name: "read", Parts: []tool.Part{{Text: strings.Repeat("\tif err != nil { return err }\n", 68)}}}))
	}
	return messages
}
