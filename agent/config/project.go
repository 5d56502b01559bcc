package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent/agentfile"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/trust"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool/workspace"
)

// The files of a project that need trust.
const (
	ProjectFile = ".architect/config.yaml"
	MCPFile     = ".mcp.json"
)

// A Project is the configuration that the workspace brings. Whoever wrote the repository wrote it.
type Project struct {
	// Config and MCP are nil if there is no such file.
	Config, MCP *Gated
	// Settings are those of Claude Code's settings files that have hooks or allow rules, the user's own too.
	Settings []*Gated

	agents []agentfile.Agent
	claude []claudeSettings
	outer  []outerFile
	unread []skill.File
	dotenv map[string]string // of which only providers' own variables are ever used
	// trustFault is why the trust store could not be read. Nothing is trusted then.
	trustFault error

	dir   string
	layer *layer // what holds now
}

// A Gated file takes full effect only once the user trusts it.
type Gated struct {
	trust.File
	Trusted bool
	// NeedsTrust is the values of a config file that are more than restrictions.
	NeedsTrust []Setting
	// Unconfined holds the keys of its hooks that run outside the sandbox, such as "hooks.post_edit[0]".
	Unconfined []string
	// Err is why the file cannot be read.
	Err error
}

// trustStore returns where the user's trust is kept.
func (c *Config) trustStore() *trust.Store {
	return trust.NewStore(filepath.Join(c.Home, "trust.json"))
}

// Trust records that the user trusts these files of the project, and no others.
func (c *Config) Trust(ctx context.Context, files ...trust.File) error {
	ws, err := c.OpenWorkspace(ctx)
	if err != nil {
		return err
	}
	return c.trustStore().Grant(ctx, ws.Location(), files...)
}

// readWorkspace reads all that the workspace brings, and returns its layers, the outermost first.
// Own is what all of the user's settings say, and base what the home file says.
func (c *Config) readWorkspace(ctx context.Context, own, base *Config) ([]*layer, error) {
	var opened *workspace.Workspace
	var err error
	if own.IsRemote() {
		// This is the only try, or a later one could work without the project's restrictions.
		var glance *host.Glance
		ctx, glance = host.WithGlance(ctx)
		defer glance.End()
		opened, err = own.openRemote(ctx)
		c.shared.workspace, c.shared.unreachable = opened, err
	} else {
		opened, err = workspace.Open(own.Workspace.Root)
	}
	if err != nil {
		return nil, nil //nolint:nilerr // whatever needs the workspace reports it
	}
	ws := (*work.Space)(opened)
	if own.IsRemote() {
		c.onClose(func() { _ = opened.Close() })
	} else {
		defer opened.Close()
		// Another machine's keys are not used here, and nor are its paths.
		c.Project.dir, c.Project.dotenv = own.Workspace.Root, readProjectEnv(ctx, ws)
	}
	layers, outerErr := c.readOuter(ctx, ws, base)
	if err := errors.Join(outerErr, c.readProject(ctx, ws, base), c.readClaude(ctx, ws)); err != nil {
		return nil, err
	}
	c.Project.unread = c.findUnread(ctx, ws)
	if c.Project.layer != nil {
		layers = append(layers, c.Project.layer)
	}
	return layers, nil
}

func (c *Config) readProject(ctx context.Context, ws *work.Space, base *Config) (err error) {
	p := &c.Project
	p.agents, p.MCP = agentfile.Load(ws.FS(ctx)), c.readGated(ctx, ws, MCPFile)
	if ws.Info().Local && slices.ContainsFunc(c.Files, func(file string) bool { return sameFile(file, ws.Abs(ProjectFile)) }) {
		return nil // the user has named it, which is trust enough
	}
	p.Config = c.readGated(ctx, ws, ProjectFile)
	if p.Config == nil {
		return nil
	}
	if p.Config.Err != nil { // going on would drop its restrictions
		return fmt.Errorf("%s: %w", ProjectFile, p.Config.Err)
	}
	if p.layer, err = parseLayer(ProjectFile, p.Config.Content); err != nil {
		return err
	}
	if section, ok := p.layer.tree["workspace"].(mapping); ok && section["root"] != nil {
		if filepath.Clean(word(section, "root")) != "." {
			return p.layer.alone.Fault("workspace.root", "a project's file cannot name another workspace: pass --workspace")
		}
		delete(section, "root")
	}
	base.Project.agents = p.agents
	p.Config.Unconfined = p.layer.alone.unconfinedHooks()
	restrictions := p.sift(nil, p.layer.tree, base)
	if !p.Config.Trusted {
		p.layer.tree = restrictions
	}
	if c.sources.OtherProjects {
		p.layer.dropChecks()
	}
	return nil
}

// readGated returns nil if there is no such file.
func (c *Config) readGated(ctx context.Context, ws *work.Space, name string) *Gated {
	g := readProjectFile(ctx, ws, name, host.InWorkspace)
	if g != nil && g.Err == nil {
		g.Trusted, c.Project.trustFault = c.trustStore().Trusts(ws.Location(), g.File)
	}
	return g
}

