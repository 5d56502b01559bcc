package work

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/grep"
	"github.com/architect-sdk/architect/internal/host"
)

// Look is the host's, as the session in ctx sees the workspace.
func (s *Space) Look(ctx context.Context, query host.Look) ([]host.Entry, error) {
	overlay, err := s.overlay(ctx)
	if err != nil {
		return nil, err
	}
	query.Gone = overlay.paths
	entries, err := s.host.Look(ctx, s.Rules(ctx), query)
	for i := range entries {
		overlay.cover(&entries[i], query.Want)
	}
	return entries, err
}

// LookAt is [Space.Look] for one name, whose own fault is the error.
func (s *Space) LookAt(ctx context.Context, name string, query host.Look) (host.Entry, error) {
	query.Names = []string{name}
	entries, err := s.Look(ctx, query)
	if err != nil {
		return host.Entry{}, err
	}
	return entries[0], entries[0].Err
}

// Resolve returns the path that name leads to.
func (s *Space) Resolve(ctx context.Context, name string) (string, error) {
	entry, err := s.LookAt(ctx, name, host.Look{})
	return entry.Path, err
}

// ReadFile returns the content of a file.
func (s *Space) ReadFile(ctx context.Context, name string) ([]byte, error) {
	entry, err := s.LookAt(ctx, name, host.Look{Want: host.WantData})
	switch {
	case err != nil:
		return nil, err
	case !entry.Exists:
		return nil, host.Explain(name, fs.ErrNotExist)
	case entry.Stamp.Mode.IsDir():
		return nil, fmt.Errorf("%s is a folder, not a file", name)
	case entry.DataErr != nil:
		return nil, host.Explain(name, entry.DataErr)
	}
	return bytes.Clone(entry.Data), nil
}

// Walk visits what searches cover in a resolved folder, in order. It goes into a folder if visit returns true for it.
// Cut says that there were too many names to list them all.
func (s *Space) Walk(ctx context.Context, query host.TreeQuery, visit func(name string, n *host.Node) bool) (cut bool, err error) {
	overlay, err := s.overlay(ctx)
	if err != nil {
		return false, err
	}
	dir, tree := cmp.Or(query.Dir, "."), &host.Tree{}
	if overlay.at(dir) == nil {
		if tree, err = s.host.Tree(ctx, s.Rules(ctx), query); err != nil {
			return false, err
		}
	}
	if tree.Root.Is(host.Unreadable) {
		return false, host.Explain(dir, fs.ErrPermission)
	}
	rules := restrictionsIn(ctx)
	overlay.folder(dir, tree.Root.Folder).Walk(dir, func(name string, n *host.Node) bool {
		return n.Searched() && !rules.hides(name) && visit(name, n) && !query.Shallow
	})
	return tree.Cut, nil
}

// Search is the host's, without hidden files and with a dry run's.
func (s *Space) Search(ctx context.Context, query host.Search) iter.Seq2[host.Found, error] {
	return func(yield func(host.Found, error) bool) {
		overlay, err := s.overlay(ctx)
		var own []host.Found
		if err == nil {
			own, err = overlay.search(ctx, query)
		}
		if err != nil {
			yield(host.Found{}, err)
			return
		}
		anyOwn := len(own) > 0
		pass := func(found host.Found) bool { return found.Path != "" && s.Hidden(ctx, found.Path) || yield(found, nil) }
		if overlay.at(query.Path) == nil {
			for found, err := range s.host.Search(ctx, s.Rules(ctx), query) {
				if err != nil {
					yield(found, err)
					return
				}
				if found.Path == "" && anyOwn || overlay.at(found.Path) != nil {
					continue
				}
				for ; len(own) > 0 && searchOrder(own[0].Path, found.Path) < 0; own = own[1:] {
					if !pass(own[0]) {
						return
					}
				}
				if !pass(found) {
					return
				}
			}
		}
		_ = slices.ContainsFunc(own, func(found host.Found) bool { return !pass(found) })
	}
}

// search looks in the overlay's own files.
func (o overlay) search(ctx context.Context, query host.Search) (all []host.Found, err error) {
	if len(o.paths) == 0 {
		return nil, nil
	}
	pattern, patternErr := grep.Compile(query.Pattern)
	wanted, globErr := globs.Filter(query.Path, query.Take, query.Leave)
	if err := cmp.Or(patternErr, globErr); err != nil {
		return nil, err
	}
	scanner := &grep.Scanner{Pattern: pattern, Context: query.Around}
	for _, name := range o.paths {
		file := o.files[name]
		if file.Exists && file.Mode.IsRegular() && host.Within(name, query.Path) && (name == query.Path || wanted(name)) {
			lines, _ := scanner.Scan(ctx, bytes.NewReader(file.Data), query.Limit) // a binary file has no lines
			all = append(all, host.Found{Path: name, Lines: lines})
		}
	}
	slices.SortFunc(all, func(a, b host.Found) int { return searchOrder(a.Path, b.Path) })
	return all, nil
}

// searchOrder puts a folder's files before those of its folders, as a host's search does.
func searchOrder(a, b string) int {
	folders := func(name string) []string { return strings.Split(path.Dir("/"+name), "/") }
	return cmp.Or(slices.Compare(folders(a), folders(b)), strings.Compare(a, b))
}
