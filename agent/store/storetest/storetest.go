package storetest

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

// Conform runs the checks as subtests. For each, open returns two handles on one empty store, as two processes would have.
func Conform(t *testing.T, open func(t *testing.T) (store.Store, store.Store)) {
	for _, check := range []struct {
		name string
		run  func(context.Context, *is.I, store.Store, store.Store)
	}{
		{"a session comes back whole", roundTrip},
		{"a pause is settled elsewhere", pauseElsewhere},
		{"a stale copy cannot run", staleCopy},
		{"one run at a time", locking},
		{"one writer wins a race", racing},
		{"unknown ids are not found", unknownIDs},
		{"list and delete", listAndDelete},
		{"labels filter a list in pages", paging},
		{"an id of the program's own is taken once", ownID},
		{"a newer format is refused", newerFormat},
	} {
		t.Run(check.name, func(t *testing.T) {
			here, there := open(t)
			check.run(t.Context(), is.New(t), here, there)
		})
	}
}

func play(ctx context.Context, to store.Store, s *agent.Session, replies ...providertest.Reply) error {
	act := tool.Func("act", "Acts.", func(context.Context, struct{}) (string, error) { return "acted \x00 ñ", nil })
	a := agent.Chain(agent.Step(providertest.New(replies...), agent.WithTools(act)), agent.Loop(10))
	return a.Run(agent.ContextWithStore(ctx, to), s)
}

func begin(ctx context.Context, is *is.I, to store.Store, request string) *agent.Session {
	s := agent.NewSession()
	s.Say(request, tool.Image{MediaType: "image/png", Data: []byte{0, 255}})
	is.NoErr(play(ctx, to, s, providertest.Call("act", "{}"), providertest.Say("done")))
	return s
}

func roundTrip(ctx context.Context, is *is.I, here, there store.Store) {
	s := begin(ctx, is, here, "first \x00 request")
	is.NoErr(s.Compact("summary", 1))
	s.Say("second")
	is.NoErr(play(ctx, here, s, providertest.Say("again")))

	loaded, err := there.Load(ctx, s.ID())
	is.NoErr(err)
	want, err := json.Marshal(s)
	is.NoErr(err)
	got, err := json.Marshal(loaded)
	is.NoErr(err)
	is.Equal(string(got), string(want))
	is.Equal(loaded.View(), s.View())
}

func pauseElsewhere(ctx context.Context, is *is.I, here, there store.Store) {
	ctx = guard.With(ctx, guard.ConfirmAll)
	s := agent.NewSession()
	s.Say("act")
	is.True(errors.Is(play(ctx, here, s, providertest.Call("act", "{}")), agent.ErrPaused))

	loaded, err := there.Load(ctx, s.ID())
	is.NoErr(err)
	is.NoErr(loaded.Approve(loaded.Paused().ID))
	is.NoErr(agent.Save(ctx, there, loaded))

	s, err = here.Load(ctx, s.ID())
	is.NoErr(err)
	is.NoErr(play(ctx, here, s, providertest.Say("done")))
	is.True(!s.Messages()[2].Parts[0].Result.Failed) // the approved call ran
}

func staleCopy(ctx context.Context, is *is.I, here, there store.Store) {
	s := begin(ctx, is, here, "first")
	stale, err := there.Load(ctx, s.ID())
	is.NoErr(err)
	s.Say("mine")
	is.NoErr(play(ctx, here, s, providertest.Say("kept")))

	stale.Say("theirs")
	is.True(errors.Is(play(ctx, there, stale, providertest.Say("lost")), agent.ErrStale))
	loaded, err := there.Load(ctx, s.ID())
	is.NoErr(err)
	is.Equal(loaded.Answer(), "kept")
}

func locking(ctx context.Context, is *is.I, here, there store.Store) {
	id := begin(ctx, is, here, "first").ID()
	unlock, err := here.Lock(ctx, id)
	is.NoErr(err)
	for _, other := range []store.Store{here, there} {
		_, err = other.Lock(ctx, id)
		is.True(errors.Is(err, agent.ErrBusy))
		is.True(errors.Is(other.Delete(ctx, id), agent.ErrBusy))
	}
	_, err = there.Load(ctx, id)
	is.NoErr(err) // a running session can be read
	begin(ctx, is, there, "another session is not held up")

	unlock()
	unlock, err = there.Lock(ctx, id)
	is.NoErr(err)
	unlock()
}

