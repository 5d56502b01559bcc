package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

// A toolkit is the part of the configuration that needs no model: the workspace, and the tools and rules that apply in it.
type toolkit struct {
	owner      *app
	ws         *workspace.Workspace
	tools      []tool.Tool // besides those that come with the workspace, the skills and the memory
	guardrails []guard.Guardrail
	hooks      []hook.Hook
	gates      []agent.Middleware
	skills     *skill.Library
	memory     *memory.Memory // nil if it is off
}

func (a *app) toolkit() (*toolkit, error) {
	keys, err := a.keyring() // from here on every key is known, and hidden
	if err != nil {
		return nil, err
	}
	k := &toolkit{owner: a, skills: a.skills()}
	if k.ws, err = a.workspace(); err != nil {
		return nil, err
	}
	if k.guardrails, k.hooks, err = a.rules(); err != nil {
		return nil, err
	}
	if m := a.cfg.Memory; m.Enabled && m.AutoDetectCorrections {
		k.memory = memory.New(memory.File())
	} else if m.Enabled {
		k.memory = memory.New(memory.File(), memory.WithoutDetection())
	}
	if err := k.addWeb(keys); err != nil {
		return nil, err
	}
	return k, k.addCommands()
}

func (a *app) skills() *skill.Library {
	options := []skill.Option{skill.WithHome(filepath.Join(a.cfg.Home, "skills"))}
	if !a.cfg.Skills.AutoDiscover {
		options = append(options, skill.WithoutDiscovery())
	}
	if !a.cfg.Skills.InjectByGlob {
		options = append(options, skill.WithoutGlobs())
	}
	return skill.New(options...)
}

func (k *toolkit) addWeb(keys *keyring) error {
	cfg := k.owner.cfg
	if !cfg.Web.Enabled {
		return nil
	}
	searching := []web.Option{web.WithSearchURL(cfg.Web.SearchURL)}
	if cfg.Web.SearchBackend == "tavily" {
		key, _ := keys.own(registry.Vendor{KeyEnv: tavilyKeyEnv})
		if key == "" {
			return usageError{cfg.Fault("web.search_backend", "tavily needs a key: set %s, or run architect auth set tavily", tavilyKeyEnv)}
		}
		searching = append(searching, web.WithTavily(key))
	}
	k.tools = append(k.tools, web.Search(searching...), web.Fetch(web.WithAllowHosts(cfg.Web.AllowHosts...)))
	return nil
}

// connect adds the tools that need a person, who may be nil, and those that live in other processes.
func (k *toolkit) connect(ctx context.Context, person console) error {
	a := k.owner
	plugins := a.pluginTools(ctx)
	if err := a.checkToolNames(func() []tool.Tool { return plugins }); err != nil {
		return err
	}
	k.tools = slices.Concat(k.tools, []tool.Tool{interact.AskUser(a.selector(person)), interact.WriteTodos(a.checklist)}, plugins, a.remoteTools(ctx))
	if n := len(a.profile().Select(k.allTools())); n > mostTools {
		a.stderr.warn("the agent has %d tools, and OpenAI takes at most %d: choose some with allowed_tools", n, mostTools)
	}
	return nil
}

// allTools returns what an agent with no profile would get.
func (k *toolkit) allTools() []tool.Tool {
	tools := slices.Concat(files.Tools(), search.Tools(), k.tools, []tool.Tool{k.skills.Tool()})
	if k.memory != nil {
		tools = append(tools, k.memory.Tools()...)
	}
	return tools
}

func (a *app) pluginTools(ctx context.Context) (tools []tool.Tool) {
	if !a.cfg.Plugins.Enabled {
		return nil
	}
	for _, p := range plugin.Load(ctx, a.pluginConfig()) {
		if p.Err != nil {
			a.stderr.warn("%v", p.Err)
		}
		tools = append(tools, p.Tools...)
	}
	return tools
}

func (a *app) remoteTools(ctx context.Context) []tool.Tool {
	client, faults := mcp.Connect(ctx, a.mcpServers()...)
	a.atExit(client.Close)
	for _, fault := range faults {
		a.stderr.warn("%v", fault)
	}
	return client.Tools()
}

func (a *app) mcpServers() (servers []mcp.Server) {
	if !a.cfg.MCP.Enabled {
		return nil
	}
	for _, s := range a.cfg.MCP.Servers {
		server := mcp.Server{
			Name: s.Name, URL: s.URL, Token: a.credential(s.TokenEnv), Dir: a.startedIn, Command: s.Command, Args: s.Args,
			Env: map[string]string{}, ReadOnly: s.ReadOnly, Timeout: s.Timeout.Duration(),
		}
		if s.TokenEnv != "" && server.Token == "" {
			a.stderr.warn("MCP server %s: %s is not set", s.Name, s.TokenEnv)
		}
		for name, value := range s.Env {
			// A whole value of ${NAME} passes a variable on, so that no key need be written in the file.
			if variable, ok := strings.CutPrefix(value, "${"); ok && strings.HasSuffix(variable, "}") {
				value = a.passedOn(name, strings.TrimSuffix(variable, "}"))
			}
			server.Env[name] = value
		}
		servers = append(servers, server)
	}
	return servers
}

// passedOn returns the value of a variable for a server, and hides it from then on if it is named like a secret.
func (a *app) passedOn(as, variable string) string {
	names := strings.ToUpper(as + " " + variable)
	if slices.ContainsFunc([]string{"KEY", "TOK", "SECRET", "PASS", "AUTH", "CREDENTIAL"}, func(word string) bool { return strings.Contains(names, word) }) {
		return a.credential(variable)
	}
	return os.Getenv(variable)
}
