package cli

import (
	"cmp"
	"context"
	"net"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent/mcpserver"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
)

func (a *app) mcpCommand() *cli.Command {
	return &cli.Command{
		Name: "mcp", Usage: "Serve the tools and skills to an MCP client, or log in to a server",
		Commands: a.loginCommands(),
		Description: "It speaks on stdin and stdout, needs no model, and is read-only unless --allow-write.\n" +
			"With --http it serves remote clients that hold an OAuth token, and adds the tool ask_agent.",
		Flags: []cli.Flag{
			allowWriteFlag(),
			&cli.StringFlag{Name: "http", Usage: "serve streamable HTTP on `HOST:PORT`"},
			&cli.StringFlag{Name: "issuer", Usage: "accept tokens from the OAuth issuer at `URL`"},
			&cli.StringFlag{Name: "public-url", Usage: "the `URL` that clients use, and their tokens' audience"},
			&cli.StringFlag{Name: "scope", Value: "architect", Usage: "the `SCOPE` that a token needs"},
			drainFlag(),
		},
		Action: a.action(func(ctx context.Context, cmd *cli.Command) error {
			a.Config.Commands.Enabled = false
			if a.Config.Profile().Mode == guard.Autonomous { // it would turn commands on again
				a.Config.Run.Mode = guard.Yolo
			}
			a.Config.Run.MCPWrite = a.Config.Run.MCPWrite && !cmd.IsSet("allow-write") || cmd.Bool("allow-write")
			if cmd.IsSet("http") {
				return a.serveBridge(ctx, cmd)
			}
			if slices.ContainsFunc([]string{"issuer", "public-url", "scope"}, cmd.IsSet) {
				return report.Usagef("--issuer, --public-url and --scope need --http")
			}
			return a.serveStdio(ctx)
		}),
	}
}

func (a *app) serveStdio(ctx context.Context) error {
	// A local client can reach other servers itself, and a config that lists this one would start it without end.
	a.Config.MCP.Enabled = false
	a.Config.Guardrails.QualityGates = nil // there is no run for them to check, so no sandbox is needed
	server, err := a.mcpServer(ctx)
	if err != nil {
		return err
	}
	return server.Serve(ctx, a.Stdin, a.Stdout.Unfiltered())
}

func (a *app) serveBridge(ctx context.Context, cmd *cli.Command) error {
	oauth := mcpserver.OAuth{Issuer: cmd.String("issuer"), PublicURL: cmd.String("public-url"), Scope: cmd.String("scope")}
	if _, _, err := net.SplitHostPort(cmd.String("http")); err != nil {
		return report.Usagef("--http takes HOST:PORT, such as 127.0.0.1:8788")
	}
	if err := oauth.Validate(); err != nil {
		return report.Usagef("--http needs --issuer and --public-url: %w", err)
	}
	var sessions store.Store
	if a.Config.Sessions.Save {
		sessions = a.Config.Store()
	}
	worker, err := a.servedAgent(ctx, a.Config.Run.MCPWrite)
	if err != nil {
		return err
	}
	server, err := a.mcpServer(ctx, mcpserver.WithAgent(worker, sessions))
	if err != nil {
		return err
	}
	handler, err := server.Handler(ctx, oauth)
	if err != nil {
		return err
	}
	return a.serveHTTP(ctx, cmd, cmd.String("http"), " for "+oauth.PublicURL, handler)
}

func (a *app) mcpServer(ctx context.Context, options ...mcpserver.Option) (*mcpserver.Server, error) {
	log, _, err := a.Logging()
	if err != nil {
		return nil, err
	}
	ws, wsErr := a.Config.OpenWorkspace(ctx)
	guardrails, hooks, rulesErr := a.Config.Rules()
	tools, toolsErr := a.Config.Tools(ctx)
	if err := cmp.Or(wsErr, rulesErr, toolsErr); err != nil {
		return nil, err
	}
	options = append(options,
		mcpserver.WithSecrets(a.Secrets), mcpserver.WithWorkspace(ws), mcpserver.WithGuardrails(guardrails...), mcpserver.WithHooks(hooks...), mcpserver.WithHooks(a.PrintWarnings()),
		mcpserver.WithPrompts(a.skillPrompts(ctx)...), mcpserver.WithVersion(currentVersion()), mcpserver.WithErrorLog(a.logServerError),
	)
	if log != nil {
		options = append(options, mcpserver.WithHooks(log))
	}
	if a.Config.Run.MCPWrite {
		options = append(options, mcpserver.WithWrite())
	}
	server, err := mcpserver.New(tools, options...)
	if err != nil {
		return nil, report.Usage(err)
	}
	return server, nil
}

func (a *app) skillPrompts(ctx context.Context) (prompts []mcpserver.Prompt) {
	ctx = a.Reading(hook.With(ctx, a.PrintWarnings()))
	for _, s := range a.Config.SkillLibrary().List(ctx) {
		if !s.ModelOnly {
			prompts = append(prompts, mcpserver.Prompt{Name: s.Name, Description: s.Description, Text: s.Body})
		}
	}
	return prompts
}
