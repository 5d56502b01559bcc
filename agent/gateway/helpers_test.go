package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/gateway"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const chatPath = "/v1/chat/completions"

var look = tool.Func("look", "Look.", func(context.Context, struct{}) (string, error) { return "seen", nil }, tool.ReadOnly())

func agentOn(p provider.Provider) agent.Agent {
	return agent.Chain(agent.Step(p, agent.WithTools(look)), agent.Loop(2))
}

// after returns an agent that echoes its request once wait has returned.
func after(wait func(context.Context) error) agent.Agent {
	return agent.Func(func(ctx context.Context, s *agent.Session) error {
		if err := wait(ctx); err != nil {
			return err
		}
		return s.Append(provider.Message{Role: provider.Assistant, Parts: s.Messages()[0].Parts})
	})
}

func serve(t *testing.T, a agent.Agent, options ...gateway.Option) *httptest.Server {
	server := httptest.NewServer(gateway.New(a, gateway.Loopback, options...))
	t.Cleanup(server.Close)
	return server
}

func ask(prompt string, stream bool) string {
	return fmt.Sprintf(`{"stream":%t,"stream_options":{"include_usage":true},"messages":[{"role":"user","content":%q}]}`, stream, prompt)
}

// A reply is a whole response, or the sum of a stream's chunks.
type reply struct {
	status                        int
	header                        http.Header
	raw, text, finish, stop, code string
	tokens                        int
}

func post(t *testing.T, server *httptest.Server, body string) reply {
	response, err := server.Client().Post(server.URL+chatPath, "application/json", strings.NewReader(body))
	if err != nil {
		t.Error(err)
		return reply{}
	}
	defer response.Body.Close()
	return read(t, response)
}

func read(t *testing.T, response *http.Response) reply {
	raw, err := io.ReadAll(response.Body)
	if err != nil {
		t.Error(err)
	}
	r := reply{status: response.StatusCode, header: response.Header, raw: string(raw)}
	for line := range strings.Lines(r.raw) {
		if line = strings.TrimPrefix(line, "data: "); line[0] != '{' {
			continue
		}
		var piece struct {
			Choices []struct {
				Message, Delta struct{ Content string }
				Finish         string `json:"finish_reason"`
				Stop           string `json:"stop_reason"`
			}
			Usage struct {
				Total int `json:"total_tokens"`
			}
			Error struct{ Code string }
		}
		if err := json.Unmarshal([]byte(line), &piece); err != nil {
			t.Error(err)
		}
		for _, c := range piece.Choices {
			r.text, r.finish, r.stop = r.text+c.Message.Content+c.Delta.Content, r.finish+c.Finish, r.stop+c.Stop
		}
		r.code, r.tokens = r.code+piece.Error.Code, r.tokens+piece.Usage.Total
	}
	return r
}

func bothWays(t *testing.T, test func(t *testing.T, stream bool)) {
	t.Run("whole", func(t *testing.T) { test(t, false) })
	t.Run("streamed", func(t *testing.T) { test(t, true) })
}
