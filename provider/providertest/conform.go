package providertest

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A Scene is a reply for a server to give.
type Scene struct {
	Text string
	// Calls have ids, and arguments in compact JSON.
	Calls []tool.Call
	// Usage has only Input and Output set.
	Usage provider.Usage
	// Limited says that the reply reached the token limit, and Filtered that the vendor stopped it.
	Limited, Filtered bool
}

// Conform checks that a provider which speaks HTTP keeps the promises of [provider.Provider], against a server on loopback.
// build makes the provider, and must apply the base URL, key and timeout in the options.
// encode writes a scene as the body of a reply in the vendor's format.
//
// Beyond the interface's own comment, the provider must:
//   - implement [provider.Describer], and name the same model in its response;
//   - report all its text as [provider.TextDelta], at once if it does not stream;
//   - send the system prompt, the tools, and images from both the user and tools;
//   - give a retryable error for a body that is cut or is not a reply, such as {} or HTML;
//   - give [provider.ErrTimeout] after a silence, and send no key to where a redirect leads;
//   - tell 400, 401, 429 and 503 apart, and an overflow from another 400. The server words these as OpenAI does,
//     unless [WithErrors] says how the vendor would.
func Conform(t *testing.T, build func(...provider.Option) provider.Provider, encode func(Scene) string, options ...ConformOption) {
	t.Helper()
	c := conformance{build: build, encode: encode, encodeError: openAIError}
	for _, option := range options {
		option(&c)
	}
	for name, check := range map[string]func(conformance){
		"answers":                    conformance.answers,
		"sends the history":          conformance.sendsHistory,
		"tells endings apart":        conformance.endings,
		"takes no cut for an end":    conformance.cuts,
		"types its errors":           conformance.faults,
		"keeps its key at home":      conformance.redirect,
		"stops on timeout or cancel": conformance.stalls,
	} {
		t.Run(name, func(t *testing.T) {
			c.T = t
			check(c)
		})
	}
}

type conformance struct {
	*testing.T
	build       func(...provider.Option) provider.Provider
	encode      func(Scene) string
	encodeError func(provider.Error) string
}

// A ConformOption configures [Conform].
type ConformOption func(*conformance)

// WithErrors gives the function that writes a failure, from its Fault, Status and Message, as the vendor's reply would.
func WithErrors(encode func(provider.Error) string) ConformOption {
	return func(c *conformance) { c.encodeError = encode }
}

func openAIError(failure provider.Error) string {
	if failure.Fault == provider.ErrOverflow {
		failure.Message = "This model's maximum context length is 8192 tokens. " + failure.Message
	}
	return fmt.Sprintf(`{"error":{"message":%q}}`, failure.Message)
}

const conformKey = "conform-key-8c41d7"

func fullScene() Scene {
	return Scene{Text: "Two files, ñ and \"q\".\nReading them.", Usage: provider.Usage{Input: 120, Output: 34}, Calls: []tool.Call{
		{ID: "call_a", Name: "read", Args: json.RawMessage(`{"path":"a.go"}`)},
		{ID: "call_b", Name: "read", Args: json.RawMessage(`{"path":"b.go"}`)},
	}}
}

func question() *provider.Request {
	return &provider.Request{Messages: []provider.Message{provider.UserText("Go.")}, Tools: []tool.Spec{{Name: "read", Description: "Read a file."}}}
}

func (c conformance) serve(handler http.HandlerFunc, options ...provider.Option) provider.Provider {
	server := httptest.NewServer(handler)
	c.Cleanup(server.Close)
	return c.build(append(options, provider.WithBaseURL(server.URL), provider.WithAPIKey(conformKey))...)
}

func give(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		if strings.HasPrefix(body, "{") {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func (c conformance) play(scene Scene) (*provider.Response, error) {
	return c.serve(give(http.StatusOK, c.encode(scene))).Generate(c.Context(), question())
}

func (s Scene) matches(message provider.Message) bool {
	return message.Role == provider.Assistant && message.Text() == s.Text && reflect.DeepEqual(message.Calls(), s.Calls)
}

func (c conformance) answers() {
	scene := fullScene()
	scene.Calls[1].Args = json.RawMessage(`{"path":"` + strings.Repeat("x", 100_000) + `"}`) // past a scanner's default buffer
	p := c.serve(give(http.StatusOK, c.encode(scene)))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			request, streamed := question(), ""
			request.OnProgress = func(progress provider.Progress) {
				if progress.Kind == provider.TextDelta {
					streamed += progress.Text
				}
			}
			response, err := p.Generate(c.Context(), request)
			switch {
			case err != nil:
				c.Error(err)
			case !scene.matches(response.Message) || response.Message.Partial:
				c.Errorf("got text %q and %d calls, which is not the reply", response.Message.Text(), len(response.Message.Calls()))
			case streamed != scene.Text:
				c.Errorf("reported the text %q, want %q", streamed, scene.Text)
			case response.Usage != scene.Usage:
				c.Errorf("got usage %+v, want %+v", response.Usage, scene.Usage)
			case response.Model.Name == "" || response.Model != provider.Describe(c.Context(), p, request):
				c.Errorf("the response names %q, which Describe does not", response.Model)
			}
		})
	}
	group.Wait()
}

