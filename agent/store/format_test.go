package store_test

import (
	"context"
	"os"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

// team is the agent that made the stored session: a parent, and a sub-agent whose writes need approval.
func team(parent, child provider.Provider) agent.Agent {
	type file struct {
		Path string `json:"path"`
	}
	write := tool.Func("write", "", func(_ context.Context, f file) (string, error) { return "wrote " + f.Path, nil },
		tool.WithPreview(func(_ context.Context, f file) (tool.Effect, error) {
			return tool.Effect{Changes: []tool.Change{{Op: tool.Create, Path: f.Path, After: []byte("one\ntwo\n")}}}, nil
		}))
	scribe := agent.Chain(agent.Step(child, agent.WithTools(write)), agent.Loop(5))
	return agent.Chain(agent.Step(parent, agent.WithTools(write, agent.AsTool("scribe", "", scribe))), agent.Loop(5))
}

// The files in testdata are what a release stored. Never make them anew.
func TestASessionOfFormatOneOpensWholeAndGoesOn(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	is.NoErr(os.CopyFS(dir, os.DirFS("testdata/v1")))
	sessions := store.Files(dir)
	listed, err := sessions.List(t.Context())
	is.NoErr(err)
	is.Equal(listed[0].Title, "write a")
	s, err := sessions.Load(t.Context(), listed[0].ID)
	is.NoErr(err)

	history := s.Messages()
	is.Equal(len(history), 7)
	is.Equal(history[0].Parts[1].Image, &tool.Image{MediaType: "image/png", Data: []byte{0x89, 0}})
	is.Equal(history[1].Parts[0].Reasoning, &tool.Reasoning{Provider: "test", Text: "hm", Opaque: []byte(`"signed"`)})
	is.Equal(history[2].Parts[0].Result.Text(), "wrote a")
	is.Equal(s.View()[1].Text(), "a is written")
	is.Equal(s.FilesChanged(), []string{"a"})
	is.Equal(s.Spend()[0].Usage, provider.Usage{Input: 300, CacheRead: 30, Output: 15})
	is.Equal(string(s.Paused().Effect.Changes[0].After), "one\ntwo\n")

	is.NoErr(s.Approve(s.Paused().ID))
	ctx := agent.ContextWithStore(guard.With(t.Context(), guard.ConfirmSensitive), sessions)
	is.NoErr(team(pt.New(pt.Say("both are written")), pt.New(pt.Say("b is written"))).Run(ctx, s))
	done, err := guard.Done(s.Context(ctx))
	is.NoErr(err)
	is.Equal(done, guard.Tally{Files: 2, Lines: 4, Edits: 1, Untested: true})
	is.Equal(s.Steps(), 2)
}
