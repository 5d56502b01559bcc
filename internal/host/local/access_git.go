package local

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/host/sandbox"
	"github.com/architect-sdk/architect/internal/secretfile"
	"github.com/architect-sdk/architect/internal/textfile"
)

// addRepository adds what git needs outside the workspace, in a linked worktree, a submodule or a monorepo's subfolder.
func (s *surveyor) addRepository() {
	found, ok := git.Find(s.host.root.Dir)
	if !ok {
		return
	}
	s.Git, s.repository, s.index = found.Dir, found, s.host.scanner.Indexes.Of(found)
	if _, ok := s.host.project(); !ok {
		return
	}
	s.Top = found.Top
	s.protectHooksFolder()
	if found.Common != s.abs(".git") {
		s.Writable = append(s.Writable, found.Common)
		s.protectControls(found.Common)
	}
}

// protectCheckout protects the repository of a folder that has a .git, wherever in the workspace that leads.
func (s *surveyor) protectCheckout(top string) {
	s.protectControls(s.abs(path.Join(top, ".git")))
	found, ok := git.At(s.abs(top))
	name, inside := s.host.relative(found.Common)
	isSeparate := ok && inside && !slices.Contains(strings.Split(name, "/"), ".git")
	if isSeparate && !slices.Contains(s.ReadOnly, filepath.Join(found.Common, "config")) {
		s.protectControls(found.Common)
	}
}

// protectHooksFolder keeps read-only the folder that core.hooksPath names, as Husky sets it. A tracked one stays
// writable: git must be able to check it out, and a change to it shows in the diff.
func (s *surveyor) protectHooksFolder() {
	folder := s.repository.Config().Value("core.hookspath")
	if folder == "" {
		return
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(s.Top, folder)
	}
	name, inside := s.host.relative(disk.RealPath(folder))
	if inside && name != "." && !s.index.Tracks(s.inRepository(name)) {
		s.protect(name)
		if !slices.Contains(s.GitHooks, s.abs(name)) && !host.WithinAny(name, slices.Concat(s.byRule, s.limits.ReadOnly)) {
			s.GitHooks = append(s.GitHooks, s.abs(name))
		}
	}
}

// protectControls finds, in a .git file or folder, what decides which programs git runs later outside any sandbox.
// Those that exist become read-only, and the others must not appear.
func (s *surveyor) protectControls(dir string) {
	info, err := os.Lstat(dir)
	if err == nil && info.Mode().IsRegular() {
		s.ReadOnly = append(s.ReadOnly, dir)
	}
	if err != nil || !info.IsDir() {
		return
	}
	s.protectOrForbid(dir, "config", "config.worktree", "hooks", "commondir")
	s.protectSubmodules(dir)
	s.addBorrowed(dir)
	for _, worktree := range (git.Repository{Common: dir}).Worktrees()[1:] {
		if string(worktree) == s.repository.Dir {
			s.protectOrForbid(string(worktree), "config.worktree", "commondir", "gitdir")
			s.protectSubmodules(string(worktree))
		} else if !s.isScratch(worktree) {
			s.ReadOnly = append(s.ReadOnly, string(worktree))
		}
	}
}

// isScratch reports a worktree in the commands' temporary folder. In a machine of their own, that is the real /tmp.
func (s *surveyor) isScratch(worktree git.Worktree) bool {
	return worktree.Scratch() || s.host.temp != "" && host.Within(worktree.Top(), s.host.temp)
}

func (s *surveyor) protectOrForbid(dir string, names ...string) {
	for _, name := range names {
		name = filepath.Join(dir, name)
		info, err := os.Lstat(name)
		switch {
		case err != nil:
			s.Absent = append(s.Absent, name)
		case info.Mode()&fs.ModeSymlink != 0:
			continue
		default:
			s.ReadOnly = append(s.ReadOnly, name)
		}
		switch base := filepath.Base(name); {
		case base == "hooks" && (err != nil || info.IsDir()):
			s.GitHooks = append(s.GitHooks, name)
		case strings.HasPrefix(base, "config") && err == nil && info.Mode().IsRegular():
			s.GitConfigs = append(s.GitConfigs, name)
		}
	}
}

