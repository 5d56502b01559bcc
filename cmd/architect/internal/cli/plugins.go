package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/tool/plugin"
)

func (a *app) pluginsCommand() *cli.Command {
	change := func(done string, do func(dir, name string) (string, error)) cli.ActionFunc {
		return a.forReal(func(_ context.Context, cmd *cli.Command) error {
			path, err := do(a.Config.PluginConfig().Dir, cmd.Args().First())
			if err == nil {
				a.Stdout.Printf("%s %s\n", done, path)
			}
			return err
		})
	}
	return &cli.Command{
		Name: "plugins", Usage: "List, create and remove plugins",
		Commands: []*cli.Command{
			{Name: "list", Usage: "List the plugins and their tools", Action: a.action(a.showPlugins)},
			{Name: "new", Usage: "Start a plugin in the home folder", ArgsUsage: "NAME", Action: change("created", a.createPlugin)},
			{Name: "remove", Usage: "Delete a plugin from the home folder", ArgsUsage: "NAME", Action: change("removed", plugin.Remove)},
		},
	}
}

// forReal is action for a command that changes the home folder, and has nothing to show for a dry run.
func (a *app) forReal(do cli.ActionFunc) cli.ActionFunc {
	return a.action(func(ctx context.Context, cmd *cli.Command) error {
		if a.Config.Run.DryRun {
			return report.Usagef("%s has no dry run, so nothing was changed", cmd.FullName())
		}
		return do(ctx, cmd)
	})
}

func (a *app) createPlugin(dir, name string) (string, error) {
	if slices.Contains(a.Config.PluginConfig().Reserved, name) {
		return "", report.Usagef("%s is a built-in tool: choose another name", name)
	}
	return plugin.Create(dir, name)
}

func (a *app) showPlugins(ctx context.Context, _ *cli.Command) error {
	if !a.Config.Plugins.Enabled {
		a.Stdout.Printf("Plugins are off: see plugins.enabled.\n")
		return nil
	}
	var rows [][]string
	for _, p := range plugin.Load(ctx, a.Config.PluginConfig()) {
		var names []string
		for _, t := range p.Tools {
			names = append(names, t.Spec().Name)
		}
		tools := strings.Join(names, ", ")
		if p.Err != nil {
			a.Stderr.Warn("%v", p.Err)
			tools = "[broken]"
		}
		rows = append(rows, []string{p.Name, tools, p.Path})
	}
	if len(rows) == 0 {
		a.Stdout.Printf("There are no plugins. Start one with: architect plugins new NAME\n")
	}
	a.Stdout.Table(rows)
	return nil
}
