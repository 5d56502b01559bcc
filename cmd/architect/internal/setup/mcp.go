package setup

import (
	"context"
	"os"
	"strings"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/mcp"
)

// RemoteTools connects to the MCP servers, and warns of those that fail.
func (e *Env) RemoteTools(ctx context.Context) []tool.Tool {
	client, faults := mcp.Connect(ctx, e.MCPServers()...)
	e.OnClose(client.Close)
	for _, fault := range faults {
		e.Warn("%v", fault)
	}
	return client.Tools()
}

// MCPServers returns the configured servers with their tokens.
func (e *Env) MCPServers() (servers []mcp.Server) {
	if !e.Config.MCP.Enabled {
		return nil
	}
	for _, s := range e.Config.MCP.Servers {
		server := mcp.Server{
			Name: s.Name, URL: s.URL, Token: e.credential(s.TokenEnv), Dir: e.StartedIn, Command: s.Command, Args: s.Args,
			Env: map[string]string{}, ReadOnly: s.ReadOnly, Timeout: s.Timeout.Duration(),
		}
		if s.TokenEnv != "" && server.Token == "" {
			e.Warn("MCP server %s: %s is not set", s.Name, s.TokenEnv)
		}
		for name, value := range s.Env {
			// A whole value of ${NAME} passes a variable on, so that no key need be written in the file.
			if variable, ok := strings.CutPrefix(value, "${"); ok && strings.HasSuffix(variable, "}") {
				value = e.passedOn(name, strings.TrimSuffix(variable, "}"))
			}
			server.Env[name] = value
		}
		servers = append(servers, server)
	}
	return servers
}

// passedOn returns the value of a variable for a server, and hides it from then on if it is named like a secret.
func (e *Env) passedOn(as, variable string) string {
	if redact.IsSecretVariable(as) || redact.IsSecretVariable(variable) {
		return e.credential(variable)
	}
	return os.Getenv(variable)
}

func (e *Env) projectServers() ([]mcp.Server, error) { return nil, e.Config.Project.MCP.Err }
