package workspace

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/tool"
)

// Only returns those of the changes that are at or below the paths, which are spelled as in [RevertOptions].
// With no paths it returns all of them. Dir is the folder of the workspace.
func Only(changes []tool.Change, dir string, paths ...string) ([]tool.Change, error) {
	names, err := namesIn(dir, paths)
	if err != nil || len(names) == 0 {
		return changes, err
	}
	return slices.DeleteFunc(slices.Clone(changes), func(change tool.Change) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return host.Selects(name, change.Path) })
	}), nil
}

// namesIn spells paths as the journal does. It follows no link, and needs no file to exist.
func namesIn(dir string, paths []string) (names []string, err error) {
	for _, typed := range paths {
		name := typed
		if filepath.IsAbs(typed) {
			name, _ = filepath.Rel(dir, typed) // a failure leaves no name
		}
		if name != "" {
			name = path.Clean(filepath.ToSlash(name))
		}
		if name == "" || name == ".." || strings.HasPrefix(name, "../") {
			return nil, fmt.Errorf("%q is not a path in %s", typed, dir)
		}
		names = append(names, name)
	}
	return names, nil
}
