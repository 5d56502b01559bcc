package work

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/tool"
)

// Findings are what a transaction changed.
type Findings struct {
	// Changes are those to the files that a session lists: what git would show, and what a file tool has changed.
	Changes []tool.Change
	// Judged are those that guardrails must see. That leaves out what came from older commits, and adds what the work
	// put in new ones, and ignored files that are deleted or protected.
	Judged []tool.Change
	// AsPlanned says that all of those were among the planned changes, which the guardrails saw beforehand.
	AsPlanned bool
	// Stranded lists the files that git believes it has changed, but could not.
	Stranded []string
	// Damaged lists git's own files that the work left unreadable.
	Damaged []string
	// Lost says that the workspace was lost meanwhile, and with it whatever the transaction had changed.
	Lost bool

	files, authored []host.Change
	other           ledger.Other
}

// maxIgnoredNames is how many ignored files of one transaction a session lists. Past that it lists their folders.
const maxIgnoredNames = 100

func (s *Space) findings(ctx context.Context, observed *host.Observed, planned []host.Change) *Findings {
	f := &Findings{Stranded: observed.Stranded, Damaged: observed.Damaged}
	f.other.Git = slices.DeleteFunc(slices.Clone(observed.Git), isWorktree)
	account := s.Ledger(ctx)
	var ignored, onAccount []host.Change
	for _, change := range observed.Changes {
		switch {
		case change.Class == host.GitData:
		case change.Class == host.Rebuildable, change.Class == host.Unrecorded:
			ignored = append(ignored, change)
		case !change.OfFile():
		case change.Class == host.Listed:
			f.files = append(f.files, s.withContent(ctx, ledger.FilesOnly(change), observed.ID == 0 || s.home().Fleeting()))
		case account.Has(string(change.Path)):
			onAccount = append(onAccount, s.withContent(ctx, ledger.FilesOnly(change), true))
		default:
			ignored = append(ignored, ledger.FilesOnly(change))
		}
	}
	f.authored = f.files
	if observed.Authored != nil {
		f.authored = nil
		for _, change := range *observed.Authored {
			f.authored = append(f.authored, ledger.FilesOnly(change))
		}
	}
	f.files, f.authored = slices.Concat(f.files, onAccount), slices.Concat(f.authored, onAccount)
	f.Changes = ledger.AllToTool(f.files)
	f.Judged = append(ledger.AllToTool(f.authored), s.alsoJudged(ctx, f.files, ignored)...)
	f.AsPlanned = len(f.Judged) == len(f.authored) && allAmong(f.authored, planned)
	f.other.Ignored = summarize(ignored)
	if slices.ContainsFunc(observed.Git, isOwnRef) {
		f.other.Head = s.head(ctx)
	}
	if !s.holdsKey(ctx, f.authored) { // a pack is compressed, so no key could be cut out of it
		f.other.Packs = observed.Packs
	}
	return f
}

func isWorktree(change host.RepoChange) bool { return change.Part == host.Worktree }

// isOwnRef reports a change to a ref of the workspace's own repository, and not of one inside it.
func isOwnRef(change host.RepoChange) bool {
	return change.Part == host.Ref && (change.Repo == "." || host.Within(string(change.Repo), ".."))
}

func allAmong(changes, planned []host.Change) bool {
	byPath := make(map[host.Path]host.Change, len(planned))
	for _, change := range planned {
		byPath[change.Path] = change
	}
	return !slices.ContainsFunc(changes, func(change host.Change) bool {
		plan, ok := byPath[change.Path]
		return !ok || plan.Before.Exists() != change.Before.Exists() || !plan.After.Same(change.After)
	})
}

