package patch

import (
	"path"
	"slices"
	"strings"
)

// Below rewrites a patch whose paths start in dir, so that they start where dir does.
// It returns "" for a unified diff that would need that, as a line in a hunk may look like one of its headers.
func Below(dir, patch string) string {
	if path.Clean(dir) == "." {
		return patch
	}
	if !strings.HasPrefix(strings.TrimLeft(patch, "\n"), "*** Begin Patch") || strings.Contains(patch, "\n+++ ") {
		return ""
	}
	var moved strings.Builder
	for line := range strings.Lines(patch) {
		verb, name, _ := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		if slices.Contains([]string{"*** Add File", "*** Update File", "*** Delete File", "*** Move to"}, verb) && !path.IsAbs(name) {
			line = verb + ": " + path.Join(dir, name) + "\n"
		}
		moved.WriteString(line)
	}
	return moved.String()
}
