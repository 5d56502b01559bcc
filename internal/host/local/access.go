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
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/secretfile"
	"github.com/architect-sdk/architect/internal/textfile"
)

// A surveyor turns a tree, and the controller's decisions about it, into what a sandbox must do.
type surveyor struct {
	host.Access
	ctx    context.Context
	host   *Host
	tree   *host.Tree
	limits host.Limits
	// byRule holds the paths that are hidden whatever their names.
	byRule     []string
	repository git.Repository // the zero value if there is none
	index      *git.Index

	// onlySecrets leaves out the repositories.
	onlySecrets bool
	// copies holds the files that are still as they were copied from a template, with their stamps if those are settled.
	copies map[string]host.Stamp
	// checkouts holds the folders that have a .git.
	checkouts []string
}

// Access implements [host.Runner].
func (h *Host) Access(ctx context.Context, rules host.Rules, limits host.Limits) (*host.Access, error) {
	tree, err := h.viewFor(ctx, rules)
	if err != nil {
		return nil, err
	}
	s := &surveyor{ctx: ctx, host: h, tree: tree, limits: limits, byRule: slices.Concat(rules.Private, limits.Hidden)}
	s.addRepository()
	for _, name := range s.byRule {
		s.hide(name)
	}
	tree.Root.Folder.Walk(".", s.visit)
	for i := range tree.Beside {
		s.addBeside(&tree.Beside[i])
	}
	s.unhideCommitted()
	for _, name := range limits.ReadOnly {
		s.protect(name)
	}
	if h.forked != nil {
		s.Origin = h.forked.origin
		s.Readable = append(s.Readable, h.forked.borrowed...)
	}
	h.secrets.learn(&s.Access, h.publicIn(tree.Root.Folder))
	h.lookout.begin(s, tree.Root.Folder, rules.Private, true)
	s.Env = h.environment(rules, nil)
	return &s.Access, ctx.Err()
}

func (s *surveyor) abs(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return s.host.root.Abs(name)
}

// inRepository turns a path from the workspace into one from the top of the repository.
func (s *surveyor) inRepository(name string) string {
	return path.Join(s.repository.Prefix(s.host.root.Dir), name)
}

// visit looks for secret files and repositories, in the folders that the scan says have any.
func (s *surveyor) visit(name string, n *host.Node) bool {
	if n.Is(host.Secret) && strings.EqualFold(path.Base(name), ".git") { // the disk may ignore letter case
		s.checkouts = append(s.checkouts, path.Dir(name))
	}
	holdsMore := n.Folder != nil && n.Folder.Notable && !n.Is(host.Closed)
	switch {
	case !holdsMore && !n.Is(host.Secret|host.Unreadable), host.WithinAny(name, s.byRule):
		return false
	case path.Base(name) == ".git":
		if !s.onlySecrets {
			s.protectCheckout(path.Dir(name))
		}
		return false
	case n.Is(host.Unreadable): // a command could give the permission back, and read what was not listed
		s.Hidden = append(s.Hidden, host.HiddenPath{Path: name + "/.", Real: s.abs(name), Dir: true})
		return false
	case n.Is(host.Secret) && n.Stamp.Mode.IsRegular() && s.isTemplateCopy(name):
		s.noteCopy(name)
		return false
	case n.Is(host.Secret) && !s.harmless(name):
		s.hide(name)
		return false
	case n.Is(host.Secret) && !n.IsDir() && secretfile.Match(n.Name):
		s.Fixtures = append(s.Fixtures, host.HiddenPath{Path: name, Real: s.abs(name), Secret: true, Tracked: s.index.Tracks(s.inRepository(name))})
	}
	return holdsMore
}

