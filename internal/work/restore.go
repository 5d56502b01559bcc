package work

import (
	"context"

	"github.com/architect-sdk/architect/internal/host"
)

// Ready makes sure that a workspace on another machine is there, with the work of the session in ctx.
func (s *Space) Ready(ctx context.Context) error {
	if s == nil || s.Info().Local {
		return nil
	}
	_, err := s.host.Facts(ctx, 0)
	return err
}

// WithRestore has restore called before any operation under ctx, if the workspace has been replaced by one that lacks
// the work of the session in ctx. That happens only on another machine.
func (s *Space) WithRestore(ctx context.Context, restore func(context.Context) error) context.Context {
	if s == nil || s.Info().Local {
		return ctx
	}
	own := context.WithoutCancel(host.WithoutGlance(host.WithRestore(ctx, s.host, nil)))
	return host.WithRestore(ctx, s.host, func(caller context.Context) error {
		s.live.restoring.Lock()
		defer s.live.restoring.Unlock()
		if !s.isOtherCheckout(own) {
			return nil
		}
		ctx, cancel := context.WithCancel(own)
		defer cancel()
		defer context.AfterFunc(caller, cancel)()
		return restore(ctx)
	})
}
