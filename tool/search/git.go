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

// A repo runs git's plumbing commands in the workspace. The host sees to it that nothing the repository configures runs with them.
type repo struct{ ws *work.Space }

func openRepo(ctx context.Context, ws *work.Space) (*repo, error) {
	r := &repo{ws}
	inside, err := r.line(ctx, "rev-parse", "--is-inside-work-tree")
	if err == nil && inside != "true" {
		err = errors.New("the workspace is not in a git work tree")
	}
	return r, err
}

// run returns up to limit bytes of a command's output, and whether there were more.
func (r *repo) run(ctx context.Context, limit int, args ...string) (output string, cut bool, err error) {
	out, err := r.ws.Host().Git(ctx, r.ws.Rules(ctx), host.Git{Args: args, Limit: limit})
	if err != nil {
		return "", false, err
	}
	return string(out.Data), out.Cut, nil
}

func (r *repo) line(ctx context.Context, args ...string) (string, error) {
	output, _, err := r.run(ctx, 4<<10, args...)
	return strings.TrimSpace(output), err
}

// names returns the whole output of a command that was given -z.
func (r *repo) names(ctx context.Context, args ...string) ([]string, error) {
	output, cut, err := r.run(ctx, 32<<20, args...)
	if cut {
		return nil, errors.New("too many files have changed to show")
	}
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

// commit turns a ref into an object name, so that the model's text reaches no other command.
func (r *repo) commit(ctx context.Context, ref string) (string, error) {
	if !strings.HasPrefix(ref, "-") && !strings.HasPrefix(ref, "^") {
		if id, err := r.line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", ref+"^{commit}"); err == nil {
			return id, nil
		}
	}
	return "", cmp.Or(ctx.Err(), fmt.Errorf("%q is not a branch, tag or commit of this repository", ref))
}
