package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/secretfile"
)

const maxLinks = 40

// A refusal says why a path is out of bounds.
type refusal string

func (r refusal) Error() string      { return string(r) }
func (refusal) Is(target error) bool { return target == fs.ErrPermission }

// Resolve returns the path that name leads to: relative to the workspace, cleaned, with forward slashes and with links
// followed. It need not exist. A path that is outside, secret or private gives an error that is [fs.ErrPermission].
func (w *Workspace) Resolve(ctx context.Context, name string) (string, error) {
	return w.resolve(ctx, name, true)
}

// resolve follows a link in the last element only if followLast is set.
func (w *Workspace) resolve(ctx context.Context, name string, followLast bool) (string, error) {
	outside := refusal(name + " is outside the workspace: use a path inside it")
	spelled, ok := w.relative(name)
	if !ok {
		return "", outside
	}
	if strings.HasPrefix(name, "~/") { // whoever writes this means the home folder, unless the workspace has such a name
		if _, err := w.lstat(ctx, "~"); err != nil {
			return "", outside
		}
	}
	if err := w.admit(name, spelled); err != nil {
		return "", err
	}
	resolved, rest := ".", strings.Split(spelled, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		if next == ".." {
			return "", outside
		}
		if err := w.admit(name, next); err != nil {
			return "", err
		}
		info, err := w.lstat(ctx, next)
		if err != nil && !disk.IsMissing(err) {
			return "", explain(name, err)
		}
		if err != nil || info.Mode()&fs.ModeSymlink == 0 || len(rest) == 0 && !followLast {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return "", fmt.Errorf("%s leads into a loop of links", name)
		}
		target, err := w.root.Readlink(next)
		if err != nil {
			return "", explain(name, err)
		}
		if rooted(target) {
			if target, ok = w.relative(target); !ok {
				return "", outside
			}
			resolved = "."
		}
		rest = append(strings.Split(filepath.ToSlash(target), "/"), rest...)
	}
	return resolved, nil
}

func (w *Workspace) admit(name, rel string) error {
	switch {
	case IsSecret(rel):
		return refusal(name + " is off limits: no tool reads or changes .git, .env files, keys or credentials")
	case covers(w.private, rel):
		return refusal(name + " is off limits: it holds secrets, or is private to the program that runs this agent")
	}
	return nil
}

// relative cleans name and makes it relative to the workspace, without looking at the disk.
func (w *Workspace) relative(name string) (string, bool) {
	if !rooted(name) {
		name = filepath.Join(w.dir, name)
	}
	for _, dir := range []string{w.dir, w.spelled} {
		if rel, err := filepath.Rel(dir, name); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel), true
		}
	}
	return "", false
}

func rooted(name string) bool {
	return filepath.VolumeName(name) != "" || strings.HasPrefix(filepath.ToSlash(name), "/")
}

// within returns those of the paths that lie in the workspace, as they are spelled and where they lead.
func (w *Workspace) within(paths ...string) []string {
	var inside []string
	for _, name := range paths {
		if name == "" {
			continue
		}
		if !filepath.IsAbs(name) {
			name = filepath.Join(w.dir, name)
		}
		for _, form := range []string{filepath.Join(realPath(filepath.Dir(name)), filepath.Base(name)), realPath(name)} {
			if rel, ok := w.relative(form); ok && !slices.Contains(inside, rel) {
				inside = append(inside, rel)
			}
		}
	}
	return inside
}

// linkedEnvFiles returns the files that the project's own .env links lead to, as those hold its secrets.
func (w *Workspace) linkedEnvFiles() []string {
	names, _ := fs.Glob(w.root.FS(), ".env*") // it fails only for a bad pattern
	names = slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(w.dir, name))
		return !IsSecret(name) || err != nil || !info.Mode().IsRegular()
	})
	return slices.DeleteFunc(w.within(names...), func(target string) bool {
		return strings.HasPrefix(strings.ToLower(path.Base(target)), ".env.") || IsSecret(target) // a template, or secret by its own name
	})
}

// realPath makes name absolute and resolves the links in as much of it as exists.
func realPath(name string) string {
	if abs, err := filepath.Abs(name); err == nil {
		name = abs
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(realPath(parent), filepath.Base(name))
	}
	return name
}

// covers reports whether name is one of the paths or lies below one. It ignores case, as some file systems do.
func covers(paths []string, name string) bool {
	return slices.ContainsFunc(paths, func(p string) bool {
		return p == "." || len(name) >= len(p) && strings.EqualFold(name[:len(p)], p) && (len(name) == len(p) || name[len(p)] == '/')
	})
}

// IsSecret reports whether a path names, or lies below, something that no tool may read or change: .git, .env and
// .env.* (but for .example, .sample and .template), a private key, .netrc or .npmrc, in any letter case.
func IsSecret(path string) bool {
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if secretfile.Match(name) {
			return true
		}
	}
	return false
}

// explain words an error of the file system with the path that the caller used, not that of a system call.
func explain(name string, err error) error {
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fault.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