func (c conformance) sendsHistory() {
	request := question()
	request.System = "mark-system"
	picture := func(data string) tool.Part {
		return tool.Part{Image: &tool.Image{MediaType: "image/png", Data: []byte(data)}}
	}
	request.Messages = []provider.Message{
		{Role: provider.User, Parts: []tool.Part{{Text: "mark-user"}, picture("user's image")}},
		{Role: provider.Assistant, Parts: []tool.Part{
			{Reasoning: &tool.Reasoning{Provider: "a stranger", Text: "foreign-thought", Opaque: json.RawMessage(`"foreign-signature"`)}},
			{Text: "mark-reply"},
			{Call: &tool.Call{ID: "call_a", Name: "read", Args: json.RawMessage(`{"path":"mark-argument"}`)}},
		}},
		{Role: provider.Tool, Parts: []tool.Part{{Result: &tool.Result{CallID: "call_a", Name: "read", Parts: []tool.Part{{Text: "mark-result"}, picture("tool's image")}}}}},
		provider.UserText("mark-steering"),
	}
	before, bodies := clone(*request), make(chan string, 1)
	p := c.serve(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		give(http.StatusOK, c.encode(Scene{Text: "Done."}))(w, r)
	})
	if _, err := p.Generate(c.Context(), request); err != nil {
		c.Fatal(err)
	}
	sent, encoded := <-bodies, base64.StdEncoding.EncodeToString
	for _, want := range []string{
		"mark-system", "mark-user", "mark-reply", "mark-argument", "mark-result", "mark-steering", "Read a file.",
		encoded([]byte("user's image")), encoded([]byte("tool's image")),
	} {
		if !strings.Contains(sent, want) {
			c.Errorf("the request lacks %q: %s", want, sent)
		}
	}
	if strings.Contains(sent, "foreign-") {
		c.Errorf("another provider's reasoning was sent: %s", sent)
	}
	if !reflect.DeepEqual(before, *request) {
		c.Error("the request was changed")
	}
}

func (c conformance) endings() {
	if response, err := c.play(Scene{Text: "The first ha", Limited: true}); err != nil || !response.Message.Partial || response.Message.Text() != "The first ha" {
		c.Errorf("at the token limit: got %+v and %v, want a partial message", response, err)
	}
	if response, err := c.play(Scene{}); err != nil || len(response.Message.Parts) > 0 {
		c.Errorf("for an empty reply: got %+v and %v, want a message without parts", response, err)
	}
	if _, err := c.play(Scene{Text: "Well", Filtered: true}); !errors.Is(err, provider.ErrRefused) {
		c.Errorf("for a filtered reply: got %v, want ErrRefused", err)
	}
}

func (c conformance) cuts() {
	scene := fullScene()
	whole, bodies := c.encode(scene), make(chan string, 1)
	p := c.serve(func(w http.ResponseWriter, r *http.Request) { give(http.StatusOK, <-bodies)(w, r) })
	try := func(body string) {
		bodies <- body
		response, err := p.Generate(c.Context(), question())
		if failure, ok := errors.AsType[*provider.Error](err); ok && failure.Retryable() || err == nil && scene.matches(response.Message) {
			return
		}
		c.Fatalf("got %+v and %v, want a retryable error or the whole reply, for: %s", response, err, body)
	}
	for i := range len(whole) {
		if i%29 == 0 || whole[i-1] == '\n' {
			try(whole[:i])
		}
	}
	try("<html>Sign in to this network</html>")
	try("{}")
	try(strings.Replace(whole, "Two", "\"\x00", 1))
}

func (c conformance) faults() {
	for _, want := range []provider.Error{
		{Status: 400, Fault: provider.ErrRequest},
		{Status: 400, Fault: provider.ErrOverflow},
		{Status: 401, Fault: provider.ErrAuth},
		{Status: 429, Fault: provider.ErrRateLimit},
		{Status: 503, Fault: provider.ErrUnavailable},
	} {
		want.Message = "Your key is " + conformKey + "."
		body := c.encodeError(want)
		_, err := c.serve(give(want.Status, body)).Generate(c.Context(), question())
		if got, ok := errors.AsType[*provider.Error](err); !ok || got.Fault != want.Fault || got.Status != want.Status {
			c.Errorf("got %v, want %v", err, &want)
		} else if strings.Contains(err.Error(), conformKey) {
			c.Errorf("the error shows the key: %v", err)
		}
	}
}

func (c conformance) redirect() {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header, r.URL), conformKey) {
			c.Error("the key followed a redirect to another server")
		}
	}))
	defer elsewhere.Close()
	p := c.serve(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
	if _, err := p.Generate(c.Context(), question()); err == nil {
		c.Error("got no error")
	}
}

func (c conformance) stalls() {
	whole := c.encode(fullScene())
	for _, start := range []string{"", whole[:len(whole)/2]} {
		stall := func(then func()) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice a hang-up
				if start != "" {
					give(http.StatusOK, start)(w, r)
					_ = http.NewResponseController(w).Flush()
				}
				then()
				<-r.Context().Done()
			}
		}
		if _, err := c.serve(stall(func() {}), provider.WithTimeout(50*time.Millisecond)).Generate(c.Context(), question()); !errors.Is(err, provider.ErrTimeout) {
			c.Errorf("after a silence: got %v, want ErrTimeout", err)
		}
		ctx, cancel := context.WithCancel(c.Context())
		if _, err := c.serve(stall(cancel)).Generate(ctx, question()); !errors.Is(err, context.Canceled) {
			c.Errorf("after a cancel: got %v, want context.Canceled", err)
		}
		cancel()
	}
}
