package gateway_test

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/gateway"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
)

func TestHistoryBecomesTheSession(t *testing.T) {
	is := is.New(t)
	model := pt.New(pt.Say("A logo."))
	png := base64.StdEncoding.EncodeToString([]byte("\x89PNG\r\n\x1a\nxx"))
	got := post(t, serve(t, agentOn(model)), "\uFEFF"+`{"model":"any","tools":[],"messages":[
		{"role":"system","content":"Be brief."}, {"role":"user","content":"Hi"},
		{"role":"assistant","content":null,"tool_calls":[{"id":"1"}]}, {"role":"tool","content":"sunny"}, {"role":"assistant","content":"Hello"},
		{"role":"user","content":[{"type":"text","text":"And this?"},{"type":"image_url","image_url":{"url":"data:image/jpg;base64,`+png+`"}}]}]}`)
	is.Equal(got.text, "A logo.")
	sent := model.Requests()[0].Messages
	is.Equal(len(sent), 5)
	for i, text := range []string{"Be brief.", "Hi", "sunny", "Hello", "And this?"} {
		is.True(strings.HasSuffix(sent[i].Text(), text))
	}
	is.Equal(sent[3].Role, provider.Assistant)
	is.Equal(sent[4].Parts[1].Image.MediaType, "image/png")
}

func TestOnlyTheFinalAnswerIsSent(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		is := is.New(t)
		model := pt.New(
			pt.Together(pt.Say("A failed attempt"), pt.Fail(&provider.Error{Fault: provider.ErrUnavailable, RetryAfter: time.Millisecond})),
			pt.Together(pt.Say("Let me look."), pt.Call("look", "{}")), pt.Say("Rejected."), pt.Say("Accepted."),
		)
		gate := func(next agent.Agent) agent.Agent {
			return agent.Func(func(ctx context.Context, s *agent.Session) error {
				err := next.Run(ctx, s)
				s.Note("gate", "Again.")
				return errors.Join(err, next.Run(ctx, s))
			})
		}
		a := agent.Chain(agent.Step(provider.Retry(model, 1), agent.WithTools(look)), gate, agent.Loop(0))
		got := post(t, serve(t, a), ask("go", stream))
		is.Equal(got.text, "Accepted.")
		is.Equal(got.finish, "stop")
		is.Equal(strings.HasSuffix(got.raw, "data: [DONE]\n\n"), stream)
	})
}

func TestUsageCoversTheWholeRun(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		spend := pt.Spend(provider.Usage{Input: 10, Output: 2})
		model := pt.New(pt.Together(pt.Call("look", "{}"), spend), pt.Together(pt.Say("Done."), spend))
		is.New(t).Equal(post(t, serve(t, agentOn(model)), ask("go", stream)).tokens, 24)
	})
}

func TestResponseFormatIsEnforced(t *testing.T) {
	model := pt.New(pt.Say("Sure!"), pt.Say("```json\n{\"n\":1}\n```"))
	got := post(t, serve(t, agentOn(model)), `{"messages":[{"role":"user","content":"count"}],
		"response_format":{"type":"json_schema","json_schema":{"schema":{"type":"object","required":["n"]}}}}`)
	is.New(t).Equal(got.text, `{"n":1}`)
}

func TestAPartialRunIsNeverACleanStop(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		is := is.New(t)
		got := post(t, serve(t, agentOn(pt.New(pt.Call("look", "{}"), pt.Call("look", "{}"), pt.Say("Half done.")))), ask("go", stream))
		is.Equal([]string{got.text, got.finish, got.stop}, []string{"Half done.", "length", "max_steps"})

		for stop, finish := range map[agent.Stop]string{
			agent.ErrBudget: "length", agent.ErrLoop: "length", agent.ErrContextFull: "length",
			agent.ErrCheckFailed: "content_filter", agent.ErrBlocked: "content_filter", agent.ErrPaused: "content_filter",
		} {
			stopped := agent.Func(func(ctx context.Context, s *agent.Session) error {
				return errors.Join(agentOn(pt.New(pt.Say("All done!"))).Run(ctx, s), stop)
			})
			got := post(t, serve(t, stopped), ask("go", stream))
			is.Equal([]string{got.finish, got.stop}, []string{finish, string(stop)})
			is.Equal(got.text, "The agent stopped before it finished ("+string(stop)+").")
		}
	})
}

func TestFailuresLeakNothing(t *testing.T) {
	const secret = "sk-upstream at /srv/private"
	for status, a := range map[int][]agent.Agent{
		502: {agentOn(pt.Fail(&provider.Error{Fault: provider.ErrAuth, Status: 401, Message: secret}))},
		504: {agentOn(pt.Fail(&provider.Error{Fault: provider.ErrTimeout, Message: secret}))},
		500: {
			agentOn(pt.Fail(errors.New(secret))), after(func(context.Context) error { panic(secret) }),
			agent.Step(pt.Call("look", "{}"), agent.WithTools(look)), // no loop, so no answer
		},
	} {
		for _, a := range a {
			bothWays(t, func(t *testing.T, stream bool) {
				is := is.New(t)
				logged := make(chan error, 1)
				got := post(t, serve(t, a, gateway.WithErrorLog(func(err error) { logged <- err })), ask("go", stream))
				is.True(got.status == status || stream && got.status == 200) // a slow machine may have opened the stream
				is.True(got.code != "" && !strings.Contains(got.raw, "sk-") && !strings.Contains(got.raw, "/srv"))
				is.Equal(got.header.Get("X-Should-Retry"), "false")
				is.Equal(len(logged), 1)
			})
		}
	}
}

