package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/scan"
)

// maxOriginal is the size of the largest read-only file that can be put back.
const maxOriginal = 64 << 20

// An original is a file, link or folder as it was before a command.
type original struct {
	info    fs.FileInfo
	content []byte // a link's is its target
}

// A restorer puts back what the sandbox could not keep a command from changing: under Landlock the read-only paths,
// and under every kind the control files of git that did not exist, as no rule can cover those.
type restorer struct {
	policy    *policy
	paths     []string
	originals map[string]*original
}

func (b *box) newRestorer(p *policy, command Command) *restorer {
	r := &restorer{policy: p, paths: command.Access.Absent}
	if b.config.Kind == host.Landlock {
		r.paths = slices.Concat(r.paths, p.readOnly)
	}
	r.paths = slices.DeleteFunc(slices.Clone(r.paths), func(name string) bool { return !withinAny(name, p.writable) || slices.Contains(p.covered, name) })
	r.originals = command.Session.remember(r.paths)
	return r
}

// redirectsGit reports whether the command has made a file that sends the user's git to another folder.
func (r *restorer) redirectsGit() bool {
	return slices.ContainsFunc(r.paths, func(name string) bool {
		if base := filepath.Base(name); r.originals[name] != nil || base != "commondir" && base != "alternates" {
			return false
		}
		_, err := os.Lstat(name)
		return err == nil
	})
}

// remember reads what lies at and below the paths.
func (s *Session) remember(paths []string) map[string]*original {
	s.mu.Lock()
	defer s.mu.Unlock()
	originals := readOriginals(paths)
	for name, now := range originals {
		if old := s.originals[name]; old != nil && bytes.Equal(old.content, now.content) {
			now.content = old.content // one copy serves every job
		}
	}
	s.originals = originals
	return originals
}

func readOriginals(paths []string) map[string]*original {
	originals := map[string]*original{}
	for name, info := range listAll(paths) {
		originals[name] = &original{info, readContent(name, info)}
	}
	return originals
}

func listAll(paths []string) map[string]fs.FileInfo {
	all := map[string]fs.FileInfo{}
	for _, top := range paths {
		add := func(name string) bool {
			info, err := os.Lstat(name) // what cannot be looked at counts as missing
			if err == nil {
				all[name] = info
			}
			return err == nil && info.IsDir()
		}
		if add(top) {
			scan.Names(context.Background(), top).Walk(top, func(name string, _ *host.Node) bool { return add(name) })
		}
	}
	return all
}

func readContent(name string, info fs.FileInfo) []byte {
	if target, err := os.Readlink(name); err == nil {
		return []byte(target)
	}
	if !info.Mode().IsRegular() || info.Size() > maxOriginal {
		return nil
	}
	content, _ := os.ReadFile(name) // an unreadable file is compared by its size and mode
	return content
}

func (o *original) matches(name string, info fs.FileInfo) bool {
	switch {
	case o == nil || info == nil || o.info.Mode() != info.Mode():
		return false
	case info.IsDir():
		return true
	case o.content == nil:
		return o.info.Size() == info.Size() && o.info.ModTime().Equal(info.ModTime())
	}
	return bytes.Equal(o.content, readContent(name, info))
}

// restore returns a note on each path that had changed.
func (r *restorer) restore() (notes []string) {
	aside := r.policy.aside()
	restored, err := r.restoreTo(aside)
	for _, name := range restored {
		notes = append(notes, name+" was restored")
	}
	if err != nil {
		notes = append(notes, strings.Split(err.Error(), "\n")...)
	}
	if len(notes) > 0 && exists(aside) {
		notes = append(notes, "what was replaced is in "+aside)
	}
	return notes
}

// restoreTo puts back the paths that have changed, and keeps in a folder what it replaces.
func (r *restorer) restoreTo(aside string) (restored []string, _ error) {
	now := listAll(r.paths)
	names := slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(r.originals))
	slices.Sort(names)
	var faults []error
	for _, name := range slices.Compact(names) {
		info, _ := os.Lstat(name) // it may have gone with its folder
		if info == nil && r.originals[name] == nil || r.originals[name].matches(name, info) {
			continue
		}
		shown := strings.TrimPrefix(name, r.policy.workspace+"/")
		if err := r.putBack(name, aside); err != nil {
			faults = append(faults, fmt.Errorf("%s could not be restored (%w)", shown, err))
		} else {
			restored = append(restored, shown)
		}
	}
	return restored, errors.Join(faults...)
}

func (r *restorer) putBack(name, aside string) error {
	root, inside, err := r.policy.rootOf(name)
	if err != nil {
		return err
	}
	defer root.Close()
	o := r.originals[name]
	if o != nil && !o.info.IsDir() && o.content == nil {
		return errors.New("it was too large to keep, or unreadable")
	}
	if info, err := root.Lstat(inside); err == nil && info.IsDir() && o != nil && o.info.IsDir() {
		return root.Chmod(inside, o.info.Mode().Perm())
	} else if err == nil {
		if err := copyAside(name, filepath.Join(aside, inside)); err != nil {
			return err
		}
	}
	if err := root.RemoveAll(inside); err != nil || o == nil {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(inside), 0o755); err != nil {
		return err
	}
	change := host.Change{Path: host.Path(inside), After: host.VersionOf(o.info.Mode(), o.content)}
	open := func(host.Change) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(o.content)), nil }
	_, err = root.Apply([]host.Change{change}, files.Source{Open: open})
	return err
}

// aside returns a new folder for what is replaced. The change may be the user's own, so it is kept, out of commands' reach.
func (p *policy) aside() string {
	return filepath.Join(p.cache.dir, "replaced", time.Now().Format("20060102-150405.000"))
}

// copyAside copies the regular files at and below a path.
func copyAside(from, to string) error {
	for name, info := range listAll([]string{from}) {
		if !info.Mode().IsRegular() {
			continue
		}
		target := to + strings.TrimPrefix(name, from)
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, readContent(name, info), 0o600)); err != nil {
			return err
		}
	}
	return nil
}
