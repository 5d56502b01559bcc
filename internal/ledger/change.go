package ledger

import (
	"cmp"

	"github.com/architect-sdk/architect/internal/journal"
	"github.com/architect-sdk/architect/tool"
)

// Planned converts a change that a tool has previewed.
func Planned(change tool.Change) Change {
	c := Change{File: journal.File{Path: journal.Path(change.Path)}, Before: change.Before, After: change.After, Read: !change.Unread}
	if change.Op != tool.Create {
		c.File.Before = journal.VersionOf(change.Mode, change.Before)
	}
	if change.Op != tool.Delete {
		c.File.After = journal.VersionOf(cmp.Or(change.NewMode, change.Mode, 0o644), change.After)
	} else {
		c.After = nil
	}
	return c
}

// Described is the reverse of [Planned].
func (c Change) Described() tool.Change {
	before, after := c.File.Before, c.File.After
	change := tool.Change{Op: tool.Modify, Path: string(c.Path), Before: c.Before, After: c.After, Mode: before.Mode, Unread: !c.Read}
	switch {
	case !before.Exists():
		change.Op, change.Mode = tool.Create, after.Mode
	case !after.Exists():
		change.Op = tool.Delete
	case before.Mode != after.Mode:
		change.NewMode = after.Mode
	}
	return change
}

// FilesOnly takes a folder for nothing, as git does.
func FilesOnly(file journal.File) journal.File {
	if !file.Before.IsFile() {
		file.Before = journal.Version{}
	}
	if !file.After.IsFile() {
		file.After = journal.Version{}
	}
	return file
}

// PlannedAll converts each of the changes.
func PlannedAll(changes []tool.Change) []Change {
	all := make([]Change, len(changes))
	for i, change := range changes {
		all[i] = Planned(change)
	}
	return all
}
