package work

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/local"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/lifetime"
	"github.com/architect-sdk/architect/internal/state"
)

// Fork returns a temporary copy, with the same settings.
func (s *Space) Fork(ctx context.Context) (*Space, error) {
	if s.dryRun {
		return nil, errors.New("a dry run cannot be forked, as it may run no command and write no file")
	}
	h, err := s.host.Fork(ctx, s.Rules(ctx))
	if err != nil {
		return nil, fmt.Errorf("fork the workspace: %w", err)
	}
	fork := *s
	fork.host, fork.live, fork.isFork = h, bare(h).live, true
	return &fork, nil
}

// ForkingWith returns a view whose forks come from a function.
func (s *Space) ForkingWith(fork func(context.Context, host.Rules) (host.Host, error)) *Space {
	view := *s
	view.host = &otherForks{s.host, fork}
	return &view
}

type otherForks struct {
	host.Host
	fork func(context.Context, host.Rules) (host.Host, error)
}

func (h *otherForks) Fork(ctx context.Context, rules host.Rules) (host.Host, error) {
	return h.fork(ctx, rules)
}

// InScratchFork does work in a fork, whose context has a session and a lifetime of its own. So nothing that happens there
// counts as the agent's work, or outlives it. A cut takes the fork with it, and then the work begins again in a new one.
func (s *Space) InScratchFork(ctx context.Context, do func(context.Context, *Space) error) error {
	return host.DespiteCuts(func() error {
		fork, err := s.Fork(ctx)
		if err != nil {
			return err
		}
		defer fork.host.Close()
		ctx, end := lifetime.New(With(state.With(ctx, &state.Bag{Session: rand.Text()}), fork))
		defer end()
		began := fork.Info().ID
		err = do(ctx, fork)
		if fork.Info().ID != began { // the last of the work ran in a copy that lacked the first
			return host.ErrCut
		}
		return err
	})
}

var errNoFork = errors.New("this needs a workspace that came from Fork")

// IsFork reports whether s came from [Space.Fork].
func (s *Space) IsFork() bool { return s.isFork }

// SinceFork returns the changes that git would show in a fork since it was made, whoever made them.
// Each has the content of its After.
func (s *Space) SinceFork(ctx context.Context) (changes []host.Change, err error) {
	if !s.isFork {
		return nil, errNoFork
	}
	observed, err := s.host.End(ctx, s.Rules(ctx), host.SinceFork)
	if err != nil {
		return nil, err
	}
	for _, change := range observed.Changes {
		if change.Class == host.Listed {
			changes = append(changes, s.withContent(ctx, change, true))
		}
	}
	return changes, nil
}

// DropUndelivered takes back what has changed in a fork or a disposable machine and would not be delivered, so that a check
// sees what the user will get. It returns those paths. In any other workspace it does nothing.
func (s *Space) DropUndelivered(ctx context.Context) (dropped []string, err error) {
	if s == nil || !s.isFork && !s.Info().Disposable {
		return nil, nil
	}
	account := s.Ledger(ctx)
	// Without a transaction of its own, this would be taken for the work of a job.
	err = s.unjudged(ctx, "drop ignored files", func(ctx context.Context, _ *Transaction) error {
		outcome, err := s.host.Revert(ctx, s.Rules(ctx), host.Revert{Token: host.SinceFork, Session: account.Session(), Spare: account.Changed()})
		for _, r := range outcome.Records {
			for _, name := range summarize(r.Changes) {
				dropped = append(dropped, string(name))
			}
		}
		return err
	})
	return dropped, err
}

// Detached opens the workspace of the session in ctx, when the program has none at hand. Close its host afterwards.
// It returns nil if that workspace is gone, a fork, or on another machine.
func Detached(ctx context.Context, dryRun bool) *Space {
	home := ledger.Open(ctx, ledger.Home{}, false).Home()
	if home.Dir == "" || home.Fleeting() {
		return nil
	}
	var options local.Options
	if home.Store != "" {
		options.Checkpoints = filepath.Dir(string(home.Store))
	}
	h, err := local.Open(string(home.Dir), options)
	if err != nil {
		return nil
	}
	s := bare(h)
	s.dryRun = dryRun
	return s
}