// harmless reports a name that only looks secret, and that tests need: a fixture, or a Python environment called .env.
func (s *surveyor) harmless(name string) bool {
	if host.WithinAny(name, s.limits.ReadOnly) {
		return false
	}
	for dir := name; dir != "." && dir != ".."; dir = path.Dir(dir) {
		switch base := path.Base(dir); {
		case base == "testdata", base == "fixtures", base == "__fixtures__":
			return true
		case path.Ext(base) == ".env":
			if _, err := os.Stat(s.abs(dir + "/pyvenv.cfg")); err == nil {
				return true
			}
		}
	}
	return false
}

// isTemplateCopy reports a file such as .env that is still as it was copied from .env.example, and so holds no secret.
func (s *surveyor) isTemplateCopy(name string) bool {
	dir := path.Dir(name)
	if !secretfile.HoldsSettings(path.Base(name)) || secretfile.InPath(dir) || host.WithinAny(name, s.limits.ReadOnly) {
		return false
	}
	beside, _ := list(s.host.root, dir) // a folder beside the workspace cannot be listed, and its files stay hidden
	return slices.ContainsFunc(beside, func(n host.Node) bool {
		template := host.Join(dir, n.Name)
		if !n.Stamp.Mode.IsRegular() || !secretfile.IsTemplate(n.Name) || host.WithinAny(template, s.byRule) {
			return false
		}
		content := textfile.ReadStart(s.abs(name), maxSecretFile)
		return len(content) > 0 && len(content) < maxSecretFile && bytes.Equal(content, textfile.ReadStart(s.abs(template), maxSecretFile))
	})
}

func (s *surveyor) noteCopy(name string) {
	if s.copies == nil {
		s.copies = map[string]host.Stamp{}
	}
	s.copies[name] = host.Stamp{}
	if stamp, _ := s.host.root.Stamp(name); stamp.Settled(time.Now()) {
		s.copies[name] = stamp
	}
}

func (s *surveyor) hide(name string) {
	found := host.HiddenPath{Path: name, Real: s.abs(name), Secret: secretfile.InPath(name)}
	if filepath.IsAbs(name) {
		found = host.HiddenPath{Real: name}
	}
	info, err := os.Lstat(found.Real)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		// A link to a file hides that file. One to a folder hides nothing.
		if found.Real, err = filepath.EvalSymlinks(found.Real); err == nil {
			info, err = os.Stat(found.Real)
		}
		if err == nil && info.IsDir() {
			return
		}
	}
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return
	}
	found.Dir = info.IsDir()
	tracked := found.Path != "" && s.index.Tracks(s.inRepository(name))
	if found.Dir && tracked {
		// To git, an emptied folder is a deletion waiting to be committed. So its files are hidden one by one.
		s.ReadOnly = append(s.ReadOnly, found.Real)
		entries, _ := os.ReadDir(found.Real) // what cannot be listed cannot be read
		for _, entry := range entries {
			s.hide(name + "/" + entry.Name())
		}
		return
	}
	found.Tracked = tracked
	if !slices.ContainsFunc(s.Hidden, func(other host.HiddenPath) bool { return other.Real == found.Real }) {
		s.Hidden = append(s.Hidden, found)
	}
}

func (s *surveyor) protect(name string) {
	abs := s.abs(name)
	info, err := os.Lstat(abs)
	hidden := slices.ContainsFunc(s.Hidden, func(h host.HiddenPath) bool { return h.Real == abs || strings.HasPrefix(abs, h.Real+"/") })
	if err == nil && info.Mode()&fs.ModeSymlink == 0 && !hidden {
		s.ReadOnly = append(s.ReadOnly, abs)
	}
}

// addBeside shows a part of the checkout that lies beside the workspace.
func (s *surveyor) addBeside(n *host.Node) {
	abs := s.abs(n.Name)
	switch {
	case n.Stamp.Mode&fs.ModeSymlink != 0:
		s.Links = append(s.Links, abs)
	case abs == s.repository.Common:
	case path.Base(n.Name) == ".git":
		s.Readable = append(s.Readable, abs)
	default:
		s.Readable = append(s.Readable, abs)
		if s.visit(n.Name, n) {
			n.Folder.Walk(n.Name, s.visit)
		}
	}
}
