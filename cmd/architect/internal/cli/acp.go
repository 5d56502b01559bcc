package cli

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/acp"
	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/mcp"
)

func (a *app) acpCommand() *cli.Command {
	return &cli.Command{
		Name: "acp", Usage: "Be the agent of an editor, such as Zed",
		Description: "The editor starts this command, and speaks the Agent Client Protocol on stdin and stdout.",
		Action: a.action(func(ctx context.Context, cmd *cli.Command) error {
			options := []acp.Option{acp.WithIdentity("architect", currentVersion())}
			if a.Config.Sessions.Save {
				options = append(options, acp.WithStore(a.Config.Store()))
			}
			open := func(ctx context.Context, dir string, servers []mcp.Server) (*acp.Setup, error) {
				own := terminal.New(nil, io.Discard, a.Stderr)
				opened, err := openForEditor(ctx, own, cmd, dir, servers)
				if err != nil {
					own.Close()
				}
				return opened, own.Secrets.MaskError(err)
			}
			return acp.Serve(ctx, a.Stdin, a.Stdout.Unfiltered(), open, options...)
		}),
	}
}

// openForEditor loads the configuration again, because each of an editor's projects may have its own.
func openForEditor(ctx context.Context, ui *terminal.UI, cmd *cli.Command, dir string, servers []mcp.Server) (*acp.Setup, error) {
	sources := sourcesFrom(cmd, config.Setting{Key: "workspace.root", Value: dir, Origin: "the editor"})
	sources.StartedIn = dir
	if err := ui.Load(ctx, sources); err != nil {
		return nil, err
	}
	ui.Config.WarnOfLeftOut()
	ui.Config.Sessions.Save = false // the server does that
	front, err := ui.FrontEnd(nil, architect.WithTools(editorsTools(ctx, ui, servers)...))
	if err != nil {
		return nil, err
	}
	front.Approvals, front.Unattended, front.AskUser, front.ShowTodos = nil, false, acp.AskUser, acp.ShowPlan
	ui.Config.Attend(ctx, config.Editor)
	first, err := ui.Config.Open(ctx, front)
	if err != nil {
		return nil, err
	}
	modes, meanings := editorModes(ui.Config)
	return &acp.Setup{
		Modes: modes, Commands: ui.Config.SkillLibrary().Commands(ui.Reading(ctx)), Expand: ui.Expand, Close: ui.Close,
		Approver: func(editor guard.Approver) guard.Approver {
			return ui.Config.Approver(ui.Config.Profile().Mode, editor)
		},
		Agent: func(id string) (agent.Agent, error) { return first.Switch(context.WithoutCancel(ctx), meanings[id]) },
	}, nil
}

// editorsTools connects to the editor's MCP servers, other than those that the config has under the same name.
func editorsTools(ctx context.Context, ui *terminal.UI, servers []mcp.Server) []tool.Tool {
	if !ui.Config.MCP.Enabled {
		return nil
	}
	own, _ := ui.Config.MCPServers() // its faults are reported on connecting
	servers = slices.DeleteFunc(servers, func(s mcp.Server) bool {
		return slices.ContainsFunc(own, func(o mcp.Server) bool { return o.Name == s.Name })
	})
	for _, server := range servers {
		for name, value := range server.Headers {
			if strings.EqualFold(name, "Authorization") {
				ui.Secrets.AddKey(value[strings.LastIndex(value, " ")+1:])
			}
			ui.Secrets.AddVariable(strings.ReplaceAll(name, "-", "_"), value)
		}
		for name, value := range server.Env {
			ui.Secrets.AddVariable(name, value)
		}
	}
	client, faults := mcp.Connect(redact.With(ctx, ui.Secrets), servers...)
	ui.OnClose(client.Close)
	for _, fault := range faults {
		ui.Stderr.Warn("%v", fault)
	}
	return client.Tools()
}

// editorModes returns the chosen agent, then that agent in its other modes, and then the other agents.
// An ID is looked up and never taken apart, because a project may give its own agent a name such as "docs:yolo".
func editorModes(c *config.Config) (modes []acp.Mode, meanings map[string]config.Choice) {
	meanings = map[string]config.Choice{}
	add := func(mode acp.Mode, meaning config.Choice) {
		if _, taken := meanings[mode.ID]; !taken {
			modes, meanings[mode.ID] = append(modes, mode), meaning
		}
	}
	chosen := c.Profile()
	add(acp.Mode{ID: chosen.Name, Name: chosen.Name, Description: chosen.Description}, config.Choice{Agent: chosen.Name, Mode: c.Run.Mode})
	for _, m := range terminal.Modes() {
		if !chosen.ReadOnly && m.Value != string(chosen.Mode) {
			add(acp.Mode{ID: chosen.Name + ":" + m.Value, Name: chosen.Name + ", " + m.Value, Description: m.Detail}, config.Choice{Agent: chosen.Name, Mode: guard.Mode(m.Value)})
		}
	}
	for _, profile := range c.Profiles() {
		add(acp.Mode{ID: profile.Name, Name: profile.Name, Description: profile.Description}, config.Choice{Agent: profile.Name, Mode: c.Run.Mode})
	}
	return modes, meanings
}
