package agent_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/matryer/is"
	"go.uber.org/goleak"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type note struct {
	Text string `json:"text,omitempty"`
}

// counter is a tool that declares nothing, and so counts as one that changes things.
func counter(name string, options ...tool.Option) (tool.Tool, *atomic.Int32) {
	var calls atomic.Int32
	return tool.Func(name, "Counts.", func(_ context.Context, in note) (string, error) {
		calls.Add(1)
		return "ran " + in.Text, nil
	}, options...), &calls
}

func looped(p provider.Provider, tools ...tool.Tool) agent.Agent {
	return agent.Chain(agent.Step(p, agent.WithTools(tools...)), agent.Loop(10))
}

func saying(text string) *agent.Session {
	s := agent.NewSession()
	s.Say(text)
	return s
}

func results(s *agent.Session) (all []tool.Result) {
	for _, message := range s.Messages() {
		if message.Role == provider.Tool {
			all = append(all, *message.Parts[0].Result)
		}
	}
	return all
}

func failures(s *agent.Session) (failed []bool) {
	for _, result := range results(s) {
		failed = append(failed, result.Failed)
	}
	return failed
}

// elsewhere is the session as another process would have it.
func elsewhere(t *testing.T, s *agent.Session) *agent.Session {
	is := is.New(t)
	data, err := json.Marshal(s)
	is.NoErr(err)
	var restored agent.Session
	is.NoErr(json.Unmarshal(data, &restored))
	return &restored
}

func partial(reply pt.Reply) pt.Reply {
	return func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		response, err := reply(ctx, request)
		response.Message.Partial = true
		return response, err
	}
}

type eventLog struct {
	mu    sync.Mutex
	kinds []hook.Kind
}

func (l *eventLog) Handle(_ context.Context, e *hook.Event) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Kind != hook.Text && e.Kind != hook.Spend {
		l.kinds = append(l.kinds, e.Kind)
	}
	return nil
}

func scratch(t *testing.T) (ws *workspace.Workspace, file string) {
	is := is.New(t)
	ws, err := workspace.Open(t.TempDir())
	is.NoErr(err)
	t.Cleanup(func() { ws.Close() })
	file = filepath.Join(ws.Dir(), "a.txt")
	is.NoErr(os.WriteFile(file, []byte("one\n"), 0o644))
	return ws, file
}

func content(file string) string {
	data, _ := os.ReadFile(file)
	return string(data)
}
