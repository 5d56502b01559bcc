package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// Generate makes one model call under the hooks in ctx, and counts what it consumed in the session's spend.
// The reply is fit to append: its calls have unique ids and JSON arguments.
//
// A hook's veto gives [ErrBlocked], unless its error is a [Stop] already.
func Generate(ctx context.Context, p provider.Provider, request *provider.Request) (*provider.Response, error) {
	return generate(ctx, p, *request, request.EstimateTokens())
}

// A generation is one model call, with all its attempts.
type generation struct {
	ctx      context.Context
	hooks    hook.List
	request  provider.Request
	listener func(provider.Progress)
	model    provider.Model
	tokens   int // expected input
	streamed int // bytes of the present attempt's reply
}

func generate(ctx context.Context, p provider.Provider, request provider.Request, tokens int) (*provider.Response, error) {
	if ctx.Err() != nil {
		return nil, interruption(ctx)
	}
	r := currentRun(ctx)
	request.Source = cmp.Or(request.Source, provider.SourceAgent)
	if request.Source == provider.SourceAgent && r != nil && r.root != r {
		request.Source = provider.SourceSubagent
	}
	g := &generation{ctx: ctx, hooks: hook.From(ctx), request: request, listener: request.OnProgress, tokens: tokens}
	g.request.OnProgress = g.progress
	g.model = provider.Describe(ctx, p, &g.request)

	began := time.Now()
	response, err := g.call(p)
	if response != nil {
		response.Message = normalizeIn(r, response.Message)
	}
	if g.hooks.Hears(hook.PostLLMCall) {
		event := g.event(hook.PostLLMCall)
		event.Response, event.Err, event.Duration = response, err, time.Since(began)
		hook.Emit(ctx, event)
	}
	return response, err
}

func (g *generation) call(p provider.Provider) (*provider.Response, error) {
	if !g.hooks.Hears(hook.PreLLMCall) {
		return g.settle(g.send(p))
	}
	event := g.event(hook.PreLLMCall)
	if err := g.hooks.Handle(g.ctx, event); err != nil {
		return nil, veto(g.ctx, err)
	}
	if len(event.Notes) > 0 {
		note := provider.UserText(strings.Join(event.Notes, "\n"))
		note.Origin = "hook"
		g.request.Messages = append(slices.Clip(g.request.Messages), note)
	}
	return g.settle(g.send(p))
}

// send turns a provider's panic into an error, so that hooks hear the call end and release what they hold for it.
func (g *generation) send(p provider.Provider) (response *provider.Response, err error) {
	defer recoverTo(&err, "provider")
	return p.Generate(g.ctx, &g.request)
}

func veto(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return interruption(ctx)
	}
	if _, ok := errors.AsType[Stop](err); ok {
		return err
	}
	return fmt.Errorf("%w: %w", ErrBlocked, err)
}

func normalizeIn(r *run, reply provider.Message) provider.Message {
	if r == nil {
		return normalize(reply, nil, 0)
	}
	s := r.session
	s.mu.Lock()
	defer s.mu.Unlock()
	return normalize(reply, s.callIDs, len(s.messages))
}

func (g *generation) event(kind hook.Kind) *hook.Event {
	return &hook.Event{Kind: kind, Request: &g.request, Model: g.model, Source: g.request.Source, Tokens: g.tokens}
}

func (g *generation) progress(p provider.Progress) {
	event := &hook.Event{Text: p.Text, Source: g.request.Source, Err: p.Err, Duration: p.Wait}
	switch p.Kind {
	case provider.TextDelta:
		event.Kind, g.streamed = hook.Text, g.streamed+len(p.Text)
	case provider.ReasoningDelta:
		event.Kind, g.streamed = hook.Reasoning, g.streamed+len(p.Text)
	case provider.Retrying:
		g.countFailure(p.Err)
		event.Kind, event.Model = hook.Retry, g.model
	case provider.Switching:
		g.countFailure(p.Err)
		event.Kind, event.Model, g.model = hook.Failover, p.Model, p.Model
	default:
		return
	}
	_ = g.hooks.Handle(g.ctx, event) // only pre_ events give errors
	if g.listener != nil {
		g.listener(p)
	}
}

// settle counts the last attempt, and returns a copy of the response that the agent may change.
func (g *generation) settle(got *provider.Response, err error) (*provider.Response, error) {
	if err == nil && got == nil {
		err = errors.New("the provider returned neither a response nor an error")
	}
	if err != nil {
		g.countFailure(err)
		if g.ctx.Err() != nil {
			err = interruption(g.ctx)
		}
		return nil, err
	}
	response := *got
	response.Model = cmp.Or(response.Model, g.model)
	g.model = response.Model
	if response.Replayed {
		return &response, nil
	}
	if usage := &response.Usage; usage.Input == 0 && usage.Output == 0 {
		usage.Input, usage.Output, usage.Estimated = g.tokens, response.Message.EstimateTokens(), true
	}
	g.count(&response.Usage)
	return &response, nil
}

// countFailure counts an attempt that failed. Providers bill one that had begun to answer.
func (g *generation) countFailure(err error) {
	var usage provider.Usage
	if failure, ok := errors.AsType[*provider.Error](err); ok {
		usage = failure.Usage
	}
	if g.streamed > 0 && usage.Output == 0 {
		usage.Input, usage.Output, usage.Estimated = cmp.Or(usage.Input, g.tokens), g.streamed/4+1, true
	}
	g.streamed = 0
	if usage != (provider.Usage{}) {
		g.count(&usage)
	}
}

// Spend is what one source consumed of one model. Calls that the provider priced itself have rows of their own.
type Spend struct {
	Source provider.Source `json:"source"`
	Model  provider.Model  `json:"model"`
	Usage  provider.Usage  `json:"usage"`
}

var spendKey = tool.Key[[]Spend]{Name: "agent.spend", Scope: tool.Shared}

func (g *generation) count(usage *provider.Usage) {
	err := tool.Update(g.ctx, spendKey, func(rows *[]Spend) {
		for i, row := range *rows {
			if row.Source == g.request.Source && row.Model == g.model && row.Usage.Billed == usage.Billed {
				(*rows)[i].Usage = row.Usage.Add(*usage)
				return
			}
		}
		*rows = append(*rows, Spend{g.request.Source, g.model, *usage})
	})
	if err != nil {
		hook.Warn(g.ctx, "spend was not counted: %v", err)
	}
	if g.hooks.Hears(hook.Spend) {
		hook.Emit(g.ctx, &hook.Event{Kind: hook.Spend, Usage: usage, Model: g.model, Source: g.request.Source})
	}
}

// Spend returns what the session and its sub-agents have consumed. Package cost turns it into money.
func (s *Session) Spend() []Spend {
	var rows []Spend
	// A damaged value has been warned about where it was counted.
	_ = tool.Update(s.Context(context.Background()), spendKey, func(held *[]Spend) { rows = slices.Clone(*held) })
	return rows
}
