// Package git is the one place that knows git. It finds a repository, reads its settings, ignore rules, index and
// objects from the files, and runs the git program in a way that starts nothing else.
package git

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/textfile"
)

// A Repository is where git keeps the data of one checkout. All of its paths are absolute.
type Repository struct {
	// Top is the checkout's top folder.
	Top string
	// Dir holds the index and HEAD, and Common the objects, branches and settings. They differ in a linked worktree.
	Dir, Common string
}

// Find returns the repository whose checkout holds dir.
func Find(dir string) (Repository, bool) {
	for {
		r, ok := At(dir)
		if ok || filepath.Dir(dir) == dir {
			return r, ok
		}
		dir = filepath.Dir(dir)
	}
}

// At returns the repository whose top folder is dir.
func At(dir string) (Repository, bool) {
	r := Repository{Top: dir, Dir: filepath.Join(dir, ".git")}
	if target, ok := strings.CutPrefix(textfile.FirstLine(r.Dir), "gitdir: "); ok { // a worktree or a submodule
		r.Dir = pathFrom(dir, target)
	}
	if _, err := os.Lstat(filepath.Join(r.Dir, "HEAD")); err != nil {
		return Repository{}, false
	}
	r.Common = r.Dir
	if common := textfile.FirstLine(filepath.Join(r.Dir, "commondir")); common != "" {
		r.Common = pathFrom(r.Dir, common)
	}
	return r, true
}

// Project is [Find], but passes over a repository that only happens to lie above dir: one of dotfiles in the home
// folder, one at the top of the disk, or one in a folder such as /tmp, where another user could have left it.
func Project(dir string) (Repository, bool) {
	r, ok := Find(dir)
	if !ok || r.Top == dir {
		return r, ok
	}
	home, _ := os.UserHomeDir()
	info, err := os.Stat(r.Top)
	if err != nil || info.Mode()&os.ModeSticky != 0 || disk.SameFolder(r.Top, home) || r.Top == filepath.Dir(r.Top) {
		return Repository{}, false
	}
	return r, true
}

// pathFrom resolves a path that a file in dir names.
func pathFrom(dir, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	return disk.RealPath(name)
}

// Prefix returns the path from the top to dir with a final slash, or "" for the top itself.
func (r Repository) Prefix(dir string) string {
	rel, err := filepath.Rel(r.Top, dir)
	if err != nil || rel == "." {
		return ""
	}
	return filepath.ToSlash(rel) + "/"
}

// Genuine reports whether the repository's folders belong to this checkout. A command can write a .git file that
// points anywhere, so a folder elsewhere counts only if it names the checkout too.
func (r Repository) Genuine() bool {
	if info, err := os.Lstat(filepath.Join(r.Top, ".git")); err == nil && info.IsDir() {
		return r.Common == r.Dir
	}
	if r.Common != r.Dir {
		return Worktree(r.Dir).Top() == r.Top && filepath.Dir(r.Dir) == filepath.Join(r.Common, "worktrees")
	}
	top := r.Config().Value("core.worktree")
	if top != "" {
		return pathFrom(r.Dir, top) == r.Top
	}
	return r.indexesCheckout()
}

// indexesCheckout is the evidence for a folder from git init --separate-git-dir, which does not name its checkout.
// git notes the inode of each file that it adds, and a command cannot choose one. A repository with no index or
// commit has nothing to show, and so needs none.
func (r Repository) indexesCheckout() bool {
	const inodeOffset, enough = 20, 200
	if filepath.Base(r.Dir) == ".git" || r.Config().IsOn("core.bare") {
		return false
	}
	index, err := r.ReadIndex()
	if err != nil {
		return false
	}
	if len(index.Entries) == 0 {
		objects, _ := os.ReadDir(filepath.Join(r.Dir, "objects"))
		packs, _ := os.ReadDir(filepath.Join(r.Dir, "objects", "pack"))
		return len(objects) <= len([]string{"info", "pack"}) && len(packs) == 0
	}
	for i := 0; i < len(index.Entries); i += 1 + len(index.Entries)/enough {
		entry := index.Entries[i]
		stamp, err := files.StampAt(filepath.Join(r.Top, entry.Path))
		if err == nil && len(entry.stat) == statSize && binary.BigEndian.Uint32([]byte(entry.stat[inodeOffset:])) == uint32(stamp.Inode) {
			return true
		}
	}
	return false
}

// Borrowed lists the object folders of other repositories that this one reads.
func (r Repository) Borrowed() (folders []string) {
	const deepest = 5 // as in git
	level := []string{filepath.Join(r.Common, "objects")}
	for range deepest {
		var next []string
		for _, objects := range level {
			for line := range strings.Lines(string(textfile.ReadStart(filepath.Join(objects, "info", "alternates"), 1<<16))) {
				if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
					next = append(next, pathFrom(objects, line))
				}
			}
		}
		folders, level = append(folders, next...), next
	}
	return folders
}

// Branch returns the name of the branch that is checked out, or "".
func (r Repository) Branch() string {
	branch, ok := strings.CutPrefix(Worktree(r.Dir).Head(), "ref: refs/heads/")
	if !ok || branch == ".invalid" { // a repository with reftables keeps HEAD elsewhere
		return ""
	}
	return branch
}

