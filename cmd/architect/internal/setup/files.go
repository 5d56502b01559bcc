package setup

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent/agentfile"
	"github.com/architect-sdk/architect/cmd/architect/internal/config"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool/mcp"
)

const waitsForTrust = "it waits for architect trust"

// unread are the setup files that people have and that architect does not read, each with what to do.
var unread = [][2]string{
	{".architect/config.yml", "name it config.yaml"},
	{".claude/settings.json", "put its permissions and hooks in " + config.ProjectFile},
	{".claude/settings.local.json", "put its permissions and hooks in your own config.yaml"},
	{".codex/config.toml", "put its settings in " + config.ProjectFile},
	{".cursor/mcp.json", "put its servers in " + config.MCPFile},
	{".vscode/mcp.json", "put its servers in " + config.MCPFile},
	{".cursor/commands", "put its prompts in .architect/commands"},
	{".cursorrules", "import it in AGENTS.md with @.cursorrules"},
	{".github/copilot-instructions.md", "import it in AGENTS.md with @.github/copilot-instructions.md"},
	{"AGENTS.override.md", "import it in AGENTS.md with @AGENTS.override.md"},
	{"GEMINI.md", "import it in AGENTS.md with @GEMINI.md"},
}

// WarnOfLeftOut tells the user of the project's configuration that is not in force.
func (e *Env) WarnOfLeftOut() {
	cfg := e.Config
	if err := cfg.Project.TrustFault; err != nil {
		e.Warn("%v", err)
	}
	if what := cfg.LeftOut(); what != "" {
		e.Warn("left out until you run architect trust: %s", what)
	}
	for _, file := range slices.Concat(e.agentFiles(), e.unreadFiles()) {
		name := strings.ToLower(filepath.ToSlash(file.Path))
		switch {
		case file.Err != nil:
			e.Warn("skipped %s: %v", file.Path, file.Err)
		case strings.Contains(name, ".architect/config."): // it may hold restrictions that the user counts on
			e.Warn("skipped %s: %s", file.Path, file.Note)
		}
	}
}

// SetupFiles lists every setup file that there is for the workspace, and whether it is loaded.
func (e *Env) SetupFiles(ctx context.Context) (files []skill.File) {
	for _, path := range e.Config.Files {
		files = append(files, skill.File{Path: path, Loaded: true, Note: "settings"})
	}
	files = slices.Concat(files, e.gatedFiles(), e.agentFiles())
	if ws, err := e.Workspace(); err == nil { // this fault, and those of the rules, have checks of their own
		k := &Toolkit{WS: ws}
		k.Guardrails, _, _ = e.rules()
		files = append(files, e.Skills().Files(k.reading(ctx))...)
	}
	for _, file := range e.unreadFiles() {
		if !slices.ContainsFunc(files, func(imported skill.File) bool { return imported.Path == file.Path }) {
			files = append(files, file)
		}
	}
	return files
}

func (e *Env) gatedFiles() (files []skill.File) {
	for _, outer := range e.Config.Project.Outer {
		if !outer.HasMore {
			files = append(files, skill.File{Path: outer.Path, Loaded: true, Note: "restrictions"})
		}
	}
	if g := e.Config.Project.Config; g != nil {
		file := skill.File{Path: g.Name, Loaded: true, Note: "settings"}
		if !g.Trusted && len(g.NeedsTrust) > 0 {
			file.Loaded, file.Note = false, "its restrictions hold, and the rest of "+waitsForTrust
		}
		files = append(files, file)
	}
	if g := e.Config.Project.MCP; g != nil {
		file := skill.File{Path: g.Name, Note: "MCP servers"}
		_, err := e.projectServers()
		_, ofOneServer := errors.AsType[*mcp.Error](err)
		switch {
		case !e.Config.MCP.Enabled:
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
	if err := e.Config.Project.TrustFault; err != nil {
		files = append(files, skill.File{Path: "the trust store", Err: err})
	}
	return files
}

func (e *Env) agentFiles() (files []skill.File) {
	for _, a := range e.Config.Project.Agents {
		file := skill.File{Path: a.Path, Err: a.Err, Loaded: a.Err == nil, Note: "the agent " + a.Profile.Name}
		if config.IsBuiltInAgent(a.Profile.Name) {
			file.Loaded, file.Note = false, "a built-in agent is named "+a.Profile.Name
		} else if len(a.Ignored) > 0 {
			file.Note += ", without " + strings.Join(a.Ignored, ", ")
		}
		files = append(files, file)
	}
	return files
}

func (e *Env) unreadFiles() (files []skill.File) {
	root, _ := filepath.Abs(e.Config.Workspace.Root) // without one, nothing is found
	for _, each := range unread {
		if exists(root, each[0]) {
			files = append(files, skill.File{Path: each[0], Note: "architect does not read it: " + each[1]})
		}
	}
	for _, name := range []string{config.ProjectFile, config.MCPFile} {
		if exists(root, name) {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(root, filepath.Dir(name))) // most projects have no such folder
		for _, entry := range entries {
			if strings.EqualFold(entry.Name(), filepath.Base(name)) {
				files = append(files, skill.File{Path: filepath.Join(filepath.Dir(name), entry.Name()), Note: "name it " + filepath.Base(name) + ", in lower case"})
			}
		}
	}
	for _, outer := range e.Config.Project.Outer {
		if outer.HasMore && !slices.Contains(e.Config.Files, outer.Path) {
			files = append(files, skill.File{Path: outer.Path, Note: "its restrictions hold, but its other settings are for its own folder, and this workspace is below that"})
		}
	}
	top := RepositoryAbove(root)
	for _, name := range []string{config.MCPFile, agentfile.Dir} {
		if path := filepath.Join(top, name); top != "" && exists(top, name) && !slices.Contains(e.Config.Files, path) {
			files = append(files, skill.File{Path: path, Note: "it is for the top of the repository, and this workspace is a folder below it"})
		}
	}
	return files
}

// RepositoryAbove returns the top of the repository of which dir is a subfolder, or "".
func RepositoryAbove(dir string) string {
	for at := dir; !exists(at, ".git") && at != filepath.Dir(at); {
		if at = filepath.Dir(at); exists(at, ".git") {
			return at
		}
	}
	return ""
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
