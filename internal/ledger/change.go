package ledger

import (
	"cmp"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/tool"
)

// A change has two types: tool.Change for users, with whole content, and host.Change for the journal, with versions.
// This file converts between them.

// FromTool converts a change that a tool has previewed.
func FromTool(change tool.Change) host.Change {
	c := host.Change{Path: host.Path(change.Path), Content: &host.Content{}}
	if change.Op != tool.Create {
		c.Before, c.Content.Before = host.VersionOf(change.Mode, change.Before), change.Before
	}
	if change.Op != tool.Delete {
		c.After, c.Content.After = host.VersionOf(cmp.Or(change.NewMode, change.Mode, 0o644), change.After), change.After
	}
	if change.Unread {
		c.Content = nil
	}
	return c
}

// AllFromTool converts each of the changes.
func AllFromTool(changes []tool.Change) []host.Change {
	all := make([]host.Change, len(changes))
	for i, change := range changes {
		all[i] = FromTool(change)
	}
	return all
}

// ToTool is the reverse of [FromTool].
func ToTool(c host.Change) tool.Change {
	change := tool.Change{Op: tool.Modify, Path: string(c.Path), Mode: c.Before.Mode, Unread: c.Content == nil}
	change.Normalized, change.Filtered = c.Form == host.Normalized, c.Form == host.Filtered
	if c.Content != nil {
		change.Before, change.After = c.Content.Before, c.Content.After
	}
	switch {
	case !c.Before.Exists():
		change.Op, change.Mode = tool.Create, c.After.Mode
	case !c.After.Exists():
		change.Op = tool.Delete
	case c.Before.Mode != c.After.Mode:
		change.NewMode = c.After.Mode
	}
	return change
}

// AllToTool converts each of the changes.
func AllToTool(changes []host.Change) (all []tool.Change) {
	for _, change := range changes {
		all = append(all, ToTool(change))
	}
	return all
}

// FilesOnly takes a folder for nothing, as git does.
func FilesOnly(c host.Change) host.Change {
	if !c.Before.IsFile() {
		c.Before = host.Version{}
	}
	if !c.After.IsFile() {
		c.After = host.Version{}
	}
	return c
}
