package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect/guard/redact"
)

// idleTime is how long the connection of a run's token stays open after its last call.
const idleTime = 5 * time.Minute

// A lent link is the one for a token from [Server.TokenFor]. A server keeps state for each connection, and may tie
// it to the first user, so two tokens never share one.
type lent struct {
	*link
	calls int
	idle  *time.Timer
}

// forRun returns the link for a call under ctx. Call giveBack when the call is over.
func (l *link) forRun(ctx context.Context) (_ *link, giveBack func(), err error) {
	if l.TokenFor == nil {
		return l, func() {}, nil
	}
	token, err := l.TokenFor(ctx)
	token = strings.TrimSpace(token)
	if err == nil && token == "" {
		err = errors.New("it is empty") // the server's own token may allow more, so it never stands in
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the call was not sent, as the run has no token: %w", err)
	}
	if secrets := redact.From(ctx); secrets != nil {
		secrets.AddKey(token)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.life.Err() != nil {
		return l, func() {}, nil // which reports that it is closed
	}
	own := l.byToken[token]
	if own == nil {
		own = l.lend(token)
	}
	own.calls++
	return own.link, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		own.calls--
		own.idle.Reset(idleTime)
	}, nil
}

// lend makes the link for a token. The caller holds l.mu.
func (l *link) lend(token string) *lent {
	server := l.Server
	server.Token, server.TokenFor, server.Logins = token, nil, nil
	own := &lent{link: newLink(server)}
	own.idle = time.AfterFunc(idleTime, func() {
		l.mu.Lock()
		unused := own.calls == 0 && l.byToken[token] == own
		if unused {
			delete(l.byToken, token)
		}
		l.mu.Unlock()
		if unused {
			own.close()
		}
	})
	if l.byToken == nil {
		l.byToken = map[string]*lent{}
	}
	l.byToken[token] = own
	return own
}

func (l *link) closeLent() {
	l.mu.Lock()
	all := l.byToken
	l.byToken = nil
	l.mu.Unlock()
	var closing sync.WaitGroup
	for _, own := range all {
		own.idle.Stop()
		closing.Go(own.close)
	}
	closing.Wait()
}
