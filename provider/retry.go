package provider

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"
)

// Retry tries a request again, up to retries times, after an [*Error] that is retryable. It waits about twice as long
// each time, and at least as long as the provider asks.
//
// Each attempt that is given up is reported as [Retrying]. Its error holds what it consumed, which the final
// response or error does not count again. What one Retry has given up on, another around it does not try again.
func Retry(p Provider, retries int, options ...RetryOption) Provider {
	r := &retry{next: p, retries: retries, first: 500 * time.Millisecond, longest: 2 * time.Minute}
	for _, option := range options {
		option(r)
	}
	return r
}

// givenUp marks an error that has had its retries.
type givenUp struct{ error }

func (g givenUp) Unwrap() error { return g.error }

// A RetryOption configures [Retry].
type RetryOption func(*retry)

// WithBackoff sets the first wait and the longest, by default half a second and two minutes.
// If the provider asks for more than the longest, its error is returned at once.
func WithBackoff(first, longest time.Duration) RetryOption {
	return func(r *retry) { r.first, r.longest = max(first, 0), max(longest, 0) }
}

// WithPatience keeps trying after the retries are used up, while the provider is overloaded or limits the rate,
// until the waits add up to total. Other faults, such as a server that is down, get only the retries.
func WithPatience(total time.Duration) RetryOption {
	return func(r *retry) { r.patience = total }
}

// longestPatientWait keeps the later tries of [WithPatience] close enough to notice that an overload has ended.
const longestPatientWait = 15 * time.Second

// busy reports whether the provider is up, but has too much to do.
func (e *Error) busy() bool {
	const overloaded = 529
	return e.Fault == ErrRateLimit || e.Status == overloaded || e.Status == http.StatusServiceUnavailable ||
		strings.Contains(strings.ToLower(e.Message), "overloaded")
}

type retry struct {
	patience       time.Duration
	next           Provider
	retries        int
	first, longest time.Duration
}

func (r *retry) Describe(ctx context.Context, request *Request) Model {
	return Describe(ctx, r.next, request)
}

func (r *retry) Generate(ctx context.Context, request *Request) (*Response, error) {
	backoff := min(r.first, r.longest)
	var waited time.Duration
	for attempt := 0; ; attempt++ {
		response, err := r.next.Generate(ctx, request)
		failure, ok := errors.AsType[*Error](err)
		if _, tried := errors.AsType[givenUp](err); !ok || !failure.Retryable() || tried {
			return response, err
		}
		patient := waited < r.patience && failure.busy()
		if attempt >= r.retries && !patient || failure.RetryAfter > r.longest {
			return nil, givenUp{err}
		}
		if attempt >= r.retries {
			backoff = min(max(backoff, time.Millisecond), longestPatientWait)
		}
		// Jitter goes on top of the provider's figure too, or every waiting session would return at the same moment.
		wait := max(backoff/2, failure.RetryAfter) + rand.N(backoff/2+1)
		waited += wait
		request.Report(Progress{Kind: Retrying, Err: err, Wait: wait})
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		backoff += min(backoff, r.longest-backoff)
	}
}
