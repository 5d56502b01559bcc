package agentfile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/agentfile"
	"github.com/architect-sdk/architect/guard"
)

func load(content string) agentfile.Agent {
	return agentfile.Load(fstest.MapFS{".claude/agents/auditor.md": {Data: []byte(content)}})[0]
}

func Example() {
	project := fstest.MapFS{".claude/agents/auditor.md": {Data: []byte("---\ndescription: Audits\ntools: Read, Grep\n---\nYou audit.")}}
	for _, a := range agentfile.Load(project) {
		fmt.Println(a.Profile.Name, a.Profile.Tools, a.Err)
	}
	// Output: auditor [grep read_file search_code] <nil>
}

func TestToolsAreMapped(t *testing.T) {
	for keys, want := range map[string]string{
		"tools:\r\n  - Read\r\n  - search_files":             "grep read_file search_code",
		`tools: ["Bash(git diff:*, git log:*)", "Teleport"]`: "git_changes job run_command",
		"tools: Read LS": "list_files read_file",
		"tools: mcp__docs, mcp__tracker__get_issue":  "mcp_docs_* mcp_tracker_get_issue",
		"tools: Read, Write\ndisallowedTools: Write": "read_file",
		"tools: []": "",
	} {
		a := load("\ufeff---\nname: a\n" + keys + "\n---\nPrompt")
		is.New(t).True(a.Err == nil && a.Profile.Tools != nil)
		is.New(t).Equal(strings.Join(a.Profile.Tools, " "), want)
	}
	rest := load("---\nname: a\ndisallowedTools: Write, Edit, mcp__db__drop\n---\nPrompt").Profile.Tools
	is.New(t).True(slices.Contains(rest, "read_file") && !slices.Contains(rest, "apply_patch") && !slices.Contains(rest, "mcp_*"))
}

func TestAFileLoosensNothing(t *testing.T) {
	is := is.New(t)
	a := load("---\nname: a\nmodel: opus\npermissionMode: bypassPermissions\nmaxTurns: 9000\n---\nPrompt")
	is.True(a.Profile.Mode == guard.ConfirmSensitive && a.Profile.MaxSteps == 50 && a.Profile.Tools == nil)
	is.Equal(a.Ignored, []string{"model", "permissionMode"})
	is.True(load("KEY=value").Err != nil)
}
