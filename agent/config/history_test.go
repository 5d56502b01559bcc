package config_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/cost"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func emptyHome(t testing.TB) *config.Config {
	c, err := config.Load(t.Context(), config.Sources{Home: t.TempDir(), Settings: []config.Setting{{Key: "workspace.root", Value: t.TempDir()}}})
	is.New(t).NoErr(err)
	t.Cleanup(c.Close)
	is.New(t).NoErr(os.MkdirAll(c.Sessions.Dir, 0o700))
	return c
}

// storeRun stores a session that writes so many files, and returns its id and its file's content.
func storeRun(t testing.TB, c *config.Config, files int, options ...architect.Option) (id string, stored []byte) {
	is := is.New(t)
	var script []pt.Reply
	for n := range files {
		script = append(script, pt.Call("write_file", fmt.Sprintf(`{"path":"f%d","content":%q}`, n, strings.Repeat("a line of the file\n", 50))))
	}
	a, err := architect.New(pt.New(append(script, pt.Say("done"))...), append(options, architect.WithWorkspace(t.TempDir()), architect.WithStore(c.Store()))...)
	is.NoErr(err)
	session, _ := architect.Ask(t.Context(), a, "go") // some are meant to stop
	stored, err = os.ReadFile(filepath.Join(c.Sessions.Dir, session.ID()+".jsonl"))
	is.NoErr(err)
	return session.ID(), stored
}

func TestAListingSaysWhatLoadingEachSessionWould(t *testing.T) {
	is, c := is.New(t), emptyHome(t)
	put := func(id string, content []byte) {
		is.NoErr(os.WriteFile(filepath.Join(c.Sessions.Dir, id+".jsonl"), content, 0o600))
	}
	released, err := filepath.Glob("../store/testdata/*/*.jsonl")
	is.NoErr(err)
	for _, file := range released {
		content, err := os.ReadFile(file)
		is.NoErr(err)
		put(strings.TrimSuffix(filepath.Base(file), ".jsonl"), content)
	}
	storeRun(t, c, 3, architect.WithMaxSteps(2))
	storeRun(t, c, 1, architect.WithMiddleware(flow.Isolated))
	storeRun(t, c, 1, architect.WithMiddleware(func(next agent.Agent) agent.Agent { // the last record only seems to hold the spend
		return agent.Func(func(ctx context.Context, s *agent.Session) error {
			if err := next.Run(ctx, s); err != nil {
				return err
			}
			if err := agent.Save(ctx, c.Store(), s); err != nil {
				return err
			}
			return tool.Update(ctx, tool.Key[map[string]int]{Name: "mine"}, func(held *map[string]int) { *held = map[string]int{"session:agent.spend": 1} })
		})
	}))
	_, whole := storeRun(t, c, 3)
	lines := slices.Collect(bytes.Lines(whole))
	put("torn", whole[:len(whole)-10])
	put("killed", slices.Concat(lines[:3]...))
	put("bad-gap", slices.Concat(slices.Delete(slices.Clone(lines), 4, 5)...))
	put("bad-newer", bytes.ReplaceAll(whole, []byte(`{"version":3,`), []byte(`{"version":99,`)))
	put("bad-empty", nil)

	for range 2 { // the second time, from what the first has kept
		summaries, err := c.Summaries(t.Context())
		is.NoErr(err)
		is.Equal(len(summaries), len(released)+9)
		for _, summary := range summaries {
			session, err := c.Store().Load(t.Context(), summary.ID)
			is.Equal([]bool{summary.Damaged, err != nil}, slices.Repeat([]bool{strings.HasPrefix(summary.ID, "bad-")}, 2))
			if summary.Damaged {
				continue
			}
			is.Equal([]any{summary.Status, summary.Stop}, []any{session.Outcome().Status, session.Outcome().Stop})
			total := cost.Prices{}.Total(session.Spend())
			is.Equal(summary.USD == nil, total.Incomplete)
			is.True(total.Incomplete || *summary.USD == total.Cost.USD())
		}
	}
}

// BenchmarkFirstListing lists stored sessions of 20 steps, none of which has been listed before.
func BenchmarkFirstListing(b *testing.B) {
	for _, count := range []int{200, 2000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			is, c := is.New(b), emptyHome(b)
			id, stored := storeRun(b, c, 20)
			for n := range count - 1 {
				other := fmt.Sprint("copy", n)
				is.NoErr(os.WriteFile(filepath.Join(c.Sessions.Dir, other+".jsonl"), bytes.ReplaceAll(stored, []byte(id), []byte(other)), 0o600))
			}
			b.ReportAllocs()
			for b.Loop() {
				is.NoErr(os.RemoveAll(filepath.Join(c.Sessions.Dir, ".summaries.json")))
				summaries, err := c.Summaries(b.Context())
				is.NoErr(err)
				is.Equal(len(summaries), count)
			}
		})
	}
}
