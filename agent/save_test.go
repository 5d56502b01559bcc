package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

var errGone = errors.New("the database went away")

// tape keeps records in memory, and fails once it has failAt of them.
type tape struct {
	records []*agent.Record
	failAt  int
}

func (*tape) Lock(context.Context, string) (func(), error) { return func() {}, nil }

func (t *tape) Append(_ context.Context, r *agent.Record) error {
	if t.failAt > 0 && len(t.records) >= t.failAt {
		return errGone
	}
	t.records = append(t.records, r)
	return nil
}

func restore(records []*agent.Record) (*agent.Session, error) {
	return agent.Restore(func(yield func(*agent.Record, error) bool) {
		for _, r := range records {
			if !yield(r, nil) {
				return
			}
		}
	})
}

func TestACrashAfterAnySaveResumesWithoutRepeatingAChange(t *testing.T) {
	is := is.New(t)
	var ran []string
	var savedWhenRun []int
	saved := &tape{}
	write := tool.Func("write", "", func(_ context.Context, in note) (string, error) {
		ran, savedWhenRun = append(ran, in.Text), append(savedWhenRun, len(saved.records))
		return "ok", nil
	})
	sub := agent.AsTool("sub", "", looped(pt.New(pt.Call("write", `{"text":"c"}`), pt.Say("sub done")), write))
	p := pt.New(pt.Together(pt.Call("write", `{"text":"a"}`), pt.Call("write", `{"text":"b"}`), pt.Call("sub", `{"task":"t"}`)), pt.Say("done"))
	is.NoErr(looped(p, write, sub).Run(agent.ContextWithStore(t.Context(), saved), saying("go")))
	is.Equal(ran, []string{"a", "b", "c"})
	original, began := slices.Clone(ran), slices.Clone(savedWhenRun)

	for n := 1; n <= len(saved.records); n++ {
		s, err := restore(saved.records[:n])
		is.NoErr(err)
		ran = nil
		sub := agent.AsTool("sub", "", looped(pt.New(pt.Say("sub done")), write))
		is.NoErr(looped(pt.New(pt.Say("resumed")), write, sub).Run(t.Context(), s))
		for i, text := range original {
			is.True(began[i] > n || !slices.Contains(ran, text)) // what had begun is not run again
		}
		if n == began[0] {
			is.True(saved.records[n-1].Critical)
			is.True(strings.Contains(results(s)[0].Text(), "interrupted"))
			is.Equal(ran, []string{"b"})
		}
	}
}

func TestAFailedSaveStopsTheRunBeforeTheChange(t *testing.T) {
	is := is.New(t)
	write, writes := counter("write")
	saved := &tape{failAt: 1}
	ctx := agent.ContextWithStore(t.Context(), saved)
	a := looped(pt.New(pt.Call("write", ""), pt.Say("done")), write)
	s := saying("go")
	is.True(errors.Is(a.Run(ctx, s), errGone))
	is.Equal(writes.Load(), int32(0))

	saved.failAt = 0
	is.NoErr(a.Run(ctx, s))
	is.Equal(writes.Load(), int32(1))
	restored, err := restore(saved.records)
	is.NoErr(err)
	is.Equal(restored.Messages(), s.Messages())
	is.Equal(restored.Spend(), s.Spend())
}

func TestRecordsDoNotGrowWithTheSession(t *testing.T) {
	is := is.New(t)
	read, _ := counter("read", tool.ReadOnly())
	saved := &tape{}
	p := pt.New(append(slices.Repeat([]pt.Reply{pt.Call("read", "")}, 200), pt.Say("done"))...)
	is.NoErr(agent.Chain(agent.Step(p, agent.WithTools(read)), agent.Loop(0)).Run(agent.ContextWithStore(t.Context(), saved), saying("go")))
	is.True(len(saved.records[199].Changes) < len(saved.records[2].Changes)+50)
}

func TestStateLivesAsLongAsItsScope(t *testing.T) {
	is := is.New(t)
	keys := []tool.Key[int]{{Name: "t.a"}, {Name: "t.b", Scope: tool.PerRequest}, {Name: "t.c", Scope: tool.PerRun}}
	var seen []int
	bump := agent.Chain(agent.Func(func(ctx context.Context, _ *agent.Session) error {
		seen = nil
		for _, key := range keys {
			is.NoErr(tool.Update(ctx, key, func(n *int) { *n++; seen = append(seen, *n) }))
		}
		return nil
	}))
	saved := &tape{}
	s := saying("go")
	for _, want := range [][]int{{1, 1, 1}, {2, 2, 1}, {3, 1, 1}} {
		if want[0] == 3 {
			s.Say("another request")
		}
		is.NoErr(bump.Run(agent.ContextWithStore(t.Context(), saved), s))
		is.Equal(seen, want)
		var err error
		s, err = restore(saved.records)
		is.NoErr(err)
	}
	_, err := tool.Get(s.Context(t.Context()), tool.Key[string]{Name: "t.a"})
	is.True(err != nil) // a number is stored there
}

func TestForeignDataIsRefused(t *testing.T) {
	is := is.New(t)
	var s agent.Session
	is.True(errors.Is(json.Unmarshal([]byte(`{"version":99,"messages":"another shape"}`), &s), agent.ErrVersion))
	is.True(json.Unmarshal([]byte(`{"messages":[]}`), &s) != nil)
	is.True(json.Unmarshal([]byte(`{"version":1,"header":{"compaction":{"marker":9,"from":3}}}`), &s) != nil)
	_, err := restore([]*agent.Record{{Version: 1, Seq: 1, Changes: []byte("{}")}})
	is.True(err != nil) // the first record is missing
}

func TestARestoredCallReadsAsTheModelWroteIt(t *testing.T) {
	is := is.New(t)
	const args = `{"text":"a < b && c > \\u003c"}`
	write, _ := counter("write")
	s, saved := saying("go"), &tape{}
	is.NoErr(looped(pt.New(pt.Call("write", args), pt.Say("done")), write).Run(agent.ContextWithStore(t.Context(), saved), s))
	restored, err := restore(saved.records)
	is.NoErr(err)
	is.Equal(string(restored.Messages()[1].Calls()[0].Args), args)
	is.Equal(string(elsewhere(t, s).Messages()[1].Calls()[0].Args), args)
}
