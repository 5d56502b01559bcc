package clienttest_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/runs"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

// streams sends pieces that no reply then holds.
func streams(kind provider.ProgressKind, text string) pt.Reply {
	return func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		request.Report(provider.Progress{Kind: kind, Text: text})
		return pt.Say("")(ctx, request)
	}
}

// scenes returns the agents that the scripts expect, by thread. A reply that is held goes on when release is closed.
func scenes(t *testing.T, release <-chan struct{}) map[string]agent.Agent {
	held := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		select {
		case <-release:
			return pt.Say("")(ctx, request)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	lookUp := tool.Func("look_up", "", func(context.Context, struct{}) (tool.Result, error) {
		return tool.Result{Parts: []tool.Part{{Text: "two orders"}}, Data: []byte(`{"rows":2}`)}, nil
	}, tool.ReadOnly())
	refund := tool.Func("refund", "", func(_ context.Context, in struct{ Cents int }) (string, error) {
		return fmt.Sprint("refunded ", in.Cents), nil
	}, tool.Confirm("it moves money"))
	locate := tool.Func("locate", "", func(ctx context.Context, _ struct{}) (string, error) {
		place, err := agent.Await[struct{ City string }](ctx, "Where are you?", "map")
		return "in " + place.City, err
	})
	scene := func(name string, tools []tool.Tool, script ...pt.Reply) agent.Agent {
		a, err := architect.New(pt.PerSession(script...), architect.WithName(name), architect.WithTools(tools...))
		is.New(t).NoErr(err)
		return a
	}
	clerk := scene("clerk", []tool.Tool{refund}, pt.Together(pt.Say("Inner words."), pt.Call("refund", `{"Cents":5}`)), pt.Say("Inner answer."))
	return map[string]agent.Agent{
		"main": scene("desk", []tool.Tool{lookUp, refund},
			pt.Together(streams(provider.ReasoningDelta, "Hmm."), pt.Say("Let me look."),
				pt.Call("look_up", "{}"), pt.Call("refund", `{"Cents":100}`), pt.Call("refund", `{"Cents":900}`), pt.Call("look_up", "{}")),
			pt.Together(pt.Say("First half, "), held, pt.Say("second half.")), pt.Say("Noted."), pt.Say("Goodbye.")),
		"nested": scene("desk", []tool.Tool{locate, agent.AsTool("delegate", "", clerk)},
			pt.Call("delegate", `{"task":"refund"}`), pt.Call("locate", "{}"), pt.Say("Done.")),
		"retry": scene("desk", nil, pt.Together(pt.Say("Void words"), pt.Fail(&provider.Error{Fault: provider.ErrUnavailable})), pt.Say("Real words.")),
		"fail":  scene("desk", nil, pt.Fail(&provider.Error{Fault: provider.ErrAuth}), pt.Say("Now it works.")),
		"drop":  scene("desk", []tool.Tool{refund}, pt.Call("refund", `{"Cents":1}`), pt.Say("Dropped.")),
		"cancel": scene("desk", nil, pt.Together(pt.Say("Never ending"), func(ctx context.Context, _ *provider.Request) (*provider.Response, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		})),
	}
}

func TestTheOfficialFrontEndClients(t *testing.T) {
	if os.Getenv("CLIENTTEST_BINARY") == "" {
		t.Skip("run .ci/clients, which installs the clients")
	}
	for _, script := range []string{"ai-sdk-client.mjs", "ag-ui-client.mjs"} {
		t.Run(script, func(t *testing.T) {
			is, release := is.New(t), make(chan struct{})
			agents := scenes(t, release)
			r, err := runs.Open(t.Context(), t.TempDir(), agent.Func(func(ctx context.Context, s *agent.Session) error {
				return agents[s.Labels()[runs.ThreadLabel]].Run(ctx, s)
			}))
			is.NoErr(err)
			handler, err := r.Handler(func(r *http.Request) (string, error) { return r.Header.Get("User"), nil })
			is.NoErr(err)
			mux, open := http.NewServeMux(), sync.OnceFunc(func() { close(release) })
			mux.Handle("/api/", http.StripPrefix("/api", handler))
			mux.HandleFunc("/release", func(http.ResponseWriter, *http.Request) { open() })
			server := httptest.NewServer(mux)
			defer server.Close()
			defer r.Close(t.Context())
			defer open()
			if output, err := exec.CommandContext(t.Context(), "node", script, server.URL).CombinedOutput(); err != nil || len(output) > 0 {
				t.Fatalf("%v\n%s", err, output) // the clients warn of what they must strip or mend
			}
		})
	}
}
