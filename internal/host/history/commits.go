package history

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/textfile"
)

// This file asks git about commits and files. None of it decides anything.

// A commit is one line of a listing.
type commit struct {
	hash                string
	authored, committed time.Time
	// boundary marks an old commit that is the parent of a new one.
	boundary bool
}

// list runs rev-list on the commits that tips lead to and that none of the old ones does.
func (s *State) list(ctx context.Context, tips, old []string, options ...string) (commits []commit, err error) {
	if len(tips) == 0 {
		return nil, nil
	}
	args := append([]string{"rev-list", "--ignore-missing", "--format=%m %H %at %ct", "--stdin"}, options...)
	listing, err := git.Text(ctx, s.repository.Top, revisions(tips, old), args...)
	for line := range strings.Lines(listing) {
		var mark, hash string
		var authored, committed int64
		if _, err := fmt.Sscan(line, &mark, &hash, &authored, &committed); err == nil {
			commits = append(commits, commit{hash, time.Unix(authored, 0), time.Unix(committed, 0), mark == "-"})
		}
	}
	return commits, err
}

func revisions(tips, old []string) string {
	var lines strings.Builder
	for _, hash := range tips {
		lines.WriteString(hash + "\n")
	}
	for _, hash := range old {
		lines.WriteString("^" + hash + "\n")
	}
	return lines.String()
}

// tips returns every commit that the state names.
func (s *State) tips() map[string]bool {
	tips := map[string]bool{}
	for _, hash := range slices.Concat(slices.Collect(maps.Values(s.Refs)), s.stashes(), s.merging()) {
		if git.IsHash(hash) {
			tips[hash] = true
		}
	}
	return tips
}

// stashes returns the stash's commits, the oldest first.
func (s *State) stashes() []string { return firstHashes(string(s.Stash)) }

// merging returns the commits that a merge, rebase or cherry-pick under way is bringing in.
func (s *State) merging() (hashes []string) {
	for _, name := range []host.Path{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "MERGE_AUTOSTASH", "rebase-merge/autostash"} {
		hashes = append(hashes, firstHashes(string(s.Progress[name]))...)
	}
	return hashes
}

// fetched returns what the last git fetch brought.
func (s *State) fetched() []string {
	return firstHashes(string(textfile.ReadStart(filepath.Join(s.repository.Dir, "FETCH_HEAD"), host.MaxLoaded)))
}

// firstHashes returns the hash that starts each line.
func firstHashes(text string) (hashes []string) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 && git.IsHash(words[0]) {
			hashes = append(hashes, words[0])
		}
	}
	return hashes
}

// A file is a path's content in git. The zero file is none.
type file struct {
	hash string
	mode fs.FileMode
}

func fileOf(hash string, mode uint64) file {
	switch mode {
	case 0, git.SubmoduleMode, 0o40000:
		return file{}
	case 0o120000:
		return file{hash, fs.ModeSymlink | fs.ModePerm}
	}
	return file{hash, fs.FileMode(mode).Perm()}
}

// An edit is a change to one path in a commit or in the index.
type edit struct {
	name          string // from the top
	before, after file
}

// editsIn returns what each commit changes. For a merge, that is the files which differ from all of its parents.
// A line may also name a commit and the one to compare it with.
func (s *State) editsIn(ctx context.Context, commits []string) (edits []edit, err error) {
	if len(commits) == 0 {
		return nil, nil
	}
	raw, err := git.Text(ctx, s.repository.Top, revisions(commits, nil),
		"diff-tree", "--stdin", "-r", "-z", "-c", "--raw", "--root", "--no-commit-id", "--no-renames", "--no-abbrev")
	for fields := strings.Split(raw, "\x00"); len(fields) > 1; fields = fields[2:] {
		// An entry has a colon for each parent, then the modes and then the hashes of the parents and the result.
		words := strings.Fields(strings.TrimLeft(fields[0], ":"))
		parents := strings.Count(fields[0], ":")
		if parents == 0 || len(words) < 2*parents+2 {
			return nil, fmt.Errorf("git diff-tree printed %q", fields[0])
		}
		side := func(i int) file {
			mode, _ := strconv.ParseUint(words[i], 8, 32) // git prints it in octal
			return fileOf(words[parents+1+i], mode)
		}
		edits = append(edits, edit{name: fields[1], before: side(0), after: side(parents)})
	}
	return edits, err
}

// An object is git's answer about a name such as HEAD:go.mod. Its hash is empty if there is no such file.
type object struct {
	hash string
	size int64
}

// lookUp asks about many names at once.
func (s *State) lookUp(ctx context.Context, names []string) (map[string]object, error) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.ContainsAny(name, "\r\n") })
	objects := map[string]object{}
	if len(names) == 0 {
		return objects, nil
	}
	answers, err := git.Text(ctx, s.repository.Top, revisions(names, nil), "cat-file", "--batch-check")
	for i, answer := range strings.Split(answers, "\n") {
		var found object
		if _, err := fmt.Sscanf(answer, "%s blob %d", &found.hash, &found.size); err == nil && i < len(names) && git.IsHash(found.hash) {
			objects[names[i]] = found
		}
	}
	return objects, err
}

// load returns the content of blobs, as far as there is room.
func (s *State) load(ctx context.Context, hashes []string) (map[string][]byte, error) {
	const mostBytes = 256 << 20
	objects, err := s.lookUp(ctx, hashes)
	if err != nil {
		return nil, err
	}
	var wanted []object
	var names []string
	room := int64(mostBytes)
	for _, hash := range slices.Sorted(maps.Keys(objects)) {
		if o := objects[hash]; o.size <= min(room, host.MaxLoaded) {
			wanted, names, room = append(wanted, o), append(names, hash), room-o.size
		}
	}
	contents := map[string][]byte{}
	if len(wanted) == 0 {
		return contents, nil
	}
	output, err := git.Run(ctx, s.repository.Top, host.Git{Args: []string{"cat-file", "--batch"}, Input: []byte(revisions(names, nil))})
	rest := output.Data
	for _, o := range wanted {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
		if int64(len(rest)) <= o.size {
			break
		}
		contents[o.hash], rest = rest[:o.size:o.size], rest[o.size+1:]
	}
	return contents, err
}
