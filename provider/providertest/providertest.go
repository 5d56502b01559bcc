package providertest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A Reply is one step of a script. Any function of this shape will do, such as one that looks at the request.
type Reply = provider.Func

// A Provider gives its replies in order, one for each request. Like a real API, it refuses a broken history.
type Provider struct {
	replies    []Reply
	perSession bool
	callIDs    atomic.Int64

	mu       sync.Mutex
	next     int
	failures map[string]int // by session
	requests []provider.Request
}

// New returns a provider that plays the replies. A request after the last of them is an error.
func New(replies ...Reply) *Provider {
	return &Provider{replies: slices.Clone(replies)}
}

// PerSession returns a provider that plays the whole script for each session, so that many can run at once.
// A session's next reply follows from how many its history has, so it can also go on in another process.
// A sub-agent is a session too, so give it a provider of its own.
func PerSession(replies ...Reply) *Provider {
	return &Provider{replies: slices.Clone(replies), perSession: true, failures: map[string]int{}}
}

// Describe names the model test/scripted. To a budget it costs $1 for a million tokens, in or out.
func (p *Provider) Describe(context.Context, *provider.Request) provider.Model { return scripted() }

func scripted() provider.Model { return provider.Model{Provider: "test", Name: "scripted"} }

// Generate plays the next reply.
func (p *Provider) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	reply, err := p.take(sessionOf(ctx), request)
	if err != nil {
		return nil, &provider.Error{Fault: provider.ErrRequest, Model: scripted(), Message: err.Error()}
	}
	response, err := reply(context.WithValue(ctx, playerKey{}, p), request)
	if err != nil && ctx.Err() == nil {
		p.noteFailure(sessionOf(ctx))
	}
	if err != nil || response == nil {
		return response, err
	}
	named := *response
	if named.Model == (provider.Model{}) {
		named.Model = scripted()
	}
	return &named, nil
}

func sessionOf(ctx context.Context) string {
	if run := runinfo.RunFrom(ctx); run != nil {
		return run.Session
	}
	return ""
}

// noteFailure counts a reply that was played, and that no history shows.
func (p *Provider) noteFailure(session string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.perSession {
		p.failures[session]++
	}
}

func (p *Provider) take(session string, request *provider.Request) (Reply, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, clone(*request))
	if err := checkHistory(request.Messages); err != nil {
		return nil, err
	}
	if p.perSession {
		p.next = p.failures[session] + countReplies(request.Messages)
	}
	if p.next >= len(p.replies) {
		return nil, fmt.Errorf("the script ran out after %d replies", len(p.replies))
	}
	p.next++
	return p.replies[p.next-1], nil
}

func countReplies(history []provider.Message) (count int) {
	for _, message := range history {
		if message.Role == provider.Assistant && !message.Partial {
			count++
		}
	}
	return count
}

// Requests returns copies of the requests so far, refused ones included.
func (p *Provider) Requests() []provider.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := make([]provider.Request, len(p.requests))
	for i, request := range p.requests {
		requests[i] = clone(request)
	}
	return requests
}

// Say replies with text, which it streams word by word.
func Say(text string) Reply {
	return func(_ context.Context, request *provider.Request) (*provider.Response, error) {
		if text == "" {
			return respond(), nil
		}
		for word := range strings.SplitAfterSeq(text, " ") {
			if word != "" {
				request.Report(provider.Progress{Kind: provider.TextDelta, Text: word})
			}
		}
		return respond(tool.Part{Text: text}), nil
	}
}

type playerKey struct{}

// Call replies with a tool call. The arguments are passed on as they are, so they need not be valid JSON.
// A [Provider] numbers its calls call_1, call_2 and so on, skipping ids that the history holds.
func Call(name, argsJSON string) Reply {
	return func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		call := &tool.Call{Name: name, Args: json.RawMessage(argsJSON)}
		if p, ok := ctx.Value(playerKey{}).(*Provider); ok {
			call.ID = p.freshID(request.Messages)
		}
		return respond(tool.Part{Call: call}), nil
	}
}

func (p *Provider) freshID(history []provider.Message) string {
	used := map[string]bool{}
	for _, message := range history {
		for _, call := range message.Calls() {
			used[call.ID] = true
		}
	}
	for {
		if id := fmt.Sprintf("call_%d", p.callIDs.Add(1)); !used[id] {
			return id
		}
	}
}

// Fail replies with an error.
func Fail(err error) Reply {
	return func(context.Context, *provider.Request) (*provider.Response, error) { return nil, err }
}

// Together joins replies into one, such as some text and two calls. If one fails, the whole does.
func Together(replies ...Reply) Reply {
	return func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		turn := respond()
		for _, reply := range replies {
			response, err := reply(ctx, request)
			if err != nil {
				return nil, err
			}
			turn.Message.Parts = append(turn.Message.Parts, response.Message.Parts...)
			turn.Message.Partial = turn.Message.Partial || response.Message.Partial
			turn.Usage = turn.Usage.Add(response.Usage)
		}
		return turn, nil
	}
}

// Spend adds usage to the reply that [Together] makes. Without it a scripted reply reports none.
func Spend(usage provider.Usage) Reply {
	return func(context.Context, *provider.Request) (*provider.Response, error) {
		response := respond()
		response.Usage = usage
		return response, nil
	}
}

func respond(parts ...tool.Part) *provider.Response {
	return &provider.Response{Message: provider.Message{Role: provider.Assistant, Parts: parts}}
}
