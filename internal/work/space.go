// Package work is the controller's side of a workspace: a host, with what this program and this session add to it.
// That is its private and read-only paths, a dry run's overlay, the guardrails' restrictions, and the session's ledger.
//
// workspace.Workspace is a [Space] with fewer methods. The agent, the shell and the hooks use the rest from here.
package work

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/local"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/secretfile"
	"github.com/architect-sdk/architect/internal/state"
)

// A Space is a view of a host. It holds no run state, so it serves many sessions at once.
type Space struct {
	host host.Host
	live *live

	allowDelete, dryRun, isFork bool
	// A path in the workspace is relative. One outside it is absolute, and matters to commands only.
	readOnly, private []string
}

// live is what all the views of one host share.
type live struct {
	mu sync.Mutex
	// restoring is held while a session's work is made again during a run.
	restoring sync.Mutex
	// surveyed says that the host has looked for its secret files.
	surveyed atomic.Bool
	// open holds the transactions that this process has begun and not yet settled.
	open map[host.Token]bool
	// sessions are those that have changed something, by id, so that an undo can reach their ledgers.
	sessions map[string]weak.Pointer[state.Bag]
}

// Settings are what a program decides about a workspace. Paths are absolute, or relative to the workspace.
type Settings struct {
	AllowDelete       bool
	ReadOnly, Private []string
}

// Options are what workspace.Option sets.
type Options struct {
	Settings
	// Checkpoints and Own are for a host on this machine.
	Checkpoints string
	Own         []fs.FileInfo
}

// New returns a view of a host, which closing the view closes.
func New(ctx context.Context, h host.Host, settings Settings) (*Space, error) {
	s := bare(h)
	private, err := s.linkedEnvFiles(ctx)
	if err != nil {
		return nil, err
	}
	s.private = private
	return s.With(ctx, settings)
}

func bare(h host.Host) *Space {
	return &Space{host: h, live: &live{open: map[host.Token]bool{}, sessions: map[string]weak.Pointer[state.Bag]{}}}
}

// With returns a view that has these settings too. It returns s itself if they add nothing.
func (s *Space) With(ctx context.Context, settings Settings) (*Space, error) {
	readOnly, readOnlyErr := s.locate(ctx, settings.ReadOnly, s.readOnly)
	private, privateErr := s.locate(ctx, settings.Private, s.private)
	if err := errors.Join(readOnlyErr, privateErr); err != nil {
		return nil, err
	}
	if len(readOnly)+len(private) == 0 && (s.allowDelete || !settings.AllowDelete) {
		return s, nil
	}
	view := *s
	view.allowDelete = s.allowDelete || settings.AllowDelete
	view.readOnly, view.private = slices.Concat(s.readOnly, readOnly), slices.Concat(s.private, private)
	return &view, nil
}

// locate returns each name as it is spelled and where it leads, but none of those that are known.
func (s *Space) locate(ctx context.Context, names, known []string) (paths []string, err error) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		// On another machine, this one's paths mean nothing, and to look at a name again takes a round trip.
		return name == "" || !s.Info().Local && (host.IsAbs(name) || slices.Contains(known, name))
	})
	if len(names) == 0 {
		return nil, nil
	}
	if host.GlanceIn(ctx) == nil {
		var glance *host.Glance
		ctx, glance = s.Glance(ctx)
		defer glance.End()
		glance.Expect(host.Look{Names: names, Reach: host.Anywhere})
	}
	for _, keepLink := range []bool{true, false} {
		entries, err := s.host.Look(ctx, host.Rules{}, host.Look{Names: names, KeepLink: keepLink, Reach: host.Anywhere})
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			linkOutside := keepLink && host.IsAbs(entry.Path)
			if !linkOutside && !slices.Contains(paths, entry.Path) && !slices.Contains(known, entry.Path) {
				paths = append(paths, entry.Path)
			}
		}
	}
	return paths, nil
}

