package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
)

// A repo runs git's plumbing commands in the workspace, or in a repository inside it.
type repo struct {
	ws *work.Space
	// dir is "." for the workspace's own repository.
	dir string
	// confined runs git in the sandbox, with the repository's filters. Without it, nothing that the repository names runs.
	confined bool
}

func openRepo(ctx context.Context, ws *work.Space) (repo, error) {
	r := repo{ws: ws, dir: "."}
	inside, err := r.line(ctx, "rev-parse", "--is-inside-work-tree")
	if err == nil && inside != "true" {
		err = errors.New("the workspace is not in a git work tree")
	}
	return r, err
}

// run returns up to limit bytes of a command's output, and whether there were more.
func (r repo) run(ctx context.Context, limit int, args ...string) (output string, cut bool, err error) {
	git := r.ws.Git
	if r.confined {
		git = r.ws.ConfinedGit
	}
	out, err := git(ctx, host.Git{Dir: r.dir, Args: args, Limit: limit})
	if err != nil {
		return "", false, err
	}
	return string(out.Data), out.Cut, nil
}

func (r repo) line(ctx context.Context, args ...string) (string, error) {
	output, _, err := r.run(ctx, 4<<10, args...)
	return strings.TrimSpace(output), err
}

// names returns the whole output of a command that was given -z.
func (r repo) names(ctx context.Context, args ...string) ([]string, error) {
	output, cut, err := r.run(ctx, 32<<20, args...)
	if cut {
		return nil, errors.New("too many files have changed to show")
	}
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

// commit turns a ref into an object name, so that the model's text reaches no other command.
func (r repo) commit(ctx context.Context, ref string) (string, error) {
	if !strings.HasPrefix(ref, "-") && !strings.HasPrefix(ref, "^") {
		if id, err := r.line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", ref+"^{commit}"); err == nil {
			return id, nil
		}
	}
	return "", cmp.Or(ctx.Err(), fmt.Errorf("%q is not a branch, tag or commit of this repository", ref))
}

// span returns where the two refs parted, so that later work on a base branch does not show as removed, and the tip.
func (r repo) span(ctx context.Context, from, to string) (base, tip string, err error) {
	tip, err = r.commit(ctx, to)
	if err != nil && from == "" && to == "HEAD" { // nothing is committed yet
		base, err = r.line(ctx, "hash-object", "-t", "tree", "--stdin")
		return base, base, err
	}
	if err != nil || from == "" {
		return tip, tip, err
	}
	if base, err = r.commit(ctx, from); err != nil {
		return "", "", err
	}
	if fork, err := r.line(ctx, "merge-base", base, tip); err == nil {
		return fork, tip, nil
	}
	if shallow, _ := r.line(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return "", "", fmt.Errorf("this shallow clone lacks the commit where %s and %s parted, so their changes cannot be told apart: "+
			"fetch more history, as with git fetch --unshallow", from, to)
	}
	return base, tip, ctx.Err() // they have no history in common
}

// submodules returns the folders that the index has as repositories of their own.
func (r repo) submodules(ctx context.Context) (folders []string, err error) {
	entries, err := r.names(ctx, "ls-files", "-z", "--stage")
	for _, entry := range entries {
		if about, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(about, "160000 ") {
			folders = append(folders, host.Join(r.dir, name))
		}
	}
	return folders, err
}

// filtered returns those of the files that git stores through a filter.
func (r repo) filtered(ctx context.Context, names []string) (found []string, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	entries, err := r.ws.Look(ctx, host.Look{Names: names, KeepLink: true, Want: host.WantForm})
	for i, entry := range entries {
		if entry.Exists && entry.Form == host.Filtered {
			found = append(found, names[i])
		}
	}
	return found, err
}
