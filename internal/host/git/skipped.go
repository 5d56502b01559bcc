package git

// IsSkipped reports whether a line from [Entry.String] is marked skip-worktree, as outside a sparse checkout.
func IsSkipped(line string) bool {
	e, err := parseEntryLine("", line)
	return err == nil && e.Flags&skipWorktree != 0
}