func TestALongStreamIsKeptAliveAndCanStillFail(t *testing.T) {
	is := is.New(t)
	fail := make(chan error)
	server := serve(t, after(func(context.Context) error { return <-fail }), gateway.WithKeepAlive(time.Millisecond))
	response, err := http.Post(server.URL+chatPath, "", strings.NewReader(ask("go", true)))
	is.NoErr(err)
	defer response.Body.Close()
	lines := bufio.NewReader(response.Body)
	for comments := 0; comments < 3; {
		line, err := lines.ReadString('\n')
		is.NoErr(err)
		if line[0] == ':' {
			comments++
		}
	}
	fail <- errors.New("broken")
	got := read(t, &http.Response{Body: io.NopCloser(lines)})
	is.Equal([]string{got.code, got.finish}, []string{"internal_error", ""})
	is.True(!strings.Contains(got.raw, "[DONE]"))
}

func TestBadRequestsCostNoModelCall(t *testing.T) {
	is := is.New(t)
	model := pt.New()
	server := serve(t, agentOn(model))
	const hi = `"messages":[{"role":"user","content":"hi"}]`
	image := func(url string) string {
		return `{"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"` + url + `"}}]}]}`
	}
	for _, body := range []string{
		``, `{`, `[]`, `null`, `{}`, `{"messages":"hi"}`, `{"messages":[null]}`, `{` + hi + `} x`, strings.Repeat("[", 20000), ask(" ", true),
		`{"messages":[{"role":"robot","content":"hi"}]}`, `{"messages":[{"role":"user","content":7}]}`, `{"messages":[{"role":"system","content":"hi"}]}`,
		`{"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":"so"}]}`, `{"messages":[{"role":"user","content":[{"type":"file"}]}]}`,
		`{"n":2,` + hi + `}`, `{"stream":"yes",` + hi + `}`, `{"tool_choice":"required",` + hi + `}`, `{"response_format":{"type":"json_schema"},` + hi + `}`,
		image(server.URL + "/a.png"), image("data:image/png;base64,!!"), image("data:image/png;base64,aGk="),
	} {
		if got := post(t, server, body); got.status != 400 || got.code != "invalid_request" {
			t.Errorf("%.80s: got %d %s", body, got.status, got.raw)
		}
	}
	for _, length := range []int64{9 << 20, -1} {
		request, w := httptest.NewRequest(http.MethodPost, chatPath, strings.NewReader(strings.Repeat(" ", 9<<20))), httptest.NewRecorder()
		request.ContentLength = length
		gateway.New(agentOn(model), func(*http.Request) error { return nil }).ServeHTTP(w, request)
		is.Equal(w.Code, 413)
	}
	is.Equal(len(model.Requests()), 0)
}

func TestASlowBodyGetsAnAnswer(t *testing.T) {
	for host, want := range map[string]struct {
		status   int
		patience time.Duration
	}{"localhost": {408, 20 * time.Millisecond}, "example.com": {403, time.Hour}} {
		is := is.New(t)
		server := serve(t, agentOn(pt.New()), gateway.WithBodyTimeout(want.patience))
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		is.NoErr(err)
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: 100\r\n\r\n{", chatPath, host)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		is.NoErr(err)
		is.Equal(read(t, response).status, want.status)
		response.Body.Close()
		conn.Close()
	}
}

func TestTheBodyTimeoutDoesNotBoundTheRun(t *testing.T) {
	slow := after(func(ctx context.Context) error { time.Sleep(400 * time.Millisecond); return ctx.Err() })
	is.New(t).Equal(post(t, serve(t, slow, gateway.WithBodyTimeout(200*time.Millisecond)), ask("hi", false)).text, "hi")
}

func TestAHangUpCancelsTheRun(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		is := is.New(t)
		client, hangUp := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		server := serve(t, after(func(ctx context.Context) error {
			hangUp()
			<-ctx.Done()
			ended <- ctx.Err()
			return ctx.Err()
		}))
		request, _ := http.NewRequestWithContext(client, http.MethodPost, server.URL+chatPath, strings.NewReader(ask("go", stream)))
		if response, err := server.Client().Do(request); err == nil {
			response.Body.Close()
		}
		is.Equal(<-ended, context.Canceled)
	})
}

func TestRunsAtOnceUpToTheLimit(t *testing.T) {
	is := is.New(t)
	var arrived, clients sync.WaitGroup
	arrived.Add(gateway.DefaultMaxRuns)
	release := make(chan struct{})
	server := serve(t, agentOn(provider.Func(func(ctx context.Context, r *provider.Request) (*provider.Response, error) {
		if r.Messages[0].Text() != "later" {
			arrived.Done()
			<-release
		}
		return pt.Say(r.Messages[0].Text())(ctx, r)
	})))
	for i := range gateway.DefaultMaxRuns {
		clients.Go(func() {
			if prompt := fmt.Sprint("run ", i); post(t, server, ask(prompt, i%2 == 0)).text != prompt {
				t.Errorf("%s got another answer", prompt)
			}
		})
	}
	arrived.Wait()
	refused := post(t, server, ask("later", false))
	close(release)
	clients.Wait()
	is.Equal(refused.status, 429)
	is.Equal(refused.header.Get("Retry-After"), "1")
	is.Equal(post(t, server, ask("later", false)).text, "later")
}
