package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent/agentfile"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/trust"
	"github.com/architect-sdk/architect/internal/textfile"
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
	Agents      []agentfile.Agent
	Outer       []OuterFile
	// TrustFault is why the trust store could not be read. Nothing is trusted then.
	TrustFault error

	dir   string
	layer *layer // what holds now
}

// A Gated file takes full effect only once the user trusts it.
type Gated struct {
	trust.File
	Trusted bool
	// NeedsTrust is the values of a config file that are more than restrictions.
	NeedsTrust []Value
	// Err is why the file cannot be read.
	Err error
}

// TrustStore returns where the user's trust is kept.
func (c *Config) TrustStore() *trust.Store {
	return trust.NewStore(filepath.Join(c.Home, "trust.json"))
}

// readProject reads the workspace's files. Base is what the user's home file says.
func (c *Config) readProject(dir string, base *Config) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil //nolint:nilerr // the commands that need the workspace report it
	}
	defer root.Close()
	p := &c.Project
	p.dir, p.Agents = dir, agentfile.Load(root.FS())
	p.MCP = c.readGated(root, MCPFile)
	if slices.ContainsFunc(c.Files, func(file string) bool { return sameFile(file, filepath.Join(dir, ProjectFile)) }) {
		return nil // the user has named it, which is trust enough
	}
	if p.Config = c.readGated(root, ProjectFile); p.Config == nil {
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
	base.Project.Agents = p.Agents
	restrictions := p.sift(nil, p.layer.tree, base)
	if !p.Config.Trusted {
		p.layer.tree = restrictions
	}
	return nil
}

func (c *Config) readGated(root *os.Root, name string) *Gated {
	if _, err := root.Lstat(name); errors.Is(err, fs.ErrNotExist) || !isFolder(filepath.Join(root.Name(), filepath.Dir(name))) {
		return nil
	}
	content, cut, err := textfile.Read(root.FS(), name)
	if cut {
		err = errors.New("it is over the limit of 1 MB")
	}
	g := &Gated{File: trust.File{Name: name, Content: content}, Err: err}
	if err == nil {
		g.Trusted, c.Project.TrustFault = c.TrustStore().Trusts(root.Name(), g.File)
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
			if inner = p.sift(at, inner, base); len(inner) > 0 {
				kept[name] = inner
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
		profile, err := base.Profile("", path[1])
		stricter := own.ConfirmMode == guard.ConfirmAll || own.ConfirmMode == guard.ConfirmSensitive && profile.Mode != guard.ConfirmAll
		return err == nil && (path[2] == "confirm_mode" && stricter || path[2] == "max_steps" && *own.MaxSteps > 0 && *own.MaxSteps <= profile.MaxSteps)
	}
	key := strings.Join(path, ".")
	return slices.Contains(listsThatAddUp, key) || slices.Contains(lowestLimits, key) || map[string]bool{
		"guardrails.enabled":       true, // a section that is turned off has been dropped
		"costs.budget_usd":         isLower(project.Costs.BudgetUSD, base.Costs.BudgetUSD),
		"commands.default_timeout": isLower(project.Commands.DefaultTimeout, base.Commands.DefaultTimeout),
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

// FromProject reports whether the project's file gave the key its value.
func (c *Config) FromProject(key string) bool {
	return c.Project.layer != nil && strings.HasPrefix(c.origins[key], ProjectFile+":")
}

// LeftOut names what waits for trust, or returns "".
func (c *Config) LeftOut() string {
	var parts []string
	if g := c.Project.Config; g != nil && !g.Trusted && len(g.NeedsTrust) > 0 {
		var keys []string
		for _, value := range g.NeedsTrust {
			key, _, _ := strings.Cut(value.Key, "[")
			names := strings.SplitN(key, ".", 3)
			keys = append(keys, strings.Join(names[:min(2, len(names))], "."))
		}
		if keys = slices.Compact(keys); len(keys) > 6 {
			keys = append(keys[:5], "more")
		}
		parts = append(parts, strings.Join(keys, ", ")+" in "+ProjectFile)
	}
	if g := c.Project.MCP; g != nil && !g.Trusted && g.Err == nil && c.MCP.Enabled {
		parts = append(parts, "the servers in "+MCPFile)
	}
	return strings.Join(strings.Fields(strings.Join(parts, ", and ")), " ")
}
