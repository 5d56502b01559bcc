package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	connectTime = 30 * time.Second
	callTime    = 2 * time.Minute
	maxTools    = 1000
	// Later versions open with a request that some older servers ignore or die of, so this one is tried first.
	commonVersion = "2025-11-25"
)

// A link is the way to one server. It connects again when it finds its connection lost.
type link struct {
	Server
	life context.Context
	end  context.CancelFunc

	turn    chan struct{} // a lock on current that a cancelled call need not wait for
	current *connection

	instructions string      // as they were at the start, so that the prompt stays the same
	stale        atomic.Bool // its list of tools may have changed

	mu      sync.Mutex
	callers []*caller
	byToken map[string]*lent
}

type connection struct {
	session *sdk.ClientSession
	lost    atomic.Bool
	gaveUp  atomic.Pointer[time.Time] // when a call was last cancelled
	close   func()
}

func newLink(server Server) *link {
	l := &link{Server: server, turn: make(chan struct{}, 1)}
	l.life, l.end = context.WithCancel(context.Background())
	return l
}

func (l *link) limit(usual time.Duration) time.Duration { return cmp.Or(l.Timeout, usual) }

// bound ends ctx when the clock runs out or the link is closed.
func (l *link) bound(ctx context.Context, usual time.Duration) (_ context.Context, clock *time.Timer, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	clock = time.AfterFunc(l.limit(usual), func() { cancel(fmt.Errorf("no answer in %v", l.limit(usual))) })
	detach := context.AfterFunc(l.life, func() { cancel(nil) })
	return ctx, clock, func() { clock.Stop(); detach(); cancel(nil) }
}

func (l *link) connection(ctx context.Context) (*connection, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if l.life.Err() != nil {
		return nil, errors.New("the client is closed")
	}
	if l.current != nil {
		if !l.current.lost.Load() {
			return l.current, nil
		}
		l.current.close()
		l.stale.Store(true)
	}
	var err error
	l.current, err = l.dial(ctx, commonVersion)
	if isVersionFault(err) {
		l.current, err = l.dial(ctx, "")
	}
	return l.current, err
}

// isAnswer tells a server's own error from a failed transport, which the SDK reports with codes of its own.
func isAnswer(err error) bool {
	fault, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (fault.Code < -32005 || fault.Code > -32003)
}

func isVersionFault(err error) bool {
	fault, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (fault.Code == sdk.CodeUnsupportedProtocolVersion || fault.Code == jsonrpc.CodeMethodNotFound)
}

func (l *link) dial(ctx context.Context, version string) (*connection, error) {
	open := l.overHTTP
	switch {
	case (l.URL == "") == (l.Command == ""):
		return nil, errors.New("give either a URL or a command")
	case l.Command != "" && l.TokenFor != nil:
		return nil, errors.New("TokenFor needs a URL")
	case l.Command != "":
		open = l.overStdio
	}
	w, err := open()
	if err != nil {
		return nil, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "architect", Version: "1"}, l.clientOptions())
	ctx, receipt := withReceipt(ctx)
	detach := context.AfterFunc(ctx, w.cut)
	session, err := client.Connect(ctx, w.transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if !detach() || err != nil {
		err = cmp.Or(context.Cause(ctx), receipt.refusal(), err)
		w.cut()
		if session != nil {
			_ = session.Close()
		}
		if said := w.complaint(); said != "" {
			err = fmt.Errorf("%w; it said: %s", err, said)
		}
		return nil, err
	}
	c := &connection{session: session}
	c.close = sync.OnceFunc(func() {
		if at := c.gaveUp.Load(); at != nil { // the SDK tells the server in the background, and closing would drop that
			time.Sleep(farewell/2 - time.Since(*at))
		}
		late := time.AfterFunc(farewell, w.cut)
		_ = session.Close() // a server that is gone needs no farewell
		late.Stop()
		w.cut()
	})
	go func() {
		_ = session.Wait()
		c.lost.Store(true)
	}()
	return c, nil
}

func (l *link) clientOptions() *sdk.ClientOptions {
	options := &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { l.stale.Store(true) },
	}
	if l.Ask != nil {
		options.ElicitationHandler = l.elicit
		options.Capabilities.Elicitation = &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{}}
	}
	return options
}

func (l *link) close() {
	l.end()
	l.closeLent()
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	if l.current != nil {
		l.current.close()
	}
}

func (l *link) list(ctx context.Context) (tools []*remoteTool, err error) {
	ctx, _, done := l.bound(ctx, connectTime)
	defer done()
	c, err := l.connection(ctx)
	if err != nil {
		return nil, err
	}
	ctx, receipt := withReceipt(ctx)
	for listed, err := range c.session.Tools(ctx, nil) {
		switch {
		case err != nil:
			return nil, fmt.Errorf("list its tools: %w", cmp.Or(context.Cause(ctx), receipt.refusal(), err))
		case len(tools) == maxTools:
			return nil, fmt.Errorf("it lists more than %d tools", maxTools)
		case listed != nil:
			tools = append(tools, newTool(l, listed))
		}
	}
	slices.SortStableFunc(tools, func(a, b *remoteTool) int { return strings.Compare(a.name, b.name) })
	return slices.CompactFunc(tools, func(a, b *remoteTool) bool { return a.name == b.name }), nil
}

func (l *link) call(ctx context.Context, params sdk.CallToolParams) (*sdk.CallToolResult, error) {
	own, giveBack, err := l.forRun(ctx)
	if err != nil {
		return nil, err
	}
	defer giveBack()
	return own.deliver(ctx, params)
}

// deliver sends a call a second time only if the server turned the first away unread, as one does after a restart.
func (l *link) deliver(ctx context.Context, params sdk.CallToolParams) (*sdk.CallToolResult, error) {
	ctx, clock, done := l.bound(ctx, callTime)
	defer done()
	defer l.await(ctx, clock)()
	for attempt := 0; ; attempt++ {
		c, err := l.connection(ctx)
		if err != nil {
			return nil, fmt.Errorf("the call was not sent: %w", err)
		}
		tracked, receipt := withReceipt(ctx)
		sent := params
		result, err := c.send(tracked, &sent)
		switch {
		case err == nil:
			return result, nil
		case receipt.refusal() != nil:
			return nil, fmt.Errorf("the call was not run: %w", receipt.refusal())
		case receipt.sessionLost.Load() && attempt == 0:
			c.lost.Store(true)
			continue
		case ctx.Err() != nil:
			c.gaveUp.Store(new(time.Now()))
			err = context.Cause(ctx)
		case isAnswer(err):
			return nil, err
		default:
			c.lost.Store(true)
		}
		return nil, fmt.Errorf("%w. The call may have run, and was not repeated: check before you send it again", err)
	}
}

// send returns when ctx ends, even while the write waits on a server that has stopped reading.
func (c *connection) send(ctx context.Context, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	var result *sdk.CallToolResult
	outcome := make(chan error, 1)
	go func() {
		var err error
		result, err = c.session.CallTool(ctx, params)
		outcome <- err
	}()
	select {
	case err := <-outcome:
		return result, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
