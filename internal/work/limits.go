package work

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// ForCommand says that the transaction is about to run a command and nothing else, so the command can use its scan.
func (t *Transaction) ForCommand() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.treeIsFresh, t.onlyCommand = t.tree != nil, true
}

// takeFreshTree returns the transaction's tree if nothing has run since it was made.
func (t *Transaction) takeFreshTree() *host.Tree {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.treeIsFresh {
		return nil
	}
	t.treeIsFresh = false
	return t.tree
}

// Limits decides what the next command may not see or change, under the restrictions in ctx.
func (s *Space) Limits(ctx context.Context) (limits host.Limits, err error) {
	tree := s.transactionIn(ctx).takeFreshTree()
	if tree == nil {
		if tree, err = s.host.Tree(ctx, s.Rules(ctx), host.TreeQuery{ForCommands: true}); err != nil {
			return limits, err
		}
	}
	if tree.Cut {
		return limits, fmt.Errorf("%w: %s holds too many files to find the secret ones", host.ErrTooLarge, s.Dir())
	}
	limits.ReadOnly = slices.Clone(s.readOnly)
	if rules := restrictionsIn(ctx); len(rules.all) > 0 {
		found := s.judgeOf(ctx, rules).judge(tree, Protected(ctx))
		limits.Hidden, limits.ReadOnly = found.Hidden, append(limits.ReadOnly, found.ReadOnly...)
	}
	limits.Commits, err = s.startCommits(ctx)
	return limits, err
}

// SoleWorkOf returns the transaction in ctx, if all that it does is to run one command.
func (s *Space) SoleWorkOf(ctx context.Context) host.Token {
	if t := s.transactionIn(ctx); t != nil && t.onlyCommand {
		return t.Token
	}
	return ""
}

// A nameJudge asks the restrictions about each name. It spares later commands of a run the folders that are unchanged.
type nameJudge struct {
	mu        sync.Mutex
	live      *live
	rules     *restrictions
	protected func(string) bool
	known     map[string]judged // by folder
}

type judged struct {
	folder *host.Folder
	limits host.Limits
}

var judgeKey = tool.Key[*nameJudge]{Name: "workspace.access", Scope: tool.PerRun}

func (s *Space) judgeOf(ctx context.Context, rules *restrictions) *nameJudge {
	j := &nameJudge{live: s.live, rules: rules, known: map[string]judged{}}
	_ = tool.Update(ctx, judgeKey, func(kept **nameJudge) { // a value that is never stored cannot fail to load
		if *kept != nil && (*kept).live == j.live && (*kept).rules == rules {
			j = *kept
		}
		*kept = j
	})
	return j
}

func (j *nameJudge) judge(tree *host.Tree, protected func(string) bool) host.Limits {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.protected = protected
	return j.folder(".", &host.Folder{Entries: slices.Concat(tree.Root.Folder.Entries, tree.Beside)}, false)
}

func (j *nameJudge) folder(dir string, folder *host.Folder, inProtected bool) (limits host.Limits) {
	if known := j.known[dir]; known.folder == folder {
		return known.limits
	}
	for i := range folder.Entries {
		n := &folder.Entries[i]
		name := host.Join(dir, n.Name)
		if path.Base(name) == ".git" {
			continue
		}
		if j.rules.hides(name) {
			limits.Hidden = append(limits.Hidden, name)
			continue
		}
		protected := !inProtected && n.Stamp.Mode&fs.ModeSymlink == 0 && j.protected(name)
		if protected {
			limits.ReadOnly = append(limits.ReadOnly, name)
		}
		if n.Folder != nil && !n.Is(host.Closed) {
			below := j.folder(name, n.Folder, inProtected || protected)
			limits.Hidden, limits.ReadOnly = append(limits.Hidden, below.Hidden...), append(limits.ReadOnly, below.ReadOnly...)
		}
	}
	j.known[dir] = judged{folder, limits}
	return limits
}

// startCommits returns the commits that the branches pointed to before the session's first command.
func (s *Space) startCommits(ctx context.Context) ([]string, error) {
	bag, name := state.From(ctx).Shared(), s.Ledger(ctx).Key("start", "")
	if commits, known, _ := state.Get[[]string](bag, name); known {
		return commits, nil
	}
	facts, err := s.host.Facts(ctx, host.WantCommits)
	if err != nil {
		return nil, err
	}
	return facts.Commits, state.Set(bag, name, append([]string{}, facts.Commits...))
}

// Unstorable lists the files and folders that undo could not bring back if they changed now, but for secret ones and
// a build's output. It leaves out a file that the session made, as to undo that is to remove it.
func (s *Space) Unstorable(ctx context.Context) ([]string, error) {
	if s.dryRun {
		return nil, nil
	}
	t := s.findOpen(ctx, func(t *Transaction) bool { return t.tree != nil })
	if t == nil {
		var err error
		if t, err = s.Begin(ctx, "", host.Nested, nil); err != nil {
			return nil, err
		}
		t.Cancel(ctx)
	}
	account := s.Ledger(ctx)
	return slices.DeleteFunc(unstorable(t.tree.Root.Folder), func(name string) bool {
		made := account.Made(name)
		return made.Kind == host.Unread && made.Same(t.tree.Root.Folder.At(name).Version)
	}), nil
}

func unstorable(folder *host.Folder) (names []string) {
	const most = 100 // in one ignored folder; with more, the folder stands for them
	if folder == nil {
		return nil
	}
	for i := range folder.Entries {
		n := &folder.Entries[i]
		if n.Is(host.Secret | host.Private | host.Generated | host.Built) {
			continue
		}
		var below []string
		if !n.Is(host.Bulky) {
			below = unstorable(n.Folder)
		}
		if n.Version.Kind == host.Unread || n.Is(host.Bulky) || len(below) > most && n.Is(host.Ignored) {
			names = append(names, n.Name)
			continue
		}
		for _, name := range below {
			names = append(names, n.Name+"/"+name)
		}
	}
	return names
}