func racing(ctx context.Context, is *is.I, here, there store.Store) {
	id := begin(ctx, is, here, "first").ID()
	var saves []func()
	var won atomic.Int32
	for _, to := range []store.Store{here, there, here, there, here, there} {
		s, err := to.Load(ctx, id)
		is.NoErr(err)
		s.Say("mine")
		saves = append(saves, func() {
			if agent.Save(ctx, to, s) == nil {
				won.Add(1)
			}
		})
	}
	var group sync.WaitGroup
	for _, save := range saves {
		group.Go(save)
	}
	group.Wait()
	is.Equal(won.Load(), int32(1))
}

func unknownIDs(ctx context.Context, is *is.I, here, _ store.Store) {
	id := begin(ctx, is, here, "first").ID()
	for _, unknown := range []string{"0123456789abcdef", "", "..", "./" + id, "../" + id, id[:4], "%", "' OR ''='", "a\x00b"} {
		_, err := here.Load(ctx, unknown)
		is.True(errors.Is(err, store.ErrNotFound))
		is.True(errors.Is(here.Delete(ctx, unknown), store.ErrNotFound))
	}
}

func listAndDelete(ctx context.Context, is *is.I, here, there store.Store) {
	older := begin(ctx, is, here, "older\nrequest")
	time.Sleep(20 * time.Millisecond) // a store's clock may be this coarse
	newer := begin(ctx, is, here, "newer")
	listed, err := there.List(ctx)
	is.NoErr(err)
	is.Equal(len(listed), 2)
	is.Equal([]string{listed[0].ID, listed[1].ID, listed[1].Title}, []string{newer.ID(), older.ID(), "older request"})

	is.NoErr(there.Delete(ctx, newer.ID()))
	listed, err = here.List(ctx)
	is.NoErr(err)
	is.Equal(len(listed), 1)
	is.True(errors.Is(agent.Save(ctx, here, newer), agent.ErrStale)) // a deleted session does not come back in part
}

func paging(ctx context.Context, is *is.I, here, there store.Store) {
	var want []string
	for i := range 12 {
		labels := agent.Labels{"tenant": []string{"a'%ñ", "b"}[i%2], "kind": []string{"chat", "chat", "job"}[i%3]}
		s, err := agent.NewSessionWith("", labels)
		is.NoErr(err)
		is.NoErr(agent.Save(ctx, here, s))
		s.Say("the title comes later")
		is.NoErr(agent.Save(ctx, here, s))
		if i%2 == 0 && i%3 != 2 {
			want = append(want, s.ID())
		}
	}
	var got []string
	for query := (store.Query{Labels: agent.Labels{"tenant": "a'%ñ", "kind": "chat"}, Limit: 3}); ; {
		page, next, err := store.Page(ctx, there, query)
		is.NoErr(err)
		is.Equal(len(page), min(3, len(want)-len(got)))
		for _, info := range page {
			is.Equal([]string{info.Labels["kind"], info.Title}, []string{"chat", "the title comes later"})
			got = append(got, info.ID)
		}
		if next == "" {
			break
		}
		query.After = next
	}
	is.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	loaded, err := there.Load(ctx, got[0])
	is.NoErr(err)
	is.Equal(loaded.Labels()["tenant"], "a'%ñ")
	_, _, err = store.Page(ctx, there, store.Query{After: "nonsense"})
	is.True(errors.Is(err, store.ErrCursor))
}

func ownID(ctx context.Context, is *is.I, here, there store.Store) {
	first, err := agent.NewSessionWith("ticket-42", nil)
	is.NoErr(err)
	is.NoErr(agent.Save(ctx, here, first))
	second, err := agent.NewSessionWith("ticket-42", nil)
	is.NoErr(err)
	is.True(errors.Is(agent.Save(ctx, there, second), agent.ErrStale))
}

func newerFormat(ctx context.Context, is *is.I, here, there store.Store) {
	record := &agent.Record{Version: 1000, Session: "f0f0f0f0f0f0f0f0", Time: time.Now(), Changes: json.RawMessage(`[]`)}
	unlock, err := here.Lock(ctx, record.Session)
	is.NoErr(err)
	is.NoErr(here.Append(ctx, record))
	unlock()
	_, err = there.Load(ctx, record.Session)
	is.True(errors.Is(err, agent.ErrVersion))
}
