package setup

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/search"
	"github.com/architect-sdk/architect/tool/workspace"
)

// UseAgent goes on with another agent and mode, unless rebuild, which makes the agent again, fails with them.
// An empty mode is the agent's own.
func (r *Rig) UseAgent(ctx context.Context, name string, mode guard.Mode, rebuild func() error) (err error) {
	cfg := r.Config
	if _, err := cfg.Profile("/agent", name); err != nil {
		return usageError{err}
	}
	if err := mode.Validate(); mode != "" && err != nil {
		return usageError{err}
	}
	before, toolkit, wasAutonomous := cfg.Run, r.Toolkit, cfg.Autonomous()
	defer func() {
		if err != nil {
			cfg.Run, r.Toolkit = before, toolkit
		}
	}()
	if cfg.Run.Agent, cfg.Run.Mode = name, mode; cfg.Autonomous() == wasAutonomous {
		return rebuild()
	}
	// The autonomous mode decides whether there are commands and deletion, and demands a sandbox.
	if r.Toolkit, err = toolkit.owner.Toolkit(); err != nil {
		return err
	}
	r.connected, r.tools = toolkit.connected, slices.Concat(r.tools, toolkit.connected)
	if err := rebuild(); err != nil {
		return err
	}
	ctx = workspace.With(ctx, toolkit.WS)
	for _, jobs := range tool.BusyWorkers(ctx) {
		jobs.Stop(ctx) // the new agent could not reach them
	}
	return nil
}

// Show returns a file or a folder's listing as the model's own call would get it, under the same guardrails and hooks.
// A call that would need approval fails.
func (k *Toolkit) Show(ctx context.Context, path string, isFolder bool) (tool.Result, error) {
	const linesShown = 2000
	var args struct {
		Path  string `json:"path"`
		Limit int    `json:"limit,omitempty"`
	}
	reader := search.List()
	if args.Path = path; !isFolder {
		reader, args.Limit = files.Read(), linesShown
	}
	encoded, _ := json.Marshal(args) // a string and a number
	ctx = hook.With(redact.With(k.reading(ctx), k.owner.Secrets), k.Hooks...)
	result, err := agent.Call(ctx, reader, tool.Call{ID: "mention", Args: encoded})
	if err == nil && result.Failed {
		err = errors.New(result.Text())
	}
	return result, err
}

// Paths lists the files and folders that a search would cover, up to a limit. A folder's name ends in a slash.
func (k *Toolkit) Paths(ctx context.Context) (paths []string) {
	const most = 50_000
	for path := range search.Paths(k.reading(ctx)) {
		if paths = append(paths, path); len(paths) == most {
			break
		}
	}
	return paths
}

// A DescribedMode is a mode with a few words for a menu.
type DescribedMode struct {
	Mode        guard.Mode
	Description string
}

// Modes lists the modes, the strictest first.
func Modes() []DescribedMode {
	return []DescribedMode{
		{guard.ConfirmAll, "Asks before every call"}, {guard.ConfirmSensitive, "Asks before changes"},
		{guard.Yolo, "Asks only about dangerous commands"}, {guard.Autonomous, "Works alone, with commands in a sandbox"},
	}
}

// ServerTools names the tools that one MCP server gave.
type ServerTools struct {
	Name  string
	Tools []string
}

// MCPServerTools returns the configured servers, each with the tools that it gave on connecting.
func (k *Toolkit) MCPServerTools() (servers []ServerTools) {
	var remote []tool.Tool
	if k.remote != nil {
		remote = k.remote.Tools()
	}
	configured, _ := k.owner.MCPServers() // its faults were reported on connecting
	for _, server := range configured {
		found := ServerTools{Name: server.Name}
		prefix := "mcp_" + regexp.MustCompile(`[^A-Za-z0-9_-]`).ReplaceAllString(server.Name, "_") + "_" // as in a tool's name
		for _, t := range remote {
			if name, ok := strings.CutPrefix(t.Spec().Name, prefix); ok {
				found.Tools = append(found.Tools, name)
			}
		}
		servers = append(servers, found)
	}
	return servers
}
