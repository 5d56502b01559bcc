package wire_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/anthropic"
	"github.com/architect-sdk/architect/provider/compat"
	"github.com/architect-sdk/architect/provider/gemini"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/provider/ollama"
	"github.com/architect-sdk/architect/provider/openai"
	"github.com/architect-sdk/architect/tool"
)

const (
	word = `data: {"choices":[{"delta":{"content":"a"}}]}` + "\n\n"
	end  = `data: {"choices":[{"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
)

func serve(t *testing.T, handler http.HandlerFunc, options ...provider.Option) provider.Provider {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return compat.New("m", append(options, provider.WithBaseURL(server.URL))...)
}

func failure(t *testing.T, p provider.Provider) *provider.Error {
	t.Helper()
	_, err := p.Generate(t.Context(), wiretest.Request())
	failed, ok := errors.AsType[*provider.Error](err)
	if !ok {
		t.Fatalf("got %v, want a provider.Error", err)
	}
	return failed
}

func reject(t *testing.T, status int, body string, header ...string) *provider.Error {
	return failure(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}, provider.WithAPIKey("sk-secret")))
}

func TestVendorsErrors(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   provider.Fault
	}{
		{400, `{"error":{"type":"invalid_request_error","message":"prompt is too long: 210000 tokens > 200000 maximum"}}`, provider.ErrOverflow},
		{400, `{"error":{"code":400,"message":"The input token count (2000000) exceeds the maximum number of tokens allowed"}}`, provider.ErrOverflow},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`, provider.ErrOverflow},
		{403, "{\"error\":{\"message\":\"Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8193\"}}", provider.ErrOverflow},
		{500, `{"error":"the input length exceeds the context length"}`, provider.ErrOverflow},
		{400, `{"error":{"message":"Invalid request: Your request exceeded model token limit: 262144 (requested: 265424)"}}`, provider.ErrOverflow},
		{400, `{"error":{"code":"1210","message":"tokens in request more than max tokens allowed"}}`, provider.ErrOverflow},
		{400, `{"error":{"code":"1261","message":"Prompt exceeds max length"}}`, provider.ErrOverflow},
		{400, `{"error":{"message":"Range of input length should be [1, 129024]"}}`, provider.ErrOverflow},
		{400, `{"error":{"message":"prompt token count of 130000 exceeds the limit of 128000"}}`, provider.ErrOverflow},
		{400, `{"error":{"message":"Input length 9000 exceeds the maximum allowed input length of 8192 tokens"}}`, provider.ErrOverflow},
		{400, `{"error":"prompt too long"}`, provider.ErrOverflow},
		{400, `{"error":{"message":"Range of max_tokens should be [1, 8192]"}}`, provider.ErrRequest},
		{413, `<html>`, provider.ErrOverflow},
		{429, `{"error":{"code":"insufficient_quota"}}`, provider.ErrQuota},
		{400, `{"error":{"message":"Your credit balance is too low"}}`, provider.ErrQuota},
		{402, ``, provider.ErrQuota},
		{429, `{"error":{"message":"You exceeded your current quota","status":"RESOURCE_EXHAUSTED"}}`, provider.ErrRateLimit},
		{400, `{"error":{"message":"API key not valid."}}`, provider.ErrAuth},
		{403, `{}`, provider.ErrAuth},
		{403, `{"error":{"message":"Your input was flagged"}}`, provider.ErrRefused},
		{400, `{"error":{"code":"tool_use_failed","failed_generation":"the context window"}}`, provider.ErrUnavailable},
		{408, ``, provider.ErrUnavailable},
		{409, ``, provider.ErrUnavailable},
		{529, ``, provider.ErrUnavailable},
		{404, `{"error":"model not found"}`, provider.ErrRequest},
	} {
		if got := reject(t, c.status, c.body); got.Fault != c.want {
			t.Errorf("%d %s: got %v, want %v", c.status, c.body, got, c.want)
		}
	}
}

func TestMessagesAreShortPlainAndWithoutTheKey(t *testing.T) {
	is := is.New(t)
	is.Equal(reject(t, 401, `{"message":"Bad\n key \u0073k-secret\u001b."}`).Message, "Bad key [key]. (the key came from provider.WithAPIKey)")
	long := reject(t, 502, strings.Repeat("x", 595)+"sk-secret"+strings.Repeat("y", 1<<20)).Message
	is.True(len(long) <= 600 && !strings.Contains(long, "sk-s"))
	is.Equal(failure(t, serve(t, nil, provider.WithAPIKey("sk-a\nb"))).Fault, provider.ErrAuth)

	closed := httptest.NewServer(nil)
	closed.Close()
	down := failure(t, compat.New("m", provider.WithBaseURL(closed.URL+"?token=hush")))
	is.True(down.Retryable() && !strings.Contains(down.Error(), "hush"))
}

