// Package toolnames lists the built-in tools, for code that checks a name and has no use for the tools themselves.
package toolnames

// BuiltIn returns the names of all the tools in this module, with those that a setting must turn on.
func BuiltIn() []string {
	return []string{
		"read_file", "write_file", "edit_file", "apply_patch", "delete_file", "list_files", "find_files", "grep", "search_code", "git_changes",
		"run_command", "job", "web_search", "fetch_page", "load_skill", "remember", "recall", "ask_user", "write_todos", "give_up",
	}
}
