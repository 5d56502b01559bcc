package journal

import (
	"context"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/scan"
)

// Mark notes the files as they are now, for [host.SinceFork].
func (j *Journal) Mark(ctx context.Context, rules host.Rules) error {
	return j.exclusive(ctx, rules, func() (err error) {
		if j.mark, err = j.refresh(ctx, rules, ""); err != nil {
			return err
		}
		return j.writeManifest(j.mark)
	})
}

func (j *Journal) sinceMark(ctx context.Context, rules host.Rules) (*host.Observed, error) {
	if j.mark == nil {
		return nil, nil
	}
	tree, err := j.rescan(ctx, rules, j.mark)
	if err != nil {
		return nil, err
	}
	return &host.Observed{Record: host.Record{Changes: compare(nil, ".", j.mark, tree)}}, nil
}

// Undelivered returns the changes since the mark that a merge leaves behind, and that its changes do not explain.
// A change to the code explains new build output, and a change to a manifest explains other dependencies. A folder of
// those that nothing explains is always returned, as no scan looks into it.
func (j *Journal) Undelivered(ctx context.Context, rules host.Rules) (left []host.Change, err error) {
	err = j.exclusive(ctx, rules, func() error {
		tree, err := j.rescan(ctx, rules, j.mark)
		if err != nil {
			return err
		}
		changes := compare(nil, ".", j.mark, tree)
		isDelivered := func(c host.Change) bool { return c.Class == host.Listed && c.OfFile() }
		codeChanged := slices.ContainsFunc(changes, isDelivered)
		for _, c := range changes {
			now := tree.At(string(c.Path))
			built := c.Built || now != nil && now.Is(host.Built)
			emptyFolder := !c.Before.Exists() && now != nil && now.Folder != nil && now.Folder.Count == 0
			if built && !codeChanged || !built && (c.Class == host.Unlisted || c.Class == host.Unrecorded || c.Class == host.Listed && emptyFolder) {
				left = append(left, c)
			}
		}
		if slices.ContainsFunc(changes, func(c host.Change) bool { return isDelivered(c) && scan.IsManifest(string(c.Path)) }) {
			return nil
		}
		j.mark.Walk(".", func(name string, n *host.Node) bool {
			if n.Is(host.Generated) && n.Is(host.Needed) && !n.Is(host.Built) {
				left = append(left, host.Change{Path: host.Path(name), Before: n.Version, Class: host.Rebuildable})
			}
			return !n.Is(host.Generated)
		})
		return nil
	})
	return left, err
}
