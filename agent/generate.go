package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// Generate makes one model call under the hooks in ctx, and counts what it consumed in the session's spend.
// The reply is fit to append: its calls have unique ids and JSON arguments.
//
// A hook's veto gives [ErrBlocked], unless its error is a [Stop] already.
func Generate(ctx context.Context, p provider.Provider, request *provider.Request) (*provider.Response, error) {
	return newGeneration(ctx, request, request.EstimateTokens()).run(p)
}

// A generation is one model call. To the hooks each of its attempts is a call of its own,
// so that a budget sees a retry, and a failover to a dearer model, before they begin.
type generation struct {
	ctx      context.Context
	hooks    hook.List
	asked    *provider.Request // as the caller gave it
	request  provider.Request  // as the hooks left it for the present attempt
	source   provider.Source
	model    provider.Model
	tokens   int            // expected input
	streamed int            // bytes of the present attempt's reply
	text     []byte         // of that reply
	deltas   *redact.Writer // holds back what may be the start of a key
	deltaOf  deltaStream
	began    time.Time
	cancel   func()
	vetoed   error
}

func newGeneration(ctx context.Context, request *provider.Request, tokens int) *generation {
	return &generation{ctx: ctx, hooks: hook.From(ctx), asked: request, source: cmp.Or(request.Source, provider.SourceAgent), tokens: tokens}
}

func (g *generation) run(p provider.Provider) (*provider.Response, error) {
	ctx, r := g.ctx, currentRun(g.ctx)
	switch {
	case ctx.Err() != nil:
		return nil, interruption(ctx)
	case r.onErrand():
		return nil, runinfo.ErrErrand
	case g.source == provider.SourceAgent && r != nil && r.Subagent:
		g.source = provider.SourceSubagent
	}
	g.model = provider.Describe(ctx, p, g.asked)

	var response *provider.Response
	err := g.open()
	if err == nil {
		response, err = g.settle(g.send(p))
	}
	if response != nil {
		response.Message = normalizeIn(r, response.Message)
		response.Message.Parts, _ = redact.From(ctx).MaskParts(response.Message.Parts)
	}
	g.close(response, err)
	if err != nil && ctx.Err() != nil {
		err = g.keepText(err)
	}
	return response, redact.From(ctx).MaskError(err)
}

// A cutShort is the error of a call that was cancelled after some of its text had come.
type cutShort struct {
	error
	reply provider.Message
}

func (c *cutShort) Unwrap() error { return c.error }

func (g *generation) keepText(err error) error {
	var shown strings.Builder
	_, _ = redact.From(g.ctx).Writer(&shown).Write(g.text) // with no flush, as the text may end in the start of a key
	reply := normalize(provider.Message{Parts: []tool.Part{{Text: shown.String()}}, Partial: true}, nil, 0)
	if isEmpty(reply) {
		return err
	}
	return &cutShort{err, reply}
}

// alive is the context for what must be told even of a cancelled call, such as what it cost.
func (g *generation) alive() context.Context {
	if g.ctx.Err() == nil {
		return g.ctx
	}
	return context.WithoutCancel(g.ctx)
}

// open begins an attempt, unless a hook vetoes it.
func (g *generation) open() error {
	g.request, g.began, g.text = *g.asked, time.Now(), nil
	g.request.Source, g.request.OnProgress = g.source, g.progress
	g.maskRequest()
	if !g.hooks.Hears(hook.PreLLMCall) {
		return nil
	}
	g.request.Tools = slices.Clone(g.request.Tools) // a hook may delete from the list, which all runs share
	event := g.event(hook.PreLLMCall)
	if err := g.hooks.Handle(g.ctx, event); err != nil {
		return veto(g.ctx, err)
	}
	if len(event.Notes) > 0 {
		note := provider.UserText(strings.Join(event.Notes, "\n"))
		note.Origin = "hook"
		g.request.Messages = append(slices.Clip(g.request.Messages), note)
	}
	g.maskRequest() // again, for what the hooks added
	return nil
}

func (g *generation) maskRequest() {
	secrets := redact.From(g.ctx)
	g.request.System, g.request.Messages = secrets.Mask(g.request.System), maskMessages(secrets, g.request.Messages)
}

