package temporal

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"go.temporal.io/sdk/temporal"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// An error's text may quote the work, so it goes in the session, and the history gets only its kind.
var failureKey = tool.Key[string]{Name: "temporal.failure"}

const (
	withheld   = "the run failed: Client.Wait gives the reason"
	stopPrefix = "stop:"
)

// A kind is an error that keeps its identity from the worker to the client.
type kind struct {
	name  string
	err   error
	final bool // another attempt would not help
}

var kinds = [...]kind{
	{"no_price", cost.ErrNoPrice, true},
	{"workspace", agent.ErrWorkspace, true},
	{"fatal", tool.ErrFatal, true},
	{"version", agent.ErrVersion, true},
	{"not_found", store.ErrNotFound, true},
	{"busy", agent.ErrBusy, false},
	{"stale", agent.ErrStale, false},
	{"auth", provider.ErrAuth, true},
	{"quota", provider.ErrQuota, true},
	{"overflow", provider.ErrOverflow, true},
	{"refused", provider.ErrRefused, true},
	{"request", provider.ErrRequest, true},
	{"rate_limit", provider.ErrRateLimit, false},
	{"unavailable", provider.ErrUnavailable, false},
	{"timeout", provider.ErrTimeout, false},
}

func kindOf(err error) kind {
	for _, k := range kinds {
		if k.final && errors.Is(err, k.err) {
			return k
		}
	}
	if stop, ok := errors.AsType[agent.Stop](err); ok {
		return kind{name: stopPrefix + string(stop), final: true}
	}
	for _, k := range kinds {
		if errors.Is(err, k.err) {
			return k
		}
	}
	own, ok := errors.AsType[*temporal.ApplicationError](err)
	return kind{name: "error", final: ok && own.NonRetryable()}
}

func runFailure(err error) error {
	k := kindOf(err)
	options := temporal.ApplicationErrorOptions{NonRetryable: k.final}
	if refusal, ok := errors.AsType[*provider.Error](err); ok {
		options.NextRetryDelay = refusal.RetryAfter
	}
	return temporal.NewApplicationErrorWithOptions(withheld, k.name, options)
}

// storeFailure keeps the text, which is about the store and could not be saved there.
func storeFailure(err error) error {
	k := kindOf(err)
	return temporal.NewApplicationErrorWithOptions(err.Error(), k.name, temporal.ApplicationErrorOptions{NonRetryable: k.final})
}

// A failure is a worker's error as a client sees it.
type failure struct {
	text string
	kind error
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.kind }

// restore undoes runFailure and storeFailure. The session is nil if it could not be loaded.
func restore(ctx context.Context, err error, session *agent.Session) error {
	if temporal.IsCanceledError(err) {
		return &failure{"the run was cancelled", context.Canceled}
	}
	reported, ok := errors.AsType[*temporal.ApplicationError](err)
	if !ok {
		return err
	}
	f := &failure{reported.Message(), err}
	if f.text == withheld && session != nil {
		text, _ := tool.Get(session.Context(ctx), failureKey) // only this package writes it
		f.text = cmp.Or(text, f.text)
	}
	if stop, ok := strings.CutPrefix(reported.Type(), stopPrefix); ok {
		f.kind = agent.Stop(stop)
	}
	for _, k := range kinds {
		if k.name == reported.Type() {
			f.kind = k.err
		}
	}
	return f
}