// Head returns what is checked out. It starts git only if the branch has no file of its own.
func (r Repository) Head(ctx context.Context) host.Head {
	head := host.Head{Branch: r.Branch(), Commit: Worktree(r.Dir).Head()}
	if head.Branch != "" {
		head.Commit = textfile.FirstLine(filepath.Join(r.Common, "refs", "heads", head.Branch))
	}
	if IsHash(head.Commit) {
		return head
	}
	// These fail before the first commit, and for a detached HEAD.
	head.Commit, _ = Text(ctx, r.Top, "", "rev-parse", "--quiet", "--verify", "HEAD")
	if head.Branch == "" {
		head.Branch, _ = Text(ctx, r.Top, "", "symbolic-ref", "--quiet", "--short", "HEAD")
	}
	return head
}

// UnderWay returns the command that git has stopped in the middle of, such as "rebase", or "".
func (r Repository) UnderWay(ctx context.Context) string {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(r.Dir, name))
		return err == nil
	}
	hasRef := func(name string) bool {
		if !has("reftable") {
			return has(name)
		}
		_, err := Text(ctx, r.Top, "", "rev-parse", "--quiet", "--verify", name)
		return err == nil
	}
	// Between two commits of a series, only its list of steps is left.
	nextStep := textfile.FirstLine(filepath.Join(r.Dir, "sequencer", "todo"))
	switch {
	case has("rebase-apply/applying"):
		return "am"
	case has("rebase-apply"), has("rebase-merge"):
		return "rebase"
	case has("MERGE_HEAD"):
		return "merge"
	case strings.HasPrefix(nextStep, "pick "), hasRef("CHERRY_PICK_HEAD"):
		return "cherry-pick"
	case strings.HasPrefix(nextStep, "revert "), hasRef("REVERT_HEAD"):
		return "revert"
	case has("BISECT_LOG"):
		return "bisect"
	}
	return ""
}

// IsHash reports whether text is the full name of an object.
func IsHash(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// A Worktree is the folder in which git keeps one checkout's own state.
type Worktree string

// Worktrees lists all of the repository's checkouts, this one too.
func (r Repository) Worktrees() []Worktree {
	all := []Worktree{Worktree(r.Common)}
	entries, _ := os.ReadDir(filepath.Join(r.Common, "worktrees")) // most repositories have none
	for _, entry := range entries {
		if entry.IsDir() {
			all = append(all, Worktree(filepath.Join(r.Common, "worktrees", entry.Name())))
		}
	}
	return all
}

// Head returns what its HEAD file says.
func (w Worktree) Head() string { return textfile.FirstLine(filepath.Join(string(w), "HEAD")) }

// Top returns the top folder of a linked worktree, or "" for the main one.
func (w Worktree) Top() string {
	link := textfile.FirstLine(filepath.Join(string(w), "gitdir"))
	if link == "" {
		return ""
	}
	return pathFrom(string(w), filepath.Dir(link))
}

// ScratchPrefix starts the name of each folder that a sandbox keeps in the system's temporary one, for as long as a run.
const ScratchPrefix = "architect-run-"

// Scratch reports whether the checkout is in a sandbox's own temporary folder, where nothing outside uses it.
func (w Worktree) Scratch() bool {
	link := textfile.FirstLine(filepath.Join(string(w), "gitdir"))
	if strings.HasPrefix(link, filepath.Join(disk.RealPath(os.TempDir()), ScratchPrefix)) {
		return true
	}
	_, err := os.Lstat(link) // a sandbox that can mount shows its folder as /tmp
	return strings.HasPrefix(link, "/tmp/") && os.IsNotExist(err)
}

// PackedRefs returns the refs that a repository's folder keeps in one file. A loose ref of the same name is newer.
func PackedRefs(dir string) map[host.Path]string {
	list := PackedList(dir)
	refs := make(map[host.Path]string, strings.Count(list, "\n"))
	for line := range strings.Lines(list) {
		if hash, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok && hash != "#" {
			refs[host.Path(name)] = hash
		}
	}
	return refs
}

// PackedList returns the text that [PackedRefs] reads.
func PackedList(dir string) string {
	return string(textfile.ReadStart(filepath.Join(dir, "packed-refs"), 1<<30))
}

// HashSize returns the length in bytes of the repository's hashes.
func (r Repository) HashSize() int {
	if strings.EqualFold(r.Config().Value("extensions.objectformat"), "sha256") {
		return sha256.Size
	}
	return sha1.Size
}

// IsBlob reports whether hash names content, or names it as it was before git converted its line ends.
func IsBlob(hash string, content []byte) bool {
	names := func(content []byte) bool {
		if len(hash) == hex.EncodedLen(sha1.Size) {
			return hash == host.BlobHash(content)
		}
		return hash == fmt.Sprintf("%x", sha256.Sum256(append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)))
	}
	crlf := []byte("\r\n")
	return names(content) || bytes.Contains(content, crlf) && names(bytes.ReplaceAll(content, crlf, []byte("\n")))
}