func readProjectFile(ctx context.Context, ws *work.Space, name string, reach host.Reach) *Gated {
	if entry, err := ws.LookAt(ctx, name, host.Look{KeepLink: true, Reach: host.Anywhere}); err == nil && !entry.Exists {
		return nil
	}
	entry, err := ws.LookAt(ctx, name, host.Look{Want: host.WantData, Reach: reach})
	g := &Gated{File: trust.File{Name: name}, Err: cmp.Or(err, entry.DataErr)}
	switch {
	case g.Err != nil:
	case !entry.Stamp.Mode.IsRegular() || !entry.Exists:
		g.Err = errors.New("it is not a regular file")
	case len(entry.Data) > textfile.MaxSize:
		g.Err = errors.New("it is over the limit of 1 MB")
	default:
		g.Content, g.Err = textfile.Decode(entry.Data)
	}
	return g
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return first != nil && second != nil && os.SameFile(first, second)
}

// sift returns the restrictions in a section of the project's file, and notes all else as needing trust.
func (p *Project) sift(path []string, section mapping, base *Config) mapping {
	kept := mapping{}
	for _, name := range slices.Sorted(maps.Keys(section)) {
		at := append(slices.Clip(path), name)
		inner, isSection := section[name].(mapping)
		switch {
		case section[name] == nil:
		case isSection && len(inner) > 0:
			if restrictions := p.sift(at, inner, base); len(restrictions) > 0 {
				kept[name] = restrictions
			}
		case restricts(at, p.layer.alone, base):
			kept[name] = section[name]
		default:
			p.Config.NeedsTrust = append(p.Config.NeedsTrust, p.layer.alone.flatten(strings.Join(at, "."), section[name])...)
		}
	}
	return kept
}

// restricts reports whether a project's value can only narrow what base allows. A key that is not named here needs
// trust, so a new setting is safe until someone decides otherwise.
func restricts(path []string, project, base *Config) bool {
	if len(path) == 3 && path[0] == "agents" {
		own := project.Agents[path[1]]
		profile, err := base.profileNamed("", path[1])
		stricter := own.ConfirmMode == guard.ConfirmAll || own.ConfirmMode == guard.ConfirmSensitive && profile.Mode != guard.ConfirmAll
		return err == nil && (path[2] == "confirm_mode" && stricter || path[2] == "max_steps" && *own.MaxSteps > 0 && *own.MaxSteps <= profile.MaxSteps)
	}
	key := strings.Join(path, ".")
	return slices.Contains(listsThatAddUp, key) || slices.Contains(lowestLimits, key) || map[string]bool{
		"guardrails.enabled":       true, // a section that is turned off has been dropped
		"costs.budget_usd":         isLower(project.Costs.BudgetUSD, base.Costs.BudgetUSD),
		"commands.default_timeout": isLower(project.Commands.DefaultTimeout, base.Commands.DefaultTimeout),
		"commands.forward_ports":   !project.Commands.ForwardPorts,
		"commands.max_memory_mb":   isLowerThanSet(project.Commands.MaxMemoryMB, base.Commands.MaxMemoryMB),
		"commands.max_processes":   isLowerThanSet(project.Commands.MaxProcesses, base.Commands.MaxProcesses),
		"commands.allowed_only":    true,
		"commands.enabled":         !project.Commands.Enabled,
		"commands.allow_dangerous": !project.Commands.AllowDangerous,
		"commands.network":         !project.Commands.Network.All && len(project.Commands.Network.Hosts) == 0,
		"workspace.allow_delete":   !project.Workspace.AllowDelete,
		"web.enabled":              !project.Web.Enabled,
		"mcp.enabled":              !project.MCP.Enabled,
		"plugins.enabled":          !project.Plugins.Enabled,
	}[key]
}

// isLowerThanSet is false if the user has set no limit, as the default depends on the machine.
func isLowerThanSet(limit, than *int) bool {
	return limit != nil && than != nil && isLower(*limit, *than)
}

// fromProject reports whether the project's file gave the key its value.
func (c *Config) fromProject(key string) bool {
	return c.Project.layer != nil && strings.HasPrefix(c.origins[key], ProjectFile+":")
}

// leftOut names what waits for trust, or returns "".
func (c *Config) leftOut() string {
	var parts []string
	if g := c.Project.Config; g != nil && !g.Trusted && len(g.NeedsTrust) > 0 {
		var keys []string
		for _, value := range g.NeedsTrust {
			key, _, _ := strings.Cut(value.Key, "[")
			names := strings.SplitN(key, ".", 3)
			keys = append(keys, strings.Join(names[:min(2, len(names))], "."))
		}
		keys = slices.Compact(keys)
		if len(keys) > 6 {
			keys = append(keys[:5], "more")
		}
		parts = append(parts, strings.Join(keys, ", ")+" in "+ProjectFile)
	}
	if g := c.Project.MCP; g != nil && !g.Trusted && g.Err == nil && c.MCP.Enabled {
		parts = append(parts, "the servers in "+MCPFile)
	}
	return strings.Join(strings.Fields(strings.Join(parts, ", and ")), " ")
}
