package postgres_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/matryer/is"
	"golang.org/x/sync/errgroup"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/postgres"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/agent/store/storetest"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

var act, done = providertest.Call("act", "{}"), providertest.Say("done")

func asking(request string) *agent.Session {
	s := agent.NewSession()
	s.Say(request)
	return s
}

// play runs a script whose one tool, which counts as changing things, calls action.
func play(ctx context.Context, to store.Store, s *agent.Session, action func(), replies ...providertest.Reply) error {
	tools := agent.WithTools(tool.Func("act", "Acts.", func(context.Context, struct{}) (string, error) { action(); return "acted", nil }))
	return agent.Chain(agent.Step(providertest.New(replies...), tools), agent.Loop(10)).Run(agent.ContextWithStore(ctx, to), s)
}

func TestConformance(t *testing.T) {
	storetest.Conform(t, func(t *testing.T) (store.Store, store.Store) {
		config := scratch(t)
		return replica(t, config), replica(t, config)
	})
}

func TestATitleKeepsItsNUL(t *testing.T) {
	is, sessions := is.New(t), replica(t, scratch(t))
	is.NoErr(agent.Save(t.Context(), sessions, asking("a\x00ñ")))
	listed, err := sessions.List(t.Context())
	is.NoErr(err)
	is.Equal(listed[0].Title, "a\x00ñ")
}

func TestReplicasMigrateTogether(t *testing.T) {
	config := scratch(t)
	var group errgroup.Group
	for range 8 {
		pool := connect(t, config)
		group.Go(func() error {
			sessions, err := postgres.Open(t.Context(), pool)
			if err != nil {
				return err
			}
			return agent.Save(t.Context(), sessions, asking("hello"))
		})
	}
	is.New(t).NoErr(group.Wait())
}

func TestANewerSchemaIsRefused(t *testing.T) {
	is, pool := is.New(t), connect(t, scratch(t))
	_, err := postgres.Open(t.Context(), pool)
	is.NoErr(err)
	_, err = pool.Exec(t.Context(), "UPDATE architect_schema SET version = version + 1")
	is.NoErr(err)
	_, err = postgres.Open(t.Context(), pool)
	is.True(errors.Is(err, postgres.ErrSchema))
}

func TestBadSettingsAreNotAnOutage(t *testing.T) {
	is, config := is.New(t), scratch(t)
	_, err := postgres.Open(t.Context(), connect(t, config), postgres.WithLease(0))
	is.True(err != nil)
	config.ConnConfig.RuntimeParams["search_path"] = "missing"
	_, err = postgres.Open(t.Context(), connect(t, config))
	is.True(err != nil && !errors.Is(err, postgres.ErrUnavailable))
}

func TestManyRunsShareTwoConnections(t *testing.T) {
	const runs = 100
	sessions := replica(t, scratch(t))
	var inside sync.WaitGroup
	inside.Add(runs)
	var group errgroup.Group
	for range runs {
		group.Go(func() error {
			arrive := sync.OnceFunc(inside.Done)
			defer arrive()
			return play(t.Context(), sessions, asking("go"), func() { arrive(); inside.Wait() }, act, done)
		})
	}
	is.New(t).NoErr(group.Wait())
}

func TestALockOutlastsItsLeaseWhileItsHolderLives(t *testing.T) {
	is, config := is.New(t), scratch(t)
	here, there := replica(t, config, postgres.WithLease(2*time.Second)), replica(t, config)
	s := asking("go")
	is.NoErr(play(t.Context(), here, s, func() {
		time.Sleep(2500 * time.Millisecond)
		if _, err := there.Lock(t.Context(), s.ID()); !errors.Is(err, agent.ErrBusy) {
			t.Errorf("the other replica got %v", err)
		}
	}, act, done))
}

func TestAReplicaThatLostItsLockCannotAdvance(t *testing.T) {
	is, config, ctx := is.New(t), scratch(t), t.Context()
	proxied, link := throughLink(t, config)
	pool := connect(t, proxied)
	here, err := postgres.Open(ctx, pool, postgres.WithLease(time.Second))
	is.NoErr(err)
	there, s, acted := replica(t, config), asking("go"), 0

	err = play(ctx, here, s, func() {
		acted++
		link.set(true)
		unlock, err := there.Lock(ctx, s.ID())
		for ; errors.Is(err, agent.ErrBusy); unlock, err = there.Lock(ctx, s.ID()) {
			time.Sleep(50 * time.Millisecond)
		}
		t.Cleanup(unlock)
		link.set(false)
		pool.Reset()
	}, act, act, done)
	is.True(errors.Is(err, agent.ErrStale)) // though the new holder has written nothing yet
	is.Equal(acted, 1)
}

func TestASessionResumesAfterAnOutage(t *testing.T) {
	is, ctx := is.New(t), t.Context()
	proxied, link := throughLink(t, scratch(t))
	pool := connect(t, proxied)
	sessions, err := postgres.Open(ctx, pool)
	is.NoErr(err)
	s, acted := asking("go"), 0
	action := func() {
		if acted++; acted == 2 {
			link.set(true)
		}
	}
	err = play(ctx, sessions, s, action, act, act, act, done)
	is.True(errors.Is(err, postgres.ErrUnavailable))
	is.True(strings.Contains(err.Error(), "the database is unavailable"))
	is.Equal(acted, 2) // nothing is done that cannot be saved
	_, err = sessions.Load(ctx, s.ID())
	is.True(errors.Is(err, postgres.ErrUnavailable))

	link.set(false)
	s, err = sessions.Load(ctx, s.ID())
	is.NoErr(err)
	is.NoErr(play(ctx, sessions, s, action, done))
	is.Equal(acted, 2)
	is.Equal(s.Messages()[2].Parts[0].Result.Text(), "acted")
	is.True(strings.Contains(s.Messages()[4].Parts[0].Result.Text(), "interrupted"))
	is.Equal(s.Answer(), "done")
}

func TestASilentDatabaseStopsTheRun(t *testing.T) {
	is := is.New(t)
	config, link := throughLink(t, scratch(t))
	sessions := replica(t, config, postgres.WithLease(time.Second))
	defer link.set(true) // so that the pool can close
	session := agent.NewSession()
	session.Say("go")
	err := agent.Chain(agent.Func(func(_ context.Context, s *agent.Session) error {
		link.silent.Store(true)
		s.Note("test", "something to save")
		return nil
	})).Run(agent.ContextWithStore(t.Context(), sessions), session)
	is.True(errors.Is(err, postgres.ErrUnavailable))
}
