package workspace

// AllowsDelete reports whether files may be deleted. See [WithDelete].
func (w *Workspace) AllowsDelete() bool { return w.allowDelete }

// Deleting returns a view of w in which files may be deleted, as with [WithDelete].
func (w *Workspace) Deleting() *Workspace {
	view := *w
	view.allowDelete = true
	return &view
}
