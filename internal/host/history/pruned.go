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
	needed := map[host.Path][]string{}
	for _, change := range p.Changes() {
		for line := range strings.Lines(string(change.After)) {
			if hash := neededBy(change.Part, line); hash != "" {
				needed[change.Repo] = append(needed[change.Repo], hash)
			}
		}
	}
	gone := map[host.Path]map[string]bool{}
	for repo, hashes := range needed {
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
	var rest strings.Builder
	for line := range strings.Lines(string(step.After)) {
		if !gone[neededBy(step.Part, line)] {
			rest.WriteString(line)
		}
	}
	if rest.Len() == len(step.After) {
		return
	}
	p.leave(step)
	if step.Part == host.Stash {
		step.After = host.Text(rest.String())
	}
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