// withContent loads a change's content, if it has none and is worth asking for.
func (s *Space) withContent(ctx context.Context, change host.Change, ask bool) host.Change {
	if change.Content != nil || !ask {
		return change
	}
	side := func(version host.Version) ([]byte, bool) {
		if !version.IsFile() {
			return nil, true
		}
		content, err := s.stored(ctx, change.Path, version)
		return content, err == nil
	}
	before, hasBefore := side(change.Before)
	after, hasAfter := side(change.After)
	if hasBefore && hasAfter {
		change.Content = &host.Content{Before: before, After: after}
	}
	return change
}

// stored returns a version of a file, from the session or else from the journal.
func (s *Space) stored(ctx context.Context, name host.Path, version host.Version) ([]byte, error) {
	if version.Kind != host.Blob {
		return nil, ledger.ErrNoContent
	}
	content, err := s.Ledger(ctx).Content(version, func() []byte {
		_, present := s.peek(ctx, name)
		return present
	})
	if err == nil {
		return content, nil
	}
	return s.readAll(ctx, name, version)
}

// alsoJudged returns the changes that are not the work's own writing, and that a rule may forbid all the same.
func (s *Space) alsoJudged(ctx context.Context, files, ignored []host.Change) (changes []tool.Change) {
	if len(ignored) == 0 && !slices.ContainsFunc(files, func(c host.Change) bool { return c.Inherited }) {
		return nil
	}
	protects := Protected(ctx)
	protected := func(c host.Change) bool { return protects(string(c.Path)) || s.TouchesReadOnly(string(c.Path)) }
	for _, change := range files {
		if change.Inherited && protected(change) {
			changes = append(changes, ledger.ToTool(change))
		}
	}
	for _, change := range ignored {
		deleted := !change.After.Exists() && !change.Built && change.Class != host.Rebuildable
		if deleted || protected(change) {
			described := ledger.ToTool(change)
			described.Ignored = true
			changes = append(changes, described)
		}
	}
	return changes
}

// summarize names changed paths. While there are too many, it puts folders in the place of the deepest.
func summarize(changes []host.Change) []host.Path {
	var names []string
	depth := 0
	for _, change := range changes {
		names, depth = append(names, string(change.Path)), max(depth, strings.Count(string(change.Path), "/"))
	}
	for ; len(names) > maxIgnoredNames && depth > 0; depth-- {
		for i, name := range names {
			if strings.Count(name, "/") == depth {
				names[i] = path.Dir(name)
			}
		}
		slices.Sort(names)
		names = slices.Compact(names)
	}
	paths := make([]host.Path, len(names))
	for i, name := range names {
		paths[i] = host.Path(name)
	}
	return paths
}

func (s *Space) holdsKey(ctx context.Context, changes []host.Change) bool {
	return slices.ContainsFunc(s.Rules(ctx).Keys, func(key string) bool {
		return slices.ContainsFunc(changes, func(c host.Change) bool { return c.Content != nil && bytes.Contains(c.Content.After, []byte(key)) })
	})
}

// record puts findings on a session's account.
func record(account ledger.Ledger, token host.Token, f *Findings) error {
	other := f.other
	other.Token = token
	if len(f.files)+len(other.Ignored)+len(other.Git) == 0 {
		return nil
	}
	return errors.Join(account.Add(token, f.files, f.authored), account.AddOther(other))
}

// Names returns, for a person, the files that a record changed. All that it did in a repository goes by the name of
// that one's .git folder. Folders are named only if nothing else changed.
func Names(r host.Record) []string {
	var names, folders []string
	for _, change := range r.Changes {
		name := cmp.Or(host.GitFolderOf(string(change.Path)), string(change.Path))
		switch {
		case change.Class == host.Rebuildable:
		case change.OfFile(), change.Class == host.Unrecorded:
			names = append(names, name)
		default:
			folders = append(folders, name)
		}
	}
	for _, change := range r.Git {
		names = append(names, path.Join(string(change.Repo), ".git"))
	}
	if len(names) == 0 {
		names = folders
	}
	slices.Sort(names)
	return slices.Compact(names)
}
