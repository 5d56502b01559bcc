package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/provider/registry"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/search"
	"github.com/architect-sdk/architect/tool/workspace"
)

const descriptionShown = 52

func (a *app) agentsCommand() *cli.Command {
	return &cli.Command{
		Name: "agents", Usage: "List the agents, and the tools of MCP servers",
		Action: a.action(func(ctx context.Context, _ *cli.Command) error {
			var rows [][]string
			for _, p := range a.cfg.Profiles() {
				if _, configured := a.cfg.Agents[p.Name]; configured {
					p.Name += " *"
				}
				rows = append(rows, []string{p.Name, "[" + string(p.Mode) + "]", p.Description})
			}
			a.stdout.table(rows)
			if len(a.cfg.Agents) > 0 {
				a.stdout.printf("* set in %s\n", a.cfg.File)
			}
			if remote := a.remoteTools(ctx); len(remote) > 0 {
				a.stdout.printf("\nMCP tools:\n")
				a.listTools(remote)
			}
			return nil
		}),
	}
}

func (a *app) toolsCommand() *cli.Command {
	return &cli.Command{
		Name: "tools", Usage: "List the tools that the agent would get",
		Action: a.action(func(ctx context.Context, _ *cli.Command) error {
			k, err := a.toolkit()
			if err != nil {
				return err
			}
			if err := k.connect(ctx, nil); err != nil {
				return err
			}
			ctx = workspace.With(ctx, k.ws)
			a.listTools(slices.DeleteFunc(a.profile().Select(k.allTools()), func(t tool.Tool) bool {
				return t.Spec().Offered != nil && !t.Spec().Offered(ctx)
			}))
			if subagents := a.cfg.Agents[a.cfg.Run.Agent].Subagents; len(subagents) > 0 {
				a.stdout.printf("sub-agents: %s\n", strings.Join(subagents, ", "))
			}
			return nil
		}),
	}
}

func (a *app) listTools(tools []tool.Tool) {
	var rows [][]string
	for _, t := range tools {
		spec, kind := t.Spec(), "changes"
		if spec.ReadOnly {
			kind = "reads"
		}
		rows = append(rows, []string{spec.Name, kind, clip(spec.Description, descriptionShown)})
	}
	a.stdout.table(rows)
}

func (a *app) validateCommand() *cli.Command {
	return &cli.Command{
		Name: "validate-config", Usage: "Check the configuration, and contact nothing",
		Action: a.action(func(ctx context.Context, _ *cli.Command) error {
			if err := a.checkConfig(ctx); err != nil {
				return err
			}
			cfg := a.cfg
			a.stdout.printf("valid: model=%s, workspace=%s, retries=%d, agents=%d, MCP servers=%d\n",
				cmp.Or(cfg.LLM.Model, "default"), cfg.Workspace.Root, cfg.LLM.Retries, len(cfg.Agents), len(cfg.MCP.Servers))
			return nil
		}),
	}
}

// checkConfig finds the faults that loading leaves until a setting is used.
func (a *app) checkConfig(ctx context.Context) error {
	_, _, modelErr := a.namedModel()
	_, pricesErr := a.loadPrices()
	_, _, rulesErr := a.rules()
	faults := []error{modelErr, pricesErr, rulesErr, a.cfg.CheckRunnable(), a.checkToolNames(func() []tool.Tool { return a.pluginTools(ctx) })}
	others := map[string]string{"evaluation.model": a.cfg.Evaluation.Model}
	for i, fallback := range a.cfg.LLM.Fallbacks.List {
		others[fmt.Sprintf("llm.fallbacks[%d].model", i)] = fallback.Model
	}
	for name, each := range a.cfg.Agents {
		others["agents."+name+".model"] = each.Model
	}
	for key, model := range others {
		if _, _, err := registry.Parse(model); model != "" && err != nil {
			faults = append(faults, a.cfg.Fault(key, "%v", err))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return usageError{err}
	}
	return nil
}

// optionalTools are the built-in tools that a setting or a project turns on.
var optionalTools = []string{"run_command", "web_search", "fetch_page", "load_skill", "remember", "recall", "ask_user", "write_todos"}

func builtInToolNames() []string {
	return append(toolNames(slices.Concat(files.Tools(), search.Tools())), optionalTools...)
}

// checkToolNames asks for the plugins' tools only if some name is not a built-in one.
func (a *app) checkToolNames(plugins func() []tool.Tool) error {
	if len(a.cfg.Agents) == 0 {
		return nil
	}
	known := builtInToolNames()
	for name, each := range a.cfg.Agents {
		if i := slices.IndexFunc(each.Subagents, func(sub string) bool { return slices.Contains(known, sub) }); i >= 0 {
			return usageError{a.cfg.Fault(fmt.Sprintf("agents.%s.subagents[%d]", name, i), "a tool has that name already: rename the agent")}
		}
	}
	if a.cfg.CheckToolNames(known) == nil || !a.cfg.Plugins.Enabled {
		return nil
	}
	if err := a.cfg.CheckToolNames(append(known, toolNames(plugins())...)); err != nil {
		return usageError{err}
	}
	return nil
}

func toolNames(tools []tool.Tool) (names []string) {
	for _, t := range tools {
		names = append(names, t.Spec().Name)
	}
	return names
}
