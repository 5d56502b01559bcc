package shellscan

import (
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/tool"
)

// checkPath finds programs that PATH leads to in the workspace, as with an active Python environment. A model can write
// those, so a name such as cat promises nothing. The user's own safe commands are taken at their word.
func (a *analysis) checkPath(dir string) {
	if a.ws == nil || a.Class == tool.Dangerous {
		return
	}
	facts, _ := a.ws.Host().Facts(a.ctx, host.WantPath) // if the host fails, no command runs
	var programs []string
	for _, folder := range facts.Path {
		if !host.IsAbs(folder) {
			folder = path.Join(dir, folder)
		}
		for _, part := range a.Parts {
			if words := strings.Fields(part); len(words) > 0 && !Listed(a.safe, words) {
				programs = append(programs, path.Join(folder, words[0]))
			}
		}
	}
	if len(programs) == 0 {
		return
	}
	found, _ := a.ws.Look(a.ctx, host.Look{Names: programs, KeepLink: true}) // as above
	if slices.ContainsFunc(found, func(entry host.Entry) bool { return entry.Exists }) {
		a.dev()
	}
}
