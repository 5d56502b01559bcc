package work

import (
	"context"
	"io/fs"
	"path"

	"github.com/architect-sdk/architect/internal/host"
)

// Glance begins a [host.Glance] if the host is on another machine, and else returns a nil one.
func (s *Space) Glance(ctx context.Context) (context.Context, *host.Glance) {
	if s == nil || s.Info().Local {
		return ctx, nil
	}
	return host.WithGlance(ctx)
}

// Survey is [Space.Glance] for looking up many files that are mostly absent, such as a project's settings.
func (s *Space) Survey(ctx context.Context) (context.Context, *host.Glance) {
	ctx, glance := s.Glance(ctx)
	glance.Expect(host.Look{Names: []string{"."}, Want: host.WantEntries})
	return ctx, glance
}

// GlanceAt is [Space.Glance] for resolving a name and then opening it.
func (s *Space) GlanceAt(ctx context.Context, name string) (context.Context, *host.Glance) {
	ctx, glance := s.Glance(ctx)
	glance.Expect(host.Look{Names: []string{name}, Want: host.WantData | host.WantEntries})
	return ctx, glance
}

// expectFolders has the next look bring the folders above a file, which are checked if the file is new.
func expectFolders(ctx context.Context, name string) {
	glance := host.GlanceIn(ctx)
	if glance == nil || !fs.ValidPath(name) {
		return
	}
	query := host.Look{Want: host.WantData | host.WantEntries}
	for name != "." {
		name = path.Dir(name)
		query.Names = append(query.Names, name)
	}
	glance.Expect(query)
}
