package history

import (
	"context"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
)

// LeavePruned moves to Left the changes that need an object which the repository no longer has, as after a git gc.
// git refuses such a ref, and can make no commit from such an index.
func (p *Plan) LeavePruned(ctx context.Context) {
	gone := map[host.Path]map[string]bool{}
	for repo, hashes := range objectsOf(p.Changes()) {
		gone[repo] = p.states[repo].missing(ctx, hashes)
	}
	for _, step := range p.steps {
		p.leaveGone(step, gone[step.Repo])
	}
	for repo := range gone {
		p.keepHeadOnACommit(repo)
	}
}

// neededBy is objectIn, less the files outside a sparse checkout. A partial clone has never fetched those.
func neededBy(part host.RepoPart, line string) string {
	if part == host.Staged && git.IsSkipped(line) {
		return ""
	}
	return objectIn(part, line)
}

func allNeededBy(part host.RepoPart, value host.Text) (hashes []string) {
	for line := range strings.Lines(string(value)) {
		if hash := neededBy(part, line); hash != "" {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// missing returns the objects of which git says that it lacks them.
func (s *State) missing(ctx context.Context, hashes []string) map[string]bool {
	// An old git gives up at an object that a partial clone could fetch. Its answers up to there still hold.
	answers, _ := git.Text(ctx, s.repository.Top, revisions(hashes, nil), "cat-file", "--batch-check")
	gone := map[string]bool{}
	for answer := range strings.SplitSeq(answers, "\n") {
		if hash, ok := strings.CutSuffix(answer, " missing"); ok {
			gone[hash] = true
		}
	}
	return gone
}

func (p *Plan) leave(step *host.RepoChange) {
	p.Left = append(p.Left, Name(*step))
	step.After = step.Before
}

// leaveGone gives up a step that needs an object which is gone. Of the stash, it gives up only those entries.
func (p *Plan) leaveGone(step *host.RepoChange, gone map[string]bool) {
	rest := withoutGone(step.Part, step.After, gone)
	if rest == step.After {
		return
	}
	p.leave(step)
	if step.Part == host.Stash {
		step.After = rest
	}
}

// withoutGone returns those lines of a part's value that need no object which is gone.
func withoutGone(part host.RepoPart, value host.Text, gone map[string]bool) host.Text {
	var rest strings.Builder
	for line := range strings.Lines(string(value)) {
		if !gone[neededBy(part, line)] {
			rest.WriteString(line)
		}
	}
	return host.Text(rest.String())
}

// differsOnlyInPruned reports whether two lists of stashes are the same, but for entries that git has pruned.
// An earlier revert had to leave those out, and that is nobody's work.
func (s *State) differsOnlyInPruned(ctx context.Context, a, b host.Text) bool {
	gone := s.missing(ctx, allNeededBy(host.Stash, a+b))
	return withoutGone(host.Stash, a, gone) == withoutGone(host.Stash, b, gone)
}

// keepHeadOnACommit leaves HEAD where it is if its branch cannot come back. The branch that it stays on is not deleted.
func (p *Plan) keepHeadOnACommit(repo host.Path) {
	stepOf := func(ref host.Text) *host.RepoChange {
		name := strings.TrimPrefix(string(ref), symbolic)
		return p.byPart[part{repo, host.Path(name), host.Ref}]
	}
	isLeft := func(step *host.RepoChange) bool { return slices.Contains(p.Left, Name(*step)) }
	head := stepOf("HEAD")
	if head == nil {
		return
	}
	if wanted := stepOf(head.After); wanted != nil && wanted.After == "" && isLeft(wanted) {
		p.leave(head)
	}
	if present := stepOf(head.Before); present != nil && present.After == "" && isLeft(head) {
		p.leave(present)
	}
}
