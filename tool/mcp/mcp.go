package mcp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/interact"
)

// A Server says how to reach one MCP server: by URL, or by starting Command.
type Server struct {
	// Name goes into the names of its tools: mcp_NAME_TOOL.
	Name string

	URL string
	// SSE says that the server speaks the older transport, HTTP with server-sent events, and not streamable HTTP.
	SSE bool
	// Token is sent as a bearer token. Like Headers, it goes to URL's own scheme, host and port, and nowhere else.
	Token   string
	Headers map[string]string
	// TokenFor gives the token for a call from its run's context, so that one agent can act for many users. Each token
	// has a connection of its own. The tools are listed with Token, or with no token if that is empty.
	TokenFor func(ctx context.Context) (string, error)
	// Logins holds the tokens that [Login] got. They are used, and renewed, if there is no Token or Authorization header.
	Logins *Logins
	OAuth  OAuthClient

	Command string
	Args    []string
	// Dir is the folder that the command starts in. Empty means the current one.
	Dir string
	// Env is added to the few variables that the command inherits, such as PATH and HOME. Keys are not among those.
	Env map[string]string

	// ReadOnly promises that none of its tools changes anything. What a server says of itself is not trusted.
	ReadOnly bool
	// Timeout bounds connecting, and each call. If it is zero, those get 30 seconds and 2 minutes.
	Timeout time.Duration

	// Ask puts the server's questions to the user during a call, as for [interact.AskUser]. If it is nil, it can ask none.
	Ask func(context.Context, interact.Question) (string, error)
}

// An Error says why a server gave no tools.
type Error struct {
	Server string
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("MCP server %s: %v", e.Server, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// A Client holds the connections to some servers. It is safe for concurrent use.
type Client struct {
	links []*link

	refreshing chan struct{}   // a lock on listed that a cancelled step need not wait for
	listed     [][]*remoteTool // by link, before they have names
	tools      atomic.Pointer[[]*remoteTool]
}

// Connect reaches the servers in parallel and lists their tools. It returns a client for those that answered, which the
// caller must close, and an error for each of the others. The connections outlive ctx.
func Connect(ctx context.Context, servers ...Server) (*Client, []*Error) {
	c := &Client{refreshing: make(chan struct{}, 1), listed: make([][]*remoteTool, len(servers))}
	faults := make([]*Error, len(servers))
	var group sync.WaitGroup
	for i, server := range servers {
		l := newLink(server)
		c.links = append(c.links, l)
		group.Go(func() {
			var err error
			if c.listed[i], err = l.list(ctx); err != nil {
				faults[i] = &Error{server.Name, err}
				l.close()
				return
			}
			l.instructions = strings.TrimSpace(l.current.session.InitializeResult().Instructions)
		})
	}
	group.Wait()
	c.publish()
	return c, slices.DeleteFunc(faults, func(e *Error) bool { return e == nil })
}

// Tools returns the tools as they were last listed: server by server in the order given, and by name within each.
// For an agent, [Client.Toolset] is the better choice.
func (c *Client) Tools() []tool.Tool { return asTools(c.current()) }

func (c *Client) current() []*remoteTool {
	if tools := c.tools.Load(); tools != nil {
		return slices.Clone(*tools)
	}
	return nil
}

func asTools(remote []*remoteTool) (tools []tool.Tool) {
	for _, t := range remote {
		tools = append(tools, t)
	}
	return tools
}

// publish names copies of the listed tools, as the earlier ones may be in use.
func (c *Client) publish() {
	var tools []*remoteTool
	for _, t := range slices.Concat(c.listed...) {
		tools = append(tools, new(*t))
	}
	assignNames(tools)
	c.tools.Store(&tools)
}

// refresh lists the tools of the servers that have announced a change. One that fails keeps the tools that it had.
func (c *Client) refresh(ctx context.Context) {
	select {
	case c.refreshing <- struct{}{}:
		defer func() { <-c.refreshing }()
	case <-ctx.Done():
		return
	}
	for i, l := range c.links {
		if !l.stale.Swap(false) {
			continue
		}
		if tools, err := l.list(ctx); err == nil {
			c.listed[i] = tools
			c.publish()
		} else if ctx.Err() != nil {
			l.stale.Store(true)
		}
	}
}

// Close ends the connections, and every process that was started for them.
func (c *Client) Close() {
	var group sync.WaitGroup
	for _, l := range c.links {
		group.Go(l.close)
	}
	group.Wait()
}

// assignNames gives each tool a name that providers accept. Where that is too long or shared it ends in a hash,
// for all who share it: a name in an allow list must not pass to another tool by the order of a listing.
func assignNames(tools []*remoteTool) {
	const limit = 64
	users := map[string]int{}
	for _, t := range tools {
		t.spec.Name = portable("mcp_" + t.link.Name + "_" + t.name)
		users[t.spec.Name]++
	}
	taken := map[string]bool{}
	for _, t := range tools {
		plain := t.spec.Name
		for salt := 0; len(t.spec.Name) > limit || users[t.spec.Name] > 1 || taken[t.spec.Name]; salt++ {
			sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", t.link.Name, t.name, salt))
			t.spec.Name = fmt.Sprintf("%s_%x", plain[:min(len(plain), limit-9)], sum[:4])
		}
		taken[t.spec.Name] = true
	}
}

func portable(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}
