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
	"github.com/architect-sdk/architect/cmd/architect/internal/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/setup"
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
				options = append(options, acp.WithStore(a.Sessions()))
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
func openForEditor(ctx context.Context, ui *terminal.UI, cmd *cli.Command, dir string, servers []mcp.Server) (_ *acp.Setup, err error) {
	ui.APIKey, ui.StartedIn = ui.AddKey(cmd.String("api-key")), dir
	settings := append(settingsFrom(cmd), config.Setting{Key: "workspace.root", Value: dir, Origin: "the editor"})
	if ui.Config, err = config.Load(cmd.StringSlice("config"), settings); err != nil {
		return nil, err
	}
	ui.WarnOfLeftOut()
	log, client, err := ui.Logging()
	if err != nil {
		return nil, err
	}
	r, err := ui.Rig(ctx, setup.FrontEnd{Log: log, HTTPClient: client, AskUser: acp.AskUser, ShowTodos: acp.ShowPlan})
	if err != nil {
		return nil, err
	}
	if err := r.CheckFolders(ctx); err != nil {
		return nil, err
	}
	tools := editorsTools(ctx, ui, r, servers)
	modes, meanings := editorModes(ui.Env)
	return &acp.Setup{
		Modes: modes, Commands: r.SavedPrompts(ctx), Close: ui.Close,
		Expand: func(ctx context.Context, text string) (string, error) { return r.Expand(ctx, text) },
		Agent: func(id string) (worker agent.Agent, err error) {
			err = r.UseAgent(ctx, meanings[id].agent, meanings[id].mode, func() (err error) {
				worker, err = r.Agent(ui.Profile(), architect.WithTools(tools...))
				return err
			})
			return worker, err
		},
	}, nil
}

// editorsTools connects to the editor's MCP servers, other than those that the config has under the same name.
func editorsTools(ctx context.Context, ui *terminal.UI, r *setup.Rig, servers []mcp.Server) []tool.Tool {
	if !ui.Config.MCP.Enabled {
		return nil
	}
	own := r.MCPServerTools()
	servers = slices.DeleteFunc(servers, func(s mcp.Server) bool {
		return slices.ContainsFunc(own, func(o setup.ServerTools) bool { return o.Name == s.Name })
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
		ui.Warn("%v", fault)
	}
	return client.Tools()
}

// An agentInMode is what one of an editor's modes stands for.
type agentInMode struct {
	agent string
	mode  guard.Mode
}

// editorModes returns the chosen agent, then that agent in its other modes, and then the other agents.
// An ID is looked up and never taken apart, because a project may give its own agent a name such as "docs:yolo".
func editorModes(e *setup.Env) (modes []acp.Mode, meanings map[string]agentInMode) {
	meanings = map[string]agentInMode{}
	add := func(mode acp.Mode, meaning agentInMode) {
		if _, taken := meanings[mode.ID]; !taken {
			modes, meanings[mode.ID] = append(modes, mode), meaning
		}
	}
	chosen := e.Profile()
	add(acp.Mode{ID: chosen.Name, Name: chosen.Name, Description: chosen.Description}, agentInMode{chosen.Name, e.Config.Run.Mode})
	for _, m := range setup.Modes() {
		if !chosen.ReadOnly && m.Mode != chosen.Mode {
			add(acp.Mode{ID: chosen.Name + ":" + string(m.Mode), Name: chosen.Name + ", " + string(m.Mode), Description: m.Description}, agentInMode{chosen.Name, m.Mode})
		}
	}
	for _, profile := range e.Config.Profiles() {
		add(acp.Mode{ID: profile.Name, Name: profile.Name, Description: profile.Description}, agentInMode{profile.Name, e.Config.Run.Mode})
	}
	return modes, meanings
}
