package agentfile

import (
	"slices"
	"strings"
)

// counterparts maps other agents' tools, in lower case, to ours.
var counterparts = map[string]string{
	"read": "read_file", "notebookread": "read_file",
	"write": "write_file apply_patch delete_file", "edit": "edit_file", "multiedit": "edit_file", "notebookedit": "edit_file",
	"glob": "find_files list_files", "ls": "list_files",
	"grep": "grep search_code", "search_files": "grep search_code",
	"bash": "run_command job git_changes", "bashoutput": "job", "killbash": "job", "killshell": "job",
	"webfetch": "fetch_page", "websearch": "web_search",
	"todowrite": "write_todos", "askuserquestion": "ask_user", "skill": "load_skill",
}

func builtIn() []string {
	names := []string{"remember", "recall"}
	for _, ours := range counterparts {
		names = append(names, strings.Fields(ours)...)
	}
	return names
}

// Tools returns the names, for [agent.Profile.Tools], of the tools that do the work of another agent's tool, such as
// Read or mcp__tracker__search. A built-in tool's own name stands for itself. An unknown name gives nil.
func Tools(name string) []string {
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok {
		server, remote, _ := strings.Cut(strings.ReplaceAll(rest, ".", "_"), "__")
		switch {
		case server == "*":
			return []string{"mcp_*"}
		case remote == "":
			remote = "*"
		}
		return []string{"mcp_" + server + "_" + remote}
	}
	if ours, ok := counterparts[strings.ToLower(name)]; ok {
		return strings.Fields(ours)
	}
	if strings.HasPrefix(name, "mcp_") || slices.Contains(builtIn(), name) {
		return []string{name}
	}
	return nil
}
