package config

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent/agentfile"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool/mcp"
	"github.com/architect-sdk/architect/tool/workspace"
)

const waitsForTrust = "it waits for architect trust"

// unread are the setup files that people have and that architect does not read, each with what to do.
var unread = [][2]string{
	{".architect/config.yml", "name it config.yaml"},
	{".claude/settings.jsonc", "name it settings.json, and take out its comments"},
	{".codex/config.toml", "put its settings in " + ProjectFile},
	{".cursor/mcp.json", "put its servers in " + MCPFile},
	{".vscode/mcp.json", "put its servers in " + MCPFile},
	{".cursor/commands", "put its prompts in .architect/commands"},
	{".cursorrules", "import it in AGENTS.md with @.cursorrules"},
	{".github/copilot-instructions.md", "import it in AGENTS.md with @.github/copilot-instructions.md"},
	{"AGENTS.override.md", "import it in AGENTS.md with @AGENTS.override.md"},
	{"GEMINI.md", "import it in AGENTS.md with @GEMINI.md"},
}

// WarnOfLeftOut passes to [Sources].Warn each part of the project's configuration that is not in force.
func (c *Config) WarnOfLeftOut() {
	if err := c.Project.trustFault; err != nil {
		c.warn("%v", err)
	}
	if what := c.leftOut(); what != "" {
		c.warn("left out until you run architect trust: %s", what)
	}
	c.warnOfClaude()
	for _, file := range slices.Concat(c.agentFiles(), c.Project.unread) {
		name := strings.ToLower(filepath.ToSlash(file.Path))
		switch {
		case file.Err != nil:
			c.warn("skipped %s: %v", file.Path, file.Err)
		case strings.Contains(name, ".architect/config."), strings.Contains(name, ".claude/settings."): // it may hold restrictions that the user counts on
			c.warn("skipped %s: %s", file.Path, file.Note)
		}
	}
}

// setupFiles lists every setup file that there is for the workspace, and whether it is loaded.
func (c *Config) setupFiles(ctx context.Context) (files []skill.File) {
	for _, path := range c.Files {
		files = append(files, skill.File{Path: path, Loaded: true, Note: "settings"})
	}
	files = slices.Concat(files, c.gatedFiles(), c.claudeFiles(), c.agentFiles())
	if reading, _ := c.Reading(ctx); workspace.From(reading) != nil { // its faults have checks of their own
		files = append(files, c.SkillLibrary().Files(reading)...)
	}
	for _, file := range c.Project.unread {
		if !slices.ContainsFunc(files, func(imported skill.File) bool { return imported.Path == file.Path }) {
			files = append(files, file)
		}
	}
	return files
}

func (c *Config) gatedFiles() (files []skill.File) {
	for _, outer := range c.Project.outer {
		if !outer.hasMore {
			files = append(files, skill.File{Path: outer.Path, Loaded: true, Note: "restrictions"})
		}
	}
	if g := c.Project.Config; g != nil {
		file := skill.File{Path: g.Name, Loaded: true, Note: "settings"}
		if !g.Trusted && len(g.NeedsTrust) > 0 {
			file.Loaded, file.Note = false, "its restrictions hold, and the rest of "+waitsForTrust
		}
		files = append(files, file)
	}
	if g := c.Project.MCP; g != nil {
		file := skill.File{Path: g.Name, Note: "MCP servers"}
		_, err := c.projectServers()
		_, ofOneServer := errors.AsType[*mcp.Error](err)
		switch {
		case !c.MCP.Enabled:
			file.Note = "MCP is turned off"
		case err != nil && !ofOneServer:
			file.Err = err
		case !g.Trusted:
			file.Note = waitsForTrust
		default:
			file.Loaded = true
		}
		files = append(files, file)
	}
	if err := c.Project.trustFault; err != nil {
		files = append(files, skill.File{Path: "the trust store", Err: err})
	}
	return files
}

func (c *Config) agentFiles() (files []skill.File) {
	for _, a := range c.Project.agents {
		file := skill.File{Path: a.Path, Err: a.Err, Loaded: a.Err == nil, Note: "the agent " + a.Profile.Name}
		if isBuiltInAgent(a.Profile.Name) {
			file.Loaded, file.Note = false, "a built-in agent is named "+a.Profile.Name
		} else if len(a.Ignored) > 0 {
			file.Note += ", without " + strings.Join(a.Ignored, ", ")
		}
		files = append(files, file)
	}
	return files
}

// warnOfLoose names the restrictions that do not hold in the files of an agent and its sub-agents.
func (c *Config) warnOfLoose(name string) {
	for _, a := range c.Project.agents {
		if a.Err == nil && !isBuiltInAgent(a.Profile.Name) && c.reaches(name, a.Profile.Name, map[string]bool{}) {
			for _, loose := range a.Loose {
				c.warn("%s: %s", a.Path, loose)
			}
		}
	}
}

// findUnread looks for the files that someone may believe to be in force, and are not.
func (c *Config) findUnread(ctx context.Context, ws *work.Space) []skill.File {
	var candidates []skill.File
	for _, each := range unread {
		candidates = append(candidates, skill.File{Path: each[0], Note: "architect does not read it: " + each[1]})
	}
	for _, outer := range c.Project.outer {
		if outer.hasMore {
			candidates = append(candidates, skill.File{Path: outer.Path, Note: "its restrictions hold, but its other settings are for its own folder, and this workspace is below that"})
		}
	}
	if above := foldersAbove(ws); len(above) > 0 {
		for _, name := range []string{MCPFile, agentfile.Dir} {
			candidates = append(candidates, skill.File{Path: ws.Abs(above[0] + name), Note: "it is for the top of the repository, and this workspace is a folder below it"})
		}
	}
	query := host.Look{KeepLink: true, Reach: host.Anywhere}
	for _, file := range candidates {
		query.Names = append(query.Names, file.Path)
	}
	entries, _ := ws.Look(ctx, query) // what cannot be looked at is not there
	files := misspelled(ctx, ws)
	for i, entry := range entries {
		if entry.Exists && !slices.Contains(c.Files, candidates[i].Path) {
			files = append(files, candidates[i])
		}
	}
	return files
}

// misspelled finds the project's files that are there only in another letter case.
func misspelled(ctx context.Context, ws *work.Space) (files []skill.File) {
	for _, name := range append([]string{ProjectFile, MCPFile}, claudeNames...) {
		found := textfile.Find(ws.FS(ctx), path.Dir(name), path.Base(name))
		if len(found) > 0 && !slices.Contains(found, name) {
			files = append(files, skill.File{Path: found[0], Note: "name it " + path.Base(name) + ", in lower case"})
		}
	}
	return files
}
