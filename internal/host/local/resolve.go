package local

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/secretfile"
)

const maxLinks = 40

// A resolver finds where names lead, and checks each step of the way.
type resolver struct {
	host  *Host
	rules host.Rules
	query host.Look
}

// relative cleans a name and makes it relative to the workspace, without looking at the disk.
// It reports whether the result lies inside.
func (h *Host) relative(name string) (rel string, inside bool) {
	if !rooted(name) {
		name = filepath.Join(h.root.Dir, name)
	}
	for _, dir := range []string{h.spelled, h.root.Dir} {
		rel, _ = filepath.Rel(dir, name) // it is empty for a path on another drive
		if filepath.IsLocal(rel) {
			return filepath.ToSlash(rel), true
		}
	}
	return filepath.ToSlash(rel), false
}

func rooted(name string) bool {
	return filepath.VolumeName(name) != "" || strings.HasPrefix(filepath.ToSlash(name), "/")
}

// reaches reports whether a cleaned, relative path is within the query's reach.
func (r resolver) reaches(name string) bool {
	if r.query.Reach == host.InProject {
		name = path.Join(r.host.info.Prefix, name)
	}
	return name == "." || filepath.IsLocal(name)
}

// step returns the path of an entry of a folder, in its shortest form.
func (r resolver) step(dir, name string) string {
	next, _ := r.host.relative(path.Join(dir, name))
	return next
}

// resolve fills in an entry's Path and Spelled.
func (r resolver) resolve(name string, entry *host.Entry) error {
	if r.query.Reach == host.Anywhere {
		entry.Path = r.anywhere(name)
		return nil
	}
	outside := host.Refusal(name + " is outside the workspace: use a path inside it")
	entry.Spelled, _ = r.host.relative(name)
	if !r.reaches(entry.Spelled) {
		return outside
	}
	if strings.HasPrefix(name, "~/") { // whoever writes this means the home folder, unless the workspace has such a name
		if _, err := r.host.root.Lstat("~"); err != nil {
			return outside
		}
	}
	if err := r.admit(name, entry.Spelled); err != nil {
		return err
	}
	resolved, rest := ".", strings.Split(entry.Spelled, "/")
	for links := 0; len(rest) > 0; {
		next := r.step(resolved, rest[0])
		rest = rest[1:]
		if !r.reaches(next) {
			return outside
		}
		if err := r.admit(name, next); err != nil {
			return err
		}
		target, err := r.linkAt(next)
		if err != nil {
			return host.Explain(name, err)
		}
		if target == "" || len(rest) == 0 && r.query.KeepLink {
			resolved = next
			continue
		}
		links++
		if links > maxLinks {
			return fmt.Errorf("%s leads into a loop of links", name)
		}
		if rooted(target) {
			target, _ = r.host.relative(target)
			if !r.reaches(target) {
				return outside
			}
			resolved = "."
		}
		rest = append(strings.Split(filepath.ToSlash(target), "/"), rest...)
	}
	entry.Path = resolved
	return nil
}

// linkAt returns what the link at a path says, or "" if there is no link.
func (r resolver) linkAt(name string) (string, error) {
	if host.WithinAny(name, r.query.Gone) {
		return "", nil
	}
	info, err := os.Lstat(r.host.root.Abs(name))
	if disk.IsMissing(err) || err == nil && info.Mode()&fs.ModeSymlink == 0 {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return os.Readlink(r.host.root.Abs(name))
}

func (r resolver) admit(name, rel string) error {
	switch {
	case r.query.Reach == host.OwnSettings:
	case secretfile.InPath(rel):
		return host.Refusal(name + " is off limits: no tool reads or changes .git, .env files, keys or credentials")
	case host.WithinAny(rel, r.rules.Private):
		return host.Refusal(name + " is off limits: it holds secrets, or is private to the program that runs this agent")
	}
	return nil
}

// anywhere returns where a name leads: relative to the workspace if it lies there, and else absolute.
func (r resolver) anywhere(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = r.host.info.Home + name[1:]
	}
	if !rooted(name) {
		name = r.host.root.Abs(name)
	}
	if r.query.KeepLink {
		name = filepath.Join(disk.RealPath(filepath.Dir(name)), filepath.Base(name))
	} else {
		name = disk.RealPath(name)
	}
	if rel, inside := r.host.relative(name); inside {
		return rel
	}
	return name
}
