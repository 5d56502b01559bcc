package claudefile

import (
	"path"
	"strings"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/globs"
)

// A Place says where a file's paths lead. All its paths have forward slashes.
type Place struct {
	// Workspace and Home are absolute. Home is empty if it is on another machine than the workspace.
	Workspace, Home string
	// Below is the path from the file's project down to the workspace, or "" if they are the same.
	Below string
}

// Locate readies the rules for a workspace. It returns the absolute paths outside it that commands must not read.
func (s *Settings) Locate(at Place) (hidden []string) {
	for _, rules := range []*[]Rule{&s.Deny, &s.Ask, &s.Allow} {
		for i := range *rules {
			r := &(*rules)[i]
			patterns, outside := r.locate(at, rules != &s.Allow)
			r.setFiles(patterns)
			if r.about != reads || outside == "" || rules == &s.Allow {
				continue
			}
			if !strings.ContainsAny(outside, "*?[{") {
				hidden = append(hidden, outside)
			} else if at.Home == "" || !strings.HasPrefix(outside, at.Home+"/") { // commands get a home of their own
				s.fault("%s does not keep commands from those files: outside the workspace, name a whole file or folder", r.Source)
			}
		}
	}
	for _, h := range s.Hooks {
		if h.only != nil {
			patterns, _ := h.only.locate(at, true)
			h.only.setFiles(patterns)
		}
	}
	return hidden
}

func (r *Rule) setFiles(patterns []string) {
	switch r.about {
	case reads:
		r.files, _ = guard.Sensitive(patterns...).(guard.Protector)
	case writes:
		r.files, _ = guard.Protect(patterns...).(guard.Protector)
	default:
	}
}

// locate returns the rule's path as patterns for the workspace, or else as an absolute path outside it.
// With wide, as for a restriction, a path with no anchor counts in any folder.
func (r *Rule) locate(at Place, wide bool) (patterns []string, outside string) {
	pattern, from := r.path, at.Below
	isAbsolute := strings.HasPrefix(pattern, "//") || strings.HasPrefix(pattern, at.Workspace+"/")
	switch {
	case pattern == "":
		return nil, ""
	case strings.HasPrefix(pattern, "~/") && at.Home == "":
		return nil, ""
	case strings.HasPrefix(pattern, "~/"):
		pattern, isAbsolute = at.Home+pattern[1:], true
	case strings.HasPrefix(pattern, "../"):
		pattern, isAbsolute = path.Join(strings.TrimSuffix(at.Workspace, "/"+at.Below), pattern), true
	case wide && !strings.HasPrefix(pattern, "/") && !strings.HasPrefix(pattern, "./") && !strings.HasPrefix(pattern, "**/"):
		pattern = "**/" + pattern
	}
	if isAbsolute {
		pattern, from = path.Clean(pattern), strings.TrimPrefix(at.Workspace, "/")
	}
	if from == "" {
		return []string{"/" + strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")}, ""
	}
	for _, each := range globs.Below(pattern, from) {
		if !isAbsolute || !strings.HasPrefix(each, "../") {
			patterns = append(patterns, each)
		}
	}
	if isAbsolute && len(patterns) == 0 {
		return nil, strings.TrimSuffix(strings.TrimSuffix(pattern, "/**"), "/*")
	}
	return patterns, ""
}
