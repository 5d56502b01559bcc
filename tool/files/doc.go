// Package files has the tools that read and change files: read_file, write_file, edit_file, apply_patch and
// delete_file. They work in the workspace that [workspace.From] finds in the context.
//
// architect.WithWorkspace includes them all. Use this package to pick only some:
//
//	a, err := architect.New(model, architect.WithTools(files.Read(), files.Edit()))
//	if err != nil {
//		return err
//	}
//	session, err := architect.Ask(workspace.With(ctx, ws), a, "fix the typo in README.md")
//
// An edit changes only the text that was asked for. The file keeps its line endings, encoding and permissions.
//
// The text to replace is first looked for exactly, and then ignoring line endings and the style of indentation. A file
// may be overwritten once the session has seen all of its present content, by read_file or by a command such as cat,
// unless that has been left out since. No file is created whose name differs from another's only in spaces, Unicode
// form or letter case.
package files