// linkedEnvFiles returns the files that the project's own .env links lead to, as those hold its secrets.
func (s *Space) linkedEnvFiles(ctx context.Context) (targets []string, err error) {
	top, err := s.Look(ctx, host.Look{Names: []string{"."}, Want: host.WantEntries})
	if err != nil {
		return nil, err
	}
	var links []string
	for _, n := range top[0].Entries {
		if strings.HasPrefix(n.Name, ".env") && secretfile.Match(n.Name) && !n.Stamp.Mode.IsRegular() {
			links = append(links, n.Name)
		}
	}
	if len(links) == 0 {
		return nil, nil
	}
	entries, err := s.Look(ctx, host.Look{Names: links, Reach: host.Anywhere})
	for _, entry := range entries {
		ownName := strings.HasPrefix(strings.ToLower(path.Base(entry.Path)), ".env.") || secretfile.InPath(entry.Path) // a template, or secret anyway
		if entry.Exists && entry.Stamp.Mode.IsRegular() && !host.IsAbs(entry.Path) && !ownName {
			targets = append(targets, entry.Path)
		}
	}
	return targets, err
}

// Host returns the host.
func (s *Space) Host() host.Host { return s.host }

// Info describes the host.
func (s *Space) Info() host.Info { return s.host.Info() }

// Location tells the folder from those on other machines. A nil Space has none.
func (s *Space) Location() string {
	if s == nil {
		return ""
	}
	return s.Info().Location()
}

// Dir returns the folder's absolute path on its host. A nil Space has none.
func (s *Space) Dir() string {
	if s == nil {
		return ""
	}
	return s.Info().Dir
}

// Abs returns the absolute path on the host of a resolved path.
func (s *Space) Abs(name string) string {
	if s.Info().Local {
		return filepath.Join(s.Dir(), name)
	}
	return path.Join(s.Dir(), name)
}

// Rules returns what the host must leave out of an operation under ctx.
func (s *Space) Rules(ctx context.Context) host.Rules {
	rules := host.Rules{Private: s.private, Keys: redact.From(ctx).Values()}
	if reachesOutside(ctx) {
		rules.View = s.View(ctx)
	}
	if t := s.transactionIn(ctx); t != nil {
		rules.Within = t.Token
	}
	return rules
}

// Ledger returns the account of the session in ctx for this workspace. For a nil Space, that is the session's own.
func (s *Space) Ledger(ctx context.Context) ledger.Ledger {
	if s == nil {
		return ledger.Open(ctx, ledger.Home{}, false)
	}
	return ledger.Open(ctx, s.home(), s.dryRun)
}

// home describes the workspace as a session's own.
func (s *Space) home() ledger.Home {
	info := s.Info()
	home := ledger.Home{ID: info.ID, Dir: host.Path(info.Location()), Prefix: host.Path(info.Prefix), Remote: !info.Local, Fork: s.isFork}
	if !home.Fleeting() {
		home.Store = host.Path(info.Store)
	}
	return home
}

// AllowsDelete reports whether files may be deleted.
func (s *Space) AllowsDelete() bool { return s.allowDelete }

// DryRun returns a view that writes nothing.
func (s *Space) DryRun() *Space {
	view := *s
	view.dryRun = true
	return &view
}

// IsDryRun reports whether s came from [Space.DryRun]. A nil Space did not.
func (s *Space) IsDryRun() bool { return s != nil && s.dryRun }

// IsReadOnly reports whether a resolved path is a read-only one, or lies below one.
func (s *Space) IsReadOnly(name string) bool { return host.WithinAny(name, s.readOnly) }

// TouchesReadOnly is like [Space.IsReadOnly], but is also true for a parent folder of a read-only path.
// Replacing such a folder with a link or a file would change the read-only path too.
func (s *Space) TouchesReadOnly(name string) bool {
	return s.IsReadOnly(name) || slices.ContainsFunc(s.readOnly, func(below string) bool { return host.Within(below, name) })
}

type spaceKey struct{}

// With binds s to the context, and adds the workspace's secrets to those that are masked under it.
func With(ctx context.Context, s *Space) context.Context {
	return context.WithValue(s.masking(ctx), spaceKey{}, s)
}

// From returns the Space bound to ctx, or nil.
func From(ctx context.Context) *Space {
	s, _ := ctx.Value(spaceKey{}).(*Space)
	return s
}

// RunAsIs runs one of the user's own programs, such as a hook, on the workspace's machine and with no sandbox.
// For a nil Space, that is this machine.
func (s *Space) RunAsIs(ctx context.Context, command host.Command, streams host.Streams) (int, error) {
	if s == nil {
		return local.RunAsIs(ctx, command, streams)
	}
	return s.host.Run(ctx, s.Rules(ctx), command, streams)
}
