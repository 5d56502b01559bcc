package registry_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/registry"
)

// A fake takes the place of the network. It says "ok" in the API that is asked for, unless reply gives something else.
type fake struct {
	reply    func(r *http.Request, body string) (status int, text string)
	requests []*http.Request
	bodies   []string
}

func (f *fake) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	f.requests, f.bodies = append(f.requests, r), append(f.bodies, string(body))
	status, text := 0, ""
	if f.reply != nil {
		status, text = f.reply(r, string(body))
	}
	if status == 0 {
		status, text = http.StatusOK, okIn(r.URL.Path)
	}
	return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(text))}, err
}

func okIn(path string) string {
	switch {
	case strings.HasSuffix(path, "/messages"), strings.HasSuffix(path, "awPredict"):
		return `{"id":"r1","type":"message","stop_reason":"end_turn","content":[{"type":"text","text":"ok"}]}`
	case strings.HasSuffix(path, "/responses"):
		return `{"id":"r1","status":"completed","output":[{"type":"message","content":[{"text":"ok"}]}]}`
	case strings.HasSuffix(path, "enerateContent"):
		return `{"responseId":"r1","candidates":[{"finishReason":"STOP","content":{"parts":[{"text":"ok"}]}}]}`
	case strings.HasSuffix(path, "/api/chat"):
		return `{"done":true,"message":{"content":"ok"}}`
	}
	return `{"id":"r1","choices":[{"message":{"content":"ok"}}]}`
}

// refusing returns a fake that answers 400 to a body that holds the field.
func refusing(field, message string) *fake {
	return &fake{reply: func(_ *http.Request, body string) (int, string) {
		if strings.Contains(body, field) {
			return http.StatusBadRequest, `{"error":{"message":"` + message + `"}}`
		}
		return 0, ""
	}}
}

func (f *fake) client() provider.Option { return provider.WithHTTPClient(&http.Client{Transport: f}) }

func (f *fake) open(t *testing.T, model string, options ...provider.Option) provider.Provider {
	t.Helper()
	p, err := registry.New(model, append([]provider.Option{f.client(), provider.WithAPIKey("key-1")}, options...)...)
	is.New(t).NoErr(err)
	return p
}

func (f *fake) last() string { return f.bodies[len(f.bodies)-1] }

// sent checks that the latest body holds each piece, or lacks one that starts with "!".
func (f *fake) sent(t *testing.T, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if text, lacks := strings.CutPrefix(piece, "!"); strings.Contains(f.last(), text) == lacks {
			t.Errorf("want %s in %s", piece, f.last())
		}
	}
}

var elsewhere = provider.WithBaseURL("https://proxy.test/v1")
