// Package disk has the few operations on real paths that several packages need and the standard library lacks.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// RealPath makes name absolute, and resolves the links in as much of it as exists.
func RealPath(name string) string {
	if abs, err := filepath.Abs(name); err == nil {
		name = abs
	}
	if isFreeOfLinks(name) {
		return name
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(RealPath(parent), filepath.Base(name))
	}
	return name
}

// InCache returns the real path of one of the product's files or folders in the user's cache, or "" if the user has none.
func InCache(name string) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return RealPath(filepath.Join(cache, "architect", name))
}

// SameFolder reports whether two paths lead to one folder.
func SameFolder(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}

// IsMissing reports whether err says that a path does not exist, also because one of its folders is a file.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// RemoveAll removes a temporary or cache folder, even if a command made parts of it read-only, as Go's module cache is.
// It reports no error, because what is left goes at a later clean-up.
func RemoveAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
