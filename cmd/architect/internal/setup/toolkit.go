package setup

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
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
	"github.com/architect-sdk/architect/tool/workspace"
)

const mostTools = 128

// A Toolkit is the part of the configuration that needs no model: the workspace, and the tools and rules that apply in it.
type Toolkit struct {
	owner      *Env
	WS         *workspace.Workspace
	tools      []tool.Tool // besides those that come with the workspace, the skills and the memory
	remote     *mcp.Client // nil before Connect
	connected  []tool.Tool // those of tools that Connect added
	Guardrails []guard.Guardrail
	Hooks      []hook.Hook
	gates      []agent.Middleware
	Skills     *skill.Library
	Memory     *memory.Memory // nil if it is off
}

// Toolkit opens the workspace, and makes the tools and rules that need no other process.
func (e *Env) Toolkit() (*Toolkit, error) {
	keys, err := e.Keyring() // from here on every key is known, and hidden
	if err != nil {
		return nil, err
	}
	k := &Toolkit{owner: e, Skills: e.Skills()}
	if k.WS, err = e.Workspace(); err != nil {
		return nil, err
	}
	if k.Guardrails, k.Hooks, err = e.rules(); err != nil {
		return nil, err
	}
	if m := e.Config.Memory; m.Enabled && m.AutoDetectCorrections {
		k.Memory = memory.New(memory.File())
	} else if m.Enabled {
		k.Memory = memory.New(memory.File(), memory.WithoutDetection())
	}
	if err := k.addWeb(keys); err != nil {
		return nil, err
	}
	return k, k.addCommands()
}

// Skills returns the skills of the workspace and the home folder.
func (e *Env) Skills() *skill.Library {
	options := []skill.Option{skill.WithPersonal(e.Config.Home)}
	if !e.Config.Skills.AutoDiscover {
		options = append(options, skill.WithoutDiscovery())
	}
	if !e.Config.Skills.InjectByGlob {
		options = append(options, skill.WithoutGlobs())
	}
	return skill.New(options...)
}

func (k *Toolkit) addWeb(keys *Keyring) error {
	cfg := k.owner.Config
	if !cfg.Web.Enabled {
		return nil
	}
	searching := []web.Option{web.WithSearchURL(cfg.Web.SearchURL)}
	if cfg.Web.SearchBackend == "tavily" {
		key := keys.own(registry.Vendor{KeyEnv: tavilyKeyEnv}).value
		if key == "" {
			return usageError{cfg.Fault("web.search_backend", "tavily needs a key: set %s, or run architect auth set tavily", tavilyKeyEnv)}
		}
		searching = append(searching, web.WithTavily(key))
	}
	k.tools = append(k.tools, web.Search(searching...), web.Fetch(web.WithAllowHosts(cfg.Web.AllowHosts...)))
	return nil
}

// Connect adds the tools that need the front end, and those that live in other processes.
func (k *Toolkit) Connect(ctx context.Context, front FrontEnd) error {
	e := k.owner
	plugins := e.pluginTools(ctx)
	if err := e.checkToolNames(func() []tool.Tool { return plugins }); err != nil {
		return err
	}
	k.connected = slices.Concat([]tool.Tool{interact.AskUser(front.AskUser), interact.WriteTodos(front.ShowTodos)}, plugins)
	k.remote = e.connectServers(ctx, front.AskUser)
	k.tools = slices.Concat(k.tools, k.connected)
	if n := len(e.Profile().Select(k.localTools())); n > mostTools {
		e.Warn("the agent has %d tools, and OpenAI takes at most %d: choose some with allowed_tools", n, mostTools)
	}
	return nil
}

// AllTools returns what an agent with no profile would get.
func (k *Toolkit) AllTools() []tool.Tool {
	if k.remote == nil {
		return k.localTools()
	}
	return append(k.localTools(), k.remote.Tools()...)
}

// remoteSet returns the MCP servers' tools in the form that an agent takes.
func (k *Toolkit) remoteSet() []tool.Tool {
	if k.remote == nil {
		return nil
	}
	return []tool.Tool{k.remote.Toolset()}
}

func (k *Toolkit) localTools() []tool.Tool {
	tools := slices.Concat(files.Tools(), search.Tools(), k.tools, []tool.Tool{k.Skills.Tool()})
	if k.Memory != nil {
		tools = append(tools, k.Memory.Tools()...)
	}
	return tools
}

func (e *Env) pluginTools(ctx context.Context) (tools []tool.Tool) {
	if !e.Config.Plugins.Enabled {
		return nil
	}
	for _, p := range plugin.Load(ctx, e.PluginConfig()) {
		if p.Err != nil {
			e.Warn("%v", p.Err)
		}
		tools = append(tools, p.Tools...)
	}
	return tools
}

// PluginConfig says where plugins are found.
func (e *Env) PluginConfig() plugin.Config {
	return plugin.Config{
		Dir: filepath.Join(e.Config.Home, "plugins"), Paths: e.Config.Plugins.Paths,
		Reserved: BuiltInToolNames(),
	}
}
