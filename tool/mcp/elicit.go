package mcp

import (
	"context"
	"errors"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/tool"
)

// A caller is a call that waits for its result, during which its server may ask the user something.
type caller struct {
	ctx context.Context
	// floor belongs to the call's run, and is held while its user is being asked.
	floor chan struct{}
	clock *time.Timer
}

var floorKey = tool.Key[chan struct{}]{Name: "mcp.floor", Scope: tool.PerRun}

// await notes a call until leave is called.
func (l *link) await(ctx context.Context, clock *time.Timer) (leave func()) {
	c := &caller{ctx: ctx, clock: clock}
	_ = tool.Update(ctx, floorKey, func(floor *chan struct{}) { // never stored, so never of another type
		if *floor == nil {
			*floor = make(chan struct{}, 1)
		}
		c.floor = *floor
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.callers = append(l.callers, c)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.callers = slices.DeleteFunc(l.callers, func(other *caller) bool { return other == c })
	}
}

// elicit puts a server's question to the user. The question does not name the call that it belongs to, so with calls of
// several runs under way it is cancelled: it must not reach the wrong person.
func (l *link) elicit(request context.Context, question *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	l.mu.Lock()
	callers := slices.Clone(l.callers)
	l.mu.Unlock()
	cancelled := &sdk.ElicitResult{Action: "cancel"}
	if len(callers) == 0 || slices.ContainsFunc(callers, func(c *caller) bool { return c.floor != callers[0].floor }) {
		return cancelled, nil
	}
	asker := callers[len(callers)-1]
	ctx, cancel := context.WithCancel(runinfo.WithoutInvocation(asker.ctx)) // after a pause, the server's tool would run twice
	defer cancel()
	defer context.AfterFunc(request, cancel)()
	select {
	case asker.floor <- struct{}{}:
		defer func() { <-asker.floor }()
	case <-ctx.Done():
		return cancelled, nil
	}
	for _, c := range callers { // the time that a person takes is not the server's
		if c.clock.Stop() {
			defer c.clock.Reset(l.limit(callTime))
		}
	}
	content, err := l.fillIn(ctx, question.Params)
	switch {
	case errors.Is(err, errDeclined):
		return &sdk.ElicitResult{Action: "decline"}, nil
	case err != nil:
		return cancelled, nil //nolint:nilerr // the front end's fault is not the server's to know
	}
	return &sdk.ElicitResult{Action: "accept", Content: content}, nil
}
