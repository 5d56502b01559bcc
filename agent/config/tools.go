package config

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/toolnames"
	"github.com/architect-sdk/architect/memory"
	"github.com/architect-sdk/architect/provider/registry"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/interact"
	"github.com/architect-sdk/architect/tool/mcp"
	"github.com/architect-sdk/architect/tool/plugin"
	"github.com/architect-sdk/architect/tool/search"
	"github.com/architect-sdk/architect/tool/web"
)

const mostTools = 128

// connections are the tools that live in other processes. All the agents of one configuration share them.
type connections struct {
	plugins []tool.Tool
	servers *mcp.Client // nil if there are none
}

func (c *Config) connect(ctx context.Context, ask askUser) *connections {
	c.shared.mu.Lock()
	defer c.shared.mu.Unlock()
	if c.shared.connected == nil {
		c.shared.connected = &connections{plugins: c.pluginTools(ctx), servers: c.connectServers(ctx, ask)}
	}
	return c.shared.connected
}

// A toolkit is the part of an agent that needs no model.
type toolkit struct {
	tools  []tool.Tool // besides the MCP servers', and those that come with the workspace, the skills and the memory
	remote []tool.Tool // the servers' tools as one set, if there are any servers
	gates  []agent.Middleware
	skills *skill.Library
	memory *memory.Memory // nil if it is off
}

func (c *Config) toolkit(ctx context.Context, front FrontEnd) (*toolkit, error) {
	k := &toolkit{skills: c.SkillLibrary()}
	if c.Memory.Enabled && c.Memory.AutoDetectCorrections {
		k.memory = memory.New(memory.File(), memory.WithDetection())
	} else if c.Memory.Enabled {
		k.memory = memory.New(memory.File())
	}
	webTools, err := c.webTools()
	if err != nil {
		return nil, err
	}
	commands, gates, err := c.commands(front)
	if err != nil {
		return nil, err
	}
	connected := c.connect(ctx, front.AskUser)
	if err := c.checkToolNames(func() []tool.Tool { return connected.plugins }); err != nil {
		return nil, err
	}
	asking := []tool.Tool{interact.AskUser(front.AskUser), interact.WriteTodos(front.ShowTodos)}
	k.tools, k.gates = slices.Concat(webTools, commands, asking, connected.plugins), gates
	if connected.servers != nil {
		k.remote = []tool.Tool{connected.servers.Toolset()}
	}
	if n := len(c.Profile().Select(k.local())); n > mostTools {
		c.warn("the agent has %d tools, and OpenAI takes at most %d: choose some with allowed_tools", n, mostTools)
	}
	return k, nil
}

func (k *toolkit) local() []tool.Tool {
	tools := slices.Concat(files.Tools(), search.Tools(), k.tools, []tool.Tool{k.skills.Tool()})
	if k.memory != nil {
		tools = append(tools, k.memory.Tools()...)
	}
	return tools
}

// Tools returns those that the chosen agent gets. It needs no model, and connects to the plugins and MCP servers.
func (c *Config) Tools(ctx context.Context) ([]tool.Tool, error) {
	k, err := c.toolkit(ctx, FrontEnd{})
	if err != nil {
		return nil, err
	}
	tools := k.local()
	if servers := c.connect(ctx, nil).servers; servers != nil {
		tools = append(tools, servers.Tools()...)
	}
	return c.Profile().Select(tools), nil
}

// SkillLibrary returns the skills of the workspace and the home folder.
func (c *Config) SkillLibrary() *skill.Library {
	options := []skill.Option{skill.WithPersonal(c.Home), skill.WithClaudeHome(c.claudeHome())}
	if !c.Skills.AutoDiscover {
		options = append(options, skill.WithoutDiscovery())
	}
	if !c.Skills.InjectByGlob {
		options = append(options, skill.WithoutGlobs())
	}
	return skill.New(options...)
}

func (c *Config) webTools() ([]tool.Tool, error) {
	keys, err := c.keyring()
	if err != nil || !c.Web.Enabled {
		return nil, err
	}
	searching := []web.Option{web.WithSearchURL(c.Web.SearchURL)}
	if c.Web.SearchBackend == "tavily" {
		key := keys.own(registry.Vendor{KeyEnv: tavilyKeyEnv}).value
		if key == "" {
			return nil, c.Fault("web.search_backend", "tavily needs a key: set %s, or run architect auth set tavily", tavilyKeyEnv)
		}
		searching = append(searching, web.WithTavily(key))
	}
	return []tool.Tool{web.Search(searching...), web.Fetch(web.WithAllowHosts(c.Web.AllowHosts...))}, nil
}

func (c *Config) pluginTools(ctx context.Context) (tools []tool.Tool) {
	if !c.Plugins.Enabled {
		return nil
	}
	for _, p := range plugin.Load(ctx, c.PluginConfig()) {
		if p.Err != nil {
			c.warn("%v", p.Err)
		}
		tools = append(tools, p.Tools...)
	}
	return tools
}

// PluginConfig says where plugins are found.
func (c *Config) PluginConfig() plugin.Config {
	return plugin.Config{
		Dir: filepath.Join(c.Home, "plugins"), Paths: c.Plugins.Paths,
		Reserved: toolnames.BuiltIn(),
	}
}
