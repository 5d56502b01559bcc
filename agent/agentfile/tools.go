package agentfile

import (
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/toolnames"
)

func builtIn() []string {
	return slices.DeleteFunc(toolnames.BuiltIn(), func(name string) bool { return name == "give_up" }) // every agent has that one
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
	if ours := toolnames.Counterparts(name); ours != nil {
		return ours
	}
	if strings.HasPrefix(name, "mcp_") || slices.Contains(builtIn(), name) {
		return []string{name}
	}
	return nil
}