func (g *generation) close(response *provider.Response, err error) {
	g.flushDeltas()
	if g.hooks.Hears(hook.PostLLMCall) {
		event := g.event(hook.PostLLMCall)
		event.Response, event.Err, event.Duration = response, withStack(err), time.Since(g.began)
		hook.Emit(g.alive(), event)
	}
}

// send turns a provider's panic into an error, so that hooks hear the call end and release what they hold for it.
func (g *generation) send(p provider.Provider) (response *provider.Response, err error) {
	defer recoverTo(&err, "provider")
	ctx := g.ctx
	if g.hooks.Hears(hook.PreLLMCall) {
		ctx, g.cancel = context.WithCancel(ctx)
		defer g.cancel()
	}
	return p.Generate(ctx, &g.request)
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
	return &hook.Event{Kind: kind, Request: &g.request, Model: g.model, Source: g.source, Tokens: g.tokens}
}

func (g *generation) progress(p provider.Progress) {
	switch p.Kind {
	case provider.TextDelta:
		g.text = append(g.text, p.Text...)
		g.delta(deltaStream{kind: hook.Text}, p.Text)
	case provider.ReasoningDelta:
		g.delta(deltaStream{kind: hook.Reasoning}, p.Text)
	case provider.ArgumentsDelta:
		g.delta(deltaStream{hook.ToolArguments, p.CallID, p.CallName}, p.Text)
	case provider.Notice:
		hook.Warn(g.ctx, "%s", p.Text)
	case provider.Retrying:
		g.again(hook.Retry, g.model, p)
	case provider.Switching:
		g.again(hook.Failover, p.Model, p)
	}
	if g.asked.OnProgress != nil {
		g.asked.OnProgress(p)
	}
}

// A deltaStream is what a piece of a reply belongs to: the text, the reasoning, or one call's arguments.
type deltaStream struct {
	kind             hook.Kind
	callID, callName string
}

func (g *generation) delta(of deltaStream, text string) {
	if g.streamed += len(text); !g.hooks.Hears(of.kind) {
		return
	}
	if of != g.deltaOf {
		g.flushDeltas()
	}
	if g.deltaOf = of; g.deltas == nil {
		g.deltas = redact.From(g.ctx).Writer(deltaEmitter{g})
	}
	_, _ = g.deltas.Write([]byte(text)) // the emitter cannot fail
}

func (g *generation) flushDeltas() {
	if g.deltas != nil {
		_ = g.deltas.Flush() // as in delta
	}
}

type deltaEmitter struct{ *generation }

func (g deltaEmitter) Write(text []byte) (int, error) {
	event := &hook.Event{Kind: g.deltaOf.kind, Text: string(text), Source: g.source}
	if event.Kind == hook.ToolArguments {
		secrets := redact.From(g.ctx)
		event.Call = &tool.Call{ID: secrets.Mask(g.deltaOf.callID), Name: secrets.Mask(g.deltaOf.callName)}
	}
	hook.Emit(g.alive(), event)
	return len(text), nil
}

// again ends an attempt that failed, and begins the next.
func (g *generation) again(kind hook.Kind, next provider.Model, p provider.Progress) {
	if g.vetoed != nil {
		return
	}
	g.countFailure(p.Err)
	g.close(nil, p.Err)
	g.model = next
	hook.Emit(g.ctx, &hook.Event{Kind: kind, Model: next, Source: g.source, Err: p.Err, Duration: p.Wait})
	if g.vetoed = g.open(); g.vetoed != nil {
		g.cancel()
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
		return nil, cmp.Or(g.vetoed, err)
	}
	response := *got
	response.Model = cmp.Or(response.Model, g.model)
	g.model = response.Model
	if g.streamed == 0 && g.hooks.Hears(hook.Text) && response.Message.Text() != "" { // from a provider that does not stream
		g.delta(deltaStream{kind: hook.Text}, response.Message.Text())
	}
	if response.Replayed {
		return &response, nil
	}
	if usage := &response.Usage; usage.Input == 0 && usage.Output == 0 {
		usage.Input, usage.Output, usage.Estimated = g.tokens, response.Message.EstimateTokens(), true
	}
	g.count(&response.Usage)
	g.watchCache(response.Usage)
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
