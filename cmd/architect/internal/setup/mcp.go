package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/cmd/architect/internal/config"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/interact"
	"github.com/architect-sdk/architect/tool/mcp"
)

// RemoteTools connects to the MCP servers, and warns of those that fail.
func (e *Env) RemoteTools(ctx context.Context) []tool.Tool {
	if client := e.connectServers(ctx, nil); client != nil {
		return client.Tools()
	}
	return nil
}

// connectServers returns nil if there are none.
func (e *Env) connectServers(ctx context.Context, ask func(context.Context, interact.Question) (string, error)) *mcp.Client {
	servers, err := e.MCPServers()
	if err != nil {
		e.Warn("%v", err)
	}
	if len(servers) == 0 {
		return nil
	}
	for i := range servers {
		servers[i].Ask = ask
	}
	client, faults := mcp.Connect(redact.With(ctx, e.Secrets), servers...)
	e.OnClose(client.Close)
	for _, fault := range faults {
		e.Warn("%v", WithLoginHint(fault))
	}
	return client
}

// WithLoginHint names the command that mends a server's fault, if there is one.
func WithLoginHint(fault *mcp.Error) error {
	if errors.Is(fault, mcp.ErrLoginNeeded) {
		return fmt.Errorf("%w: run architect mcp login %s", fault, fault.Server)
	}
	return fault
}

// MCPServers returns the servers of the config and of a trusted .mcp.json, with their credentials.
// The error names those that it had to leave out.
func (e *Env) MCPServers() (servers []mcp.Server, err error) {
	cfg := e.Config
	if !cfg.MCP.Enabled {
		return nil, nil
	}
	var faults []error
	for i, s := range cfg.MCP.Servers {
		server, err := e.configuredServer(s)
		if err != nil {
			faults = append(faults, &mcp.Error{Server: s.Name, Err: err})
			continue
		}
		if cfg.FromProject(fmt.Sprintf("mcp.servers[%d]", i)) {
			server.Dir = cfg.Workspace.Root
		}
		servers = append(servers, server)
	}
	if g := cfg.Project.MCP; g != nil && (g.Trusted || g.Err != nil) {
		shared, err := e.projectServers()
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", config.MCPFile, err))
		}
		servers = append(servers, shared...)
	}
	for i := range servers {
		servers[i].Logins = mcp.NewLogins(filepath.Join(cfg.Home, "mcp-logins"))
	}
	return servers, errors.Join(faults...)
}

func (e *Env) configuredServer(s config.MCPServer) (server mcp.Server, err error) {
	server = mcp.Server{
		Name: s.Name, URL: s.URL, Token: e.credential(s.TokenEnv), Dir: e.StartedIn, Command: s.Command, Args: s.Args,
		Env: map[string]string{}, Headers: map[string]string{}, ReadOnly: s.ReadOnly, Timeout: s.Timeout.Duration(),
		OAuth: mcp.OAuthClient{ID: s.OAuth.ClientID, Secret: e.credential(s.OAuth.ClientSecretEnv), CallbackPort: s.OAuth.CallbackPort},
	}
	if s.TokenEnv != "" && server.Token == "" {
		e.Warn("MCP server %s: %s is not set", s.Name, s.TokenEnv)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		if server.Headers[name], err = e.expandHeader(name, s.Headers[name]); err != nil {
			return server, err
		}
	}
	e.hideSecretsIn(server.Headers)
	for name, value := range s.Env {
		// A whole value of ${NAME} passes a variable on, so that no key need be written in the file.
		if variable, ok := strings.CutPrefix(value, "${"); ok && strings.HasSuffix(variable, "}") {
			value = e.passedOn(name, strings.TrimSuffix(variable, "}"))
		}
		server.Env[name] = value
	}
	return server, nil
}

// projectServers reads .mcp.json, trusted or not. It leaves out the servers whose names the config has taken.
func (e *Env) projectServers() ([]mcp.Server, error) {
	cfg := e.Config
	if err := cfg.Project.MCP.Err; err != nil {
		return nil, err
	}
	root, err := filepath.Abs(cfg.Workspace.Root)
	if err != nil {
		return nil, err
	}
	servers, err := mcp.ParseConfig([]byte(cfg.Project.MCP.Content), func(variable string) string {
		if variable == "CLAUDE_PROJECT_DIR" || variable == "workspaceFolder" { // as other agents set them
			return root
		}
		return e.passedOn(variable, variable)
	})
	for i, server := range servers {
		if !filepath.IsAbs(server.Dir) {
			servers[i].Dir = filepath.Join(root, server.Dir)
		}
		e.hideSecretsIn(server.Headers)
		e.hideSecretsIn(server.Env)
	}
	return slices.DeleteFunc(servers, func(server mcp.Server) bool {
		return slices.ContainsFunc(cfg.MCP.Servers, func(s config.MCPServer) bool { return s.Name == server.Name })
	}), err
}

// hideSecretsIn masks the values that are named like secrets, without a scheme such as Bearer.
func (e *Env) hideSecretsIn(values map[string]string) {
	for name, value := range values {
		if words := strings.Fields(value); len(words) > 0 && (redact.IsSecretVariable(name) || strings.EqualFold(name, "Authorization")) {
			e.AddKey(words[len(words)-1])
		}
	}
}

// passedOn returns the value of a variable for a server, and hides it from then on if it is named like a secret.
func (e *Env) passedOn(as, variable string) string {
	if redact.IsSecretVariable(as) || redact.IsSecretVariable(variable) {
		return e.credential(variable)
	}
	return os.Getenv(variable)
}
