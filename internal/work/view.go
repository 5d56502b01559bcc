package work

import (
	"context"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/lifetime"
)

// A sharedView is what the commands of a run see outside the workspace.
type sharedView struct {
	host host.Host
	view host.View
}

// Close does nothing, as whoever runs the commands releases their series.
func (*sharedView) Close() {}

type sharedKey struct {
	host   host.Host
	series host.Series
}

// Share makes a view known for the rest of the lifetime in ctx.
func (s *Space) Share(ctx context.Context, view host.View) error {
	_, err := lifetime.Keep(ctx, sharedKey{s.host, view.Series}, func() (lifetime.Resource, error) {
		return &sharedView{s.host, view}, nil
	})
	return err
}

// View returns what was first shared in this workspace and the lifetime in ctx, or nil.
func (s *Space) View(ctx context.Context) *host.View {
	for _, shared := range lifetime.All[*sharedView](ctx) {
		if shared.host == s.host && !s.dryRun {
			return &shared.view
		}
	}
	return nil
}
