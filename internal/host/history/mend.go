package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
)

// This file mends git's own files after work has edited them as if they were text, as grep -rl | xargs sed -i does.
// Until then git refuses to run, so nothing could be compared or taken back.

const (
	packedRefs = "packed-refs"
	longestRef = 4096 // bytes
)

// brokenRefs lists the files of refs that git cannot read.
func (s *State) brokenRefs() (broken []host.Path) {
	if isBrokenRef(s.repository.Dir, "HEAD") {
		broken = append(broken, "HEAD")
	}
	if refs := s.common.At("refs"); refs != nil && s.common.Find("reftable") == nil {
		refs.Folder.Walk("refs", func(name string, n *host.Node) bool {
			isSuspect := !n.IsDir() && isRefName(name) && !isRefValue(name, n.Version.Hash)
			if isSuspect && isBrokenRef(s.repository.Common, name) {
				broken = append(broken, host.Path(name))
			}
			return true
		})
	}
	if list := git.PackedList(s.repository.Common); soundLines(list) != list {
		broken = append(broken, packedRefs)
	}
	return broken
}

// isBrokenRef reads a ref's file. One that has gone is not broken, as a git gc may be packing the refs just now.
// Nor is a link, which is the old form of a ref that names another.
func isBrokenRef(dir, name string) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	if _, err := root.Readlink(name); err == nil {
		return false
	}
	file, _, err := files.OpenRegular(root, name)
	if err != nil {
		return false
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, longestRef))
	return err == nil && !isRefValue(name, string(content))
}

// isRefValue is as lenient as git, which takes a hash in capitals and passes over what follows it.
func isRefValue(name, value string) bool {
	target, isSymbolic := strings.CutPrefix(value, "ref:")
	words := strings.Fields(target)
	switch {
	case len(words) == 0:
		return false
	case isSymbolic:
		return name != "HEAD" || strings.HasPrefix(words[0], "refs/")
	}
	return git.IsHash(strings.ToLower(words[0]))
}

// isRefName is false for a file that git passes over, such as a lock or a .DS_Store.
func isRefName(name string) bool {
	return !strings.HasSuffix(name, ".lock") && !strings.Contains(name, "/.")
}

// soundLines returns a list of packed refs without the lines that git cannot read.
func soundLines(list string) string {
	var sound strings.Builder
	afterRef := false
	for line := range strings.Lines(list) {
		isHeader := sound.Len() == 0 && strings.HasPrefix(line, "# pack-refs with:")
		isRef := isPackedRef(line)
		if isHeader || isRef || afterRef && isTagsTarget(line) {
			sound.WriteString(line)
		}
		afterRef = isRef
	}
	return sound.String()
}

func isPackedRef(line string) bool {
	hash, name, _ := strings.Cut(line, " ")
	return git.IsHash(hash) && strings.HasPrefix(name, "refs/") && strings.HasSuffix(name, "\n") && !strings.ContainsAny(name, " \r")
}

func isTagsTarget(line string) bool {
	hash, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "^")
	return ok && git.IsHash(hash)
}

// Mend gives the files that git could read before, and no longer can, their earlier meaning. It returns their names.
func Mend(before, after []*State) (mended []string, err error) {
	for _, now := range after {
		was := Find(before, now.Repo)
		if was == nil {
			continue
		}
		for _, name := range now.brokenSince(was) {
			mended = append(mended, host.Join(string(now.Repo), ".git/"+string(name)))
			err = errors.Join(err, now.mend(name, was))
		}
	}
	return mended, err
}

func (s *State) brokenSince(was *State) []host.Path {
	broken := slices.DeleteFunc(slices.Clone(s.Broken), func(name host.Path) bool { return slices.Contains(was.Broken, name) })
	if s.Index != was.Index && !s.Index.IsSound() && was.Index.IsSound() {
		broken = append(broken, "index")
	}
	return broken
}

func (s *State) mend(name host.Path, was *State) error {
	dir, content := s.repository.Common, was.Refs[name]+"\n"
	switch name {
	case "index":
		dir, content = s.repository.Dir, string(was.Index.Encode(s.repository.HashSize()))
	case "HEAD":
		dir = s.repository.Dir
	case packedRefs: // the refs of the other lines now count as deleted, and so a revert makes them again
		content = soundLines(git.PackedList(s.repository.Common))
	case stashRef:
		if stashes := was.stashes(); len(stashes) > 0 {
			content = stashes[len(stashes)-1] + "\n"
		}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	file := filepath.FromSlash(string(name))
	if err := root.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) { // it may be a link to another file
		return err
	}
	if strings.TrimSpace(content) == "" {
		return nil
	}
	return root.WriteFile(file, []byte(content), 0o666)
}

// ErrRuined means that objects were written over inside their files. The journal shares those files, so it has no other copy.
var ErrRuined = errors.New("the command has overwritten git's objects, and they cannot be brought back: run git fsck")

// CheckObjects returns [ErrRuined] if git can no longer read the commit at which a repository was.
func CheckObjects(ctx context.Context, before, after []*State) error {
	for _, now := range after {
		was := Find(before, now.Repo)
		if was == nil || !git.IsHash(was.Head()) {
			continue
		}
		if _, err := git.Text(ctx, now.repository.Top, "", "cat-file", "-e", was.Head()+"^{tree}"); err != nil {
			return fmt.Errorf("%w (%w)", ErrRuined, err)
		}
	}
	return nil
}
