package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/tool"
)

const descriptionShown = 52

func (a *app) agentsCommand() *cli.Command {
	return &cli.Command{
		Name: "agents", Usage: "List the agents, and the tools of MCP servers",
		Action: a.action(func(ctx context.Context, _ *cli.Command) error {
			var rows [][]string
			for _, p := range a.Config.Profiles() {
				if _, configured := a.Config.Agents[p.Name]; configured {
					p.Name += " *"
				}
				rows = append(rows, []string{p.Name, "[" + string(p.Mode) + "]", p.Description})
			}
			a.Stdout.Table(rows)
			if len(a.Config.Agents) > 0 {
				a.Stdout.Printf("* set in the config: architect validate-config shows where\n")
			}
			var remote []tool.Tool
			for _, server := range a.Config.MCPTools(ctx) {
				remote = append(remote, server.Tools...)
			}
			if len(remote) > 0 {
				a.Stdout.Printf("\nMCP tools:\n")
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
			ctx, err := a.Config.Reading(ctx)
			if err != nil {
				return err
			}
			tools, err := a.Config.Tools(ctx)
			if err != nil {
				return err
			}
			a.listTools(slices.DeleteFunc(tools, func(t tool.Tool) bool {
				return t.Spec().Offered != nil && !t.Spec().Offered(ctx)
			}))
			if subagents := a.Config.Subagents(a.Config.Run.Agent); len(subagents) > 0 {
				a.Stdout.Printf("sub-agents: %s\n", strings.Join(subagents, ", "))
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
		rows = append(rows, []string{spec.Name, kind, terminal.Clip(spec.Description, descriptionShown)})
	}
	a.Stdout.Table(rows)
}

func (a *app) validateCommand() *cli.Command {
	return &cli.Command{
		Name: "validate-config", Usage: "Check the configuration and show where each value came from; it contacts nothing",
		Action: a.action(func(ctx context.Context, _ *cli.Command) error {
			if err := a.Config.Validate(ctx); err != nil {
				return err
			}
			cfg := a.Config
			a.Stdout.Printf("valid: model=%s, workspace=%s, retries=%d, agents=%d, MCP servers=%d\n",
				cmp.Or(cfg.LLM.Model, "default"), cfg.Workspace.Root, cfg.LLM.Retries, len(cfg.Agents), len(cfg.MCP.Servers))
			var rows [][]string
			for _, v := range cfg.Values() {
				rows = append(rows, []string{v.Key, terminal.Clip(a.Secrets.Mask(v.Value), descriptionShown), v.Origin})
			}
			a.Stdout.Table(rows)
			return nil
		}),
	}
}
