package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/urfave/cli/v3"
)

func (a *app) agentsCommand() *cli.Command {
	return &cli.Command{
		Name: "agents", Usage: "List the agents, and the tools of MCP servers",
		Action: a.action(func(context.Context, *cli.Command) error {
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
			return nil
		}),
	}
}

func (a *app) validateCommand() *cli.Command {
	return &cli.Command{
		Name: "validate-config", Usage: "Check the configuration, and contact nothing",
		Action: a.action(func(context.Context, *cli.Command) error {
			cfg := a.cfg
			if _, _, err := a.namedModel(); err != nil {
				return err
			}
			if _, err := a.prices(); err != nil {
				return err
			}
			a.stdout.printf("%s\n", fmt.Sprintf("valid: model=%s, workspace=%s, retries=%d, agents=%d, MCP servers=%d",
				cmp.Or(cfg.LLM.Model, "(the provider's default)"), cfg.Workspace.Root, cfg.LLM.Retries, len(cfg.Agents), len(cfg.MCP.Servers)))
			return nil
		}),
	}
}
