package mcpserver

import (
	"context"
	"crypto/rand"
	"net/url"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// A caller is who a request is from.
type caller struct {
	user string
	// waiting ends when no reply can reach them any more.
	waiting context.Context
}

type callerKey struct{}

const callerField = "caller"

// callerOf looks in the request first: over HTTP, ctx is that of the request that opened the connection.
func callerOf(ctx context.Context, request *mcp.CallToolRequest) caller {
	if request.Extra != nil && request.Extra.TokenInfo != nil {
		return request.Extra.TokenInfo.Extra[callerField].(caller)
	}
	return ctx.Value(callerKey{}).(caller)
}

// A connection is the state of one client.
type connection struct {
	session *agent.Session
	// turn lets reads overlap, and gives a change the session to itself, so that limits are counted exactly.
	turn sync.RWMutex
}

func (s *Server) connection(client *mcp.ServerSession) *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connections[client] == nil {
		s.connections[client] = &connection{session: agent.NewSession()}
		go func() {
			_ = client.Wait() // however it ends
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.connections, client)
		}()
	}
	return s.connections[client]
}

func (s *Server) serve(t tool.Tool) mcp.ToolHandler {
	readOnly := t.Spec().ReadOnly
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		c := s.connection(request.Session)
		var turn sync.Locker = &c.turn
		if readOnly {
			turn = c.turn.RLocker()
		}
		turn.Lock()
		defer turn.Unlock()

		ctx = hook.With(c.session.Context(ctx), s.hooks...)
		state.From(ctx).Forget(state.Run) // a connection lasts for days, so what is cached for a run must not
		result, err := agent.Call(ctx, t, tool.Call{ID: "mcp_" + rand.Text(), Args: request.Params.Arguments})
		if err != nil {
			return nil, err
		}
		return resultOf(result), nil
	}
}

func resultOf(result tool.Result) *mcp.CallToolResult {
	out := &mcp.CallToolResult{IsError: result.Failed, Content: []mcp.Content{}}
	for _, part := range result.Parts {
		switch {
		case part.Image != nil:
			out.Content = append(out.Content, &mcp.ImageContent{MIMEType: part.Image.MediaType, Data: part.Image.Data})
		case part.Document != nil:
			file := &mcp.ResourceContents{URI: "attachment:" + url.PathEscape(part.Document.Name), MIMEType: part.Document.MediaType, Blob: part.Document.Data}
			out.Content = append(out.Content, &mcp.EmbeddedResource{Resource: file})
		default:
			out.Content = append(out.Content, &mcp.TextContent{Text: part.Text})
		}
	}
	return out
}
