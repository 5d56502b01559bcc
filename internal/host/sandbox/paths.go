package sandbox

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
)

func homes() []string {
	home, _ := os.UserHomeDir()
	if account, err := user.Current(); err == nil && account.HomeDir != home {
		return []string{home, account.HomeDir}
	}
	return []string{home}
}

func below(dir, names string) (paths []string) {
	if !filepath.IsAbs(dir) {
		return nil
	}
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// existing returns the real paths of those that exist, sorted.
func existing(paths []string) (found []string) {
	for _, name := range paths {
		if exists(name) {
			found = append(found, disk.RealPath(name))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// outermost drops the sorted paths that lie inside another.
func outermost(paths []string) (kept []string) {
	for _, name := range paths {
		if !withinAny(name, kept) {
			kept = append(kept, name)
		}
	}
	return kept
}

// within reports whether name is dir or lies below it.
func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) })
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
