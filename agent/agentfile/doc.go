// Package agentfile reads agents that are described in Markdown files, in the format that Claude Code uses in
// .claude/agents. Each file becomes a profile that you can give to architect.WithProfile.
//
//	for _, found := range agentfile.Load(os.DirFS(".")) {
//		fmt.Println(found.Path, found.Profile.Name, found.Err)
//	}
//
// A file gives a prompt, and may limit which tools the agent has. It cannot choose a model, add hooks or servers, or
// skip approvals. So it is safe to load the files of a repository that you do not trust.
package agentfile
