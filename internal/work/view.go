package work

import (
	"context"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/lifetime"
	"github.com/architect-sdk/architect/tool"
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

// share makes a view known for the rest of the lifetime in ctx.
func (s *Space) share(ctx context.Context, view host.View) error {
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

type outsideKey struct{}

// ReachOutside lets the operations under ctx take an absolute path in the run's [Space.View], if it has one.
// Only the file tools use it: to all else, such a path is outside the workspace.
func ReachOutside(ctx context.Context) context.Context {
	return context.WithValue(ctx, outsideKey{}, true)
}

func reachesOutside(ctx context.Context) bool { return ctx.Value(outsideKey{}) != nil }

// WriteOutside makes changes in the run's temporary folder. They are no part of the agent's work, so nothing records them.
func (s *Space) WriteOutside(ctx context.Context, changes []tool.Change) error {
	write, err := s.verify(ctx, changes)
	if err != nil || len(write.Changes) == 0 {
		return err
	}
	if err := s.host.Write(ctx, s.Rules(ctx), write); err != nil {
		return err
	}
	for _, change := range changes {
		if len(change.Before) == 0 || s.WasRead(ctx, change.Path, change.Before) {
			s.MarkRead(ctx, change.Path, change.After)
		}
	}
	return nil
}
