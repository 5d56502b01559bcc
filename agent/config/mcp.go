package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/mcp"
)

// connectServers returns nil if there are none.
func (c *Config) connectServers(ctx context.Context, ask askUser) *mcp.Client {
	servers, err := c.MCPServers()
	if err != nil {
		c.warn("%v", err)
	}
	if len(servers) == 0 {
		return nil
	}
	for i := range servers {
		servers[i].Ask = ask
	}
	client, faults := mcp.Connect(redact.With(ctx, c.sources.Secrets), servers...)
	c.onClose(client.Close)
	for _, fault := range faults {
		c.warn("%v", withLoginHint(fault))
	}
	return client
}

// withLoginHint names the command that mends a server's fault, if there is one.
func withLoginHint(fault *mcp.Error) error {
	if errors.Is(fault, mcp.ErrLoginNeeded) {
		return fmt.Errorf("%w: run architect mcp login %s", fault, fault.Server)
	}
	return fault
}

// MCPServers returns the servers of the config and of a trusted .mcp.json, with their credentials.
// The error names those that it had to leave out.
func (c *Config) MCPServers() (servers []mcp.Server, err error) {
	if !c.MCP.Enabled {
		return nil, nil
	}
	var faults []error
	for i, s := range c.MCP.Servers {
		server, err := c.configuredServer(s)
		if err != nil {
			faults = append(faults, &mcp.Error{Server: s.Name, Err: err})
			continue
		}
		if c.fromProject(fmt.Sprintf("mcp.servers[%d]", i)) {
			if c.needsProjectFiles(server) {
				faults = append(faults, &mcp.Error{Server: s.Name, Err: errNeedsProjectFiles})
				continue
			}
			server.Dir = c.Workspace.Root
		}
		servers = append(servers, server)
	}
	if g := c.Project.MCP; g != nil && (g.Trusted || g.Err != nil) {
		shared, err := c.projectServers()
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", MCPFile, err))
		}
		for _, server := range shared {
			if c.needsProjectFiles(server) {
				faults = append(faults, &mcp.Error{Server: server.Name, Err: errNeedsProjectFiles})
			} else {
				servers = append(servers, server)
			}
		}
	}
	for i := range servers {
		servers[i].Logins = mcp.NewLogins(filepath.Join(c.Home, "mcp-logins"))
	}
	return servers, errors.Join(faults...)
}

var errNeedsProjectFiles = errors.New("it is the project's own program, and would run on this machine without the project's files")

// needsProjectFiles reports a server of the project's that cannot be started, as the project is on another machine.
func (c *Config) needsProjectFiles(server mcp.Server) bool {
	return c.IsRemote() && server.Command != ""
}

func (c *Config) configuredServer(s MCPServer) (server mcp.Server, err error) {
	server = mcp.Server{
		Name: s.Name, URL: s.URL, Token: c.credential(s.TokenEnv), Dir: c.sources.StartedIn, Command: s.Command, Args: s.Args,
		Env: map[string]string{}, Headers: map[string]string{}, ReadOnly: s.ReadOnly, Timeout: s.Timeout.Duration(),
		OAuth: mcp.OAuthClient{ID: s.OAuth.ClientID, Secret: c.credential(s.OAuth.ClientSecretEnv), CallbackPort: s.OAuth.CallbackPort},
	}
	if s.TokenEnv != "" && server.Token == "" {
		c.warn("MCP server %s: %s is not set", s.Name, s.TokenEnv)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		if server.Headers[name], err = c.expandHeader(name, s.Headers[name]); err != nil {
			return server, err
		}
	}
	c.hideSecretsIn(server.Headers)
	for name, value := range s.Env {
		// A whole value of ${NAME} passes a variable on, so that no key need be written in the file.
		if variable, ok := strings.CutPrefix(value, "${"); ok && strings.HasSuffix(variable, "}") {
			value = c.passedOn(name, strings.TrimSuffix(variable, "}"))
		}
		server.Env[name] = value
	}
	return server, nil
}

// projectServers reads .mcp.json, trusted or not. It leaves out the servers whose names the config has taken.
func (c *Config) projectServers() ([]mcp.Server, error) {
	if err := c.Project.MCP.Err; err != nil {
		return nil, err
	}
	root, err := filepath.Abs(c.Workspace.Root)
	if err != nil {
		return nil, err
	}
	servers, err := mcp.ParseConfig([]byte(c.Project.MCP.Content), func(variable string) string {
		if variable == "CLAUDE_PROJECT_DIR" || variable == "workspaceFolder" { // as other agents set them
			return root
		}
		return c.passedOn(variable, variable)
	})
	for i, server := range servers {
		if !filepath.IsAbs(server.Dir) {
			servers[i].Dir = filepath.Join(root, server.Dir)
		}
		c.hideSecretsIn(server.Headers)
		c.hideSecretsIn(server.Env)
	}
	return slices.DeleteFunc(servers, func(server mcp.Server) bool {
		return slices.ContainsFunc(c.MCP.Servers, func(s MCPServer) bool { return s.Name == server.Name })
	}), err
}

// hideSecretsIn masks the values that are named like secrets, without a scheme such as Bearer.
func (c *Config) hideSecretsIn(values map[string]string) {
	for name, value := range values {
		if words := strings.Fields(value); len(words) > 0 && (redact.IsSecretVariable(name) || strings.EqualFold(name, "Authorization")) {
			c.addKey(words[len(words)-1])
		}
	}
}

// passedOn returns the value of a variable for a server, and hides it from then on if it is named like a secret.
func (c *Config) passedOn(as, variable string) string {
	if redact.IsSecretVariable(as) || redact.IsSecretVariable(variable) {
		return c.credential(variable)
	}
	return os.Getenv(variable)
}

// ServerTools names the tools that one MCP server gave.
type ServerTools struct {
	Name  string
	Tools []tool.Tool
}

// MCPTools connects to the configured servers, if nothing has yet, and returns the tools of each.
func (c *Config) MCPTools(ctx context.Context) (servers []ServerTools) {
	var all []tool.Tool
	if client := c.connect(ctx, nil).servers; client != nil {
		all = client.Tools()
	}
	configured, _ := c.MCPServers() // its faults were reported on connecting
	for _, server := range configured {
		prefix := "mcp_" + regexp.MustCompile(`[^A-Za-z0-9_-]`).ReplaceAllString(server.Name, "_") + "_" // as in a tool's name
		isOthers := func(t tool.Tool) bool { return !strings.HasPrefix(t.Spec().Name, prefix) }
		servers = append(servers, ServerTools{server.Name, slices.DeleteFunc(slices.Clone(all), isOthers)})
	}
	return servers
}
