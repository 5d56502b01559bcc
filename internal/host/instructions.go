package host

import "slices"

// The files in which a folder instructs an agent. They are named here, and not in package skill, because a remote host
// sends them before it is asked.
const (
	AgentsFile      = "AGENTS.md"
	ClaudeFile      = "CLAUDE.md"
	ClaudeLocalFile = "CLAUDE.local.md"
)

// FolderInstructions lists those of any folder. Of each group, only the first that exists is read.
func FolderInstructions() [][]string {
	return [][]string{{AgentsFile, ClaudeFile}, {ClaudeLocalFile}}
}

// Instructions is the look that shows what some folders have to say to an agent who works in them.
func Instructions(folders []string) Look {
	query := Look{Want: WantData | WantEntries}
	names := slices.Concat(FolderInstructions()...)
	for _, dir := range folders {
		query.Names = append(query.Names, dir)
		for _, name := range names {
			query.Names = append(query.Names, Join(dir, name))
		}
	}
	return query
}