func TestRetryAfter(t *testing.T) {
	is := is.New(t)
	for value, want := range map[string]time.Duration{"2": 2 * time.Second, "0.5": time.Second / 2, "-1": 0, "NaN": 0, "soon": 0, "1e300": 24 * time.Hour} {
		is.Equal(reject(t, 429, "", "Retry-After", value).RetryAfter, want)
	}
	is.Equal(reject(t, 429, "", "Retry-After-Ms", "20").RetryAfter, 20*time.Millisecond)
	is.True(reject(t, 503, "", "Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)).RetryAfter > 50*time.Minute)
	is.Equal(reject(t, 429, `{"error":{"details":[{},{"retryDelay":"37s"}]}}`).RetryAfter, 37*time.Second)
}

func TestFraming(t *testing.T) {
	for _, body := range []string{
		"\uFEFF" + word + end,
		": keep-alive\n\nevent: chunk\nid: 1\n" + word + end,
		strings.ReplaceAll(word+end, "\n", "\r\n"),
		"data:{\"choices\":\ndata:[{\"delta\":{\"content\":\"a\"},\"finish_reason\":\"stop\"}]}",
		"\n {\n\"choices\":[{\"message\":{\"content\":\"a\"}}]}\n",
	} {
		is.New(t).Equal(wiretest.Ask(t, compat.New("m", wiretest.Serve(t, body).Option())).Message.Text(), "a")
	}
}

func TestOnlySilenceTimesOut(t *testing.T) {
	const timeout = 400 * time.Millisecond
	heard := make(chan struct{})
	p := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, word)
		_ = http.NewResponseController(w).Flush()
		<-heard
		_, _ = io.WriteString(w, end)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done() // and it never closes the stream
	}, provider.WithTimeout(timeout))
	request := wiretest.Request()
	request.OnProgress = func(provider.Progress) { time.Sleep(timeout + 50*time.Millisecond); close(heard) }
	_, err := p.Generate(t.Context(), request)
	is.New(t).NoErr(err)
}

func TestKeepAlivesDoNotHoldACallForEver(t *testing.T) {
	for _, beat := range []string{": PROCESSING\n\n", "\n", "event: ping\ndata: {}\n\n"} {
		got := failure(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
			for {
				if _, err := io.WriteString(w, beat); err != nil || http.NewResponseController(w).Flush() != nil {
					return
				}
				time.Sleep(time.Millisecond)
			}
		}, provider.WithTimeout(40*time.Millisecond)))
		is.New(t).Equal(got.Fault, provider.ErrTimeout)
	}
}

func TestFailuresBehindStatus200(t *testing.T) {
	for body, want := range map[string]string{
		word + "event: error\ndata: {\"message\":\"boom\"}\n\n" + end:      "unavailable: boom",
		word + "event: error\ndata: boom\n\n" + end:                        "unavailable: boom",
		`data: {"object":"error","message":"maximum context length is 9"}`: "larger than the model's window",
		word + `data: {"choices":[{"finish_reason":"function_call"}]}`:     "but held none",
		word + `data: {"choices":[{"finish_reason":"TOOL_CALLS"}]}`:        "but held none",
		"<!doctype html>\n<title>Sign in</title>":                          "check the base URL",
	} {
		if got := reject(t, 200, body); !strings.Contains(got.Error(), want) {
			t.Errorf("%q: got %v, want %q", body, got, want)
		}
	}
}

func TestAnEndlessReplyIsGivenUp(t *testing.T) {
	filler := ":" + strings.Repeat("x", 32<<10) + "\n"
	got := failure(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for {
			if _, err := io.WriteString(w, filler); err != nil {
				return
			}
		}
	}))
	is.New(t).True(strings.Contains(got.Message, "larger than 64 MB"))
}

func TestRedirectOnOneHostAndReuseOfItsConnection(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/moved" {
			http.Redirect(w, r, "/moved", http.StatusPermanentRedirect)
			return
		}
		_, _ = io.WriteString(w, word+end)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	for range 3 {
		wiretest.Ask(t, compat.New("m", provider.WithBaseURL(server.URL)))
	}
	is.New(t).Equal(connections.Load(), int32(1))
}

func TestSchemaAlwaysHasProperties(t *testing.T) {
	is := is.New(t)
	for _, text := range []string{`{}`, `true`, `{"type":"object"}`, `{"properties":{}}`} {
		schema, err := tool.ParseSchema([]byte(text))
		is.NoErr(err)
		is.Equal(wiretest.JSON(wire.Schema{Of: schema}), `{"properties":{},"type":"object"}`)
	}
}

type canned string

func (c canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(c)))}, nil
}

// FuzzReply checks that any body gives a typed error, or a reply that can be sent back.
func FuzzReply(f *testing.F) {
	f.Add(word + end)
	f.Add(`{"choices":[{"message":{"reasoning_details":[{"type":"reasoning.text","text":"a"},null],"tool_calls":[{"function":{"name":"f"}}]}}]}`)
	f.Add(`{"type":"message","stop_reason":"end_turn","content":[{"type":"thinking"},{"type":"text","text":"a"}]}`)
	f.Add(`data: {"type":"content_block_delta","index":3}`)
	f.Add(`{"status":"completed","output":[{"type":"reasoning","encrypted_content":"e"},{"type":"function_call"}]}`)
	f.Add(`{"candidates":[{"content":{"parts":[{"text":"a","thoughtSignature":"s"}]},"finishReason":"STOP"}]}`)
	f.Add(`{"message":{"content":"a"},"done":true}`)
	f.Fuzz(func(t *testing.T, body string) {
		o := []provider.Option{provider.WithHTTPClient(&http.Client{Transport: canned(body)}), provider.WithAPIKey("k"), provider.WithEffort("low")}
		for _, p := range []provider.Provider{
			compat.OpenRouter("anthropic/m", o...), openai.New("m", o...), anthropic.New("claude-3-7", o...), gemini.New("m", o...), ollama.New("m", o...),
		} {
			response, err := p.Generate(t.Context(), wiretest.Request())
			if _, typed := errors.AsType[*provider.Error](err); typed {
				continue
			}
			is.New(t).NoErr(err)
			for _, part := range response.Message.Parts {
				if part.Call != nil {
					part.Call.Args = []byte("{}")
				}
			}
			wiretest.Ask(t, p, wiretest.Answered(response.Message)...)
		}
	})
}