func (s *surveyor) protectSubmodules(dir string) {
	for _, module := range sandbox.Submodules(dir) {
		s.protectControls(module)
	}
}

// addBorrowed shows the objects that a repository borrows from another, as after git clone --reference.
// No command can change which those are.
func (s *surveyor) addBorrowed(dir string) {
	s.protectOrForbid(dir, "objects/info/alternates")
	isProjects := s.Top != "" && (dir == s.repository.Common || strings.HasPrefix(dir, s.repository.Common+"/modules/"))
	if !isProjects { // a command may have made a nested repository, with any list
		return
	}
	for _, objects := range (git.Repository{Common: dir}).Borrowed() {
		if _, inside := s.host.relative(objects); !inside && filepath.Base(objects) == "objects" {
			s.Readable = append(s.Readable, objects)
		}
	}
}

// unhideCommitted moves to Committed the files that the repository's history shows anyway, and that tests often need.
func (s *surveyor) unhideCommitted() {
	if s.Top == "" || len(s.limits.Commits) == 0 {
		return
	}
	s.Hidden = slices.DeleteFunc(s.Hidden, func(entry host.HiddenPath) bool {
		onlyByName := entry.Secret && !secretfile.InPath(path.Dir(entry.Path)) && !host.WithinAny(entry.Path, s.byRule)
		if !entry.Tracked || !onlyByName || entry.Real != s.abs(entry.Path) || !s.wasCommitted(entry) {
			return false
		}
		s.Committed = append(s.Committed, entry)
		return true
	})
}

// wasCommitted reports whether the history of the session's first commits has the file as it is now.
func (s *surveyor) wasCommitted(entry host.HiddenPath) bool {
	const maxSize = 1 << 20
	content := textfile.ReadStart(entry.Real, maxSize)
	if len(content) == maxSize || !s.limits.CommittedKeys && mayBePrivateKey(entry.Path, content) {
		return false
	}
	commits, name := strings.Join(s.limits.Commits, "\n")+"\n", s.inRepository(entry.Path)
	key := host.BlobHash(append([]byte(commits+name+"\x00"), content...))
	s.host.mu.Lock()
	found, known := s.host.committed[key]
	s.host.mu.Unlock()
	if known {
		return found
	}
	// If git fails, the file stays hidden.
	lists := func(input string, args ...string) bool {
		objects, _ := git.Text(s.ctx, s.Top, input, args...)
		return slices.ContainsFunc(strings.Split(objects, "\n"), func(line string) bool {
			hash, _, _ := strings.Cut(line, " ")
			return strings.HasSuffix(line, " "+name) && git.IsBlob(hash, content)
		})
	}
	found = lists(commits, "rev-list", "--objects", "--no-walk", "--stdin", "--", ":(literal)"+name) ||
		lists(commits, "rev-list", "--objects", "--stdin", "--", ":(literal)"+name)
	if s.ctx.Err() == nil {
		s.host.mu.Lock()
		defer s.host.mu.Unlock()
		s.host.committed[key] = found
	}
	return found
}

// mayBePrivateKey is false only for files of settings and for certificates.
func mayBePrivateKey(name string, content []byte) bool {
	text, settings := textfile.ToUTF8(content), secretfile.HoldsSettings(path.Base(name)) || strings.HasSuffix(name, "netrc")
	return bytes.Contains(text, []byte("PRIVATE KEY")) || !settings && !bytes.Contains(text, []byte("CERTIFICATE-----"))
}

// tips returns the commits that HEAD and the newest branches point to.
func (h *Host) tips(ctx context.Context) []string {
	const most = 50 // to keep a session small in a repository with very many branches
	repository, ok := h.project()
	if !ok {
		return nil
	}
	// If git fails there are none, and every secret file stays hidden.
	listing, _ := git.Text(ctx, repository.Top, "", "rev-list", "--no-walk", "--ignore-missing", "HEAD", "--branches", "--remotes", "--")
	commits := strings.Fields(listing)
	if len(commits) <= most {
		return commits
	}
	head, _ := git.Text(ctx, repository.Top, "", "rev-parse", "--verify", "--quiet", "HEAD")
	return append(commits[:most], strings.Fields(head)...)
}
