package files

import (
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
)

// List returns a folder's entries, sorted, with their names and types. It leaves out this package's temporary files.
func (h Handle) List() ([]host.Node, error) {
	entries, err := h.readDir()
	nodes := make([]host.Node, 0, len(entries))
	for _, entry := range entries {
		if !IsTemp(entry.Name()) {
			nodes = append(nodes, host.Node{Name: entry.Name(), Stamp: host.Stamp{Mode: entry.Type()}})
		}
	}
	slices.SortFunc(nodes, func(a, b host.Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes, err
}

// Handle opens a folder of the workspace, and follows no link on the way.
func (r Root) Handle(dir string) (Handle, error) {
	handle, err := OpenHandle(r.Dir)
	if dir == "." {
		return handle, err
	}
	for name := range strings.SplitSeq(dir, "/") {
		if err != nil {
			break
		}
		parent := handle
		handle, err = parent.Child(name)
		parent.Close()
	}
	return handle, err
}
