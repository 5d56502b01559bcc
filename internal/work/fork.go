package work

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/local"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/secretfile"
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

// IsFork reports whether s came from [Space.Fork].
func (s *Space) IsFork() bool { return s.isFork }

// SinceFork returns the changes that git would show in a fork since it was made, whoever made them.
// Each has the content of its After.
func (s *Space) SinceFork(ctx context.Context) (changes []host.Change, err error) {
	if !s.isFork {
		return nil, errors.New("only a workspace that came from Fork can be merged")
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

// Replay makes changes that were made somewhere else, as one transaction. It asks no guardrail.
func (s *Space) Replay(ctx context.Context, label string, write host.Write) error {
	if s.dryRun {
		return ErrDryRun
	}
	for _, change := range write.Changes {
		name := string(change.Path)
		if !fs.ValidPath(strings.ToValidUTF8(name, "?")) || name == "." || secretfile.InPath(name) || change.Content == nil {
			return fmt.Errorf("nothing was changed: %s is secret, too large or outside the workspace", name)
		}
		if host.WithinAny(name, s.private) || s.IsReadOnly(name) {
			return host.Refusal("nothing was changed: " + name + " configures this agent, or is private to it")
		}
	}
	if len(write.Changes)+len(write.Git) == 0 {
		return nil
	}
	if t := s.transactionIn(ctx); t != nil && t.Scope != host.Files {
		return t.write(ctx, write)
	}
	_, err := s.Commit(ctx, label, write)
	return err
}

// Detached opens the workspace of the session in ctx, when the program has none at hand. Close its host afterwards.
// It returns nil if that workspace is gone, or on another machine.
func Detached(ctx context.Context, dryRun bool) *Space {
	home := ledger.Open(ctx, ledger.Home{}, false).Home()
	if home.Dir == "" || home.Remote {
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
