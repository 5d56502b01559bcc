package work

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
)

// Options are what workspace.Option sets.
type Options struct {
	Settings
	// Checkpoints and Own are for a host on this machine.
	Checkpoints string
	Own         []fs.FileInfo
}

// Location tells the folder from those on other machines. A nil Space has none.
func (s *Space) Location() string {
	if s == nil {
		return ""
	}
	return s.Info().Location()
}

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

// dropIgnored makes the ignored files that the session's commands have changed what they were at first.
// What builds and installs write stays.
func (s *Space) dropIgnored(ctx context.Context) (dropped []string, err error) {
	records, err := s.host.Records(ctx, s.Rules(ctx), host.RecordQuery{Session: s.Ledger(ctx).Session()})
	if err != nil {
		return nil, err
	}
	first := map[string]host.Version{}
	for _, record := range records { // the oldest comes last
		for _, change := range record.Changes {
			if change.Class == host.Unlisted && !change.Built && change.OfFile() {
				first[string(change.Path)] = change.Before
			}
		}
	}
	for _, name := range s.Ledger(ctx).Changed() {
		delete(first, name)
	}
	names := slices.Sorted(maps.Keys(first))
	files, err := s.present(ctx, names)
	if err != nil {
		return nil, err
	}
	var write host.Write
	for i, name := range names {
		if files[i].Same(first[name]) {
			continue
		}
		dropped = append(dropped, name)
		content, err := s.stored(ctx, host.Path(name), first[name])
		if err != nil { // there was none, or it was too large to store
			write.Remove = append(write.Remove, host.Path(name))
			continue
		}
		write.Changes = append(write.Changes, host.Change{Path: host.Path(name), Before: files[i].Version, After: first[name], Content: &host.Content{After: content}})
	}
	if len(dropped) == 0 {
		return nil, nil
	}
	t, err := s.Begin(ctx, "drop ignored files", host.Everything, nil)
	if err != nil {
		return nil, err
	}
	writeErr := t.write(ctx, write)
	if _, err := t.End(ctx); err != nil {
		return nil, err
	}
	return dropped, errors.Join(writeErr, t.Keep(ctx))
}
