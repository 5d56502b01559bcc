package gemini_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"
	"go.uber.org/goleak"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/gemini"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/provider/providertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) { wiretest.Conform(t, gemini.New, streamed, whole) }

func parts(s providertest.Scene) []string {
	var all []string
	for word := range strings.SplitAfterSeq(s.Text, " ") {
		all = append(all, fmt.Sprintf(`{"text":%q}`, word))
	}
	for _, c := range s.Calls {
		all = append(all, fmt.Sprintf(`{"functionCall":{"id":%q,"name":%q,"args":%s}}`, c.ID, c.Name, c.Args))
	}
	return all
}

func last(s providertest.Scene, parts ...string) string {
	finish := "STOP"
	if s.Limited {
		finish = "MAX_TOKENS"
	} else if s.Filtered {
		finish = "SAFETY"
	}
	return fmt.Sprintf(`{"candidates":[{"content":{"parts":[%s]},"finishReason":%q}],"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d}}`,
		strings.Join(parts, ","), finish, s.Usage.Input, s.Usage.Output)
}

func whole(s providertest.Scene) string { return last(s, parts(s)...) }

func stream(s providertest.Scene, parts ...string) string {
	var events []string
	for _, part := range parts {
		events = append(events, `{"candidates":[{"content":{"parts":[`+part+`]}}]}`)
	}
	return strings.ReplaceAll(wiretest.SSE(append(events, last(s))...), "\n", "\r\n")
}

func streamed(s providertest.Scene) string { return stream(s, parts(s)...) }

func TestRequest(t *testing.T) {
	is := is.New(t)
	server := wiretest.Serve(t, whole(providertest.Scene{Text: "Done."}))
	wiretest.Ask(t, gemini.New("models/gemini-3-pro", server.Option(), provider.WithAPIKey("key-1"), provider.WithEffort("low")), wiretest.Awkward()...)
	server.Sent("", `{"generationConfig":{"thinkingConfig":{"includeThoughts":true,"thinkingLevel":"LOW"}},
		"systemInstruction":{"role":"user","parts":[{"text":"Be brief."}]},
		"tools":[{"functionDeclarations":[{"name":"read","description":"Read.","parametersJsonSchema":{"type":"object","properties":{}}}]}],
		"contents":[{"role":"user","parts":[{"text":"One."},{"text":"Two."}]},
		{"role":"model","parts":[{"functionCall":{"id":"fn.a:0","name":"_3d_view","args":{}},"thoughtSignature":"skip_thought_signature_validator"},
			{"functionCall":{"id":"b","name":"read","args":{"n":1}}}]},
		{"role":"user","parts":[{"functionResponse":{"id":"fn.a:0","name":"_3d_view","response":{"error":"(no output)"}}},
			{"functionResponse":{"id":"b","name":"read","response":{"result":"(see the image)"}}}]},
		{"role":"user","parts":[{"text":"Image from the read call b:"},{"inlineData":{"mimeType":"image/png","data":"UE5H"}},{"text":"Three."}]}]}`)
	sent, _ := server.Last()
	is.Equal(sent.RequestURI, "/v1beta/models/gemini-3-pro:streamGenerateContent?alt=sse")
	is.Equal(sent.Header.Get("X-Goog-Api-Key"), "key-1")

	wiretest.Ask(t, gemini.New("gemini-2.5-flash", server.Option(), provider.WithEffort("none")))
	server.Sent("generationConfig.thinkingConfig", `{"thinkingBudget":0}`)
	wiretest.Ask(t, gemini.New("gemini-2.5/../x?y", server.Option(), provider.WithStreaming(false)))
	sent, _ = server.Last()
	is.Equal(sent.RequestURI, "/v1beta/models/gemini-2.5%2F..%2Fx%3Fy:generateContent")
}

func TestSignaturesGoBackOnTheirParts(t *testing.T) {
	for want, parts := range map[string][]string{
		`[{"text":"Looking."},{"functionCall":{"id":"a","name":"read","args":{}},"thoughtSignature":"S"},{"functionCall":{"id":"b","name":"read","args":{}}}]`: {
			`{"text":"Hm.","thought":true}`, `{"text":"Looking."}`,
			`{"functionCall":{"id":"a","name":"read"},"thoughtSignature":"S"}`, `{"functionCall":{"id":"b","name":"read","args":{}}}`,
		},
		`[{"text":"It is 5.","thoughtSignature":"S"}]`: {`{"text":"It is "}`, `{"text":"5."}`, `{"text":"","thoughtSignature":"S"}`},
	} {
		server := wiretest.Serve(t, stream(providertest.Scene{}, parts...))
		p := gemini.New("gemini-3-pro", server.Option())
		reply := wiretest.Ask(t, p).Message
		for _, part := range reply.Parts {
			if part.Call != nil {
				part.Call.Args = []byte("{}") // as the agent does
			}
		}
		wiretest.Ask(t, p, wiretest.Answered(reply)...)
		server.Sent("contents.1.parts", want)
	}
}

func TestThinkingCountsAsOutput(t *testing.T) {
	server := wiretest.Serve(t, `{"candidates":[{"content":{"parts":[{"text":"5"}]},"finishReason":"STOP"}],
		"usageMetadata":{"promptTokenCount":1000,"cachedContentTokenCount":800,"candidatesTokenCount":20,"thoughtsTokenCount":300}}`)
	is.New(t).Equal(wiretest.Ask(t, gemini.New("m", server.Option())).Usage, provider.Usage{Input: 1000, CacheRead: 800, Output: 320, Reasoning: 300})
}

func TestEndingsThatAreNoAnswer(t *testing.T) {
	for body, want := range map[string]provider.Fault{
		`{"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}}`:         provider.ErrRefused,
		`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`:     provider.ErrUnavailable,
		`{"error":{"code":503,"message":"Busy.","status":"UNAVAILABLE"}}`: provider.ErrUnavailable,
	} {
		if _, err := gemini.New("m", wiretest.Serve(t, body).Option()).Generate(t.Context(), wiretest.Request()); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", body, err, want)
		}
	}
}
