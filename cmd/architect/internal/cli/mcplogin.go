package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool/mcp"
)

const loginTime = 10 * time.Minute

func (a *app) loginCommands() []*cli.Command {
	withServer := func(do func(context.Context, mcp.Server) error) cli.ActionFunc {
		return a.action(func(ctx context.Context, cmd *cli.Command) error {
			server, err := a.serverNamed(cmd.Args().First())
			if err != nil {
				return err
			}
			return do(ctx, server)
		})
	}
	return []*cli.Command{
		{Name: "login", Usage: "Log in to an MCP server with OAuth, in your browser", ArgsUsage: "NAME", Action: withServer(a.login)},
		{Name: "logout", Usage: "Delete the tokens for an MCP server", ArgsUsage: "NAME", Action: withServer(a.logout)},
	}
}

func (a *app) serverNamed(name string) (mcp.Server, error) {
	servers, err := a.Config.MCPServers()
	var names []string
	for _, server := range servers {
		if server.Name == name {
			return server, nil
		}
		names = append(names, server.Name)
	}
	hint := "Add it under mcp.servers, or in a trusted " + config.MCPFile
	if len(names) > 0 {
		hint = text.Suggest(name, names)
	}
	return mcp.Server{}, errors.Join(report.Usagef("there is no MCP server %q. %s", name, hint), err)
}

func (a *app) login(ctx context.Context, server mcp.Server) error {
	ctx, cancel := context.WithTimeoutCause(ctx, loginTime, errors.New("the browser did not come back in 10 minutes"))
	defer cancel()
	err := mcp.Login(ctx, server, func(address string) {
		a.Stderr.Line(terminal.Plain, "To log in to %s, open this address in a browser on this machine:\n%s", server.Name, address)
		a.openBrowser(address)
	})
	if err == nil {
		a.Stdout.Printf("logged in to %s\n", server.Name)
	}
	return err
}

// openBrowser may fail without a word, as the address has been printed.
func (a *app) openBrowser(address string) {
	var browser *exec.Cmd
	switch chosen := os.Getenv("BROWSER"); {
	case chosen != "":
		browser = exec.Command(chosen, address)
	case a.Terminal(false) == nil:
		return
	case runtime.GOOS == "darwin":
		browser = exec.Command("open", address)
	case runtime.GOOS == "windows":
		browser = exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	default:
		browser = exec.Command("xdg-open", address)
	}
	go func() { _ = browser.Run() }()
}

func (a *app) logout(_ context.Context, server mcp.Server) error {
	switch err := server.Logins.Forget(server.URL); {
	case errors.Is(err, fs.ErrNotExist):
		a.Stdout.Printf("you were not logged in to %s\n", server.Name)
	case err != nil:
		return err
	default:
		a.Stdout.Printf("logged out of %s\n", server.Name)
	}
	return nil
}
