package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/tool/plugin"
)

func (a *app) pluginsCommand() *cli.Command {
	change := func(done string, do func(dir, name string) (string, error)) cli.ActionFunc {
		return a.forReal(func(_ context.Context, cmd *cli.Command) error {
			path, err := do(a.pluginConfig().Dir, cmd.Args().First())
			if err == nil {
				a.stdout.printf("%s %s\n", done, path)
			}
			return err
		})
	}
	return &cli.Command{
		Name: "plugins", Usage: "List, create and remove plugins",
		Commands: []*cli.Command{
			{Name: "list", Usage: "List the plugins and their tools", Action: a.action(a.showPlugins)},
			{Name: "new", Usage: "Start a plugin in the home folder", ArgsUsage: "NAME", Action: change("created", createPlugin)},
			{Name: "remove", Usage: "Delete a plugin from the home folder", ArgsUsage: "NAME", Action: change("removed", plugin.Remove)},
		},
	}
}

// forReal is action for a command that changes the home folder, and has nothing to show for a dry run.
func (a *app) forReal(do cli.ActionFunc) cli.ActionFunc {
	return a.action(func(ctx context.Context, cmd *cli.Command) error {
		if a.cfg.Run.DryRun {
			return usagef("%s has no dry run, so nothing was changed", cmd.FullName())
		}
		return do(ctx, cmd)
	})
}

func createPlugin(dir, name string) (string, error) {
	if slices.Contains(builtInToolNames(), name) {
		return "", usagef("%s is a built-in tool: choose another name", name)
	}
	return plugin.Create(dir, name)
}

func (a *app) pluginConfig() plugin.Config {
	return plugin.Config{
		Dir: filepath.Join(a.cfg.Home, "plugins"), Paths: a.cfg.Plugins.Paths,
		Reserved: builtInToolNames(),
	}
}

func (a *app) showPlugins(ctx context.Context, _ *cli.Command) error {
	if !a.cfg.Plugins.Enabled {
		a.stdout.printf("Plugins are off: see plugins.enabled.\n")
		return nil
	}
	var rows [][]string
	for _, p := range plugin.Load(ctx, a.pluginConfig()) {
		tools := strings.Join(toolNames(p.Tools), ", ")
		if p.Err != nil {
			a.stderr.warn("%v", p.Err)
			tools = "[broken]"
		}
		rows = append(rows, []string{p.Name, tools, p.Path})
	}
	if len(rows) == 0 {
		a.stdout.printf("There are no plugins. Start one with: architect plugins new NAME\n")
	}
	a.stdout.table(rows)
	return nil
}
