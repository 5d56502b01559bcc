package toolnames

import (
	"slices"
	"strings"
)

// counterparts maps other agents' tools, in lower case, to all of ours that do their work.
var counterparts = map[string]string{
	"read": "read_file", "notebookread": "read_file",
	"write": "write_file apply_patch delete_file", "edit": "edit_file", "multiedit": "edit_file", "notebookedit": "edit_file",
	"glob": "find_files list_files", "ls": "list_files",
	"grep": "grep search_code", "search_files": "grep search_code",
	"bash": "run_command job git_changes", "bashoutput": "job", "killbash": "job", "killshell": "job",
	"webfetch": "fetch_page", "websearch": "web_search",
	"todowrite": "write_todos", "askuserquestion": "ask_user", "skill": "load_skill",
}

// Counterparts returns our tools that do the work of another agent's tool, such as Read. It is nil for an unknown name.
func Counterparts(foreign string) []string {
	ours, known := counterparts[strings.ToLower(foreign)]
	if !known {
		return nil
	}
	return strings.Fields(ours)
}

// The names under which Claude Code's hooks and rules know a kind of call. The first of each list is the usual one.
var (
	Command  = []string{"Bash"}
	Write    = []string{"Write"}
	Edit     = []string{"Edit", "MultiEdit", "NotebookEdit"}
	Subagent = []string{"Agent", "Task"}

	claudeNames = map[string][]string{
		"run_command": Command, "job": {"BashOutput", "KillShell", "KillBash", "TaskOutput", "TaskStop"},
		"write_file": Write, "edit_file": Edit, "delete_file": Edit, "apply_patch": slices.Concat(Edit, Write),
		"read_file": {"Read", "NotebookRead"}, "grep": {"Grep"}, "search_code": {"Grep"}, "find_files": {"Glob"}, "list_files": {"Glob", "LS"},
		"fetch_page": {"WebFetch"}, "web_search": {"WebSearch"},
		"write_todos": {"TodoWrite"}, "ask_user": {"AskUserQuestion"}, "load_skill": {"Skill"},
	}
)

// InClaude returns the names that Claude Code may have for one of our tools. For an MCP tool there is one for each
// place where the server's name could end.
func InClaude(ours string) []string {
	rest, isMCP := strings.CutPrefix(ours, "mcp_")
	if !isMCP {
		return claudeNames[ours]
	}
	var names []string
	for i, letter := range rest {
		if letter == '_' {
			names = append(names, "mcp__"+rest[:i]+"__"+rest[i+1:])
		}
	}
	return names
}

// AllInClaude lists Claude Code's names for all of the built-in tools, and for a sub-agent.
func AllInClaude() []string {
	names := slices.Clone(Subagent)
	for _, each := range claudeNames {
		names = append(names, each...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
