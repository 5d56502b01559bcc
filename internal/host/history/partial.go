package history

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
)

// A partial clone names files that it has never fetched, and git may fetch nothing here. Asked about such a file,
// cat-file fails, or does not tell its hash. This file has the questions that need no content.

// isPartial also reports a fork of a partial clone, which borrows its objects.
func (s *State) isPartial() bool {
	isPromised := func(pack os.DirEntry) bool { return strings.HasSuffix(pack.Name(), ".promisor") }
	for _, objects := range append(s.repository.Borrowed(), filepath.Join(s.repository.Common, "objects")) {
		packs, _ := os.ReadDir(filepath.Join(objects, "pack")) // a new repository has none
		if slices.ContainsFunc(packs, isPromised) {
			return true
		}
	}
	return false
}

// onUnfetched returns the option with which git lists a commit's objects, less the files that were never fetched.
// A new commit names such a file too, if it replaces the one that brought it.
func (s *State) onUnfetched() string {
	if s.isPartial() {
		return "--missing=allow-promisor"
	}
	return "--missing=error"
}

// lookUpInTrees is lookUp for some paths in each of some commits. It gives no sizes.
func (s *State) lookUpInTrees(ctx context.Context, commits []string, names map[string]bool) (map[string]object, error) {
	const mostNamed = 100 // more may not fit a command line, so the whole tree is listed
	objects := map[string]object{}
	if len(names) == 0 {
		return objects, nil
	}
	for _, commit := range commits {
		args := []string{"ls-tree", "-r", "-z", commit, "--"}
		if len(names) <= mostNamed {
			args = slices.AppendSeq(args, maps.Keys(names))
		}
		// It fails for a commit that is not here, such as a stash's third parent, and that one has no files.
		listing, _ := git.Run(ctx, s.repository.Top, host.Git{Args: args, Env: []string{"GIT_LITERAL_PATHSPECS=1"}})
		for entry := range strings.SplitSeq(string(listing.Data), "\x00") {
			facts, name, _ := strings.Cut(entry, "\t")
			if _, hash, isFile := strings.Cut(facts, " blob "); isFile && names[name] {
				objects[commit+":"+name] = object{hash: hash}
			}
		}
	}
	return objects, ctx.Err()
}

// unfetched returns those of some blobs that a partial clone lacks.
func (s *State) unfetched(ctx context.Context, hashes []string) (map[string]bool, error) {
	if len(hashes) == 0 || !s.isPartial() {
		return nil, nil
	}
	present, err := git.Text(ctx, s.repository.Top, revisions(hashes, nil),
		"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
	lacking := map[string]bool{}
	for _, hash := range hashes {
		lacking[hash] = true
	}
	for hash := range strings.FieldsSeq(present) {
		delete(lacking, hash)
	}
	return lacking, err
}
