package shellscan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/tool"
)

// checkPath finds programs that PATH leads to in the workspace, as with an active Python environment. A model can write
// those, so a name such as cat promises nothing. The user's own safe commands are taken at their word.
func (a *analysis) checkPath(dir string) {
	if a.ws == nil || a.Class == tool.Dangerous {
		return
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(a.ws.Dir(), dir, folder)
		}
		holdsProgram := func(command string) bool {
			program, _, _ := strings.Cut(command, " ")
			if _, err := os.Lstat(filepath.Join(folder, program)); err != nil {
				return false
			}
			return !slices.ContainsFunc(a.safe, func(safe string) bool { return strings.HasPrefix(command+" ", safe+" ") })
		}
		if !slices.ContainsFunc(a.Commands, holdsProgram) {
			continue
		}
		if resolved, err := filepath.EvalSymlinks(folder); err == nil && strings.HasPrefix(resolved+string(filepath.Separator), a.ws.Dir()+string(filepath.Separator)) {
			a.shadowed = true
			a.dev()
			return
		}
	}
}
