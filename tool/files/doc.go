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
package files
